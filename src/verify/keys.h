/*
 * keys.h
 *		Following the columns that determine a row's task up through a plan.
 */
#ifndef SHARED_CTE_VERIFY_KEYS_H
#define SHARED_CTE_VERIFY_KEYS_H

#include "verify/verify.h"

/* Each list is of DivisionKeys.  NIL means that no columns determine the task. */

/* The keys of a node's output, given those of the input that it calls varno. */
extern List *project_keys(const Plan *plan, int varno, List *keys);

/* Likewise for a node with a single input, such as a reader's producer. */
extern List *project_sole_input_keys(const Plan *plan, List *keys);

/* Is each group, or window partition, of this node's input within one task? */
extern bool groups_by_keys(const Plan *plan, List *keys);

/* Does this join match only rows whose keys are equal? */
extern bool joins_on_keys(const Join *join, List *outer_keys, List *inner_keys);

#endif /* SHARED_CTE_VERIFY_KEYS_H */
