/*
 * probe.c
 *		Carrying a probe's conditions down a plan, until they meet a table.
 */
#include "postgres.h"

#include "base/compat.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"

#include "analysis/properties.h"
#include "base/plan_walker.h"
#include "postplan/joins/index_probes.h"
#include "postplan/plan_copy.h"
#include "postplan/plan_tools.h"
#include "postplan/repeatability.h"
#include "postplan/stability.h"

/* Starting a node again, for each probe. */
#define RESCAN_COST (3 * cpu_tuple_cost)

bool
restate_request(ProbeRequest *request, const Plan *plan)
{
	List *keys = NIL;
	ListCell *cell;

	foreach(cell, request->sort_keys)
	{
		Node *value = restate_for_input(((SortKey *) lfirst(cell))->value, plan);

		if (value != NULL)
			keys = lappend(keys, sort_key_like(lfirst(cell), value));
	}
	if (plan->qual != NIL || list_length(keys) < list_length(request->sort_keys))
		*request = without_hints(*request);
	else
		request->sort_keys = keys;

	request->conditions =
		(List *) restate_for_input((Node *) request->conditions, plan);
	return request->conditions != NIL;
}

static Plan *
cost_over_probe(Plan *plan, const Plan *probe)
{
	plan->startup_cost = 0;
	plan->total_cost = probe->total_cost + RESCAN_COST;
	plan->plan_rows = probe->plan_rows;
	plan->parallel_aware = false;
	return plan;
}

Plan *
copy_over_probe(PlanEdit *edit, Plan *plan, Plan *probe)
{
	return cost_over_probe(copy_plan_node(edit, plan, probe, NULL), probe);
}

/* For a node that only gathers, stores or projects the rows of its child. */
static Plan *
probe_through(Plan *plan, ProbeRequest request)
{
	Plan *probe;

	if (outerPlan(plan) == NULL || !restate_request(&request, plan) ||
		(probe = make_probe(outerPlan(plan), request)) == NULL)
		return NULL;
	if (IsA(plan, Result))
		return copy_over_probe(request.edit, plan, probe);
	if (passes_columns_through(plan))
		return probe;

	probe = (Plan *) makePlanOver(request.edit, Result, probe);
	probe->targetlist = copyObject(plan->targetlist);
	return probe;
}

/* For a SubqueryScan or CteScan of the source. */
static Plan *
probe_subquery(Scan *scan, Plan *source, ProbeRequest request)
{
	SubqueryScan *result;
	Plan *probe;

	if (!restate_request(&request, &scan->plan) ||
		(probe = make_probe(source, request)) == NULL)
		return NULL;

	result = makePlanLike(request.edit, SubqueryScan, &scan->plan);
	result->scan.scanrelid = scan->scanrelid;
	result->scan.plan.targetlist = copyObject(scan->plan.targetlist);
	result->scan.plan.qual = copyObject(scan->plan.qual);
	result->subplan = probe;
	return cost_over_probe(&result->scan.plan, probe);
}

/* Only the name ties a producer to what was written. */
static bool
may_be_fence(PlanEdit *edit, const char *name)
{
	bool is_known = false;
	ListCell *cell;

	foreach(cell, statement_properties(edit->planning)->inventory->ctes)
	{
		CommonTableExpr *cte = ((Cte *) lfirst(cell))->expr;

		if (strcmp(cte->ctename, name) == 0 &&
			cte->ctematerialized == CTEMaterializeAlways)
			return true;
		is_known |= strcmp(cte->ctename, name) == 0;
	}
	return !is_known;
}

