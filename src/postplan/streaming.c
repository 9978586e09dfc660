/*
 * streaming.c
 *		Finding the recursions whose rows need not be stored.
 */
#include "postgres.h"

#include "base/settings.h"
#include "postplan/streaming.h"

/*
 * A recheck after a concurrent update reads the spool from its start.
 *
 *		UPDATE t SET depth = r.depth FROM r WHERE r.id = t.id
 */
static bool
may_recheck(const PlannedStmt *stmt)
{
	return stmt->rowMarks != NIL || stmt->hasModifyingCTE ||
		   (stmt->commandType != CMD_SELECT && stmt->commandType != CMD_INSERT);
}

bool
can_stream(PlanEdit *edit, const PlannedCte *cte)
{
	if (!settings.enable_recursion || !cte->recursive ||
		list_length(cte->readers) != 1 || may_recheck(edit->stmt))
		return false;

	if (edit->context == NULL)
		edit->context = find_plan_context(edit->stmt, NULL);
	return node_context(edit->context, linitial(cte->readers))->single_pass;
}
