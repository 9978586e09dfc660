/*
 * attempt.h
 *		Trying something that stock would not do, and surviving its errors.
 */
#ifndef SHARED_CTE_BASE_ATTEMPT_H
#define SHARED_CTE_BASE_ATTEMPT_H

/*
 * Call a function in a subtransaction and in the current memory context.  Returns
 * false if it raised an error, would have waited for a lock, or could not be called.
 * A cancellation, a statement timeout or a lost connection is raised again.
 *
 * An internal error is taken for a bug of ours.  It is logged, or raised under
 * shared_cte.error_on_invalid_plan, so expected failures need another SQLSTATE.
 */
extern bool attempt(void (*function)(void *argument), void *argument);

/*
 * Likewise, for running part of the user's statement, which may raise any error:
 * int4_avg_accum('{1}', 1) raises an internal one.
 */
extern bool attempt_evaluation(void (*function)(void *argument), void *argument);

/* Likewise, but rolls back even on success.  Returns the error, or NULL. */
extern ErrorData *attempt_and_undo(void (*function)(void *argument), void *argument);

/*
 * A conflict with recovery waits for the end of an attempt, and replay with it.  So
 * one that may take long should allow this: at the first sign of a conflict, the
 * attempt is canceled and fails.  Signs can be false.
 */
extern void attempt_allow_breaking_off(bool allowed);

#endif /* SHARED_CTE_BASE_ATTEMPT_H */
