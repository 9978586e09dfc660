/*
 * rewrite.c
 *		What all rewrites use.
 */
#include "postgres.h"

#include "rewrite/rewrite.h"

Properties *
candidate_properties(Planning *planning, Candidate *candidate)
{
	Assert(candidate->plan == NULL);
	return cached_properties(&candidate->properties, candidate->query, planning);
}

Inventory *
candidate_inventory(Planning *planning, Candidate *candidate)
{
	return candidate_properties(planning, candidate)->inventory;
}

Site *
make_site(Bar bar)
{
	Site *site = palloc(sizeof(Site));

	site->bar = bar;
	return site;
}
