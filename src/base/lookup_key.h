/*
 * lookup_key.h
 *		An equality that an index over a spool can serve.
 */
#ifndef SHARED_CTE_BASE_LOOKUP_KEY_H
#define SHARED_CTE_BASE_LOOKUP_KEY_H

#include "nodes/primnodes.h"

typedef struct LookupKey
{
	Expr *key;	 /* the side that uses the spool's columns */
	Expr *probe; /* the side that does not */
	Oid collation;
	bool nulls_match; /* IS NOT DISTINCT FROM */

	/* Both are InvalidOid for integers and dates, which we hash ourselves. */
	Oid key_hash;
	Oid probe_hash;

	/*
	 * For those, the clause is key + key_offset = probe + probe_offset.  With the
	 * offsets taken out, neither side can overflow.
	 */
	int64 key_offset;
	int64 probe_offset;
} LookupKey;

/*
 * Takes a clause apart, in which every Var is a column of the spool.  Returns
 * false if no index can serve it; then, if it is an equality at all, *obstacle
 * says why.
 */
extern bool lookup_key_from_clause(Expr *clause, LookupKey *key, const char **obstacle);

#endif /* SHARED_CTE_BASE_LOOKUP_KEY_H */
