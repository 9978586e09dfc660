/*
 * cancel_watch.c
 *		Learning whether the statement has been canceled.
 *
 * An error's code does not tell.  A foreign server's timeout has the same code, and so
 * have the cancellations that we make ourselves.  And core reports a cancellation that
 * coincides with a lock's timeout as just that timeout.  But a user's request and
 * statement_timeout both come by SIGINT, so we stand in front of that signal's handler.
 */
#include "postgres.h"

#include <signal.h>

#include "miscadmin.h"
#include "utils/timeout.h"

#include "base/cancel_watch.h"

static int depth;
static struct sigaction usual_sigint;

static volatile sig_atomic_t requests;
static volatile sig_atomic_t timeouts;

/*
 * A timeout sets its indicator, and then sends the signal to its own process.  That of
 * a lock ends only the attempt to get the lock.
 */
static void
note_sigint(int signal, siginfo_t *info, void *context)
{
	if (get_timeout_indicator(STATEMENT_TIMEOUT, false))
		timeouts++;
	else if (info->si_pid != MyProcPid || !get_timeout_indicator(LOCK_TIMEOUT, false))
		requests++;
	if (usual_sigint.sa_handler != SIG_IGN && usual_sigint.sa_handler != SIG_DFL)
		usual_sigint.sa_handler(signal);
}

CancelWatch
cancel_watch_start(void)
{
	struct sigaction noting = {.sa_sigaction = note_sigint,
							   .sa_flags = SA_RESTART | SA_SIGINFO};
	CancelWatch watch = {requests, timeouts};

	sigemptyset(&noting.sa_mask);
	if (depth++ == 0)
		sigaction(SIGINT, &noting, &usual_sigint);
	return watch;
}

void
cancel_watch_stop(void)
{
	Assert(depth > 0);
	if (--depth == 0)
		sigaction(SIGINT, &usual_sigint, NULL);
}

bool
was_canceled_since(const CancelWatch *watch)
{
	return requests != watch->requests || has_timed_out_since(watch);
}

bool
has_timed_out_since(const CancelWatch *watch)
{
	return timeouts != watch->timeouts;
}
