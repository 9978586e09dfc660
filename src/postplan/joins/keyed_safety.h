/*
 * keyed_safety.h
 *		When a join may read its driver ahead, and compute only some of its input.
 */
#ifndef SHARED_CTE_POSTPLAN_KEYED_SAFETY_H
#define SHARED_CTE_POSTPLAN_KEYED_SAFETY_H

#include "postplan/joins/join_draft.h"
#include "postplan/joins/probe.h"

/* Must the matches of one row of the driver come in the input's order? */
extern bool input_order_matters(const StepScope *scope, const JoinSides *sides);

/*
 * Why the loop may not stand in for the join, or NULL.  This completes the draft's
 * safety and witness, and may sort the loop's outer side.
 */
extern const Reason *keyed_join_obstacle(JoinDraft *draft, NestLoop *by_key,
										 const ProbeFindings *findings);

#endif /* SHARED_CTE_POSTPLAN_KEYED_SAFETY_H */
