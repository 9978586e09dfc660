/*
 * cancel_watch.h
 *		Learning whether the statement has been canceled.
 */
#ifndef SHARED_CTE_BASE_CANCEL_WATCH_H
#define SHARED_CTE_BASE_CANCEL_WATCH_H

/* How many of each had been seen when it started. */
typedef struct CancelWatch
{
	int requests;
	int timeouts;
} CancelWatch;

/* Watches may nest.  Each must be stopped, after an error too. */
extern CancelWatch cancel_watch_start(void);
extern void cancel_watch_stop(void);

/* By a user's request or by statement_timeout.  These still answer after the stop. */
extern bool was_canceled_since(const CancelWatch *watch);
extern bool has_timed_out_since(const CancelWatch *watch);

#endif /* SHARED_CTE_BASE_CANCEL_WATCH_H */
