/*
 * explain_notes.c
 *		Attaching to a plan the notes that say how its statement was rewritten.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/value.h"

#include "base/plan_walker.h"
#include "context/decision.h"
#include "executor/notes.h"
#include "postplan/explain_notes.h"

/* These optimizations show as plan nodes of their own. */
static bool
needs_note(const Decision *decision)
{
	return decision->applied && decision->optimization != OPT_SHARING &&
		   decision->optimization != OPT_LOOKUP &&
		   decision->optimization != OPT_RUNNING &&
		   decision->optimization != OPT_HOISTING &&
		   decision->optimization != OPT_COALESCING &&
		   decision->optimization != OPT_MEMOIZE &&
		   decision->optimization != OPT_PARALLEL &&
		   decision->optimization != OPT_CACHING;
}

/* Statistics are lent to core whether or not they change its choice. */
static bool
is_minor(const Decision *decision)
{
	return decision->optimization == OPT_ESTIMATES;
}

static bool
raise_to_node_id(Plan **link, void *context)
{
	int *highest = context;

	*highest = Max(*highest, (*link)->plan_node_id);
	return false;
}

void
notes_attach(PlannedStmt *stmt, List *decisions)
{
	List *notes = NIL;
	int highest_node_id = 0;
	CustomScan *node;
	SubPlan *initplan;
	ListCell *cell;

	foreach(cell, decisions)
	{
		Decision *decision = lfirst(cell);
		const char *optimization = optimization_name(decision->optimization);

		if (needs_note(decision))
			notes = lappend(notes, list_make4(makeString(pstrdup(decision->cte)),
											  makeString(pstrdup(optimization)),
											  makeString(pstrdup(decision->detail)),
											  makeBoolean(is_minor(decision))));
	}
	if (notes == NIL)
		return;

	statement_visit_plans(stmt, raise_to_node_id, &highest_node_id);
	node = makeNode(CustomScan);
	node->scan.plan.plan_node_id = highest_node_id + 1;
	node->custom_private = notes;
	node->methods = &notes_methods;
	stmt->subplans = lappend(stmt->subplans, node);

	initplan = makeNode(SubPlan);
	initplan->subLinkType = CTE_SUBLINK;
	initplan->plan_id = list_length(stmt->subplans);
	initplan->plan_name = pstrdup("shared_cte");
	initplan->firstColType = VOIDOID;
	initplan->firstColTypmod = -1;
	stmt->planTree->initPlan = lappend(stmt->planTree->initPlan, initplan);
}
