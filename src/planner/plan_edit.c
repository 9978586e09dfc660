/*
 * plan_edit.c
 *		Tools for changing a finished plan.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "parser/parsetree.h"

#include "plan_walk.h"
#include "planner/plan_edit.h"

typedef struct Survey
{
	PlanEdit *edit;
	PlannedCte **ctes; /* by plan_id */
} Survey;

static bool
survey_node(Plan **link, void *context)
{
	Survey *survey = context;
	PlanEdit *edit = survey->edit;

	edit->next_node_id = Max(edit->next_node_id, (*link)->plan_node_id + 1);

	if (IsA(*link, CteScan))
	{
		CteScan *scan = (CteScan *) *link;
		PlannedCte *cte = survey->ctes[scan->ctePlanId];

		if (cte == NULL)
		{
			cte = survey->ctes[scan->ctePlanId] = palloc0(sizeof(PlannedCte));
			cte->name = rt_fetch(scan->scan.scanrelid, edit->stmt->rtable)->ctename;
			cte->plan_id = scan->ctePlanId;
			cte->param_id = scan->cteParam;
		}
		cte->readers = lappend(cte->readers, scan);
	}
	return false;
}

void
plan_edit_begin(PlanEdit *edit, Planning *planning, PlannedStmt *stmt)
{
	int subplan_count = list_length(stmt->subplans);
	Survey survey = {edit, palloc0((subplan_count + 1) * sizeof(PlannedCte *))};

	*edit = (PlanEdit){.planning = planning, .stmt = stmt};
	statement_visit_plans(stmt, survey_node, &survey);

	for (int plan_id = 1; plan_id <= subplan_count; plan_id++)
	{
		if (survey.ctes[plan_id] != NULL)
			edit->ctes = lappend(edit->ctes, survey.ctes[plan_id]);
	}
}

PlannedCte *
plan_edit_find_cte(PlanEdit *edit, int plan_id)
{
	ListCell *cell;

	foreach(cell, edit->ctes)
	{
		PlannedCte *cte = lfirst(cell);

		if (cte->plan_id == plan_id)
			return cte;
	}
	return NULL;
}

int
plan_edit_new_param(PlanEdit *edit, Oid type)
{
	edit->stmt->paramExecTypes = lappend_oid(edit->stmt->paramExecTypes, type);
	return list_length(edit->stmt->paramExecTypes) - 1;
}

List *
passthrough_target_list(List *target_list, int varno)
{
	List *result = NIL;
	ListCell *cell;

	foreach(cell, target_list)
	{
		TargetEntry *entry = flatCopyTargetEntry(lfirst_node(TargetEntry, cell));

		entry->expr = (Expr *) makeVarFromTargetEntry(varno, entry);
		result = lappend(result, entry);
	}
	return result;
}

CustomScan *
plan_edit_wrap(PlanEdit *edit, Plan *child, const CustomScanMethods *methods)
{
	CustomScan *wrapper = makeNode(CustomScan);
	Plan *plan = &wrapper->scan.plan;

	plan->startup_cost = child->startup_cost;
	plan->total_cost = child->total_cost;
	plan->plan_rows = child->plan_rows;
	plan->plan_width = child->plan_width;
	plan->parallel_safe = child->parallel_safe;
	plan->plan_node_id = edit->next_node_id++;
	plan->extParam = bms_copy(child->extParam);
	plan->allParam = bms_copy(child->extParam);
	plan->lefttree = child;
	plan->targetlist = passthrough_target_list(child->targetlist, INDEX_VAR);
	wrapper->custom_scan_tlist = passthrough_target_list(child->targetlist, OUTER_VAR);
	wrapper->methods = methods;
	return wrapper;
}
