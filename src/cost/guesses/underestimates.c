/*
 * underestimates.c
 *		Where the tables' statistics show that a plan has more rows than core expects.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/selfuncs.h"

#include "analysis/equality.h"
#include "analysis/filter.h"
#include "base/table_facts.h"
#include "cost/guesses/sampling.h"
#include "cost/guesses/scans.h"
#include "cost/guesses/underestimates.h"
#include "executor/reader.h"

/* Follows a column that the node reads down to its scan.  NULL if it is computed. */
static const Var *
trace_column(const Flow *flow, const Var *column, const Plan **scan)
{
	const Flow *source = flow->producer;
	TargetEntry *entry;

	check_stack_depth();
	*scan = flow->plan;
	if (flow->children != NIL && !IsA(flow->plan, BitmapHeapScan))
		source = column->varno == INNER_VAR ? llast(flow->children) : outer_flow(flow);
	if (source == NULL && !IsA(flow->plan, IndexOnlyScan))
		return column;

	entry = get_tle_by_resno(source ? source->plan->targetlist
									: ((IndexOnlyScan *) flow->plan)->indextlist,
							 column->varattno);
	if (entry == NULL || !IsA(entry->expr, Var))
		return NULL;
	return source ? trace_column(source, (Var *) entry->expr, scan)
				  : (Var *) entry->expr;
}

bool
is_computed_column(const Flow *flow, const Var *column)
{
	const Plan *scan;

	return trace_column(flow, column, &scan) == NULL;
}

/* The table whose column it is, or InvalidOid. */
static Oid
table_of(const StatementFlow *statement, const Flow *flow, const Var *column,
		 AttrNumber *number)
{
	const Plan *scan;
	const Var *origin = trace_column(flow, column, &scan);

	*number = origin != NULL ? origin->varattno : InvalidAttrNumber;
	if (*number <= 0 || origin->vartype != column->vartype ||
		origin->vartypmod != column->vartypmod)
		return InvalidOid;
	return scanned_table(statement->stmt, scan);
}

/* Those that are on just this column. */
static List *
guesses_about(List *guesses, Var *column)
{
	List *found = NIL;
	ListCell *cell;

	foreach(cell, guesses)
	{
		List *columns = filter_columns(lfirst(cell));

		if (list_length(columns) == 1 && equal(linitial(columns), column))
			found = lappend(found, lfirst(cell));
	}
	return found;
}

double
rows_by_samples(const StatementFlow *statement, const Flow *flow, double rows)
{
	Plan *plan = flow->plan;
	List *guesses = NIL;
	double most;
	ListCell *cell;

	/* A probe that is expected to find one row may have been expected to find none. */
	if ((flow->children != NIL && !IsA(plan, BitmapHeapScan)) ||
		(plan->plan_rows <= 1 && bms_overlap(plan->extParam, statement->varying)))
		return rows;
	foreach(cell, plan->qual)
	{
		if (lacks_statistics(lfirst(cell)) && !contain_subplans(lfirst(cell)))
			guesses = lappend(guesses, lfirst(cell));
	}
	if (guesses == NIL)
		return rows;

	most = index_conditions(plan) != NIL ? scanned_table_rows(statement->stmt, plan)
										 : flow->tested;
	foreach(cell, filter_columns((Node *) guesses))
	{
		AttrNumber number;
		Oid table = table_of(statement, flow, lfirst(cell), &number);
		List *conditions = guesses_about(guesses, lfirst(cell));
		const Sample *sample;

		if (!OidIsValid(table) || conditions == NIL)
			continue;
		sample = sample_conditions(statement->samples, table, number, conditions);
		if (sample->measured > sample->guessed)
			rows = Max(rows, sample->measured * Min(rows / sample->guessed, most));
	}
	return rows;
}

/*
 * Core takes keys of which it knows nothing to have 200 values, and then probes for
 * each.  Lists of keys have few duplicates:
 *
 *		... WHERE id IN (SELECT * FROM generate_series(1, 200000))
 */
