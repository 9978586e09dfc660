/*
 * reading.c
 *		How far the nodes of a finished plan are read.
 */
#include "postgres.h"

#include "base/plan_walker.h"
#include "postplan/reading.h"
#include "postplan/recost.h"

typedef struct ReadingVisit
{
	PlannedStmt *stmt;
	Reading *nodes;
	Reading *subplans; /* by plan_id: the least of all its uses so far */
	Plan *parent;
} ReadingVisit;

/* Such a join may take one outer row, find its table empty, and stop. */
static bool
may_stop_after_peeking(const Join *join)
{
	const Plan *outer = outerPlan(join);

	/* Nothing but the first row of a CTE is needed for that of a plain reader. */
	return join->jointype != JOIN_LEFT && join->jointype != JOIN_FULL &&
		   join->jointype != JOIN_ANTI && hash_join_peeks(&join->plan) &&
		   !(IsA(outer, CteScan) && outer->qual == NIL) &&
		   !(IsA(outer, WorkTableScan) && outer->qual == NIL);
}

static Reading
reading_of_child(const Plan *parent, Reading reading, const Plan *child)
{
	const Join *join = (const Join *) parent;

	switch (nodeTag(parent))
	{
		case T_Hash:
		case T_ModifyTable:
		case T_Sort:
			return READ_TO_END;
		case T_Agg:
			return ((const Agg *) parent)->aggstrategy == AGG_PLAIN ||
						   ((const Agg *) parent)->aggstrategy == AGG_HASHED
					   ? READ_TO_END
					   : reading;
		case T_Limit:
			return ((const Limit *) parent)->limitCount ? READ_IN_PART : reading;
		case T_WindowAgg:
			return ((const WindowAgg *) parent)->runCondition ? READ_IN_PART : reading;
		case T_MergeJoin:
			return READ_IN_PART;
		case T_HashJoin:
			return child == outerPlan(parent) && may_stop_after_peeking(join)
					   ? READ_IN_PART
					   : reading;
		case T_NestLoop:
			return child == innerPlan(parent) &&
						   (join->inner_unique || join->jointype == JOIN_SEMI ||
							join->jointype == JOIN_ANTI)
					   ? READ_IN_PART
					   : reading;
		default:
			return reading;
	}
}

static bool
visit_subplan(SubPlan *subplan, void *context)
{
	ReadingVisit *visit = context;

	if (!subplan->useHashTable &&
		(subplan->subLinkType == EXISTS_SUBLINK ||
		 subplan->subLinkType == ANY_SUBLINK || subplan->subLinkType == ALL_SUBLINK))
		visit->subplans[subplan->plan_id] = READ_IN_PART;
	return false;
}

static bool visit_child(Plan **link, void *context);

static void
visit_node(ReadingVisit visit, Plan *plan, Reading reading)
{
	visit.nodes[plan->plan_node_id] = reading;
	if (IsA(plan, CteScan))
	{
		Reading *producer = &visit.subplans[((CteScan *) plan)->ctePlanId];

		*producer = Min(*producer, reading);
	}

	visit.parent = plan;
	plan_visit_subplans(visit.stmt, plan, visit_subplan, &visit);
	plan_visit_children(plan, visit_child, &visit);
}

static bool
visit_child(Plan **link, void *context)
{
	ReadingVisit *visit = context;

	visit_node(*visit, *link,
			   reading_of_child(visit->parent,
								visit->nodes[visit->parent->plan_node_id], *link));
	return false;
}

Reading *
find_readings(PlannedStmt *stmt, int node_count)
{
	int count = list_length(stmt->subplans);
	ReadingVisit visit = {
		.stmt = stmt,
		.nodes = palloc0(node_count * sizeof(Reading)),
		.subplans = palloc((count + 1) * sizeof(Reading)),
	};

	for (int plan_id = 1; plan_id <= count; plan_id++)
		visit.subplans[plan_id] = READ_TO_END;

	/* A subplan comes after the ones that it uses. */
	visit_node(visit, stmt->planTree, READ_LIKE_STATEMENT);
	for (int plan_id = count; plan_id > 0; plan_id--)
	{
		if (*subplan_link(stmt, plan_id) != NULL)
			visit_node(visit, *subplan_link(stmt, plan_id), visit.subplans[plan_id]);
	}
	return visit.nodes;
}
