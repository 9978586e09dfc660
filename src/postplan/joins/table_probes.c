/*
 * table_probes.c
 *		Choosing the index through which a probe reads a table.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_am.h"
#include "catalog/pg_statistic.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"
#include "utils/syscache.h"

#include "analysis/equality.h"
#include "base/plan_walker.h"
#include "base/table_facts.h"
#include "executor/work_meter.h"
#include "postplan/initplans.h"
#include "postplan/joins/index_columns.h"
#include "postplan/joins/probe.h"
#include "postplan/plan_tools.h"
#include "postplan/table_scans.h"

/* What a probe asks of a table, in terms of the table's own columns. */
typedef struct TableRequest
{
	Relation table;
	TableScan scan;
	List *conditions;
	List *sort_keys;
} TableRequest;

typedef struct IndexChoice
{
	IndexScan *scan; /* NULL if the index serves none of the probe's conditions */
	int presorted;
	bool finds_one_row;
} IndexChoice;

/*
 * The share of the table's rows that have one of the column's rarer values.  In a
 * tree with a few hubs the average says nothing about the other parents.  Should
 * we meet a hub, the executor will notice.
 */
static double
value_frequency(Relation table, AttrNumber column)
{
	HeapTuple tuple = search_statistics(RelationGetRelid(table), column);
	AttStatsSlot common;
	double values;
	double frequency;

	if (!HeapTupleIsValid(tuple))
		return DEFAULT_EQ_SEL;

	values = ((Form_pg_statistic) GETSTRUCT(tuple))->stadistinct;
	if (values < 0)
		values *= -table->rd_rel->reltuples;
	frequency = values >= 1 ? 1 / values : DEFAULT_EQ_SEL;

	if (get_attstatsslot(&common, tuple, STATISTIC_KIND_MCV, InvalidOid,
						 ATTSTATSSLOT_NUMBERS))
	{
		double rest = 1;

		for (int i = 0; i < common.nnumbers; i++)
			rest -= common.numbers[i];
		frequency = Min(frequency, values > common.nnumbers
									   ? rest / (values - common.nnumbers)
									   : common.numbers[common.nnumbers - 1]);
		free_attstatsslot(&common);
	}
	ReleaseSysCache(tuple);
	return Max(frequency, 0);
}

static bool
index_is_usable(Relation index, const TableScan *scan)
{
	/* With indcheckxmin, an index is of no use to some snapshots. */
	return index->rd_index->indisvalid && !index->rd_index->indcheckxmin &&
		   (index->rd_rel->relam == BTREE_AM_OID ||
			index->rd_rel->relam == HASH_AM_OID) &&
		   predicate_implied_by(index_predicate(index, scan->relid), scan->conditions,
								false);
}

/* The table's own comparisons with a constant can fill the gaps between the keys. */
static List *
constant_conditions(const TableScan *scan)
{
	List *result = NIL;
	ListCell *cell;

	foreach(cell, scan->conditions)
	{
		OpExpr *condition = lfirst(cell);
		Param *value;

		if (!is_opclause(condition) || list_length(condition->args) != 2)
			continue;
		value = (Param *) without_relabeling(lsecond(condition->args));
		if ((IsA(value, Const) ||
			 (IsA(value, Param) && value->paramkind == PARAM_EXTERN)) &&
			!node_hazards((Node *) condition, HAZARD_RAISES))
			result = lappend(result, condition);
	}
	return result;
}

static OpExpr *
find_equality(const IndexColumn *column, List *conditions)
{
	ListCell *cell;

	foreach(cell, conditions)
	{
		if (index_strategy(column, lfirst(cell)) == BTEqualStrategyNumber)
			return lfirst(cell);
	}
	return NULL;
}

static void
add_bounds(IndexScan *scan, const IndexColumn *column, List *conditions)
{
	ListCell *cell;

	foreach(cell, conditions)
	{
		if (index_strategy(column, lfirst(cell)) != InvalidStrategy)
			add_index_condition(scan, column, lfirst(cell));
	}
}

