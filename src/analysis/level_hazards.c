/*
 * level_hazards.c
 *		The hazards of one query level, by the part of it that has them.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"

#include "analysis/conditions.h"
#include "analysis/core_behavior.h"
#include "analysis/filter.h"
#include "analysis/level_hazards.h"
#include "analysis/table_hazards.h"
#include "base/compat.h"

static void
add_finding(HazardFinding *sum, HazardFinding finding)
{
	if (sum->culprit == NULL)
		sum->culprit = finding.culprit;
	sum->hazards |= finding.hazards;
}

static HazardFinding
own_hazards(const QueryLevel *level, void *node, int options)
{
	return find_hazards(level, node, HAZARDS_OF_REPLANNING, SKIP_SUBQUERIES | options);
}

List *
level_conditions(Query *query)
{
	List *conditions = list_concat(all_conditions(query),
								   filter_conjuncts(merge_join_condition(query)));
	ListCell *cell;

	foreach(cell, filter_conjuncts(query->havingQual))
	{
		if (!stays_in_having(query, lfirst(cell)))
			conditions = lappend(conditions, expand_group_keys(query, lfirst(cell)));
	}
	return conditions;
}

static void
add_entry_hazards(LevelHazards *found, const QueryLevel *level, Index rtindex)
{
	Query *query = level->query;
	RangeTblEntry *rte = list_nth(query->rtable, (int) rtindex - 1);
	ListCell *cell;

	/*
	 * Any condition on a virtual column, here or further up, computes it in the scan.
	 */
	if (is_in_from(query, rtindex))
	{
		found->inputs.hazards |= reading_hazards(rte) & HAZARDS_OF_REPLANNING;
		found->scans.hazards |= expansion_hazards(rte);
	}
	if (rte->rtekind != RTE_SUBQUERY && rte->rtekind != RTE_JOIN &&
		rte->rtekind != RTE_CTE)
		add_finding(&found->inputs,
					own_hazards(level,
								list_make4(rte->functions, rte->values_lists,
										   rte->tablefunc, rte->tablesample),
								0));
	add_finding(&found->columns, own_hazards(level, rte_group_keys(rte), 0));

	foreach(cell, rte->securityQuals)
		add_finding(&found->scans, own_hazards(level, lfirst(cell), IS_CONDITION));
}

static List *
column_expressions(Query *query, Bitmapset *const *computed)
{
	List *columns =
		list_make5(query->returningList, query->onConflict, query->withCheckOptions,
				   query->mergeActionList, query->setOperations);
	ListCell *cell;

	foreach(cell, query->targetList)
	{
		if (computed == NULL || query->commandType != CMD_SELECT ||
			bms_is_member(lfirst_node(TargetEntry, cell)->resno, *computed))
			columns = lappend(columns, lfirst(cell));
	}
	foreach(cell, filter_conjuncts(query->havingQual))
	{
		if (stays_in_having(query, lfirst(cell)))
			columns = lappend(columns, lfirst(cell));
	}
	foreach(cell, query->windowClause)
		columns = list_concat(columns,
							  list_make2(lfirst_node(WindowClause, cell)->startOffset,
										 lfirst_node(WindowClause, cell)->endOffset));
	return list_concat(columns, list_make2(query->limitCount, query->limitOffset));
}

LevelHazards
level_hazards(const QueryLevel *level, Bitmapset *const *computed)
{
	Query *query = level->query;
	LevelHazards found = {0};
	ListCell *cell;

	for (int rtindex = 1; rtindex <= list_length(query->rtable); rtindex++)
		add_entry_hazards(&found, level, rtindex);
	if (query->rowMarks != NIL)
		found.scans.hazards |= HAZARD_LOCKS;

	foreach(cell, level_conditions(query))
	{
		HazardFinding finding = own_hazards(level, lfirst(cell), IS_CONDITION);

		add_finding(&found.conditions, finding);
		if (finding.hazards & HAZARD_RAISES)
			found.raising_conditions = lappend(found.raising_conditions, lfirst(cell));
	}

	add_finding(&found.columns,
				own_hazards(level, column_expressions(query, computed), 0));
	if (has_fallible_bounds(query))
		found.columns.hazards |= HAZARD_RAISES;
	if (is_recursion(level))
		found.columns.hazards |= HAZARD_ENDLESS;
	return found;
}

static bool
subquery_reads_hazard(Node *node, void *level)
{
	QueryLevel *subquery;

	if (node == NULL || !IsA(node, Query))
		return expression_tree_walker(node, subquery_reads_hazard, level);
	subquery = find_child_level(level, (Query *) node);
	return subquery == NULL || input_hazards(subquery, HAZARD_RAISES | HAZARD_ENDLESS);
}

bool
may_raise(const QueryLevel *level, Node *expression)
{
	return find_hazards(level, expression, HAZARDS_OF_REPLANNING, 0).hazards != 0 ||
		   subquery_reads_hazard(expression, unconstify(QueryLevel *, level));
}

bool
query_may_raise(const QueryLevel *level, Query *query)
{
	QueryLevel part = *level;
	ListCell *cell;

	foreach(cell, level->readers)
	{
		if (cte_hazards(((CteReader *) lfirst(cell))->cte,
						HAZARD_RAISES | HAZARD_ENDLESS))
			return true;
	}

	part.query = query;
	return find_hazards(&part, (Node *) query, HAZARDS_OF_REPLANNING, 0).hazards != 0 ||
		   query_tree_walker(query, subquery_reads_hazard, &part,
							 QTW_IGNORE_JOINALIASES);
}

bool
statement_may_raise(const Inventory *inventory)
{
	ListCell *cell;

	foreach(cell, inventory->levels)
	{
		LevelHazards found = level_hazards(lfirst(cell), NULL);

		if (all_hazards_of(&found) & HAZARD_RAISES)
			return true;
	}
	return false;
}
