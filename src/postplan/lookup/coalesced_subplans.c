/*
 * coalesced_subplans.c
 *		One plan and one cache for correlated subqueries that differ in their first
 *column.
 *
 * rewrite/coalescing/ has made them so.  But core may since have put constants in one
 * and not in another, so what counts is the Query that it has planned for each.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "nodes/pathnodes.h"
#include "optimizer/optimizer.h"

#include "base/plan_walker.h"
#include "executor/column_picker.h"
#include "executor/memoize.h"
#include "postplan/lookup/coalesced_subplans.h"
#include "postplan/lookup/memoization.h"
#include "postplan/recost.h"

typedef struct Subquery
{
	List *calls; /* SubPlans; an expression may have been copied */
	PlannerInfo *root;

	/* Its Query without the first column, and with parameters numbered as they occur */
	Query *form;
	List *params;	   /* their ids, in that order */
	AttrNumber column; /* a later one that is the same as the first */
} Subquery;

typedef struct CoalescingPass
{
	PlanEdit *edit;
	Subquery *subqueries; /* by plan_id */
} CoalescingPass;

static SubPlan *
first_call(const Subquery *subquery)
{
	return linitial(subquery->calls);
}

static bool
note_call(SubPlan *call, void *context)
{
	Subquery *subquery = &((CoalescingPass *) context)->subqueries[call->plan_id];

	if (call->parParam != NIL &&
		(call->subLinkType == EXPR_SUBLINK || call->subLinkType == EXISTS_SUBLINK))
		subquery->calls = list_append_unique_ptr(subquery->calls, call);
	return false;
}

static bool
note_calls(Plan **link, void *context)
{
	return plan_visit_subplans(((CoalescingPass *) context)->edit->stmt, *link,
							   note_call, context);
}

static int
param_number(Subquery *subquery, int id)
{
	ListCell *cell;

	subquery->params = list_append_unique_int(subquery->params, id);
	foreach(cell, subquery->params)
	{
		if (lfirst_int(cell) == id)
			break;
	}
	return list_cell_number(subquery->params, cell);
}

/*
 * Core numbers parameters and aggregates as it meets them, the first column included.
 */
static bool
renumber(Node *node, void *context)
{
	Subquery *subquery = context;
	Param *param = (Param *) node;

	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, renumber, context, 0);
	if (IsA(node, Aggref))
		((Aggref *) node)->aggno = ((Aggref *) node)->aggtransno = -1;
	if (IsA(node, Param) && param->paramkind == PARAM_EXEC &&
		list_member_int(first_call(subquery)->parParam, param->paramid))
		param->paramid = -1 - param_number(subquery, param->paramid);
	return expression_tree_walker(node, renumber, context);
}

static void
describe(Subquery *subquery)
{
	Query *form = copyObject(subquery->root->parse);
	TargetEntry *own = linitial(form->targetList);
	ListCell *cell;

	form->targetList = list_delete_first(form->targetList);
	renumber((Node *) form, subquery);
	renumber((Node *) own, subquery);
	foreach(cell, form->targetList)
	{
		if (equal(lfirst_node(TargetEntry, cell)->expr, own->expr))
			subquery->column = lfirst_node(TargetEntry, cell)->resno;
	}

	/*
	 * A subquery in FROM still has Vars, and nothing shows which parameters they are.
	 */
	if (subquery->column != 0 && !contain_vars_of_level((Node *) form, 1) &&
		list_length(subquery->params) == list_length(first_call(subquery)->parParam))
		subquery->form = form;
}

static bool
is_alike(const Subquery *a, const Subquery *b)
{
	return b->form != NULL && a->root->parent_root == b->root->parent_root &&
		   equal(a->form, b->form);
}

static bool drop_subplans(Plan **link, void *stmt);

static bool
drop_subplan(SubPlan *subplan, void *stmt)
{
	Plan **link = subplan_link(stmt, subplan->plan_id);

	if (*link != NULL)
		drop_subplans(link, stmt);
	*link = NULL;
	return false;
}

