/*
 * foreign_reads.c
 *		Why the foreign tables of a statement must be read as stock reads them.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "analysis/foreign_reads.h"
#include "analysis/foreign_tables.h"

bool
reads_foreign_table(const QueryLevel *level)
{
	Query *query = level->query;
	ListCell *cell;

	foreach(cell, query->rtable)
	{
		bool only_written = query->commandType == CMD_INSERT &&
							foreach_current_index(cell) + 1 == query->resultRelation;

		if (!only_written && foreign_read_hazards(lfirst(cell)) != 0)
			return true;
	}

	check_stack_depth();
	foreach(cell, level->children)
	{
		if (reads_foreign_table(lfirst(cell)))
			return true;
	}
	return false;
}

bool
cte_reads_foreign_table(Cte *cte)
{
	return (cte->inputs != NIL || reads_foreign_table(cte->body)) &&
		   cte_hazards(cte, HAZARD_FOREIGN);
}

/* Unlike a local scan, a remote one sees what the statement has changed so far. */
const Reason *
foreign_change_obstacle(const Inventory *inventory)
{
	if (reads_foreign_table(inventory->top) &&
		expression_hazards((Node *) inventory->top->query, HAZARD_CONFIGURES))
		return hazard_reason(HAZARD_FOREIGN);
	return NULL;
}

const Reason *
foreign_obstacle(const Inventory *inventory)
{
	if (reads_foreign_table(inventory->top) &&
		expression_hazards((Node *) inventory->top->query, HAZARD_COLLATES))
		return hazard_reason(HAZARD_COLLATES);
	return foreign_change_obstacle(inventory);
}
