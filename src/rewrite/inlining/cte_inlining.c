/*
 * cte_inlining.c
 *		Giving readers their own copies of a CTE, and taking such copies away.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "rewrite/rewriteManip.h"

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
	const Reason *reason = row_order_dependence(level->query, TIES_MUST_AGREE);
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

const Reason *
inlining_obstacle(const Sensitivity *sensitivity, Cte *cte)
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

	if (sensitivity->is_volatile && cte_hazards(cte, HAZARD_STABLE))
		return because(REASON_STABLE);

	reason = disagreement(cte->body, &ctes_seen);
	if (reason != NULL)
		return said_of("two copies might differ, since it", reason);

	if (guard_columns(cte->body) != NULL)
		return hazard_reason(HAZARD_GUARDS);

	reason = unfencing_obstacle(sensitivity, cte);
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
spooling_obstacle(const Sensitivity *sensitivity, Cte *cte)
{
	const Reason *reason;

	/* Core checks EXECUTE only for the columns that it keeps. */
	if (cte_hazards(cte, HAZARD_RESTRICTED))
		return hazard_reason(HAZARD_RESTRICTED);

	reason = fencing_obstacle(sensitivity, cte);
	return said_of("the statement", reason);
}

/* Unlike MATERIALIZED, a second reference leaves us free to prune and push down. */
void
spool_cte(Cte *cte)
{
	cte->expr->cterefcount++;
}
