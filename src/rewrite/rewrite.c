/*
 * rewrite.c
 *		What all rewrites use.
 *
 * An analysis is kept only while nothing may be assumed.  Otherwise "x / $1 cannot
 * raise" could reach a candidate that does not assume that $1 is not zero.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "rewrite/rewrite.h"

Inventory *
candidate_inventory(Planning *planning, Candidate *candidate)
{
	Assert(candidate->plan == NULL);
	if (candidate->inventory == NULL || planning->boldness != ASSUME_NOTHING)
		candidate->inventory = take_inventory(candidate->query);
	return candidate->inventory;
}

Sensitivity *
candidate_sensitivity(Planning *planning, Candidate *candidate)
{
	/* Core may ask for estimates in one of GEQO's short-lived contexts. */
	MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(candidate));

	if (candidate->sensitivity == NULL || planning->boldness != ASSUME_NOTHING)
		candidate->sensitivity =
			find_sensitivity(candidate_inventory(planning, candidate), planning);
	MemoryContextSwitchTo(caller);
	return candidate->sensitivity;
}

Site *
make_site(Bar bar)
{
	Site *site = palloc(sizeof(Site));

	site->bar = bar;
	return site;
}
