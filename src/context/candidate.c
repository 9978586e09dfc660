/*
 * candidate.c
 *		One form of a statement, with all that holds for that form alone.
 */
#include "postgres.h"

#include "context/candidate.h"
#include "context/decision.h"

Candidate *
begin_candidate(Planning *planning, Query *query)
{
	Candidate *candidate = palloc0(sizeof(Candidate));

	candidate->query = query;
	planning->candidate = candidate;
	return candidate;
}

Candidate *
derive_candidate(Planning *planning, const Candidate *parent, Query *query)
{
	Candidate *candidate = begin_candidate(planning, query);

	Assert(parent->plan == NULL);
	candidate->decisions = applied_decisions(parent->decisions);
	candidate->assumptions = list_copy(parent->assumptions);
	candidate->is_rewritten = parent->is_rewritten;
	candidate->has_narrowed_recursion = parent->has_narrowed_recursion;
	candidate->has_coalesced = parent->has_coalesced;
	candidate->may_gain_estimates = parent->may_gain_estimates;
	candidate->aggregated_ctes = list_copy(parent->aggregated_ctes);
	candidate->pruned_ctes = list_copy(parent->pruned_ctes);
	candidate->narrowed_subqueries = list_copy(parent->narrowed_subqueries);
	return candidate;
}

Candidate *
copy_candidate(Planning *planning, const Candidate *parent)
{
	Candidate *candidate =
		derive_candidate(planning, parent, copyObject(parent->query));

	candidate->is_rewritten = true;
	return candidate;
}

bool
has_name(List *names, const char *name)
{
	ListCell *cell;

	foreach(cell, names)
	{
		if (strcmp(lfirst(cell), name) == 0)
			return true;
	}
	return false;
}
