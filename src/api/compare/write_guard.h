/*
 * write_guard.h
 *		Refusing whatever could write, however deep in functions it is.
 */
#ifndef SHARED_CTE_API_COMPARE_WRITE_GUARD_H
#define SHARED_CTE_API_COMPARE_WRITE_GUARD_H

#include "nodes/nodes.h"

/* The caller must be in a subtransaction, which stays read-only to its end. */
extern void write_guard_start(void);

/* Raises a refusal again, if a function has caught it. */
extern void write_guard_check(void);

extern void write_guard_stop(void);

/* Raises the error for a statement, raw or analyzed, that is not a plain query. */
extern void refuse_command(Node *statement);

#endif /* SHARED_CTE_API_COMPARE_WRITE_GUARD_H */
