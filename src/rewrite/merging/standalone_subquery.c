/*
 * standalone_subquery.c
 *		One subquery as a statement of its own, whose cost can be estimated.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "parser/parse_relation.h"

#include "rewrite/merging/standalone_subquery.h"

/*
 * Collects the CTEs above this depth that are read below the level, directly or not.
 * Returns false if one of them cannot be computed without the rest of the statement.
 */
static bool
find_inputs(const MergeAnalysis *analysis, const QueryLevel *level, int depth,
			List **inputs)
{
	ListCell *cell;

	check_stack_depth();
	foreach(cell, level->readers)
	{
		CteReader *reader = lfirst(cell);
		Cte *cte = reader->cte;

		if (cte->owner->depth >= depth || list_member_ptr(*inputs, cte))
			continue;
		if (reader->rte->self_reference ||
			cte->body->query->commandType != CMD_SELECT ||
			is_correlated(analysis->profiles, cte->body))
			return false;
		*inputs = lappend(*inputs, cte);
		if (!find_inputs(analysis, cte->body, cte->body->depth, inputs))
			return false;
	}
	foreach(cell, level->children)
	{
		if (!find_inputs(analysis, lfirst(cell), depth, inputs))
			return false;
	}
	return true;
}

/* WITH (the level's CTEs that are among the inputs) SELECT * FROM (subquery) */
static Query *
stand_in_for(const QueryLevel *level, Query *subquery, List *inputs)
{
	Query *query = makeNode(Query);
	ParseState *parse = make_parsestate(NULL);
	RangeTblRef *item = makeNode(RangeTblRef);
	ParseNamespaceItem *columns = addRangeTableEntryForSubquery(
		parse, subquery, makeAlias("subquery", NIL), false, true);
	ListCell *cell;

	item->rtindex = 1;
	query->commandType = CMD_SELECT;
	query->targetList = expandNSItemAttrs(parse, columns, 0, false, -1);
	query->rtable = parse->p_rtable;
	query->jointree = makeFromExpr(list_make1(item), NULL);
	free_parsestate(parse);

	foreach(cell, level->ctes)
	{
		if (list_member_ptr(inputs, lfirst(cell)))
			query->cteList =
				lappend(query->cteList, copyObject(((Cte *) lfirst(cell))->expr));
	}
	return query;
}

Query *
standalone_subquery(const MergeAnalysis *analysis, QueryLevel *level)
{
	List *inputs = NIL;
	Query *query;

	if (level->query->commandType != CMD_SELECT ||
		is_correlated(analysis->profiles, level) ||
		!find_inputs(analysis, level, level->depth, &inputs))
		return NULL;

	query = copyObject(level->query);
	while (inputs != NIL && (level = level->parent) != NULL)
		query = stand_in_for(level, query, inputs);
	return query;
}
