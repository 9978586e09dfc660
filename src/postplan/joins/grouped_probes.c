/*
 * grouped_probes.c
 *		Computing only the groups, distinct rows or partitions that have a key.
 *
 * A condition may go below such a node if it keeps or drops each group as a whole.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "analysis/equality.h"
#include "base/settings.h"
#include "postplan/joins/probe.h"
#include "postplan/plan_tools.h"
#include "postplan/primary_keys.h"
#include "postplan/window_bounds.h"

/* An IncrementalSort that has no bound reads this many rows before it returns one. */
#define ROWS_IN_FIRST_SORT 32

/* The columns of a node's input by which it tells groups apart. */
typedef struct GroupKeys
{
	int count;
	const AttrNumber *columns;
	const Oid *operators;
} GroupKeys;

static GroupKeys
group_keys(const Plan *plan)
{
	const Agg *agg = (const Agg *) plan;
	const Group *group = (const Group *) plan;
	const Unique *unique = (const Unique *) plan;
	const WindowAgg *window = (const WindowAgg *) plan;

	switch (nodeTag(plan))
	{
		case T_Agg:
			if (agg->groupingSets != NIL || agg->chain != NIL)
				return (GroupKeys){0};
			return (GroupKeys){agg->numCols, agg->grpColIdx, agg->grpOperators};
		case T_Group:
			return (GroupKeys){group->numCols, group->grpColIdx, group->grpOperators};
		case T_Unique:
			return (GroupKeys){unique->numCols, unique->uniqColIdx,
							   unique->uniqOperators};
		case T_WindowAgg:
			return (GroupKeys){window->partNumCols, window->partColIdx,
							   window->partOperators};
		default:
			pg_unreachable();
	}
}

typedef struct Grouping
{
	PlannedStmt *stmt;
	const Plan *plan;
	GroupKeys keys;
} Grouping;

/*
 * Which of 1.0 and 1.00 stands for a group depends on the order of its rows, and
 *
 *		... JOIN (SELECT price, count(*) FROM t GROUP BY 1) c ON c.price::text = '1.0'
 *
 * would count only some of them.
 */
static bool
varies_within_group(Node *node, void *context)
{
	const Grouping *grouping = context;
	const GroupKeys *keys = &grouping->keys;

	if (node == NULL)
		return false;

	if (!IsA(node, Var))
		return expression_tree_walker(node, varies_within_group, context);

	for (int i = 0; i < keys->count; i++)
	{
		if (keys->columns[i] == ((Var *) node)->varattno)
			return !equals_are_identical(node) ||
				   !is_default_equality(keys->operators[i],
										getBaseType(exprType(node)));
	}
	return ((Var *) node)->varno != OUTER_VAR ||
		   !keys_decide_column(grouping->stmt, outerPlan(grouping->plan),
							   plain_group_keys(grouping->plan), (Var *) node);
}

bool
is_same_throughout_groups(PlannedStmt *stmt, const Plan *plan, Node *expression)
{
	Grouping grouping = {stmt, plan};

	if (!IsA(plan, Agg) && !IsA(plan, Group) && !IsA(plan, Unique) &&
		!IsA(plan, WindowAgg))
		return true;
	grouping.keys = group_keys(plan);
	return grouping.keys.count > 0 && !varies_within_group(expression, &grouping);
}

static bool
has_one_group(const Plan *plan, GroupKeys keys, List *conditions)
{
	for (int i = 0; i < keys.count; i++)
	{
		TargetEntry *key =
			get_tle_by_resno(outerPlan(plan)->targetlist, keys.columns[i]);

		if (!is_pinned(conditions, (Node *) makeVarFromTargetEntry(OUTER_VAR, key)))
			return false;
	}
	return true;
}

static Plan *
limit_probe(const ProbeRequest *request, Plan *probe, int64 rows)
{
	Limit *limit = makePlanOver(request->edit, Limit, probe);

	limit->limitCount = (Node *) makeConst(INT8OID, -1, InvalidOid, sizeof(int64),
										   Int64GetDatum(rows), false, FLOAT8PASSBYVAL);
	limit->limitOption = LIMIT_OPTION_COUNT;
	limit->plan.plan_rows = Min(probe->plan_rows, (double) rows);
	if (rows == 1)
		request->findings->single_row = &limit->plan;
	return &limit->plan;
}

static Plan *
probe_aggregation(Plan *plan, ProbeRequest below, bool is_one_group)
{
	bool is_sorted = IsA(plan, Group) || ((Agg *) plan)->aggstrategy == AGG_SORTED;
	Plan *probe;

	below.keeps_order = (is_sorted && !is_one_group) || aggregates_in_order(plan);
	probe = make_probe(outerPlan(plan), below);
	if (probe == NULL)
		return NULL;

	probe = copy_over_probe(below.edit, plan, probe);
	if (is_one_group)
	{
		probe->plan_rows = 1;
		below.findings->single_row = probe;
	}
	if (IsA(probe, Agg))
	{
		((Agg *) probe)->numGroups = (long) probe->plan_rows;
		if (is_one_group)
			((Agg *) probe)->aggstrategy = AGG_SORTED;
	}
	return probe;
}

static Plan *
probe_distinct(Plan *plan, ProbeRequest below, bool is_one_group)
{
	bool takes_first = is_one_group && settings.enable_first_rows;
	Plan *probe;

	below.keeps_order = true;
	below.rows_wanted = takes_first;
	probe = make_probe(outerPlan(plan), below);
	if (probe == NULL)
		return NULL;
	return takes_first ? limit_probe(&below, probe, 1)
					   : copy_over_probe(below.edit, plan, probe);
}

/*
 * A window without partitions ends when its run condition fails, and so keeps the ties
 * of a rank.  A LIMIT below it also bounds the sort, but would starve lead().
 */
static Plan *
probe_window(WindowAgg *window, ProbeRequest below, bool is_one_group)
{
	bool stops = is_one_group && window->topWindow && window->runCondition != NIL &&
				 settings.enable_first_rows;
	int64 rank = stops ? greatest_rank(window) : 0;
	bool is_limited = rank > 0 && only_numbers_rows(window);
	Plan *probe;

	below.keeps_order = true;
	if (stops)
		below.rows_wanted =
			(double) (is_limited ? rank : Max(rank, ROWS_IN_FIRST_SORT));
	probe = make_probe(outerPlan(window), below);
	if (probe == NULL)
		return NULL;

	probe = copy_over_probe(below.edit, &window->plan,
							is_limited ? limit_probe(&below, probe, rank) : probe);
	if (stops)
		((WindowAgg *) probe)->partNumCols = 0;
	return probe;
}

Plan *
probe_groups(Plan *plan, ProbeRequest request)
{
	ProbeRequest below = without_hints(request);
	bool is_one_group;
	Plan *probe;

	if (!restate_request(&below, plan) ||
		!is_same_throughout_groups(request.edit->stmt, plan, (Node *) below.conditions))
	{
		request.findings->obstacle = because(REASON_KEY_NOT_GROUPED);
		return NULL;
	}

	is_one_group = has_one_group(plan, group_keys(plan), below.conditions);
	if (IsA(plan, WindowAgg))
		probe = probe_window((WindowAgg *) plan, below, is_one_group);
	else if (IsA(plan, Unique))
		probe = probe_distinct(plan, below, is_one_group);
	else
		probe = probe_aggregation(plan, below, is_one_group);

	request.findings->has_grouping |= probe != NULL;
	return probe;
}
