/*
 * overflow.h
 *		Keys like "n + 1", computed where stock might not compute them.
 */
#ifndef SHARED_CTE_ANALYSIS_OVERFLOW_H
#define SHARED_CTE_ANALYSIS_OVERFLOW_H

#include "nodes/nodes.h"

/*
 * A form of a key that cannot raise an error; or NULL.  Where the
 * key would overflow it is null, and so equals nothing, just as the true sum would.
 */
extern Node *null_on_overflow(Node *key);

/* Is it a sum in that form? */
extern bool is_null_on_overflow(Node *call);

#endif /* SHARED_CTE_ANALYSIS_OVERFLOW_H */
