/*
 * table_facts.c
 *		What the catalogs say about a table that the statement has locked.
 */
#include "postgres.h"

#include <math.h>

#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_statistic.h"
#include "storage/bufmgr.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "base/table_facts.h"

/* For a table that has never been analyzed. */
#define UNKNOWN_ROW_COUNT 100.0

#define NEARLY_ALL 0.999

/* A value that has less than this share of the rows may escape ANALYZE's sample. */
#define UNNOTICED_SHARE 0.0001

double
table_rows(Oid table)
{
	Relation relation = table_open(table, NoLock);
	double rows = relation->rd_rel->reltuples;

	table_close(relation, NoLock);
	return rows < 0 ? UNKNOWN_ROW_COUNT : rows;
}

/* Sets *analyzed to the rows that it had then, and returns those of its new pages. */
static double
rows_added(Oid table, double *analyzed)
{
	Relation relation = table_open(table, NoLock);
	double pages = relation->rd_rel->relpages;
	double added = HUGE_VAL;

	*analyzed = relation->rd_rel->reltuples;
	if (*analyzed > 0 && pages > 0)
		added = Max(RelationGetNumberOfBlocks(relation) - pages, 0) *
				(pages > 1 ? *analyzed / pages : MaxHeapTuplesPerPage);
	table_close(relation, NoLock);
	return added;
}

double
most_table_rows(Oid table)
{
	double analyzed;
	double added = rows_added(table, &analyzed);

	return analyzed + added;
}

static double
commonest_share(HeapTuple statistics, double rows)
{
	double distinct = ((Form_pg_statistic) GETSTRUCT(statistics))->stadistinct;
	AttStatsSlot common;
	double share;

	if (get_attstatsslot(&common, statistics, STATISTIC_KIND_MCV, InvalidOid,
						 ATTSTATSSLOT_NUMBERS))
	{
		share = common.numbers[0];
		free_attstatsslot(&common);
		return share;
	}

	/* A negative number of distinct values is a share of all rows. */
	return 1 / Max(distinct < 0 ? -distinct * rows : distinct, 1);
}

double
most_rows_per_value(Oid table, AttrNumber column)
{
	HeapTuple statistics = SearchSysCache3(STATRELATTINH, ObjectIdGetDatum(table),
										   Int16GetDatum(column), BoolGetDatum(false));
	double analyzed;
	double added = rows_added(table, &analyzed);
	double share = 1;

	if (HeapTupleIsValid(statistics))
	{
		share = commonest_share(statistics, analyzed);
		ReleaseSysCache(statistics);
	}
	return Max(share, UNNOTICED_SHARE) * analyzed + added;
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
