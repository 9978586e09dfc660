/*
 * faults.c
 *		Running out of temporary space on cue, and finding how long a cancel could wait.
 */
#include "postgres.h"

#include <signal.h>
#include <sys/time.h>
#include <time.h>

#include "base/compat.h"
#include "miscadmin.h"
#include "utils/guc.h"

SQL_FUNCTION(exhaust_temp_file_limit);
SQL_FUNCTION(start_watching_interrupts);
SQL_FUNCTION(stop_watching_interrupts);

/* In milliseconds of this process's CPU time, which a busy machine does not inflate. */
static volatile double pending_since;
static volatile double longest_wait;

/* SET is not allowed during a parallel operation. */
Datum
exhaust_temp_file_limit(PG_FUNCTION_ARGS)
{
	temp_file_limit = 0;
	PG_RETURN_VOID();
}

static double
cpu_milliseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double) now.tv_sec * 1e3 + (double) now.tv_nsec / 1e6;
}

/* Raises an interrupt that has no cause, and so is merely cleared by the next check. */
static void
tick(int signal)
{
	double now = cpu_milliseconds();

	longest_wait = Max(longest_wait, now - pending_since);
	if (!InterruptPending)
		pending_since = now;
	InterruptPending = true;
}

static void
tick_every(int microseconds)
{
	struct sigaction action = {.sa_handler = tick, .sa_flags = SA_RESTART};
	struct itimerval timer = {{.tv_usec = microseconds}, {.tv_usec = microseconds}};

	if (sigaction(SIGPROF, &action, NULL) != 0 ||
		setitimer(ITIMER_PROF, &timer, NULL) != 0)
		elog(ERROR, "could not set the profiling timer: %m");
}

Datum
start_watching_interrupts(PG_FUNCTION_ARGS)
{
	pending_since = cpu_milliseconds();
	longest_wait = 0;
	tick_every(1000);
	PG_RETURN_VOID();
}

/* The longest that an interrupt has waited since the start, rounded up to a tick. */
Datum
stop_watching_interrupts(PG_FUNCTION_ARGS)
{
	tick_every(0);
	PG_RETURN_FLOAT8(longest_wait);
}
