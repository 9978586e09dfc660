/*
 * scans.c
 *		Which conditions of a finished plan core could only guess at.
 */
#include "postgres.h"

#include "access/table.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/plancat.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"

#include "analysis/constants.h"
#include "analysis/equality.h"
#include "base/compat.h"
#include "base/plan_walker.h"
#include "cost/guesses/scans.h"

/* The operands of an operator, with or without ANY, or NIL. */
static List *
operands_of(Node *condition)
{
	if (IsA(condition, OpExpr))
		return ((OpExpr *) condition)->args;
	if (IsA(condition, ScalarArrayOpExpr))
		return ((ScalarArrayOpExpr *) condition)->args;
	return NIL;
}

static bool
is_column(Node *node)
{
	return IsA(without_relabeling(node), Var);
}

/* The function that estimates its selectivity, or InvalidOid. */
static RegProcedure
estimator_of(Node *condition)
{
	if (IsA(condition, ScalarArrayOpExpr))
		return get_oprrest(((ScalarArrayOpExpr *) condition)->opno);
	return IsA(condition, OpExpr) ? get_oprrest(((OpExpr *) condition)->opno)
								  : InvalidOid;
}

static bool
is_equality_test(Node *condition)
{
	return estimator_of(condition) == F_EQSEL;
}

static bool
is_range_test(Node *condition)
{
	RegProcedure estimator = estimator_of(condition);

	return estimator == F_SCALARLTSEL || estimator == F_SCALARLESEL ||
		   estimator == F_SCALARGTSEL || estimator == F_SCALARGESEL;
}

/* An equality needs only the number of distinct values, and any other test a value. */
static bool
compares_column(Node *condition, Node *column, Node *value)
{
	if (!is_column(column))
		return false;
	return is_equality_test(condition)
			   ? !contain_var_clause(value)
			   : is_constant_expression(value) && !has_parameter(value, NULL);
}

bool
lacks_statistics(Node *condition)
{
	List *operands = operands_of(condition);
	ListCell *cell;

	check_stack_depth();
	if (IsA(condition, BoolExpr))
	{
		foreach(cell, ((BoolExpr *) condition)->args)
		{
			if (lacks_statistics(lfirst(cell)))
				return true;
		}
		return false;
	}

	/* This is how a filter that we push down keeps its statistics from core. */
	if (IsA(condition, CoalesceExpr))
		return lacks_statistics(linitial(((CoalesceExpr *) condition)->args));
	if (IsA(condition, NullTest))
		return !is_column((Node *) ((NullTest *) condition)->arg);
	if (IsA(condition, BooleanTest))
		return !is_column((Node *) ((BooleanTest *) condition)->arg);
	if (list_length(operands) != 2)
		return !is_column(condition);
	return !compares_column(condition, linitial(operands), lsecond(operands)) &&
		   !compares_column(condition, lsecond(operands), linitial(operands));
}

Selectivity
guessed_selectivity(List *conditions)
{
	Selectivity share = 1;
	ListCell *cell;

	foreach(cell, conditions)
	{
		if (!lacks_statistics(lfirst(cell)))
			continue;
		if (share < 1 || !is_range_test(lfirst(cell)))
			return DEFAULT_EQ_SEL;
		share = DEFAULT_INEQ_SEL;
	}
	return share;
}

List *
index_conditions(const Plan *plan)
{
	switch (nodeTag(plan))
	{
		case T_BitmapIndexScan:
			return ((const BitmapIndexScan *) plan)->indexqual;
		case T_IndexOnlyScan:
			return ((const IndexOnlyScan *) plan)->indexqual;
		case T_IndexScan:
			return ((const IndexScan *) plan)->indexqual;
		default:
			return NIL;
	}
}

/* With an index on (id, day), "day = $1" bounds nothing unless id has an equality. */
bool
filters_within_index(const Plan *plan)
{
	int fixed_columns = 0;
	ListCell *cell;

	/* The conditions are in the order of the index's columns. */
	foreach(cell, index_conditions(plan))
	{
		List *operands = operands_of(lfirst(cell));
		Var *key = operands != NIL ? linitial(operands) : NULL;

		if (key == NULL || !IsA(key, Var))
			continue;
		if (key->varattno > fixed_columns + 1)
			return true;
		if (is_equality_test(lfirst(cell)))
			fixed_columns = key->varattno;
	}
	return false;
}

/* A key that changes from scan to scan finds an average number of rows in the end. */
static bool
is_unknown_bound(Node *condition, const Bitmapset *fixed)
{
	Bitmapset *params = expression_params(condition);

	if (params == NULL)
		return has_parameter(condition, NULL);
	return bms_is_subset(params, fixed) || !is_equality_test(condition);
}

static bool
prunes_by_unknown_value(PartitionPruneInfo *pruning)
{
	ListCell *hierarchy;
	ListCell *cell;

	foreach(hierarchy, pruning != NULL ? pruning->prune_infos : NIL)
	{
		foreach(cell, (List *) lfirst(hierarchy))
		{
			PartitionedRelPruneInfo *table = lfirst(cell);

			if (table->initial_pruning_steps != NIL || table->exec_pruning_steps != NIL)
				return true;
		}
	}
	return false;
}

bool
has_unknown_bound(PlannedStmt *stmt, const Plan *plan, const Bitmapset *fixed)
{
	ListCell *cell;

	if (IsA(plan, Append))
		return prunes_by_unknown_value(
			partition_prune_info(stmt, (const Append *) plan));
	if (IsA(plan, MergeAppend))
		return prunes_by_unknown_value(
			partition_prune_info(stmt, (const MergeAppend *) plan));

	foreach(cell, index_conditions(plan))
	{
		if (is_unknown_bound(lfirst(cell), fixed))
			return true;
	}
	return false;
}

Oid
scanned_table(PlannedStmt *stmt, const Plan *plan)
{
	if (!IsA(plan, SeqScan) && !IsA(plan, IndexScan) && !IsA(plan, IndexOnlyScan) &&
		!IsA(plan, BitmapHeapScan))
		return InvalidOid;
	return rt_fetch(((const Scan *) plan)->scanrelid, stmt->rtable)->relid;
}

static bool
measure_table(PlannedStmt *stmt, const Plan *plan, BlockNumber *pages, double *rows)
{
	Relation table;
	double visible_share;

	if (!OidIsValid(scanned_table(stmt, plan)))
		return false;

	table = table_open(scanned_table(stmt, plan), NoLock);
	estimate_rel_size(table, NULL, pages, rows, &visible_share);
	table_close(table, NoLock);
	return true;
}

double
scanned_table_rows(PlannedStmt *stmt, const Plan *plan)
{
	BlockNumber pages;
	double rows;

	return measure_table(stmt, plan, &pages, &rows) ? clamp_row_est(rows) : 0;
}

double
scanned_table_pages(PlannedStmt *stmt, const Plan *plan)
{
	BlockNumber pages;
	double rows;

	return measure_table(stmt, plan, &pages, &rows) ? pages : 0;
}
