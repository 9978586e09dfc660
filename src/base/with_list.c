/*
 * with_list.c
 *		Finding the CTE that a reader names.
 */
#include "postgres.h"

#include "base/with_list.h"

/*
 * Our hooks ask several times for each reader, and a generated WITH list may have
 * hundreds of CTEs.  Most questions are about a neighbor of the last answer, so the
 * search spreads out from there.  Any starting point gives the same result.
 */
static int last_position;

static bool
has_name_at(const List *ctes, int position, const char *name)
{
	return position >= 0 && position < list_length(ctes) &&
		   strcmp(list_nth_node(CommonTableExpr, ctes, position)->ctename, name) == 0;
}

int
cte_position(const List *ctes, const char *name)
{
	int start = Min(last_position, list_length(ctes) - 1);

	for (int distance = 0; distance < list_length(ctes); distance++)
	{
		if (has_name_at(ctes, start - distance, name))
			return last_position = start - distance;
		if (has_name_at(ctes, start + distance + 1, name))
			return last_position = start + distance + 1;
	}
	return -1;
}

ReadCte
cte_read_by(const PlannerInfo *root, const RangeTblEntry *reader)
{
	ReadCte cte = {0};
	int position;

	for (Index up = 0; up < reader->ctelevelsup && root != NULL; up++)
		root = root->parent_root;
	position =
		root && root->parse ? cte_position(root->parse->cteList, reader->ctename) : -1;
	if (position < 0)
		return cte;

	cte.expr = list_nth(root->parse->cteList, position);
	if (position < list_length(root->cte_plan_ids))
		cte.plan_id = Max(list_nth_int(root->cte_plan_ids, position), 0);
	if (cte.plan_id > 0)
		cte.plan = list_nth(root->glob->subplans, cte.plan_id - 1);
	return cte;
}

/*
 * The mark must travel with each copy of the Query, which has no field for us.  A
 * recursive UNION is never sorted, and the parser never sets nulls_first for one.
 */
bool
may_keep_duplicates(const SetOperationStmt *operation)
{
	return operation->all ||
		   (operation->groupClauses != NIL &&
			linitial_node(SortGroupClause, operation->groupClauses)->nulls_first);
}
