/*
 * index_columns.c
 *		What the columns of a table's index can test, and the order that they give.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/table.h"
#include "base/compat.h"
#include "catalog/pg_am.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"

#include "analysis/equality.h"
#include "postplan/joins/index_columns.h"

/* The catalogs call the table number 1. */
static List *
for_scan(List *expressions, Index relid)
{
	ChangeVarNodes((Node *) expressions, 1, (int) relid, 0);
	return expressions;
}

static Node *
table_column(Relation table, Index relid, AttrNumber number)
{
	Form_pg_attribute column = TupleDescAttr(RelationGetDescr(table), number - 1);

	return (Node *) makeVar((int) relid, number, column->atttypid, column->atttypmod,
							column->attcollation, 0);
}

List *
index_columns(Relation index, Relation table, Index relid)
{
	List *expressions = for_scan(RelationGetIndexExpressions(index), relid);
	int expressions_seen = 0;
	List *columns = NIL;

	for (int i = 0; i < IndexRelationGetNumberOfKeyAttributes(index); i++)
	{
		AttrNumber number = index->rd_index->indkey.values[i];
		IndexColumn *column = palloc(sizeof(IndexColumn));

		*column = (IndexColumn){
			.position = i + 1,
			.table_column = number,
			.value = number != InvalidAttrNumber
						 ? table_column(table, relid, number)
						 : list_nth(expressions, expressions_seen++),
			.family = index->rd_opfamily[i],
			.type = index->rd_opcintype[i],
			.collation = index->rd_indcollation[i],
			.is_ordered = index->rd_rel->relam == BTREE_AM_OID,
			.descends = (index->rd_indoption[i] & INDOPTION_DESC) != 0,
			.nulls_first = (index->rd_indoption[i] & INDOPTION_NULLS_FIRST) != 0,
		};
		columns = lappend(columns, column);
	}
	return columns;
}

List *
index_predicate(Relation index, Index relid)
{
	return for_scan(RelationGetIndexPredicate(index), relid);
}

static StrategyNumber
strategy_of(const IndexColumn *column, Node *value, Oid operator, Oid collation)
{
	int strategy;

	if (!same_value(value, column->value) ||
		(OidIsValid(column->collation) && column->collation != collation))
		return InvalidStrategy;

	strategy = get_op_opfamily_strategy(operator, column->family);
	if (column->is_ordered)
		return strategy;
	return strategy == HTEqualStrategyNumber ? BTEqualStrategyNumber : InvalidStrategy;
}

StrategyNumber
index_strategy(const IndexColumn *column, const OpExpr *condition)
{
	return strategy_of(column, linitial(condition->args), condition->opno,
					   condition->inputcollid);
}

void
add_index_condition(IndexScan *scan, const IndexColumn *column, const OpExpr *condition)
{
	OpExpr *test = copyObjectImpl(condition);
	Node *operand = linitial(test->args);

	linitial(test->args) = makeVar(INDEX_VAR, column->position, exprType(operand),
								   exprTypmod(operand), exprCollation(operand), 0);
	scan->indexqual = lappend(scan->indexqual, test);
	scan->indexqualorig = lappend(scan->indexqualorig, copyObjectImpl(condition));
}

static bool
has_no_nulls(Relation table, const IndexColumn *column)
{
	return column->table_column != InvalidAttrNumber &&
		   column_nullability(RelationGetDescr(table), column->table_column - 1) ==
			   ATTNULLABLE_VALID;
}

ScanDirection
direction_for_key(Relation table, const IndexColumn *column, const SortKey *key)
{
	StrategyNumber strategy =
		strategy_of(column, key->value, key->sort_operator, key->collation);
	bool is_backward = (strategy == BTGreaterStrategyNumber) != column->descends;

	if ((strategy != BTLessStrategyNumber && strategy != BTGreaterStrategyNumber) ||
		(key->nulls_first != (column->nulls_first != is_backward) &&
		 !has_no_nulls(table, column)))
		return NoMovementScanDirection;
	return is_backward ? BackwardScanDirection : ForwardScanDirection;
}

static SortKey *
key_of_column(const IndexColumn *column, bool is_backward)
{
	StrategyNumber strategy = column->descends != is_backward ? BTGreaterStrategyNumber
															  : BTLessStrategyNumber;

	return make_sort_key(
		column->value,
		get_opfamily_member(column->family, column->type, column->type, strategy),
		column->collation, column->nulls_first != is_backward);
}

List *
order_of_scan(const Plan *scan, Relation table)
{
	const IndexScan *plain = (const IndexScan *) scan;
	const IndexOnlyScan *index_only = (const IndexOnlyScan *) scan;
	bool is_plain = IsA(scan, IndexScan);
	List *keys = NIL;
	Relation index;
	ListCell *cell;

	if (!is_plain && !IsA(scan, IndexOnlyScan))
		return NIL;

	index = index_open(is_plain ? plain->indexid : index_only->indexid, NoLock);
	foreach(cell, index_columns(index, table, plain->scan.scanrelid))
	{
		if (((IndexColumn *) lfirst(cell))->is_ordered)
			keys =
				lappend(keys, key_of_column(lfirst(cell),
											ScanDirectionIsBackward(
												is_plain ? plain->indexorderdir
														 : index_only->indexorderdir)));
	}
	index_close(index, NoLock);
	return keys;
}

