/*
 * narrowing_state.c
 *		The state that the steps of narrow.c share.
 */
#include "postgres.h"

#include "analysis/core_behavior.h"
#include "analysis/foreign_reads.h"
#include "analysis/guard_columns.h"
#include "analysis/properties.h"
#include "rewrite/narrowing/narrowing_state.h"

bool
is_narrowing_candidate(Narrowing *narrowing, const Cte *cte)
{
	if (cte->readers == NIL || cte_is_unused(cte))
		return false;
	return cte->expr->cterecursive || (!narrowing->unconditional && !core_inlines(cte));
}

const Reason *
narrowing_obstacle(Cte *cte)
{
	if (cte->expr->ctematerialized == CTEMaterializeAlways)
		return because(REASON_DECLARED_MATERIALIZED);

	/*
	 * It must change every row, whichever are read:
	 *
	 *		WITH c AS (DELETE FROM t RETURNING *) SELECT a FROM c WHERE a = 1
	 */
	if (cte->body->query->commandType != CMD_SELECT)
		return because(REASON_MODIFIES_DATA);

	/*
	 * Its one row is there to raise an error:
	 *
	 *		WITH c AS (SELECT check_access()) SELECT t.* FROM t, c
	 */
	if (is_guard_row(cte))
		return hazard_reason(HAZARD_GUARDS);

	/*
	 * Once narrowed, more of it may be left to the server, or less, and the server has
	 * a collation of its own:
	 *
	 *		WITH c AS (SELECT min(name), local_only(k) FROM remote GROUP BY k) ...
	 */
	if (cte_reads_foreign_table(cte) && cte_hazards(cte, HAZARD_COLLATES))
		return hazard_reason(HAZARD_COLLATES);
	return NULL;
}

bool
rows_meet_guard(Cte *cte)
{
	List *ctes = list_make1(cte);

	/* The list grows while we go through it. */
	for (int i = 0; i < list_length(ctes); i++)
	{
		Cte *next = list_nth(ctes, i);
		ListCell *cell;

		/* One row is computed whichever rows it is made of. */
		if (guard_columns(next->body) != NULL && !is_guard_row(next))
			return true;
		foreach(cell, next->readers)
		{
			QueryLevel *level = ((CteReader *) lfirst(cell))->level;

			while (level != NULL && level->body_of == NULL)
				level = level->parent;
			if (level != NULL)
				ctes = list_append_unique_ptr(ctes, level->body_of);
		}
	}
	return false;
}

/* There are usually none, and then this one search answers every question. */
static Hazards
statement_hazards(Narrowing *narrowing)
{
	if (!narrowing->hazards_known)
		narrowing->hazards = expression_hazards(
			(Node *) narrowing->inventory->top->query, HAZARDS_OF_REMOVING);
	narrowing->hazards_known = true;
	return narrowing->hazards;
}

Hazards
removal_hazards(Narrowing *narrowing, Node *expression)
{
	Hazards present = statement_hazards(narrowing);

	return present ? expression_hazards(expression, present) : 0;
}

Hazards
cte_removal_hazards(Narrowing *narrowing, Cte *cte)
{
	return cte_hazards(cte, statement_hazards(narrowing));
}

Hazards
row_source_hazards(Narrowing *narrowing, QueryLevel *level)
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

	if (statement_hazards(narrowing) == 0)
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

bool
filter_may_drift(Narrowing *narrowing, Node *expression)
{
	return expression_hazards(expression, HAZARD_STABLE) &&
		   expression_hazards(expression, changeable_values(narrowing->inventory));
}