/* Core gives min and max initplans of their own. */
static bool
drop_subplans(Plan **link, void *stmt)
{
	ListCell *cell;

	foreach(cell, (*link)->initPlan)
		drop_subplan(lfirst(cell), stmt);
	return plan_visit_children(*link, drop_subplans, stmt);
}

static void
redirect_call(SubPlan *call, Subquery *member, const Subquery *leader, int picker_param)
{
	AttrNumber column =
		call->subLinkType == EXISTS_SUBLINK ? PICK_NO_COLUMN : member->column;
	List *params = NIL;
	ListCell *cell;

	foreach(cell, call->parParam)
		params =
			lappend_int(params, list_nth_int(leader->params,
											 param_number(member, lfirst_int(cell))));
	call->parParam = lappend_int(params, picker_param);
	call->args =
		lappend(list_copy(call->args), makeConst(INT2OID, -1, InvalidOid, sizeof(int16),
												 Int16GetDatum(column), false, true));
	call->plan_id = first_call(leader)->plan_id;
	call->plan_name = first_call(leader)->plan_name;
}

static void
merge_plans(PlanEdit *edit, const Subquery *leader, List *members)
{
	Plan **link = subplan_link(edit->stmt, first_call(leader)->plan_id);
	int param = plan_edit_new_param(edit, INT2OID);
	int count = list_length(members);
	CustomScan *picker;
	ListCell *cell;
	ListCell *call;

	if (!IsA(*link, CustomScan) || ((CustomScan *) *link)->methods != &memoize_methods)
		memoize_subplan(edit, first_call(leader));
	picker = plan_edit_wrap(edit, *link, &column_picker_methods);
	picker->custom_private = list_make1(makeInteger(param));
	*link = &picker->scan.plan;
	recost_note_saving(edit, *link, (*link)->total_cost * (count - 1) / count);

	foreach(cell, members)
	{
		Subquery *member = lfirst(cell);

		if (member != leader)
			drop_subplan(first_call(member), edit->stmt);
		foreach(call, member->calls)
			redirect_call(lfirst(call), member, leader, param);
		member->form = NULL;
	}
}

/*
 * The plan of an EXISTS is made for its first row, and is never the one that is kept.
 */
static void
merge_with_others(CoalescingPass *pass, int plan_id)
{
	PlanEdit *edit = pass->edit;
	Subquery *leader = &pass->subqueries[plan_id];
	List *members = NIL;

	if (leader->form == NULL || first_call(leader)->subLinkType != EXPR_SUBLINK)
		return;
	for (int other = 1; other <= list_length(edit->stmt->subplans); other++)
	{
		if (is_alike(leader, &pass->subqueries[other]))
			members = lappend(members, &pass->subqueries[other]);
	}
	if (list_length(members) > 1 &&
		!hazards_of_reuse(edit, *subplan_link(edit->stmt, plan_id), NULL))
		merge_plans(edit, leader, members);
}

void
merge_coalesced_subplans(PlanEdit *edit)
{
	const Candidate *candidate = edit->planning->candidate;
	int count = list_length(edit->stmt->subplans);
	CoalescingPass pass = {edit};

	if (!candidate->has_coalesced || candidate->core == NULL)
		return;

	pass.subqueries = palloc0((count + 1) * sizeof(Subquery));
	statement_visit_plans(edit->stmt, note_calls, &pass);
	for (int plan_id = 1; plan_id <= Min(count, list_length(candidate->core->subroots));
		 plan_id++)
	{
		Subquery *subquery = &pass.subqueries[plan_id];

		subquery->root = list_nth(candidate->core->subroots, plan_id - 1);
		if (subquery->calls != NIL &&
			list_length(subquery->root->parse->targetList) > 1)
			describe(subquery);
	}
	for (int plan_id = 1; plan_id <= count; plan_id++)
		merge_with_others(&pass, plan_id);
}
