/*
 * planner_hook.h
 *		The planner hook.
 */
#ifndef SHARED_CTE_API_PLANNER_HOOK_H
#define SHARED_CTE_API_PLANNER_HOOK_H

#include "nodes/plannodes.h"
#include "nodes/parsenodes.h"

extern void planner_install_hook(void);

/*
 * Plan a statement through all planner hooks, and report every Decision.  A plan for
 * export is read to its end, and cannot carry another to fall back to.
 */
extern PlannedStmt *plan_with_decisions(Query *query, const char *query_string,
										int cursor_options, bool for_export,
										List **decisions);

#endif /* SHARED_CTE_API_PLANNER_HOOK_H */
