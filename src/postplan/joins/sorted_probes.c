/*
 * sorted_probes.c
 *		Giving the rows of a probe the order that the whole plan's have.
 *
 * One key's rows need no sorting by that key, and an index may supply the rest.
 */
#include "postgres.h"

#include "access/table.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "analysis/equality.h"
#include "analysis/replanning.h"
#include "postplan/joins/index_columns.h"
#include "postplan/joins/probe.h"
#include "postplan/plan_tools.h"
#include "postplan/table_scans.h"

/*
 * Two timestamps around a change of the clocks equal one timestamptz, and 'a' and 'A'
 * may equal one string.
 */
bool
is_pinned(List *conditions, Node *expression)
{
	ListCell *cell;

	foreach(cell, conditions)
	{
		OpExpr *condition = lfirst_node(OpExpr, cell);

		if (same_value(linitial(condition->args), expression) &&
			equals_are_identical(expression) &&
			is_default_equality(condition->opno, getBaseType(exprType(expression))) &&
			!node_hazards((Node *) condition, HAZARD_STABLE) &&
			(!OidIsValid(condition->inputcollid) ||
			 get_collation_isdeterministic(condition->inputcollid)))
			return true;
	}
	return false;
}

Plan *
sort_probe(const ProbeRequest *request, Plan *probe, List *keys, int presorted)
{
	Sort *sort;

	if (presorted == list_length(keys))
		return probe;

	if (presorted > 0 && request->rows_wanted > 0)
	{
		sort = (Sort *) makePlanOver(request->edit, IncrementalSort, probe);
		((IncrementalSort *) sort)->nPresortedCols = presorted;
	}
	else
		sort = makePlanOver(request->edit, Sort, probe);
	set_sort_keys(sort, keys);
	return &sort->plan;
}

/* The node's keys that vary within the probe. */
static List *
varying_keys(const Sort *sort, List *conditions)
{
	List *keys = keys_of_sort(sort);
	ListCell *cell;

	foreach(cell, keys)
	{
		if (is_pinned(conditions, ((SortKey *) lfirst(cell))->value))
			keys = foreach_delete_current(keys, cell);
	}
	return keys;
}

SortKey *
first_sort_key(PlanEdit *edit, Plan *plan, Node **value)
{
	TableScan scan;
	Relation table;
	List *keys;

	if (IsA(plan, Sort) || IsA(plan, IncrementalSort))
		return linitial(keys_of_sort((Sort *) plan));
	if (!describe_table_scan(plan, &scan))
		return NULL;

	table = table_open(rt_fetch(scan.relid, edit->stmt->rtable)->relid, NoLock);
	keys = order_of_scan(plan, table);
	table_close(table, NoLock);
	*value = substitute_columns(*value, OUTER_VAR, scan.targetlist);
	return keys != NIL ? linitial(keys) : NULL;
}

static Plan *
probe_merge(MergeAppend *merge, ProbeRequest request)
{
	Sort order = {merge->plan,			merge->numCols,	   merge->sortColIdx,
				  merge->sortOperators, merge->collations, merge->nullsFirst};
	List *keys = request.keeps_order ? varying_keys(&order, request.conditions) : NIL;
	Plan *probe;

	request.keeps_order = false;
	probe = probe_each(&merge->plan, merge->mergeplans, request);
	return probe ? sort_probe(&request, probe, keys, 0) : NULL;
}

Plan *
probe_sorted(Plan *plan, ProbeRequest request)
{
	ProbeRequest below = without_hints(request);
	int presorted = 0;
	Plan *probe;

	if (IsA(plan, MergeAppend))
		return probe_merge((MergeAppend *) plan, request);

	/* A Sort returns its input's columns as they are. */
	if (request.keeps_order)
	{
		below.rows_wanted = request.rows_wanted;
		below.sort_keys = varying_keys((Sort *) plan, request.conditions);
		below.presorted = &presorted;

		/*
		 * A Sort leaves alone rows that are in order already, ties and all:
		 *
		 *		SELECT day, array_agg(x) FROM (SELECT * FROM t ORDER BY at) s
		 *		GROUP BY day
		 */
		below.keeps_order =
			below.sort_keys == NIL &&
			counts_on_written_order(statement_properties(request.edit->planning));
	}
	probe = make_probe(outerPlan(plan), below);
	return probe ? sort_probe(&request, probe, below.sort_keys, presorted) : NULL;
}
