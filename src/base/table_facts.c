/*
 * table_facts.c
 *		What the catalogs say about a table that the statement has locked.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_statistic.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "base/table_facts.h"

/* For a table that has never been analyzed. */
#define UNKNOWN_ROW_COUNT 100.0

#define NEARLY_ALL 0.999

double
table_rows(Oid table)
{
	Relation relation = table_open(table, NoLock);
	double rows = relation->rd_rel->reltuples;

	table_close(relation, NoLock);
	return rows < 0 ? UNKNOWN_ROW_COUNT : rows;
}

static bool
has_index(Oid table, AttrNumber column, bool unique)
{
	Relation relation = table_open(table, NoLock);
	bool found = false;
	ListCell *cell;

	foreach(cell, RelationGetIndexList(relation))
	{
		HeapTuple tuple =
			SearchSysCache1(INDEXRELID, ObjectIdGetDatum(lfirst_oid(cell)));

		if (HeapTupleIsValid(tuple))
		{
			Form_pg_index index = (Form_pg_index) GETSTRUCT(tuple);

			found |= index->indkey.values[0] == column &&
					 (!unique || (index->indisunique && index->indnkeyatts == 1));
			ReleaseSysCache(tuple);
		}
	}
	table_close(relation, NoLock);
	return found;
}

bool
leads_index(Oid table, AttrNumber column)
{
	return has_index(table, column, false);
}

bool
is_unique_column(Oid table, AttrNumber column)
{
	HeapTuple tuple;
	Form_pg_statistic statistics;
	bool unique;

	if (has_index(table, column, true))
		return true;
	tuple = SearchSysCache3(STATRELATTINH, ObjectIdGetDatum(table),
							Int16GetDatum(column), BoolGetDatum(false));
	if (!HeapTupleIsValid(tuple))
		return false;

	/* A negative number of distinct values is a share of all rows. */
	statistics = (Form_pg_statistic) GETSTRUCT(tuple);
	unique = statistics->stanullfrac - statistics->stadistinct > NEARLY_ALL;
	ReleaseSysCache(tuple);
	return unique;
}