/*
 * Sets the scan's direction, and returns the number of keys that it is then sorted by.
 */
static int
follow_sort_keys(IndexScan *scan, List *columns, const TableRequest *request)
{
	int presorted = 0;
	ListCell *column;
	ListCell *key;

	forboth(column, columns, key, request->sort_keys)
	{
		ScanDirection direction =
			direction_for_key(request->table, lfirst(column), lfirst(key));

		if (direction == NoMovementScanDirection ||
			(presorted > 0 && direction != scan->indexorderdir))
			break;
		scan->indexorderdir = direction;
		presorted++;
	}
	return presorted;
}

/* A scan by as many leading columns as the conditions cover. */
static IndexChoice
scan_by_index(Relation index, const TableRequest *request)
{
	List *columns = index_columns(index, request->table, request->scan.relid);
	List *constants = constant_conditions(&request->scan);
	IndexScan *scan = makeNode(IndexScan);
	double rows = Max(request->table->rd_rel->reltuples, 1);
	bool uses_key = false;

	for (; columns != NIL; columns = list_delete_first(columns))
	{
		IndexColumn *column = linitial(columns);
		OpExpr *condition = find_equality(column, request->conditions);

		uses_key |= condition != NULL;
		if (condition == NULL && (condition = find_equality(column, constants)) == NULL)
			break;
		add_index_condition(scan, column, condition);
		rows *= value_frequency(request->table, column->table_column);
	}
	if (!uses_key)
		return (IndexChoice){0};

	if (columns != NIL)
		add_bounds(scan, linitial(columns), constants);
	scan->indexid = RelationGetRelid(index);
	scan->indexorderdir = ForwardScanDirection;
	scan->scan.plan.plan_rows = clamp_row_est(rows);
	return (IndexChoice){scan, follow_sort_keys(scan, columns, request),
						 columns == NIL && index->rd_index->indisunique};
}

static bool
is_better(IndexChoice choice, IndexChoice best)
{
	if (choice.scan == NULL || best.scan == NULL)
		return choice.scan != NULL;
	if (choice.scan->scan.plan.plan_rows != best.scan->scan.plan.plan_rows)
		return choice.scan->scan.plan.plan_rows < best.scan->scan.plan.plan_rows;
	return choice.presorted > best.presorted;
}

static IndexChoice
choose_index(const TableRequest *request, LOCKMODE lock)
{
	IndexChoice best = {0};
	ListCell *cell;

	foreach(cell, RelationGetIndexList(request->table))
	{
		Relation index = index_open(lfirst_oid(cell), lock);

		if (index_is_usable(index, &request->scan))
		{
			IndexChoice choice = scan_by_index(index, request);

			if (is_better(choice, best))
				best = choice;
		}
		index_close(index, NoLock);
	}
	return best;
}

/* The keys that vary within the probe: the hint's, or those of stock's own index. */
static List *
wanted_order(Plan *plan, const ProbeRequest *probe, const TableRequest *request)
{
	List *keys = NIL;
	ListCell *cell;

	foreach(cell, probe->keeps_order ? NIL : probe->sort_keys)
	{
		SortKey *key = lfirst(cell);

		keys = lappend(
			keys, sort_key_like(key, substitute_columns(key->value, OUTER_VAR,
														request->scan.targetlist)));
	}
	foreach(cell, probe->keeps_order ? order_of_scan(plan, request->table) : NIL)
	{
		if (!is_pinned(request->conditions, ((SortKey *) lfirst(cell))->value))
			keys = lappend(keys, lfirst(cell));
	}
	return keys;
}

/*
 * Sorts by columns of the table that the scan need not return.  Stock gets the order of
 * an index on f(x) without calling f, or having the right to.
 */
