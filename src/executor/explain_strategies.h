/*
 * explain_strategies.h
 *		Leaving out of EXPLAIN the children that a node had no use for.
 */
#ifndef SHARED_CTE_EXECUTOR_EXPLAIN_STRATEGIES_H
#define SHARED_CTE_EXECUTOR_EXPLAIN_STRATEGIES_H

#include "nodes/extensible.h"

/*
 * For a node's EXPLAIN callback: decides whether core will print this child, which is
 * the righttree or one of custom_ps.  A terse EXPLAIN has it only if it is wanted, or
 * ANALYZE saw some part of it run.
 *
 * The child is taken from its place, or put back at the end of custom_ps.  So the node
 * must run and end it through a pointer of its own.
 */
extern void explain_strategy(CustomScanState *node, PlanState *child, bool is_wanted,
							 ExplainState *es);

#endif /* SHARED_CTE_EXECUTOR_EXPLAIN_STRATEGIES_H */
