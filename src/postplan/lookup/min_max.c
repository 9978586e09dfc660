/*
 * min_max.c
 *		Readers of whose rows only the least or the greatest matter.
 *
 * "The last price before this day" has only one bound, which half of the rows
 * pass.  What makes it a narrow search is the max() or the LIMIT above.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"

#include "analysis/equality.h"
#include "base/aggregates.h"
#include "base/plan_walker.h"
#include "postplan/lookup/min_max.h"

#define MOST_ROWS 10000

typedef struct ReaderExtreme
{
	Plan *reader;
	Extreme extreme;
} ReaderExtreme;

static bool
may_have_lookup(const Plan *plan)
{
	return IsA(plan, CteScan) || IsA(plan, NestLoop) || IsA(plan, HashJoin) ||
		   IsA(plan, MergeJoin);
}

static Expr *
output_column(const Plan *reader, AttrNumber resno)
{
	return get_tle_by_resno(reader->targetlist, resno)->expr;
}

/* The value of a LIMIT or OFFSET, or else more than MOST_ROWS. */
static int64
row_count(Node *clause)
{
	Const *count = (Const *) clause;

	if (clause == NULL || !IsA(clause, Const) || count->constisnull ||
		DatumGetInt64(count->constvalue) < 0)
		return MOST_ROWS + 1;
	return Min(DatumGetInt64(count->constvalue), MOST_ROWS + 1);
}

static bool
limit_wants_extreme(const Limit *limit, ReaderExtreme *found)
{
	const Sort *sort = (Sort *) outerPlan(limit);
	int64 count = row_count(limit->limitCount) +
				  (limit->limitOffset ? row_count(limit->limitOffset) : 0);

	if (!IsA(sort, Sort) || !may_have_lookup(outerPlan(sort)) || count > MOST_ROWS)
		return false;

	found->reader = outerPlan(sort);
	found->extreme = (Extreme){
		.key = output_column(found->reader, sort->sortColIdx[0]),
		.column = sort->sortColIdx[0],
		.ordering = sort->sortOperators[0],
		.collation = sort->collations[0],
		.count = (int) count,
	};
	return true;
}

/* Takes the extreme from the first aggregate; true if any wants something else. */
static bool
wants_other_rows(Node *node, void *context)
{
	ReaderExtreme *found = context;
	Aggref *call = (Aggref *) node;
	Oid ordering;
	Expr *argument;
	AttrNumber column;

	if (node == NULL)
		return false;
	if (!IsA(node, Aggref))
		return expression_tree_walker(node, wants_other_rows, context);

	ordering = extreme_aggregate_order(call->aggfnoid);
	if (!OidIsValid(ordering) || call->aggfilter != NULL || call->aggorder != NIL)
		return true;
	argument = (Expr *) without_relabeling(
		(Node *) linitial_node(TargetEntry, call->args)->expr);
	if (!IsA(argument, Var))
		return true;
	column = ((Var *) argument)->varattno;
	argument = output_column(found->reader, column);

	if (found->extreme.key == NULL)
		found->extreme = (Extreme){argument, column, ordering, call->inputcollid, 1};
	return found->extreme.key != argument || found->extreme.ordering != ordering ||
		   found->extreme.collation != call->inputcollid;
}

static bool
aggregates_want_extreme(const Agg *agg, ReaderExtreme *found)
{
	if (agg->aggstrategy != AGG_PLAIN || agg->groupingSets != NIL ||
		!may_have_lookup(outerPlan(agg)))
		return false;

	found->reader = outerPlan(agg);
	return !wants_other_rows((Node *) agg->plan.targetlist, found) &&
		   !wants_other_rows((Node *) agg->plan.qual, found) &&
		   found->extreme.key != NULL;
}

static bool
note_extreme(Plan **link, void *context)
{
	PlanEdit *edit = context;
	ReaderExtreme found = {0};

	if ((IsA(*link, Limit) && limit_wants_extreme((Limit *) *link, &found)) ||
		(IsA(*link, Agg) && aggregates_want_extreme((Agg *) *link, &found)))
		edit->extremes = lappend(edit->extremes,
								 memcpy(palloc(sizeof(found)), &found, sizeof(found)));
	return false;
}

/*
 * A lookup skips the other rows, so their columns must have no side effect.
 *
 *		SELECT (SELECT nextval('s') + 0 * day AS n FROM c WHERE c.day < t.day
 *				ORDER BY n DESC LIMIT 1) FROM t
 */
const Extreme *
find_extreme(PlanEdit *edit, Plan *plan)
{
	ListCell *cell;

	if (!edit->knows_extremes)
		statement_visit_plans(edit->stmt, note_extreme, edit);
	edit->knows_extremes = true;

	foreach(cell, edit->extremes)
	{
		ReaderExtreme *found = lfirst(cell);

		/* Stock computes the output columns of every row that passes. */
		if (found->reader == plan &&
			!plan_expression_hazards(edit->stmt, (Node *) plan->targetlist,
									 HAZARDS_OF_REPEATING))
			return &found->extreme;
	}
	return NULL;
}
