/*
 * stability.c
 *		Whether part of a finished plan gives the same result each time that it runs.
 *
 * STABLE promises one result for a whole statement, but the statement itself can
 * break the promise, and stock then shows the new value.
 *
 * 1. Any stable function may read a setting, and a remote scan sees our own writes:
 *
 *		SELECT set_config('TimeZone', zone, true),
 *			   (SELECT count(*) FROM c WHERE c.at::date = t.day) FROM t
 *
 * 2. One that is not built in may read a sequence, or see the statement's new rows
 *    through a volatile function.  So for these, any side effect counts:
 *
 *		SELECT nextval('s'), (SELECT last_value_of_s() FROM c WHERE c.k = t.k) FROM t
 */
#include "postgres.h"

#include "postplan/stability.h"

#define HAZARDS_OF_STABLE_CALLS (HAZARDS_OF_DRIFTING | HAZARD_GUARDS)

static Hazards
find_side_effects(PlannedStmt *stmt)
{
	Hazards wanted = HAZARD_CONFIGURES | HAZARD_VOLATILE | HAZARD_MODIFIES;
	Hazards found = plan_hazards(stmt, stmt->planTree, wanted);
	ListCell *cell;

	/* A data-modifying CTE runs even if nothing reads it. */
	foreach(cell, stmt->hasModifyingCTE ? stmt->subplans : NIL)
	{
		if (lfirst(cell) != NULL && IsA(lfirst(cell), ModifyTable))
			found |= plan_hazards(stmt, lfirst(cell), wanted);
	}
	return found;
}

static bool
may_change(PlanEdit *edit, Hazards calls)
{
	if (!(calls & HAZARDS_OF_STABLE_CALLS))
		return false;

	if (!edit->knows_side_effects)
		edit->side_effects = find_side_effects(edit->stmt);
	edit->knows_side_effects = true;

	return (edit->side_effects & HAZARD_CONFIGURES) ||
		   (edit->side_effects != 0 && (calls & HAZARD_GUARDS));
}

bool
stable_value_may_change(PlanEdit *edit, Node *expression)
{
	return may_change(edit, expression_hazards(expression, HAZARDS_OF_STABLE_CALLS));
}

bool
stable_call_may_change(PlanEdit *edit, Node *call)
{
	return may_change(edit, node_hazards(call, HAZARDS_OF_STABLE_CALLS));
}

static Hazards
effective_hazards(PlanEdit *edit, Hazards found)
{
	return found & (may_change(edit, found) ? HAZARDS_OF_REPEATING | HAZARDS_OF_DRIFTING
											: HAZARDS_OF_REPEATING);
}

Hazards
caching_hazards(PlanEdit *edit, Plan *plan)
{
	return effective_hazards(
		edit,
		plan_hazards(edit->stmt, plan, HAZARDS_OF_REPEATING | HAZARDS_OF_STABLE_CALLS));
}

/* A CTE is computed once, however often it is read; only its reader's work repeats. */
Hazards
invariant_caching_hazards(PlanEdit *edit, Plan *plan)
{
	if (!IsA(plan, CteScan) || plan->initPlan != NIL)
		return caching_hazards(edit, plan);
	return effective_hazards(
		edit, plan_expression_hazards(edit->stmt,
									  (Node *) list_make2(plan->targetlist, plan->qual),
									  HAZARDS_OF_REPEATING | HAZARDS_OF_STABLE_CALLS));
}
