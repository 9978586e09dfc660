/*
 * remote_lookup.h
 *		SharedCteRemoteLookup: queries a server for each key, until fetching the
 *		whole table is cheaper.
 *
 * The lefttree is core's plan, which sends the key.  The righttree returns the same
 * rows from a spool of the table: it is a nested loop over a SharedCteLookup.
 */
#ifndef SHARED_CTE_EXECUTOR_REMOTE_LOOKUP_H
#define SHARED_CTE_EXECUTOR_REMOTE_LOOKUP_H

#include "nodes/extensible.h"

/* The items of custom_private.  Costs are in rows fetched. */
typedef enum RemoteLookupField
{
	REMOTE_LOOKUP_KEY_COST,	  /* Integer: of asking for one key */
	REMOTE_LOOKUP_FETCH_COST, /* Integer: of fetching the table, as estimated */
	REMOTE_LOOKUP_MAY_FAIL,	  /* Boolean: true, and false only in older exports */
} RemoteLookupField;

extern const CustomScanMethods remote_lookup_methods;

#endif /* SHARED_CTE_EXECUTOR_REMOTE_LOOKUP_H */
