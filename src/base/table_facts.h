/*
 * table_facts.h
 *		What the catalogs say about a table that the statement has locked.
 */
#ifndef SHARED_CTE_BASE_TABLE_FACTS_H
#define SHARED_CTE_BASE_TABLE_FACTS_H

#include "access/htup.h"
#include "nodes/parsenodes.h"

extern double table_rows(Oid table);

/* Its row of pg_statistic, without the table's children, or NULL.  Release it. */
extern HeapTuple search_statistics(Oid table, AttrNumber column);

/*
 * The most rows that it is likely to have, in all or for any one value of a column,
 * however it has grown since it was analyzed.  They are infinite if it never was.
 */
extern double most_table_rows(Oid table);
extern double most_rows_per_value(Oid table, AttrNumber column);

/* Is it the first column of an index? */
extern bool leads_index(Oid table, AttrNumber column);

/* When it was last analyzed, or 0 if it never was. */
extern double rows_of_commonest_value(Oid table, AttrNumber column);

/* How many rows a row shares its value with, on average; or 0 if that is unknown. */
extern double rows_with_own_value(Oid table, AttrNumber column);

/* Has it an index with an expression, as a key or as its predicate? */
extern bool has_expression_index(Oid table);

/* By an index or by its statistics, so this is no proof. */
extern bool is_unique_column(Oid table, AttrNumber column);

/* The following are proofs, which hold for as long as a plan stays valid. */

/* Has each row that the entry reads a value of its own in the column? */
extern bool is_key_column(const RangeTblEntry *table, AttrNumber column);

/* By the constraints of the table itself, which need not bind its children. */
extern bool is_never_null_column(Oid table, AttrNumber column);
extern bool is_never_negative_column(Oid table, const Var *column);

/* A B-tree in which all of the table's rows can be sought by the column; or none. */
extern Oid index_for_lookups(Oid table, AttrNumber column);

#endif /* SHARED_CTE_BASE_TABLE_FACTS_H */
