/*
 * permissions.h
 *		Keeping the permission checks of what a rewrite removes.
 */
#ifndef SHARED_CTE_SEARCH_PERMISSIONS_H
#define SHARED_CTE_SEARCH_PERMISSIONS_H

#include "nodes/plannodes.h"

#include "analysis/inventory.h"

/*
 * Give the plan of a rewritten statement each check on a table, column or view,
 * and each dependency, that only stock's plan has.  Returns false, and the plan
 * must not be used, if it has lost or gained an EXECUTE check.
 */
extern bool keep_checks(PlannedStmt *chosen, PlannedStmt *stock);

/* Makes the plan as short-lived in the plan cache as the other. */
extern void keep_dependencies(PlannedStmt *chosen, const PlannedStmt *other);

/* Does the plan check a table, column or view that stock's found no use for? */
extern bool adds_checks(PlannedStmt *chosen, PlannedStmt *stock);

#endif /* SHARED_CTE_SEARCH_PERMISSIONS_H */