/* The index's columns as an IndexOnlyScan lists them, or NIL if some are not plain. */
static List *
returnable_columns(Relation index, Relation table, Index relid)
{
	List *columns = NIL;

	for (int i = 0; i < IndexRelationGetNumberOfAttributes(index); i++)
	{
		AttrNumber number = index->rd_index->indkey.values[i];
		Node *value =
			number != InvalidAttrNumber ? table_column(table, relid, number) : NULL;

		if (value == NULL || !index_can_return(index, i + 1) ||
			exprType(value) != TupleDescAttr(RelationGetDescr(index), i)->atttypid)
			return NIL;
		columns = lappend(columns, makeTargetEntry((Expr *) value, i + 1, NULL, false));
	}
	return columns;
}

typedef struct IndexReading
{
	List *columns;
	bool needs_table;
} IndexReading;

static Node *
read_from_index(Node *node, void *context)
{
	IndexReading *reading = context;
	ListCell *cell;

	if (node == NULL)
		return NULL;
	if (!IsA(node, Var))
		return expression_tree_mutator(node, read_from_index, context);

	foreach(cell, reading->columns)
	{
		TargetEntry *entry = lfirst(cell);

		if (same_value(node, (Node *) entry->expr))
			return (Node *) makeVarFromTargetEntry(INDEX_VAR, entry);
	}
	reading->needs_table = true;
	return node;
}

Plan *
make_index_only(const PlannedStmt *stmt, const IndexScan *scan)
{
	Relation table =
		table_open(rt_fetch(scan->scan.scanrelid, stmt->rtable)->relid, NoLock);
	Relation index = index_open(scan->indexid, NoLock);
	IndexReading reading = {returnable_columns(index, table, scan->scan.scanrelid)};
	IndexOnlyScan *result = makeNode(IndexOnlyScan);
	Plan *plan = &result->scan.plan;

	index_close(index, NoLock);
	table_close(table, NoLock);
	if (reading.columns == NIL || scan->indexorderby != NIL)
		return NULL;

	result->scan = scan->scan;
	NodeSetTag(result, T_IndexOnlyScan);
	plan->targetlist = (List *) read_from_index((Node *) plan->targetlist, &reading);
	plan->qual = (List *) read_from_index((Node *) plan->qual, &reading);
	result->indexid = scan->indexid;
	result->indexqual = scan->indexqual;
	result->recheckqual =
		(List *) read_from_index((Node *) scan->indexqualorig, &reading);
	result->indextlist = reading.columns;
	result->indexorderdir = scan->indexorderdir;
	return reading.needs_table ? NULL : plan;
}

bool
is_btree(Oid index)
{
	Relation relation = index_open(index, NoLock);
	bool result = relation->rd_rel->relam == BTREE_AM_OID;

	index_close(relation, NoLock);
	return result;
}

static AttrNumber
first_index_column(Node *condition)
{
	return linitial_node(Var, pull_var_clause(condition, 0))->varattno;
}

static bool
add_end(IndexScan *scan, const IndexColumn *column, const OpExpr *equality)
{
	OpExpr *end = copyObjectImpl(equality);
	bool ascends = column->descends == ScanDirectionIsBackward(scan->indexorderdir);
	IndexScan alone = {0};
	int position = 0;
	int strategy;
	Oid left;
	Oid right;

	get_op_opfamily_properties(end->opno, column->family, false, &strategy, &left,
							   &right);
	end->opno = get_opfamily_member(column->family, left, right,
									ascends ? BTLessEqualStrategyNumber
											: BTGreaterEqualStrategyNumber);
	if (!OidIsValid(end->opno))
		return false;
	end->opfuncid = get_opcode(end->opno);

	/* A B-tree wants its conditions in the order of its columns. */
	while (position < list_length(scan->indexqual) &&
		   first_index_column(list_nth(scan->indexqual, position)) <= column->position)
		position++;
	add_index_condition(&alone, column, end);
	scan->indexqual = list_insert_nth(list_copy(scan->indexqual), position,
									  linitial(alone.indexqual));
	scan->indexqualorig = list_concat_copy(scan->indexqualorig, alone.indexqualorig);
	return true;
}

bool
end_scan_at(const PlannedStmt *stmt, IndexScan *scan, const OpExpr *equality)
{
	Relation table =
		table_open(rt_fetch(scan->scan.scanrelid, stmt->rtable)->relid, NoLock);
	Relation index = index_open(scan->indexid, NoLock);
	List *columns = index_columns(index, table, scan->scan.scanrelid);
	ListCell *cell;

	index_close(index, NoLock);
	table_close(table, NoLock);
	foreach(cell, columns)
	{
		if (index_strategy(lfirst(cell), equality) == BTEqualStrategyNumber)
			return add_end(scan, lfirst(cell), equality);
	}
	return false;
}
