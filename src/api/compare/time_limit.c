/*
 * time_limit.c
 *		Canceling part of a statement, without mistaking anyone else's cancellation.
 *
 * Core has one flag for all requests to cancel, and one SQLSTATE.  But a user's request
 * and statement_timeout both come by SIGINT, and ours does not.  So we stand in front
 * of that signal's handler to learn whether ours was the only one.
 */
#include "postgres.h"

#include <signal.h>

#include "miscadmin.h"
#include "storage/latch.h"
#include "utils/timeout.h"
#include "utils/timestamp.h"

#include "api/compare/time_limit.h"

/* A cancellation may be caught, by a function or by an attempt(), so it is repeated. */
#define REPEAT_MILLISECONDS 10

static TimeoutId timeout = MAX_TIMEOUTS; /* until it is registered */
static bool is_running;
static struct sigaction usual_sigint;

static volatile sig_atomic_t has_expired;
static volatile sig_atomic_t others_canceled;

static void
expire(void)
{
	has_expired = QueryCancelPending = InterruptPending = true;
	SetLatch(MyLatch);
}

/* A lock's timeout comes by SIGINT too, but ends only the attempt to get that lock. */
static void
note_sigint(int signal)
{
	if (get_timeout_indicator(STATEMENT_TIMEOUT, false) ||
		!get_timeout_indicator(LOCK_TIMEOUT, false))
		others_canceled = true;
	if (usual_sigint.sa_handler != SIG_IGN && usual_sigint.sa_handler != SIG_DFL)
		usual_sigint.sa_handler(signal);
}

void
time_limit_start(int milliseconds)
{
	struct sigaction noting = {.sa_handler = note_sigint, .sa_flags = SA_RESTART};

	Assert(!is_running);
	if (milliseconds == 0)
		return;
	if (timeout == MAX_TIMEOUTS)
		timeout = RegisterTimeout(USER_TIMEOUT, expire);

	has_expired = others_canceled = false;
	sigemptyset(&noting.sa_mask);
	sigaction(SIGINT, &noting, &usual_sigint);
	is_running = true;

	/* Whatever came before we listened must not be taken for ours. */
	CHECK_FOR_INTERRUPTS();
	enable_timeout_every(
		timeout, TimestampTzPlusMilliseconds(GetCurrentTimestamp(), milliseconds),
		REPEAT_MILLISECONDS);
}

bool
time_limit_stop(const ErrorData *error)
{
	bool was_canceled = error != NULL && error->sqlerrcode == ERRCODE_QUERY_CANCELED;

	if (!is_running)
		return false;
	is_running = false;
	disable_timeout(timeout, false);
	if (has_expired)
		QueryCancelPending = false;
	sigaction(SIGINT, &usual_sigint, NULL);

	if (!has_expired)
		return false;
	if (!others_canceled)
		return error == NULL || was_canceled;

	/* We have withdrawn their request with ours.  Renew it, unless it was heeded. */
	if (!was_canceled || get_timeout_indicator(STATEMENT_TIMEOUT, false))
		QueryCancelPending = InterruptPending = true;
	return false;
}