/* The probe is a copy of the producer, and so must agree with what others read. */
static const Reason *
copying_obstacle(PlanEdit *edit, const PlannedCte *cte, Plan *producer)
{
	Hazards hazards = caching_hazards(edit, producer);

	if (hazards != 0)
		return hazard_reason(hazards);
	if (!bms_is_subset(producer->extParam, edit->constant_params))
		return because(REASON_CORRELATED);
	if (cte->recursive)
		return because(REASON_RECURSIVE);
	if (may_be_fence(edit, cte->name))
		return because(REASON_DECLARED_MATERIALIZED);
	if (!plan_can_be_duplicated(edit, producer))
		return because(REASON_CANNOT_COPY);
	if (runs_may_differ(producer))
		return because_of(REASON_ROW_ORDER_SHOWS, "several readers, and a part");
	return NULL;
}

static Plan *
probe_reader(CteScan *reader, ProbeRequest request)
{
	ProbeFindings *findings = request.findings;
	PlannedCte *cte = plan_edit_find_cte(request.edit, reader->ctePlanId);
	Plan *producer = *subplan_link(request.edit->stmt, reader->ctePlanId);
	const Reason *obstacle = copying_obstacle(request.edit, cte, producer);

	if (obstacle != NULL)
	{
		findings->obstacle = obstacle;
		return NULL;
	}
	findings->readers = Max(findings->readers, list_length(cte->readers));
	findings->producers = lappend(list_copy(findings->producers), producer);
	return probe_subquery(&reader->scan, producer, request);
}

Plan *
probe_each(Plan *plan, List *children, ProbeRequest request)
{
	Append *append = makePlanLike(request.edit, Append, plan);
	ListCell *cell;

	append->plan.startup_cost = append->plan.total_cost = append->plan.plan_rows = 0;
	append->plan.extParam = append->plan.allParam = NULL;
	append->first_partial_plan = list_length(children);
	append->apprelids = IsA(plan, Append) ? ((Append *) plan)->apprelids
										  : ((MergeAppend *) plan)->apprelids;
	clear_partition_pruning(append);

	foreach(cell, children)
	{
		Plan *probe = make_probe(lfirst(cell), without_hints(request));

		if (probe == NULL)
			return NULL;
		append->appendplans = lappend(append->appendplans, probe);
		append->plan.total_cost += probe->total_cost;
		append->plan.plan_rows += probe->plan_rows;
		plan_add_params(&append->plan, probe->extParam);
	}
	return &append->plan;
}

static Plan *
probe_node(Plan *plan, ProbeRequest request)
{
	bool goes_deep = request.findings != NULL;

	switch (nodeTag(plan))
	{
		case T_Gather:
		case T_GatherMerge:
		case T_Material:
			return probe_through(plan, request);
		case T_Result:
			return goes_deep ? probe_through(plan, request) : NULL;
		case T_IncrementalSort:
		case T_MergeAppend:
		case T_Sort:
			return probe_sorted(plan, request);
		case T_Append:
			return probe_each(plan, ((Append *) plan)->appendplans, request);
		case T_HashJoin:
		case T_MergeJoin:
		case T_NestLoop:
			return probe_join((Join *) plan, without_hints(request));
		case T_Agg:
		case T_Group:
		case T_Unique:
		case T_WindowAgg:
			return goes_deep ? probe_groups(plan, request) : NULL;
		case T_SubqueryScan:
			return goes_deep ? probe_subquery((Scan *) plan,
											  ((SubqueryScan *) plan)->subplan, request)
							 : NULL;
		case T_CteScan:
			return goes_deep ? probe_reader((CteScan *) plan, request) : NULL;
		default:
			return probe_table(plan, request);
	}
}

Plan *
make_probe(Plan *plan, ProbeRequest request)
{
	ProbeFindings before = request.findings ? *request.findings : (ProbeFindings){0};
	Plan *probe;

	check_stack_depth();
	if (request.findings != NULL && request.findings->steps_left-- <= 0)
		return NULL;
	probe = probe_node(plan, request);
	if (probe != NULL)
	{
		plan_add_params(probe, plan->extParam);
		plan_add_params(probe, expression_params((Node *) request.conditions));
	}
	else if (request.findings != NULL)
		discard_findings(request.findings, before);
	return probe;
}
