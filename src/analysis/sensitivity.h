/*
 * sensitivity.h
 *		Whether a statement's outcome could change with its plan.
 */
#ifndef SHARED_CTE_ANALYSIS_SENSITIVITY_H
#define SHARED_CTE_ANALYSIS_SENSITIVITY_H

#include "analysis/extent.h"
#include "context/reason.h"

typedef struct Sensitivity
{
	Inventory *inventory;
	Extents *extents;

	/* What rules out any other plan, to be said of the statement. */
	const Reason *obstacle;

	/* Could what it does for each final row change what a stable function returns? */
	bool is_volatile;

	/* The QueryLevels that have a column that may raise an error. */
	List *raising_levels;
} Sensitivity;

extern Sensitivity *find_sensitivity(Inventory *inventory, const Planning *planning);

/* If so, it is unsafe to inline only some readers: the others might read further. */
extern bool may_raise_in_unread_rows(const Sensitivity *sensitivity, const Cte *cte);

/*
 * Each of these returns why a change is unsafe, as a Reason to be said of "the
 * statement", or NULL.
 */

/* Other join orders and methods, over the same subqueries and producers */
extern const Reason *replanning_obstacle(const Sensitivity *sensitivity);

/* Letting core see the expressions behind a CTE's columns */
extern const Reason *unveiling_obstacle(const Sensitivity *sensitivity);

/* Both, and moving conditions and columns across the boundary of this CTE */
extern const Reason *unfencing_obstacle(const Sensitivity *sensitivity, const Cte *cte);

/* Other joins, and computing rows of this CTE that its reader now keeps out */
extern const Reason *fencing_obstacle(const Sensitivity *sensitivity, const Cte *cte);

#endif /* SHARED_CTE_ANALYSIS_SENSITIVITY_H */
