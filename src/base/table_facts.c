/*
 * table_facts.c
 *		What the catalogs say about a table that the statement has locked.
 */
#include "postgres.h"

#include <math.h>

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/stratnum.h"
#include "access/table.h"
#include "catalog/pg_am.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_statistic.h"
#include "storage/bufmgr.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "base/compat.h"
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

HeapTuple
search_statistics(Oid table, AttrNumber column)
{
	return SearchSysCache3(STATRELATTINH, ObjectIdGetDatum(table),
						   Int16GetDatum(column), BoolGetDatum(false));
}

/* A negative number of distinct values is a share of all rows. */
static double
distinct_count(HeapTuple statistics, double rows)
{
	double distinct = ((Form_pg_statistic) GETSTRUCT(statistics))->stadistinct;

	return Max(distinct < 0 ? -distinct * rows : distinct, 1);
}

static double
commonest_share(HeapTuple statistics, double rows)
{
	AttStatsSlot common;
	double share;

	if (get_attstatsslot(&common, statistics, STATISTIC_KIND_MCV, InvalidOid,
						 ATTSTATSSLOT_NUMBERS))
	{
		share = common.numbers[0];
		free_attstatsslot(&common);
		return share;
	}
	return 1 / distinct_count(statistics, rows);
}

double
rows_of_commonest_value(Oid table, AttrNumber column)
{
	HeapTuple statistics = search_statistics(table, column);
	double rows = table_rows(table);

	if (!HeapTupleIsValid(statistics))
		return 0;
	rows *= commonest_share(statistics, rows);
	ReleaseSysCache(statistics);
	return rows;
}

double
rows_with_own_value(Oid table, AttrNumber column)
{
	HeapTuple statistics = search_statistics(table, column);
	double rows = table_rows(table);
	AttStatsSlot common;
	double average;
	double share;

	if (!HeapTupleIsValid(statistics))
		return 0;
	share = average = 1 / distinct_count(statistics, rows);
	if (get_attstatsslot(&common, statistics, STATISTIC_KIND_MCV, InvalidOid,
						 ATTSTATSSLOT_NUMBERS))
	{
		for (int i = 0; i < common.nnumbers; i++)
			share += common.numbers[i] * (common.numbers[i] - average);
		free_attstatsslot(&common);
	}
	ReleaseSysCache(statistics);
	return share * rows;
}

double
most_rows_per_value(Oid table, AttrNumber column)
{
	HeapTuple statistics = search_statistics(table, column);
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
has_expression_index(Oid table)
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
			found |= !heap_attisnull(tuple, Anum_pg_index_indexprs, NULL) ||
					 !heap_attisnull(tuple, Anum_pg_index_indpred, NULL);
			ReleaseSysCache(tuple);
		}
	}
	table_close(relation, NoLock);
	return found;
}

bool
is_unique_column(Oid table, AttrNumber column)
{
	HeapTuple tuple;
	Form_pg_statistic statistics;
	bool unique;

	if (has_index(table, column, true))
		return true;
	tuple = search_statistics(table, column);
	if (!HeapTupleIsValid(tuple))
		return false;

	/* A negative number of distinct values is a share of all rows. */
	statistics = (Form_pg_statistic) GETSTRUCT(tuple);
	unique = statistics->stanullfrac - statistics->stadistinct > NEARLY_ALL;
	ReleaseSysCache(tuple);
	return unique;
}

/* With indcheckxmin, an index is of no use to some snapshots. */
static bool
covers_all_rows(Relation index, AttrNumber column)
{
	return index->rd_index->indisvalid && !index->rd_index->indcheckxmin &&
		   index->rd_index->indkey.values[0] == column &&
		   RelationGetIndexPredicate(index) == NIL;
}

static bool
is_key_index(Relation index, Oid type)
{
	return index->rd_index->indisunique && index->rd_index->indimmediate &&
		   index->rd_index->indnkeyatts == 1;
}

static bool
has_default_order(Relation index, Oid type)
{
	return index->rd_rel->relam == BTREE_AM_OID &&
		   index->rd_opfamily[0] ==
			   lookup_type_cache(type, TYPECACHE_BTREE_OPFAMILY)->btree_opf;
}

static Oid
find_index(Oid table, AttrNumber column, bool (*suits)(Relation index, Oid type))
{
	Relation relation = table_open(table, NoLock);
	Oid type = TupleDescAttr(RelationGetDescr(relation), column - 1)->atttypid;
	Oid found = InvalidOid;
	ListCell *cell;

	foreach(cell, RelationGetIndexList(relation))
	{
		Relation index = index_open(lfirst_oid(cell), AccessShareLock);

		if (!OidIsValid(found) && covers_all_rows(index, column) && suits(index, type))
			found = lfirst_oid(cell);
		index_close(index, NoLock);
	}
	table_close(relation, NoLock);
	return found;
}

Oid
index_for_lookups(Oid table, AttrNumber column)
{
	return find_index(table, column, has_default_order);
}

bool
is_key_column(const RangeTblEntry *table, AttrNumber column)
{
	return (table->relkind == RELKIND_PARTITIONED_TABLE || !table->inh ||
			!has_subclass(table->relid)) &&
		   is_never_null_column(table->relid, column) &&
		   OidIsValid(find_index(table->relid, column, is_key_index));
}

bool
is_never_null_column(Oid table, AttrNumber column)
{
	Relation relation = table_open(table, NoLock);
	bool is_never_null =
		column_nullability(RelationGetDescr(relation), column - 1) == ATTNULLABLE_VALID;

	table_close(relation, NoLock);
	return is_never_null;
}

/* The table's validated CHECKs, none of which is false for any of its rows. */
static List *
check_constraints(Oid table)
{
	Relation relation = table_open(table, NoLock);
	const TupleConstr *constraints = RelationGetDescr(relation)->constr;
	List *conjuncts = NIL;

	for (int i = 0; constraints != NULL && i < constraints->num_check; i++)
	{
		Node *check;

		if (!constraints->check[i].ccvalid)
			continue;
		check = eval_const_expressions(NULL, stringToNode(constraints->check[i].ccbin));
		if (!contain_mutable_functions(check))
			conjuncts = list_concat(conjuncts, make_ands_implicit((Expr *) check));
	}
	table_close(relation, NoLock);
	return conjuncts;
}

bool
is_never_negative_column(Oid table, const Var *column)
{
	List *checks = check_constraints(table);
	TypeCacheEntry *type = lookup_type_cache(column->vartype, TYPECACHE_BTREE_OPFAMILY);
	Oid at_least = get_opfamily_member(type->btree_opf, column->vartype,
									   column->vartype, BTGreaterEqualStrategyNumber);
	Oid input;
	Oid argument;
	Const *zero;
	Var *checked;

	if (checks == NIL || !OidIsValid(at_least))
		return false;

	getTypeInputInfo(column->vartype, &input, &argument);
	zero = makeConst(column->vartype, -1, InvalidOid, type->typlen,
					 OidInputFunctionCall(input, "0", argument, -1), false,
					 type->typbyval);
	checked = makeVar(1, column->varattno, column->vartype, column->vartypmod,
					  column->varcollid, 0);
	return predicate_implied_by(
		list_make1(make_opclause(at_least, BOOLOID, false, (Expr *) checked,
								 (Expr *) zero, InvalidOid, InvalidOid)),
		checks, true);
}
