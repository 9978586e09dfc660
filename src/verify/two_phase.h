/*
 * two_phase.h
 *		Operations that may be done on each share of the rows, and then on the results.
 */
#ifndef SHARED_CTE_VERIFY_TWO_PHASE_H
#define SHARED_CTE_VERIFY_TWO_PHASE_H

#include "nodes/plannodes.h"

/* Does this node return aggregates' states rather than their results? */
extern bool is_partial_aggregate(const Plan *plan);

/* Is the result of second the same, whether first saw its input whole or in shares? */
extern bool finishes_work_of(const Plan *second, const Plan *first);

#endif /* SHARED_CTE_VERIFY_TWO_PHASE_H */