static Plan *
restore_order(const ProbeRequest *request, Plan *scan, List *keys, int presorted)
{
	List *columns = passthrough_target_list(scan->targetlist, OUTER_VAR);
	Plan *projection;
	ListCell *cell;

	foreach(cell, keys)
	{
		SortKey *key = lfirst(cell);
		TargetEntry *entry = makeTargetEntry(
			(Expr *) key->value, list_length(scan->targetlist) + 1, NULL, false);

		if (expression_hazards(key->value, HAZARD_RAISES | HAZARD_RESTRICTED))
			return NULL;
		scan->targetlist = lappend(scan->targetlist, entry);
		key->value = (Node *) makeVarFromTargetEntry(OUTER_VAR, entry);
	}
	projection = (Plan *) makePlanOver(request->edit, Result,
									   sort_probe(request, scan, keys, presorted));
	projection->targetlist = columns;
	return projection;
}

/* Does the scan end, or get left, after a known number of rows? */
static bool
is_cut_short(const ProbeRequest *request, const TableRequest *table, IndexChoice choice)
{
	return request->rows_wanted > 0 && choice.scan->scan.plan.qual == NIL &&
		   (choice.presorted > 0 || table->sort_keys == NIL);
}

static Plan *
finish_scan(const ProbeRequest *request, const TableRequest *table, IndexChoice choice)
{
	Plan *plan = &choice.scan->scan.plan;
	bool is_short = is_cut_short(request, table, choice);

	choice.scan->scan.scanrelid = table->scan.relid;
	plan->plan_node_id = request->edit->next_node_id++;
	plan->targetlist = copyObject(table->scan.targetlist);
	if (is_short)
		plan->plan_rows = Min(plan->plan_rows, request->rows_wanted + 1);
	plan->total_cost =
		(INDEX_PROBE_COST + plan->plan_rows * INDEX_ROW_COST) * cpu_tuple_cost;

	if (request->findings != NULL && !request->is_secondary)
	{
		request->findings->is_cut_short |= is_short;
		if (!is_short && !choice.finds_one_row)
			request->findings->open_scans =
				lappend(list_copy(request->findings->open_scans), plan);
	}
	if (request->presorted != NULL)
		*request->presorted = request->keeps_order ? 0 : choice.presorted;
	return plan;
}

/*
 * What the index does not test is tested after the table's own conditions.  It may not
 * raise an error, since stock may compute it only for rows that a join has kept:
 *
 *		SELECT t.k, 60 / t.d FROM t JOIN nonzero USING (d) GROUP BY 1, 2
 */
Plan *
probe_table(Plan *plan, ProbeRequest request)
{
	TableRequest table;
	RangeTblEntry *rte;
	IndexChoice choice;
	List *unserved;
	Plan *scan;

	if (!describe_table_scan(plan, &table.scan))
		return NULL;

	rte = rt_fetch(table.scan.relid, request.edit->stmt->rtable);
	table.table = table_open(rte->relid, NoLock);
	table.conditions = (List *) substitute_columns((Node *) request.conditions,
												   OUTER_VAR, table.scan.targetlist);
	table.sort_keys = wanted_order(plan, &request, &table);
	choice = choose_index(&table, rte->rellockmode);
	table_close(table.table, NoLock);
	if (choice.scan == NULL)
		return NULL;

	unserved = list_difference(table.conditions, choice.scan->indexqualorig);
	if (expression_hazards_with_initplans(request.edit, (Node *) unserved,
										  HAZARD_RAISES))
		return NULL;
	choice.scan->scan.plan.qual = copyObject(list_concat(
		list_difference(table.scan.conditions, choice.scan->indexqualorig), unserved));
	choice.scan->scan.plan.plan_width = plan->plan_width;

	scan = finish_scan(&request, &table, choice);
	if (!request.keeps_order || choice.presorted == list_length(table.sort_keys))
		return scan;
	plan_add_params(scan, plan->extParam);
	plan_add_params(scan, expression_params((Node *) request.conditions));
	return restore_order(&request, scan, table.sort_keys, choice.presorted);
}
