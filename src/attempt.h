/*
 * attempt.h
 *		Trying something that stock would not do, and surviving its errors.
 */
#ifndef SHARED_CTE_ATTEMPT_H
#define SHARED_CTE_ATTEMPT_H

/*
 * Call a function in a subtransaction and in the current memory context.  Returns
 * false if it raised an error, would have waited for a lock, or could not be called.
 * An error that is no fault of its own, such as a cancellation, is raised again.
 */
extern bool attempt(void (*function)(void *argument), void *argument);

#endif /* SHARED_CTE_ATTEMPT_H */
