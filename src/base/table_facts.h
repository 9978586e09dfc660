/*
 * table_facts.h
 *		What the catalogs say about a table that the statement has locked.
 */
#ifndef SHARED_CTE_BASE_TABLE_FACTS_H
#define SHARED_CTE_BASE_TABLE_FACTS_H

#include "access/attnum.h"

extern double table_rows(Oid table);

/* Is it the first column of an index? */
extern bool leads_index(Oid table, AttrNumber column);

/* By an index or by its statistics, so this is no proof. */
extern bool is_unique_column(Oid table, AttrNumber column);

#endif /* SHARED_CTE_BASE_TABLE_FACTS_H */
