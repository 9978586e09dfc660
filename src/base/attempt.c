/*
 * attempt.c
 *		Trying something that stock would not do, and surviving its errors.
 *
 * On a standby, the outermost attempt stands in front of SIGUSR1's handler.  A conflict
 * with recovery cancels the statement, but in a subtransaction it ends the session.
 * Before 17 that is decided in the handler, so holding interrupts would not help, and
 * an abort unblocks all signals.
 */
#include "postgres.h"

#include <signal.h>

#include "access/xact.h"
#include "access/xlog.h"
#include "miscadmin.h"
#include "storage/latch.h"
#include "storage/proc.h"
#include "storage/procsignal.h"
#include "utils/resowner.h"

#include "base/attempt.h"
#include "base/cancel_watch.h"
#include "base/settings.h"

static int depth;
static bool defers_conflicts;
static CancelWatch watch;
static struct sigaction usual_sigusr1;

static volatile sig_atomic_t sigusr1_is_deferred;
static volatile sig_atomic_t may_break_off;
static volatile sig_atomic_t was_broken_off;

static void
break_off_if_needed(void)
{
	if (sigusr1_is_deferred && may_break_off)
		was_broken_off = QueryCancelPending = InterruptPending = true;
}

static void
defer_sigusr1(SIGNAL_ARGS)
{
	int saved_errno = errno;

	/* A function that is being folded may run workers, and wait for their messages. */
	if (IsInParallelMode())
		procsignal_sigusr1_handler(postgres_signal_arg);
	else
		sigusr1_is_deferred = true;
	break_off_if_needed();
	SetLatch(MyLatch);
	errno = saved_errno;
}

void
attempt_allow_breaking_off(bool allowed)
{
	Assert(depth > 0);
	may_break_off = allowed;
	break_off_if_needed();
	CHECK_FOR_INTERRUPTS();
}

static void
intercept_signals(void)
{
	struct sigaction deferring = {.sa_handler = defer_sigusr1, .sa_flags = SA_RESTART};

	watch = cancel_watch_start();
	sigusr1_is_deferred = false;
	defers_conflicts = RecoveryInProgress() && !IsSubTransaction();

	sigemptyset(&deferring.sa_mask);
	if (defers_conflicts)
		sigaction(SIGUSR1, &deferring, &usual_sigusr1);
}

static void
restore_signals(void)
{
	cancel_watch_stop();
	if (defers_conflicts)
		sigaction(SIGUSR1, &usual_sigusr1, NULL);
	if (sigusr1_is_deferred)
		raise(SIGUSR1);
}

/* Another error may have come first, and left our cancellation pending. */
static void
stop_breaking_off(void)
{
	may_break_off = false;
	if (!was_broken_off)
		return;
	was_broken_off = QueryCancelPending = false;
	if (was_canceled_since(&watch))
		QueryCancelPending = InterruptPending = true;
}

/* Returns the error that it raised, or NULL. */
static ErrorData *
call_in_subtransaction(void (*function)(void *argument), void *argument, bool undo)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	ErrorData *volatile error = NULL;

	/* An interrupt that is pending already belongs outside. */
	CHECK_FOR_INTERRUPTS();

	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(context);
	PG_TRY();
	{
		function(argument);
		/* A lock's timeout that came just too late belongs inside. */
		attempt_allow_breaking_off(false);
		if (undo)
			RollbackAndReleaseCurrentSubTransaction();
		else
			ReleaseCurrentSubTransaction();
	}
	PG_CATCH();
	{
		stop_breaking_off();
		MemoryContextSwitchTo(context);
		error = CopyErrorData();
		FlushErrorState();
		RollbackAndReleaseCurrentSubTransaction();
	}
	PG_END_TRY();
	MemoryContextSwitchTo(context);
	CurrentResourceOwner = owner;
	return error;
}

/* The transaction could not commit without the connection, on stock either. */
static bool
is_lost_connection(int sqlstate)
{
	return sqlstate == ERRCODE_CONNECTION_FAILURE ||
		   (ERRCODE_TO_CATEGORY(sqlstate) == ERRCODE_OPERATOR_INTERVENTION &&
			sqlstate != ERRCODE_QUERY_CANCELED);
}

static void
raise_if_interrupted(ErrorData *error)
{
	CHECK_FOR_INTERRUPTS();
	if (is_lost_connection(error->sqlerrcode))
		ReThrowError(error);
	if (!was_canceled_since(&watch))
		return;
	if (error->sqlerrcode == ERRCODE_QUERY_CANCELED)
		ReThrowError(error);
	ereport(ERROR, errcode(ERRCODE_QUERY_CANCELED),
			has_timed_out_since(&watch)
				? errmsg("canceling statement due to statement timeout")
				: errmsg("canceling statement due to user request"));
}

/* Returns the error that the caller may ignore, or NULL. */
static ErrorData *
call_guarded(void (*function)(void *argument), void *argument, bool undo)
{
	int lock_timeout = LockTimeout;
	ErrorData *volatile error = NULL;

	/*
	 * Stock would not wait for a lock that only this needs.  And if recovery holds
	 * it, recovery may in turn be waiting for us to heed a conflict.
	 */
	LockTimeout = 1;
	if (depth++ == 0)
		intercept_signals();
	PG_TRY();
	{
		error = call_in_subtransaction(function, argument, undo);
	}
	PG_FINALLY();
	{
		LockTimeout = lock_timeout;
		stop_breaking_off();
		if (--depth == 0)
			restore_signals();
	}
	PG_END_TRY();

	if (error != NULL)
		raise_if_interrupted(error);
	return error;
}

static void
report_internal_error(ErrorData *error)
{
	if (settings.error_on_invalid_plan)
		ReThrowError(error);
	ereport(LOG,
			errmsg("shared_cte gave up an optimization after an internal error: %s",
				   error->message),
			errdetail("It was raised in %s, at %s:%d.", error->funcname,
					  error->filename, error->lineno));
}

/* Before 17, no subtransaction can start during a parallel operation. */
bool
attempt_evaluation(void (*function)(void *argument), void *argument)
{
	return !IsInParallelMode() && call_guarded(function, argument, false) == NULL;
}

ErrorData *
attempt_and_undo(void (*function)(void *argument), void *argument)
{
	return call_guarded(function, argument, true);
}

bool
attempt(void (*function)(void *argument), void *argument)
{
	ErrorData *error;

	if (IsInParallelMode())
		return false;
	error = call_guarded(function, argument, false);
	if (error != NULL && error->sqlerrcode == ERRCODE_INTERNAL_ERROR)
		report_internal_error(error);
	return error == NULL;
}
