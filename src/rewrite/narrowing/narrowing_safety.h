/*
 * narrowing_safety.h
 *		Whether narrowing a CTE could change the outcome of the rest of the statement.
 */
#ifndef SHARED_CTE_REWRITE_NARROWING_NARROWING_SAFETY_H
#define SHARED_CTE_REWRITE_NARROWING_NARROWING_SAFETY_H

#include "rewrite/narrowing/narrowing_state.h"

/*
 * Why the CTE's estimates and plan must stay as they are, or NULL.  The answer is about
 * the statement as it was on the first call, so ask before making any change.
 */
extern const Reason *side_effect_of_narrowing(Narrowing *narrowing, const Cte *cte);

/* What that first call does.  It sets narrowing->unprunable. */
extern void find_narrowing_verdicts(Narrowing *narrowing);

#endif /* SHARED_CTE_REWRITE_NARROWING_NARROWING_SAFETY_H */
