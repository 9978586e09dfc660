/*
 * narrowing.c
 *		The state that the steps of narrow.c share.
 */
#include "postgres.h"

#include "rewrite/narrowing.h"

bool
is_narrowing_candidate(const Narrowing *narrowing, const Cte *cte)
{
	if (cte->readers == NIL || cte_is_unused(cte))
		return false;
	return cte->expr->cterecursive || (!narrowing->unconditional && !core_inlines(cte));
}

const char *
narrowing_obstacle(const Cte *cte)
{
	if (cte->expr->ctematerialized == CTEMaterializeAlways)
		return "it is declared MATERIALIZED";
	if (cte->body->query->commandType != CMD_SELECT)
		return "it modifies data";
	return NULL;
}

Hazards
removal_hazards(const Narrowing *narrowing, Node *expression)
{
	return narrowing->hazards ? expression_hazards(expression, narrowing->hazards) : 0;
}

Hazards
cte_removal_hazards(const Narrowing *narrowing, Cte *cte)
{
	return cte_hazards(cte, narrowing->hazards);
}

Hazards
row_source_hazards(const Narrowing *narrowing, QueryLevel *level)
{
	Query sources = {
		.type = T_Query,
		.commandType = CMD_SELECT,
		.rtable = level->query->rtable,
		.jointree = level->query->jointree,
		.havingQual = level->query->havingQual,
	};
	Hazards found;
	ListCell *cell;

	if (narrowing->hazards == 0)
		return 0;

	found = removal_hazards(narrowing, (Node *) &sources);
	foreach(cell, level->readers)
		found |= cte_removal_hazards(narrowing, ((CteReader *) lfirst(cell))->cte);
	foreach(cell, level->children)
	{
		QueryLevel *child = lfirst(cell);

		if (child->body_of == NULL)
			found |= input_hazards(child, narrowing->hazards);
	}
	return found;
}
