/*
 * aggregates.c
 *		What the catalog says about an aggregate.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_type.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "base/aggregates.h"

Oid
aggregate_sort_operator(Oid aggregate)
{
	HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(aggregate));
	Oid order;

	/* A window function has no such row. */
	if (!HeapTupleIsValid(tuple))
		return InvalidOid;
	order = ((Form_pg_aggregate) GETSTRUCT(tuple))->aggsortop;
	ReleaseSysCache(tuple);
	return order;
}

Oid
extreme_aggregate_order(Oid aggregate)
{
	return aggregate < FirstGenbkiObjectId ? aggregate_sort_operator(aggregate)
										   : InvalidOid;
}

bool
aggregate_shows_order(Oid aggregate)
{
	char category;
	bool is_preferred;

	if (aggregate >= FirstGenbkiObjectId)
		return true;
	if (OidIsValid(extreme_aggregate_order(aggregate)))
		return false;

	get_type_category_preferred(get_func_rettype(aggregate), &category, &is_preferred);
	return category != TYPCATEGORY_NUMERIC && category != TYPCATEGORY_TIMESPAN;
}
