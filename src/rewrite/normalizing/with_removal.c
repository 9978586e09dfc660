/*
 * with_removal.c
 *		Emptying the WITH list of a subquery, without changing the fate of any CTE.
 *
 * A CTE that core would inline takes the place of its reader.  Any other moves to the
 * list of the statement itself, where it hinders no merging.
 */
#include "postgres.h"

#include "optimizer/optimizer.h"
#include "rewrite/rewriteManip.h"

#include "analysis/core_behavior.h"
#include "base/with_list.h"
#include "rewrite/inlining/cte_inlining.h"
#include "rewrite/normalizing/with_removal.h"

static bool
replaces_its_reader(const Cte *cte)
{
	return list_length(cte->readers) == 1 && core_inlines(cte);
}

/* Does it use a column or a CTE of any level above its own WITH list? */
static bool
looks_outside(const Cte *cte)
{
	ListCell *cell;

	foreach(cell, cte->inputs)
	{
		if (((CteReader *) lfirst(cell))->cte->owner != cte->owner)
			return true;
	}
	for (int up = 2; up <= cte->body->depth; up++)
	{
		if (contain_vars_of_level((Node *) cte->body->query, up))
			return true;
	}
	return false;
}

const Reason *
with_removal_obstacle(const QueryLevel *level)
{
	bool has_shared = false;
	ListCell *cell;

	foreach(cell, level->ctes)
	{
		Cte *cte = lfirst(cell);
		Hazards effects = cte_hazards(cte, HAZARDS_OF_REPEATING);

		if (cte->expr->cterecursive)
			return because(REASON_RECURSIVE);
		if (effects != 0)
			return hazard_reason(effects);
		has_shared |= !cte_is_unused(cte) && !replaces_its_reader(cte);
	}

	/* A shared one takes along those that are inlined into it. */
	foreach(cell, has_shared ? level->ctes : NIL)
	{
		if (looks_outside(lfirst(cell)))
			return because(REASON_CORRELATED);
	}
	return NULL;
}

static void
inline_single_readers(Inventory *inventory, List *owners)
{
	List *inlined = NIL;
	ListCell *cell;

	/* The inventory can be analyzed only until the first edit. */
	foreach(cell, inventory->ctes)
	{
		Cte *cte = lfirst(cell);

		if (!list_member_ptr(owners, cte->owner->query))
			continue;
		if (cte_is_unused(cte) || replaces_its_reader(cte))
			inlined = lappend(inlined, cte);
	}

	foreach(cell, inlined)
	{
		Cte *cte = lfirst(cell);

		if (cte->readers != NIL)
		{
			CteReader *reader = linitial(cte->readers);

			IncrementVarSublevelsUp((Node *) cte->body->query,
									(int) reader->rte->ctelevelsup, 1);
			replace_reader(reader, cte->body->query);
		}
		remove_cte(cte);
	}
}

static char *
unused_name(const List *ctes, char *stem)
{
	char *name = stem;

	for (int number = 2; cte_position(ctes, name) >= 0; number++)
		name = psprintf("%s_%d", stem, number);
	return name;
}

/* How far below the top the level is, once the CTEs of the owners are there. */
static Index
depth_after_lifting(const QueryLevel *level, List *owners)
{
	Index depth = 0;

	for (; level->parent != NULL; level = level->parent)
	{
		depth++;
		if (level->body_of != NULL && list_member_ptr(owners, level->parent->query))
			break;
	}
	return depth;
}

/* They read only one another, and the inventory has each after those that it reads. */
static void
lift_shared_ctes(Inventory *inventory, List *owners)
{
	Query *statement = inventory->top->query;
	int position = 0;
	ListCell *cell;
	ListCell *other;

	foreach(cell, inventory->ctes)
	{
		Cte *cte = lfirst(cell);

		if (!list_member_ptr(owners, cte->owner->query))
			continue;
		remove_cte(cte);
		cte->expr->ctename = unused_name(statement->cteList, cte->expr->ctename);
		statement->cteList = list_insert_nth(statement->cteList, position++, cte->expr);
		foreach(other, cte->readers)
		{
			CteReader *reader = lfirst(other);

			reader->rte->ctename = cte->expr->ctename;
			reader->rte->ctelevelsup = depth_after_lifting(reader->level, owners);
		}
	}
}

void
remove_with_lists(Inventory *inventory, List *queries)
{
	Query *statement = inventory->top->query;

	Assert(!list_member_ptr(queries, statement));
	inline_single_readers(inventory, queries);
	lift_shared_ctes(take_inventory(statement), queries);
}
