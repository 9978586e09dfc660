/*
 * blame.c
 *		Names an expression of a query level as the culprit of a Reason.
 */
#include "postgres.h"

#include "analysis/blame.h"

const Reason *
blame_in_level(const Reason *reason, const QueryLevel *level, Node *expression)
{
	List *queries = NIL;

	if (reason == NULL || expression == NULL)
		return reason;
	for (; level != NULL; level = level->parent)
		queries = lappend(queries, level->query);
	return blame_in_queries(reason, queries, expression);
}

const Reason *
blame_hazards(Hazards hazards, const QueryLevel *level, Node *expression)
{
	return blame_in_level(hazard_reason(hazards), level, expression);
}
