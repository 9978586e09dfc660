/*
 * plan_edit.c
 *		Tools for changing a finished plan.
 */
#include "postgres.h"

#include "base/compat.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"

#include "base/plan_walker.h"
#include "postplan/plan_edit.h"
#include "postplan/single_row.h"

typedef struct NodeRegistry
{
	PlanEdit *edit;
	int initplan_count;
} NodeRegistry;

static const char *
scanned_cte_name(const PlanEdit *edit, const Plan *scan)
{
	return rt_fetch(((const Scan *) scan)->scanrelid, edit->stmt->rtable)->ctename;
}

static void
register_reader(PlanEdit *edit, CteScan *scan)
{
	PlannedCte **cte = &edit->ctes_by_plan_id[scan->ctePlanId];
	Plan *producer = *subplan_link(edit->stmt, scan->ctePlanId);

	if (*cte == NULL)
	{
		*cte = palloc0(sizeof(PlannedCte));
		(*cte)->name = scanned_cte_name(edit, &scan->scan.plan);
		(*cte)->plan_id = scan->ctePlanId;
		(*cte)->param_id = scan->cteParam;
		(*cte)->single_row = handles_single_row(edit, producer);
		(*cte)->recursive = IsA(producer, RecursiveUnion);
	}
	(*cte)->readers = lappend((*cte)->readers, scan);
}

static void
register_initplan(PlanEdit *edit, const SubPlan *initplan)
{
	Plan *plan = *subplan_link(edit->stmt, initplan->plan_id);
	bool constant = bms_is_subset(plan->extParam, edit->constant_params);
	ListCell *cell;

	foreach(cell, initplan->setParam)
	{
		edit->initplan_params = bms_add_member(edit->initplan_params, lfirst_int(cell));
		if (constant)
			edit->constant_params =
				bms_add_member(edit->constant_params, lfirst_int(cell));
	}
}

/*
 * When core drops a needless SubqueryScan it hands the initplans to the child, but
 * not the parameters that they use.  We rely on those being listed.
 */
static void
complete_params(PlanEdit *edit, Plan *plan)
{
	Bitmapset *used = NULL;
	Bitmapset *own = NULL;
	ListCell *cell;
	ListCell *id;

	foreach(cell, plan->initPlan)
	{
		SubPlan *initplan = lfirst(cell);

		used = bms_add_members(
			used, (*subplan_link(edit->stmt, initplan->plan_id))->extParam);
		foreach(id, initplan->setParam)
			own = bms_add_member(own, lfirst_int(id));
	}

	if (!bms_is_subset(used, plan->allParam))
		plan->allParam = bms_union(plan->allParam, used);
	if (!bms_is_empty(used) || bms_overlap(plan->extParam, own))
		plan->extParam = bms_del_members(bms_union(plan->extParam, used), own);
}

static bool
register_node(Plan **link, void *context)
{
	NodeRegistry *registry = context;
	PlanEdit *edit = registry->edit;
	ListCell *cell;

	edit->next_node_id = Max(edit->next_node_id, (*link)->plan_node_id + 1);
	if (IsA(*link, CteScan))
		register_reader(edit, (CteScan *) *link);
	foreach(cell, (*link)->initPlan)
		register_initplan(edit, lfirst(cell));
	complete_params(edit, *link);
	registry->initplan_count += list_length((*link)->initPlan);
	return false;
}

void
plan_edit_begin(PlanEdit *edit, Planning *planning, PlannedStmt *stmt)
{
	int subplan_count = list_length(stmt->subplans);
	NodeRegistry registry = {.edit = edit};

	*edit = (PlanEdit){
		.planning = planning,
		.stmt = stmt,
		.ctes_by_plan_id = palloc0((subplan_count + 1) * sizeof(PlannedCte *)),
	};
	statement_visit_plans(stmt, register_node, &registry);
	edit->has_expression_subplans = registry.initplan_count != subplan_count;

	for (int plan_id = 1; plan_id <= subplan_count; plan_id++)
	{
		if (edit->ctes_by_plan_id[plan_id] != NULL)
			edit->ctes = lappend(edit->ctes, edit->ctes_by_plan_id[plan_id]);
	}
}

void
plan_edit_save_original(PlanEdit *edit)
{
	Planning *planning = edit->planning;
	PlannedStmt outline = *edit->stmt;

	if (planning->original != NULL || planning->original_plan != NULL)
		return;

	/* Edits only add to the range table, which has an entry for each partition. */
	outline.rtable = NIL;
	planning->original_plan = copyObject(&outline);
	planning->original_plan->rtable = list_copy(edit->stmt->rtable);
}

PlannedCte *
plan_edit_find_cte(PlanEdit *edit, int plan_id)
{
	Assert(plan_id > 0 && plan_id <= list_length(edit->stmt->subplans));
	return edit->ctes_by_plan_id[plan_id];
}

static bool
list_reader(Plan **link, void *edit)
{
	if (IsA(*link, CteScan))
	{
		PlannedCte *cte = plan_edit_find_cte(edit, ((CteScan *) *link)->ctePlanId);

		cte->readers = lappend(cte->readers, *link);
	}
	return false;
}

void
plan_edit_list_readers(PlanEdit *edit)
{
	ListCell *cell;

	foreach(cell, edit->ctes)
		((PlannedCte *) lfirst(cell))->readers = NIL;
	statement_visit_plans(edit->stmt, list_reader, edit);
}

typedef struct CteFinder
{
	PlanEdit *edit;
	const char *name;
} CteFinder;

static bool find_cte_in_plan(Plan **link, void *context);

static bool
find_cte_in_subplan(SubPlan *subplan, void *context)
{
	CteFinder *finder = context;

	return find_cte_in_plan(subplan_link(finder->edit->stmt, subplan->plan_id), finder);
}

static bool
find_cte_in_plan(Plan **link, void *context)
{
	CteFinder *finder = context;

	if (IsA(*link, CteScan) || IsA(*link, WorkTableScan))
	{
		finder->name = scanned_cte_name(finder->edit, *link);
		return true;
	}
	return plan_visit_children(*link, find_cte_in_plan, finder) ||
		   plan_visit_subplans(finder->edit->stmt, *link, find_cte_in_subplan, finder);
}

const char *
plan_edit_cte_below(PlanEdit *edit, Plan *plan)
{
	CteFinder finder = {.edit = edit};

	find_cte_in_plan(&plan, &finder);
	return finder.name;
}

Param *
make_exec_param(int id, const Node *value)
{
	Param *param = makeNode(Param);

	param->paramkind = PARAM_EXEC;
	param->paramid = id;
	param->paramtype = exprType(value);
	param->paramtypmod = exprTypmod(value);
	param->paramcollid = exprCollation(value);
	param->location = -1;
	return param;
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

	/* Their parents reach into these, and a wrapper offers nothing but rows. */
	Assert(!IsA(child, Hash) && !IsA(child, BitmapIndexScan));

	plan->startup_cost = child->startup_cost;
	plan->total_cost = child->total_cost;
	plan->plan_rows = child->plan_rows;
	plan->plan_width = child->plan_width;
	copy_disabled_nodes(plan, child);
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
