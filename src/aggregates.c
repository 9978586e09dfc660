/*
 * aggregates.c
 *		What the catalog says about an aggregate.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_aggregate.h"
#include "utils/syscache.h"

#include "aggregates.h"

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
