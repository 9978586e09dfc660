/*
 * attempt.c
 *		Trying something that stock would not do, and surviving its errors.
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

#include "attempt.h"

static struct sigaction usual_action;
static volatile sig_atomic_t signal_is_deferred;

static void
defer_signal(SIGNAL_ARGS)
{
	int saved_errno = errno;

	/* A function that is being folded may run workers, and wait for their messages. */
	if (IsInParallelMode())
		procsignal_sigusr1_handler(postgres_signal_arg);
	else
		signal_is_deferred = true;
	SetLatch(MyLatch);
	errno = saved_errno;
}

/*
 * A conflict with recovery cancels the statement, but in a subtransaction it ends
 * the session.  Before 17 that is decided in the signal handler, so holding
 * interrupts would not help, and an abort unblocks all signals.
 */
static void
defer_recovery_conflicts(void)
{
	struct sigaction action = {.sa_handler = defer_signal, .sa_flags = SA_RESTART};

	sigemptyset(&action.sa_mask);
	signal_is_deferred = false;
	sigaction(SIGUSR1, &action, &usual_action);
}

static void
resume_recovery_conflicts(void)
{
	sigaction(SIGUSR1, &usual_action, NULL);
	if (signal_is_deferred)
		raise(SIGUSR1);
}

static bool
is_interruption(int sqlstate)
{
	int category = ERRCODE_TO_CATEGORY(sqlstate);

	return category == ERRCODE_OPERATOR_INTERVENTION ||
		   category == ERRCODE_TRANSACTION_ROLLBACK ||
		   sqlstate == ERRCODE_CONNECTION_FAILURE ||
		   category == ERRCODE_INSUFFICIENT_RESOURCES;
}

static bool
call_in_subtransaction(void (*function)(void *argument), void *argument)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	ErrorData *volatile error = NULL;

	/* A conflict that is pending already belongs outside. */
	CHECK_FOR_INTERRUPTS();

	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(context);
	PG_TRY();
	{
		function(argument);
		/* A lock's timeout that came just too late belongs inside. */
		CHECK_FOR_INTERRUPTS();
		ReleaseCurrentSubTransaction();
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(context);
		error = CopyErrorData();
		FlushErrorState();
		RollbackAndReleaseCurrentSubTransaction();
	}
	PG_END_TRY();
	MemoryContextSwitchTo(context);
	CurrentResourceOwner = owner;

	if (error != NULL && is_interruption(error->sqlerrcode))
		ReThrowError(error);
	return error == NULL;
}

bool
attempt(void (*function)(void *argument), void *argument)
{
	bool defers_conflicts = RecoveryInProgress() && !IsSubTransaction();
	int lock_timeout = LockTimeout;
	volatile bool succeeded = false;

	/* Before 17, no subtransaction can start during a parallel operation. */
	if (IsInParallelMode())
		return false;

	/*
	 * Stock would not wait for a lock that only this needs.  And if recovery holds
	 * it, recovery may in turn be waiting for us to heed a conflict.
	 */
	LockTimeout = 1;
	if (defers_conflicts)
		defer_recovery_conflicts();
	PG_TRY();
	{
		succeeded = call_in_subtransaction(function, argument);
	}
	PG_FINALLY();
	{
		LockTimeout = lock_timeout;
		if (defers_conflicts)
			resume_recovery_conflicts();
	}
	PG_END_TRY();
	return succeeded;
}
