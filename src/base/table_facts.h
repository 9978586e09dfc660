/*
 * table_facts.h
 *		What the catalogs say about a table that the statement has locked.
 */
#ifndef SHARED_CTE_BASE_TABLE_FACTS_H
#define SHARED_CTE_BASE_TABLE_FACTS_H

#include "access/attnum.h"

extern double table_rows(Oid table);

/*
 * The most rows that it is likely to have, in all or for any one value of a column,
 * however it has grown since it was analyzed.  They are infinite if it never was.
 */
extern double most_table_rows(Oid table);
extern double most_rows_per_value(Oid table, AttrNumber column);

/* Is it the first column of an index? */
extern bool leads_index(Oid table, AttrNumber column);

/* By an index or by its statistics, so this is no proof. */
extern bool is_unique_column(Oid table, AttrNumber column);

#endif /* SHARED_CTE_BASE_TABLE_FACTS_H */
