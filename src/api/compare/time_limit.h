/*
 * time_limit.h
 *		Canceling part of a statement, without mistaking anyone else's cancellation.
 */
#ifndef SHARED_CTE_API_COMPARE_TIME_LIMIT_H
#define SHARED_CTE_API_COMPARE_TIME_LIMIT_H

/* From then on, what runs is canceled.  0 means never.  Limits do not nest. */
extern void time_limit_start(int milliseconds);

/*
 * To be called before interrupts are next checked, with the error that ended the work
 * or NULL.  Returns true if the limit was reached, and the error is nothing but that.
 */
extern bool time_limit_stop(const ErrorData *error);

#endif /* SHARED_CTE_API_COMPARE_TIME_LIMIT_H */
