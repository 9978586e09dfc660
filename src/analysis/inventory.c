/*
 * inventory.c
 *		An inventory of a statement's CTEs, at every level, and of their readers.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"

#include "analysis/inventory.h"
#include "base/with_list.h"

typedef struct SublinkSearch
{
	Inventory *inventory;
	QueryLevel *level;
	bool in_select_list;
} SublinkSearch;

static void visit_level(Inventory *inventory, QueryLevel *level);

static QueryLevel *
make_level(Query *query, QueryLevel *parent)
{
	QueryLevel *level = palloc0(sizeof(QueryLevel));

	level->query = query;
	level->parent = parent;
	if (parent != NULL)
	{
		level->depth = parent->depth + 1;
		parent->children = lappend(parent->children, level);
	}
	return level;
}

static Cte *
find_cte(QueryLevel *level, const RangeTblEntry *rte)
{
	int position;

	for (Index up = 0; up < rte->ctelevelsup && level != NULL; up++)
		level = level->parent;

	position = level ? cte_position(level->query->cteList, rte->ctename) : -1;
	if (position < 0)
		elog(ERROR, "could not find CTE \"%s\"", rte->ctename);
	return list_nth(level->ctes, position);
}

static void
add_reader(QueryLevel *level, RangeTblEntry *rte, Index rtindex)
{
	CteReader *reader = palloc0(sizeof(CteReader));
	Cte *cte = find_cte(level, rte);

	reader->cte = cte;
	reader->level = level;
	reader->rte = rte;
	reader->rtindex = rtindex;
	cte->readers = lappend(cte->readers, reader);
	level->readers = lappend(level->readers, reader);

	for (; level != cte->owner; level = level->parent)
	{
		if (level->sublink != NULL)
			reader->in_sublink = true;
		else if (level->body_of == NULL)
		{
			List *rtable = level->parent->query->rtable;

			if (list_nth_node(RangeTblEntry, rtable, level->rtindex - 1)->lateral)
				reader->in_lateral = true;
		}
		else if (level->body_of != cte)
			level->body_of->inputs = lappend(level->body_of->inputs, reader);
	}
}

static bool
visit_sublinks(Node *node, void *context)
{
	SublinkSearch *search = context;

	if (node == NULL)
		return false;
	if (node == (Node *) search->level->query->targetList)
	{
		SublinkSearch columns = {search->inventory, search->level, true};

		return expression_tree_walker(node, visit_sublinks, &columns);
	}
	if (IsA(node, SubLink))
	{
		SubLink *sublink = (SubLink *) node;
		QueryLevel *level =
			make_level(castNode(Query, sublink->subselect), search->level);

		level->sublink = sublink;
		level->in_select_list = search->in_select_list;
		visit_level(search->inventory, level);
		return visit_sublinks(sublink->testexpr, search);
	}
	return expression_tree_walker(node, visit_sublinks, search);
}

static void
visit_ctes(Inventory *inventory, QueryLevel *owner)
{
	ListCell *cell;

	foreach(cell, owner->query->cteList)
	{
		Cte *cte = palloc0(sizeof(Cte));

		cte->expr = lfirst_node(CommonTableExpr, cell);
		cte->owner = owner;
		cte->body = make_level(castNode(Query, cte->expr->ctequery), owner);
		cte->body->body_of = cte;
		owner->ctes = lappend(owner->ctes, cte);
	}

	/* The parser has sorted a WITH RECURSIVE list so that nothing reads ahead. */
	foreach(cell, owner->ctes)
	{
		Cte *cte = lfirst(cell);

		visit_level(inventory, cte->body);
		cte->index = list_length(inventory->ctes);
		inventory->ctes = lappend(inventory->ctes, cte);
	}
}

