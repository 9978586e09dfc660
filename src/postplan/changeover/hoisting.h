/*
 * hoisting.h
 *		Computing once what a correlated subquery would compute for each outer row.
 */
#ifndef SHARED_CTE_POSTPLAN_CHANGEOVER_HOISTING_H
#define SHARED_CTE_POSTPLAN_CHANGEOVER_HOISTING_H

#include "postplan/changeover/changeover_plan.h"

/* Puts a changeover to a spool of the whole join in the join's place, if it can. */
extern bool offer_hoisted_join(Surroundings *around, Plan **link);

/*
 * Spools a part that ignores the outer row, if that is of use.  Returns its new link.
 */
extern Plan **spool_invariant_part(Surroundings *around, Plan **link,
								   const Plan *parent);

/* Likewise for a join or a grouping of tables, such as a CTE that core has inlined. */
extern bool offer_hoisting_over_tables(PlanEdit *edit, Plan **link, Calls calls);

#endif /* SHARED_CTE_POSTPLAN_CHANGEOVER_HOISTING_H */
