/*
 * explain_strategies.c
 *		Leaving out of EXPLAIN the children that a node had no use for.
 *
 * Core prints every child, but a subplan only once.  So a child is hidden by listing it
 * among its parent's subplans, under a number that counts as printed.  There it is
 * still rescanned, shut down and given its aliases, which matters because a plan may be
 * printed before it has run, or twice: by EXPLAIN and by auto_explain.
 */
#include "postgres.h"

#include "base/compat.h"
#include "nodes/nodeFuncs.h"

#include "executor/explain_keys.h"
#include "executor/explain_strategies.h"

/* Real subplans are numbered from 1. */
#define HIDDEN_PLAN_ID 0

static SubPlanState *
find_subplan(PlanState *parent, const PlanState *child)
{
	ListCell *cell;

	foreach(cell, parent->subPlan)
	{
		if (lfirst_node(SubPlanState, cell)->planstate == child)
			return lfirst(cell);
	}
	return NULL;
}

/*
 * A spool may be filled although the nodes above it never run, so all are asked.  A
 * SubPlan is not: strategies share those, and core prints each with the first shown.
 */
static bool
has_run(PlanState *node, void *parent)
{
	const Instrumentation *counts = node->instrument;

	if (find_subplan(parent, node) != NULL)
		return false;
	if (counts != NULL && (counts->running || counts->nloops > 0))
		return true;
	return planstate_tree_walker(node, has_run, node);
}

static SubPlanState *
make_hidden_subplan(PlanState *parent, PlanState *child)
{
	SubPlanState *hidden = makeNode(SubPlanState);

	hidden->subplan = makeNode(SubPlan);
	hidden->subplan->plan_id = HIDDEN_PLAN_ID;
	hidden->planstate = child;
	hidden->parent = parent;
	return hidden;
}

void
explain_strategy(CustomScanState *node, PlanState *child, bool is_wanted,
				 ExplainState *es)
{
	PlanState *parent = &node->ss.ps;
	bool is_inner = child->plan == innerPlan(parent->plan);
	MemoryContext caller;

	es->printed_subplans = bms_add_member(es->printed_subplans, HIDDEN_PLAN_ID);

	caller = MemoryContextSwitchTo(parent->state->es_query_cxt);
	parent->subPlan = list_delete_ptr(parent->subPlan, find_subplan(parent, child));
	if (is_inner)
		innerPlanState(parent) = NULL;
	else
		node->custom_ps = list_delete_ptr(node->custom_ps, child);

	if (explain_is_terse(es) && !is_wanted && !(es->analyze && has_run(child, parent)))
		parent->subPlan = lappend(parent->subPlan, make_hidden_subplan(parent, child));
	else if (is_inner)
		innerPlanState(parent) = child;
	else
		node->custom_ps = lappend(node->custom_ps, child);
	MemoryContextSwitchTo(caller);
}
