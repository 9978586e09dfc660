/*
 * index_columns.h
 *		What the columns of a table's index can test, and the order that they give.
 */
#ifndef SHARED_CTE_POSTPLAN_INDEX_COLUMNS_H
#define SHARED_CTE_POSTPLAN_INDEX_COLUMNS_H

#include "utils/rel.h"

#include "postplan/joins/probe.h"

typedef struct IndexColumn
{
	AttrNumber position;	 /* from 1 */
	AttrNumber table_column; /* or 0, for an expression */
	Node *value;
	Oid family;
	Oid type; /* that the family's operators take */
	Oid collation;
	bool is_ordered; /* it is a B-tree's; any other is a hash index's */
	bool descends;
	bool nulls_first;
} IndexColumn;

/* Both refer to the table by its place in the range table. */
extern List *index_columns(Relation index, Relation table, Index relid);
extern List *index_predicate(Relation index, Index relid);

/* By which of a B-tree's strategies can the column test "value op ...", if any? */
extern StrategyNumber index_strategy(const IndexColumn *column,
									 const OpExpr *condition);

/* Adds such a condition to a scan of the index. */
extern void add_index_condition(IndexScan *scan, const IndexColumn *column,
								const OpExpr *condition);

/* Which way to scan the column for this order; NoMovementScanDirection if neither. */
extern ScanDirection direction_for_key(Relation table, const IndexColumn *column,
									   const SortKey *key);

/* The SortKeys of the rows of a scan of the table, which may have none. */
extern List *order_of_scan(const Plan *scan, Relation table);

extern bool is_btree(Oid index);

/* Has a B-tree's scan end with the rows that pass "column = ...", or returns false. */
extern bool end_scan_at(const PlannedStmt *stmt, IndexScan *scan,
						const OpExpr *equality);

/* The same scan as an IndexOnlyScan, or NULL if the index lacks a column. */
extern Plan *make_index_only(const PlannedStmt *stmt, const IndexScan *scan);

#endif /* SHARED_CTE_POSTPLAN_INDEX_COLUMNS_H */