static void
visit_level(Inventory *inventory, QueryLevel *level)
{
	ListCell *cell;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	level->index = list_length(inventory->levels);
	inventory->levels = lappend(inventory->levels, level);
	visit_ctes(inventory, level);

	foreach(cell, level->query->rtable)
	{
		RangeTblEntry *rte = lfirst_node(RangeTblEntry, cell);
		Index rtindex = foreach_current_index(cell) + 1;

		if (rte->rtekind == RTE_CTE)
			add_reader(level, rte, rtindex);
		else if (rte->rtekind == RTE_SUBQUERY)
		{
			QueryLevel *child = make_level(rte->subquery, level);

			child->rtindex = rtindex;
			visit_level(inventory, child);
		}
	}

	if (level->query->hasSubLinks)
	{
		SublinkSearch search = {.inventory = inventory, .level = level};

		query_tree_walker(level->query, visit_sublinks, &search,
						  QTW_IGNORE_RC_SUBQUERIES | QTW_IGNORE_JOINALIASES);
	}
}

Inventory *
take_inventory(Query *statement)
{
	Inventory *inventory = palloc0(sizeof(Inventory));

	inventory->top = make_level(statement, NULL);
	visit_level(inventory, inventory->top);
	return inventory;
}

Hazards
cte_hazards(Cte *cte, Hazards wanted)
{
	Hazards unknown = wanted & ~cte->hazards_sought;

	if (unknown != 0)
	{
		Hazards found =
			find_hazards(cte->body, (Node *) cte->body->query, unknown, 0).hazards;
		ListCell *cell;

		check_stack_depth();
		if (cte->expr->cterecursive)
			found |= HAZARD_ENDLESS & unknown;

		/* A work table's rows were computed in an earlier step, hazards and all. */
		foreach(cell, cte->inputs)
		{
			CteReader *input = lfirst(cell);

			if (!input->rte->self_reference && found != unknown)
				found |= cte_hazards(input->cte, unknown & ~found);
		}
		cte->hazards_sought |= unknown;
		cte->hazards_found |= found;
	}
	return cte->hazards_found & wanted;
}

Hazards
input_hazards(const QueryLevel *level, Hazards wanted)
{
	Hazards found = 0;
	ListCell *cell;

	check_stack_depth();
	foreach(cell, level->readers)
	{
		CteReader *reader = lfirst(cell);

		if (!reader->rte->self_reference)
			found |= cte_hazards(reader->cte, wanted);
	}
	foreach(cell, level->children)
		found |= input_hazards(lfirst(cell), wanted);
	return found;
}

CteReader *
reader_at(const QueryLevel *level, Index rtindex)
{
	ListCell *cell;

	foreach(cell, level->readers)
	{
		if (((CteReader *) lfirst(cell))->rtindex == rtindex)
			return lfirst(cell);
	}
	return NULL;
}

QueryLevel *
source_at(const QueryLevel *level, Index rtindex)
{
	CteReader *reader = reader_at(level, rtindex);
	ListCell *cell;

	if (reader != NULL)
		return reader->cte->body;
	foreach(cell, level->children)
	{
		if (((QueryLevel *) lfirst(cell))->rtindex == rtindex)
			return lfirst(cell);
	}
	return NULL;
}

QueryLevel *
find_child_level(const QueryLevel *level, const Query *query)
{
	ListCell *cell;

	foreach(cell, level->children)
	{
		if (((QueryLevel *) lfirst(cell))->query == query)
			return lfirst(cell);
	}
	return NULL;
}

QueryLevel *
child_level(const QueryLevel *level, const Query *query)
{
	QueryLevel *child = find_child_level(level, query);

	if (child == NULL)
		elog(ERROR, "could not find subquery in the inventory");
	return child;
}

QueryLevel *
level_of_query(const Inventory *inventory, const Query *query)
{
	ListCell *cell;

	foreach(cell, inventory->levels)
	{
		if (((QueryLevel *) lfirst(cell))->query == query)
			return lfirst(cell);
	}
	return NULL;
}

QueryLevel *
source_level(const QueryLevel *level, const RangeTblEntry *rte)
{
	ListCell *cell;

	if (rte->rtekind == RTE_SUBQUERY)
		return child_level(level, rte->subquery);

	foreach(cell, level->readers)
	{
		CteReader *reader = lfirst(cell);

		if (reader->rte == rte && !reader->cte->expr->cterecursive)
			return reader->cte->body;
	}
	return NULL;
}

bool
reads_outer_work_table(const Cte *cte)
{
	ListCell *cell;

	foreach(cell, cte->inputs)
	{
		if (((CteReader *) lfirst(cell))->rte->self_reference)
			return true;
	}
	return false;
}