bool
guesses_at_duplicates(const StatementFlow *statement, const Flow *flow)
{
	Plan *plan = flow->plan;
	Expr *key;
	AttrNumber number;

	if ((!IsA(plan, Agg) && !IsA(plan, Unique)) || plan->qual != NIL ||
		plan->plan_rows != DEFAULT_NUM_DISTINCT || list_length(plan->targetlist) != 1)
		return false;
	key = linitial_node(TargetEntry, plan->targetlist)->expr;
	return IsA(key, Var) &&
		   (IsA(outerPlan(plan), Append) ||
			!OidIsValid(table_of(statement, flow, (Var *) key, &number)));
}

/* The column by which a scan probes its index, if that is all that it searches by. */
static const Var *
probed_column(const Plan *scan)
{
	List *conditions = IsA(scan, IndexScan) ? ((const IndexScan *) scan)->indexqualorig
					   : IsA(scan, BitmapHeapScan)
						   ? ((const BitmapHeapScan *) scan)->bitmapqualorig
						   : index_conditions(scan);
	List *columns = filter_columns((Node *) conditions);

	return list_length(conditions) == 1 && list_length(columns) == 1 &&
				   is_equality(linitial(conditions))
			   ? linitial(columns)
			   : NULL;
}

typedef struct ColumnSearch
{
	const StatementFlow *statement;
	Oid table;
	AttrNumber column;
	Bitmapset
		*producers; /* those searched; a chain of CTEs may lead to one very often */
} ColumnSearch;

static bool
scan_returns_column(const ColumnSearch *search, const Flow *scan)
{
	ListCell *cell;

	foreach(cell, filter_columns((Node *) scan->plan->targetlist))
	{
		AttrNumber number;

		if (table_of(search->statement, scan, lfirst(cell), &number) == search->table &&
			number == search->column)
			return true;
	}
	return false;
}

/* Does the column reach the node from a scan, with its duplicates? */
static bool
delivers_column(ColumnSearch *search, const Flow *flow)
{
	int producer = reader_producer_id(flow->plan);
	ListCell *cell;

	check_stack_depth();
	if (IsA(flow->plan, Agg) || IsA(flow->plan, Unique))
		return false;
	if (scanned_table(search->statement->stmt, flow->plan) == search->table)
		return scan_returns_column(search, flow);
	if (flow->producer != NULL && !bms_is_member(producer, search->producers))
	{
		search->producers = bms_add_member(search->producers, producer);
		return delivers_column(search, flow->producer);
	}
	foreach(cell, flow->children)
	{
		if (delivers_column(search, lfirst(cell)))
			return true;
	}
	return false;
}

/*
 * Core expects a probe to find the average number of rows for a key.  But if the keys
 * come from the same column, then the commonest is also asked for most often:
 *
 *		... FROM orders a JOIN orders b ON b.customer = a.customer
 */
double
probe_skew(const StatementFlow *statement, const Flow *loop)
{
	List *params = castNode(NestLoop, loop->plan)->nestParams;
	const Flow *scan = inner_flow(loop);
	const Var *column;
	AttrNumber probed;
	AttrNumber given;
	Oid table;

	/* A cache of the probes spares the index, but not the join. */
	if (!IsA(scan->plan, BitmapHeapScan) && list_length(scan->children) == 1)
		scan = outer_flow(scan);
	if (params == NIL || (column = probed_column(scan->plan)) == NULL ||
		!OidIsValid(table = table_of(statement, scan, column, &probed)))
		return 1;

	/* In a tree, the probe for children is by another column. */
	column = linitial_node(NestLoopParam, params)->paramval;
	if (table_of(statement, loop, column, &given) == table && given != probed)
		return 1;
	if (!delivers_column(&(ColumnSearch){statement, table, probed}, outer_flow(loop)))
		return 1;
	return Max(rows_with_own_value(table, probed) / clamp_row_est(scan->rows), 1);
}
