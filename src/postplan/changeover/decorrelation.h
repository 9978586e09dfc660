/*
 * decorrelation.h
 *		Splitting part of a subquery into a plan that ignores the outer row, and
 *		conditions on that plan's rows.
 */
#ifndef SHARED_CTE_POSTPLAN_CHANGEOVER_DECORRELATION_H
#define SHARED_CTE_POSTPLAN_CHANGEOVER_DECORRELATION_H

#include "postplan/changeover/changeover_plan.h"

typedef struct Decorrelated
{
	Plan *plan;		  /* a new one, whose first columns are those of the original */
	List *conditions; /* its columns are OUTER_VAR */
	Cost cost;

	/*
	 * Does stock test them in this order, on every row, whenever it runs the original?
	 */
	bool is_tested_in_full;

	/*
	 * The new plan is safe once the original has been read to its end.  If that may
	 * skip a part, it is once these CTEs have been; see CHANGEOVER_CTES.
	 */
	bool may_be_skipped;
	List *ctes;
} Decorrelated;

/* Returns why it cannot be split, or NULL.  The plan's own initplans are left out. */
extern const Reason *decorrelate(Surroundings *around, Plan *plan,
								 Decorrelated *result);

#endif /* SHARED_CTE_POSTPLAN_CHANGEOVER_DECORRELATION_H */
