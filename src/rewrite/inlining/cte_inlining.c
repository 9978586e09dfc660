/*
 * cte_inlining.c
 *		Giving readers their own copies of a CTE, and taking such copies away.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "rewrite/rewriteManip.h"

#include "analysis/core_behavior.h"
#include "analysis/guard_columns.h"
#include "analysis/row_order.h"
#include "rewrite/inlining/cte_inlining.h"

static bool
takes_sample(const Query *query)
{
	ListCell *cell;

	foreach(cell, query->rtable)
	{
		if (lfirst_node(RangeTblEntry, cell)->tablesample != NULL)
			return true;
	}
	return false;
}

/* Why two copies of a level, with all that core will copy into it, might differ. */
static const Reason *
disagreement(const QueryLevel *level, Bitmapset **ctes_seen)
{
	const Reason *reason = copies_may_differ(level->query);
	ListCell *cell;

	check_stack_depth();
	if (takes_sample(level->query))
		return because(REASON_SAMPLE);

	foreach(cell, level->children)
	{
		if (reason == NULL)
			reason = disagreement(lfirst(cell), ctes_seen);
	}
	foreach(cell, level->readers)
	{
		Cte *input = ((CteReader *) lfirst(cell))->cte;

		if (reason != NULL || bms_is_member(input->index, *ctes_seen))
			continue;
		*ctes_seen = bms_add_member(*ctes_seen, input->index);
		if (core_inlines(input))
			reason = disagreement(input->body, ctes_seen);
	}
	return reason;
}

/* Core guesses at the number of steps, so costs cannot tell what is best for a term. */
static bool
is_read_in_step(const Cte *cte)
{
	ListCell *cell;

	foreach(cell, cte->readers)
	{
		for (const QueryLevel *level = ((CteReader *) lfirst(cell))->level;
			 level != cte->owner; level = level->parent)
		{
			if (is_recursion(level))
				return true;
		}
	}
	return false;
}

const Reason *
inlining_obstacle(Properties *properties, Cte *cte, bool *all_or_none)
{
	Bitmapset *ctes_seen = NULL;
	Hazards hazards;
	const Reason *reason;

	if (cte->expr->ctematerialized == CTEMaterializeAlways)
		return because(REASON_DECLARED_MATERIALIZED);
	if (cte->expr->cterecursive)
		return because(REASON_RECURSIVE);
	if (reads_outer_work_table(cte))
		return because(REASON_IN_RECURSION);

	hazards = expression_hazards((Node *) cte->body->query,
								 HAZARDS_OF_REPEATING | HAZARD_RESTRICTED);

	if (hazards != 0)
		return hazard_reason(hazards);

	if (cte_hazards(cte, changeable_values(properties->inventory)))
		return because(REASON_STABLE);

	reason = disagreement(cte->body, &ctes_seen);
	if (reason != NULL)
		return said_of("two copies might differ, since it", reason);

	if (is_read_in_step(cte))
		return because(REASON_IN_RECURSION);
	if (guard_columns(cte->body) != NULL)
		return hazard_reason(HAZARD_GUARDS);

	reason = unfencing_obstacle(properties, cte, all_or_none);
	return said_of("the statement", reason);
}

/* As in core, FOR UPDATE does not reach into what was a CTE. */
void
replace_reader(CteReader *reader, Query *subquery)
{
	RangeTblEntry *rte = reader->rte;

	rte->rtekind = RTE_SUBQUERY;
	rte->subquery = subquery;
	rte->ctename = NULL;
	rte->ctelevelsup = 0;
	rte->coltypes = rte->coltypmods = rte->colcollations = NIL;
}

void
remove_cte(Cte *cte)
{
	Query *owner = cte->owner->query;

	owner->cteList = list_delete_ptr(owner->cteList, cte->expr);
}

/*
 * Core inlines a CTE whose reference count is one.  So we leave the count of this
 * one, and those of its inputs, as they are: each keeps the fate that it had.
 */
void
inline_readers(Cte *cte, const Bitmapset *positions)
{
	int position = -1;

	while ((position = bms_next_member(positions, position)) >= 0)
	{
		CteReader *reader = list_nth(cte->readers, position);
		Query *copy = copyObject(cte->body->query);

		IncrementVarSublevelsUp((Node *) copy, reader->rte->ctelevelsup, 1);
		replace_reader(reader, copy);
	}
	if (bms_num_members(positions) == list_length(cte->readers))
		remove_cte(cte);
}

const Reason *
spooling_obstacle(Properties *properties, Cte *cte)
{
	const Reason *reason;

	/* Core checks EXECUTE only for the columns that it keeps. */
	if (cte_hazards(cte, HAZARD_RESTRICTED))
		return hazard_reason(HAZARD_RESTRICTED);

	if (is_read_in_step(cte))
		return because(REASON_IN_RECURSION);

	/* A spool has the rows that the reader's conditions now keep out. */
	reason = query_may_raise(cte->body, cte->body->query)
				 ? because(REASON_COLUMN_MAY_RAISE)
				 : replanning_obstacle(properties, cte->body);
	return said_of("the statement", reason);
}

/* Unlike MATERIALIZED, a second reference leaves us free to prune and push down. */
void
spool_cte(Cte *cte)
{
	cte->expr->cterefcount++;
}
