/*
 * call_hazards.h
 *		The hazards of the functions that one node of an expression calls.
 */
#ifndef SHARED_CTE_ANALYSIS_CALL_HAZARDS_H
#define SHARED_CTE_ANALYSIS_CALL_HAZARDS_H

#include "analysis/hazard.h"
#include "analysis/infallible.h"

/*
 * Named or implied, with their default arguments; the node's own arguments do not
 * count.
 */
extern Hazards call_hazards(Node *node, Hazards wanted, const CallSite *context);

#endif /* SHARED_CTE_ANALYSIS_CALL_HAZARDS_H */
