/*
 * time_limit.c
 *		Canceling part of a statement, without mistaking anyone else's cancellation.
 *
 * Core has one flag for all requests to cancel, and one SQLSTATE.  But ours does not
 * come by a signal, so a CancelWatch sees only the others.
 */
#include "postgres.h"

#include <signal.h>

#include "miscadmin.h"
#include "storage/latch.h"
#include "utils/timeout.h"
#include "utils/timestamp.h"

#include "api/compare/time_limit.h"
#include "base/cancel_watch.h"

/* A cancellation may be caught, by a function or by an attempt(), so it is repeated. */
#define REPEAT_MILLISECONDS 10

static TimeoutId timeout = MAX_TIMEOUTS; /* until it is registered */
static bool is_running;
static CancelWatch watch;

static volatile sig_atomic_t has_expired;

static void
expire(void)
{
	has_expired = QueryCancelPending = InterruptPending = true;
	SetLatch(MyLatch);
}

void
time_limit_start(int milliseconds)
{
	Assert(!is_running);
	if (milliseconds == 0)
		return;
	if (timeout == MAX_TIMEOUTS)
		timeout = RegisterTimeout(USER_TIMEOUT, expire);

	has_expired = false;
	watch = cancel_watch_start();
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
	cancel_watch_stop();

	if (!has_expired)
		return false;
	if (!was_canceled_since(&watch))
		return error == NULL || was_canceled;

	/* We have withdrawn their request with ours.  Renew it, unless it was heeded. */
	if (!was_canceled || get_timeout_indicator(STATEMENT_TIMEOUT, false))
		QueryCancelPending = InterruptPending = true;
	return false;
}
