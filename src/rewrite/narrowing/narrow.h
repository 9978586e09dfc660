/*
 * narrow.h
 *		Making CTEs compute only the rows and columns that their readers need.
 */
#ifndef SHARED_CTE_REWRITE_NARROW_H
#define SHARED_CTE_REWRITE_NARROW_H

#include "context/planning.h"

/*
 * Narrow the recursive CTEs, in place, and say whether anything changed.  This is
 * worth doing whatever their estimated cost, which is a guess, and it loses no
 * permission check.
 */
extern bool narrow_recursions(Planning *planning, Query *query);

/* Is that worth calling, and so worth a copy of the CTEs?  This edits nothing. */
extern bool may_narrow_recursions(Planning *planning, Query *query);

/*
 * Narrow every CTE, in place, and say whether anything changed.  If so, the plan
 * must go through keep_checks(), and should not cost much more than stock's.
 */
extern bool narrow_ctes(Planning *planning, Query *query);

#endif /* SHARED_CTE_REWRITE_NARROW_H */
