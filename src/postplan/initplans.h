/*
 * initplans.h
 *		The initplans that a part of a finished plan uses.
 */
#ifndef SHARED_CTE_POSTPLAN_INITPLANS_H
#define SHARED_CTE_POSTPLAN_INITPLANS_H

#include "analysis/hazard.h"
#include "postplan/plan_edit.h"

/*
 * Gives an ancestor of the part those that never change, so that copies of the part can
 * share them.  Returns what undoes that.
 */
extern List *lift_initplans(PlanEdit *edit, Plan *ancestor, Plan *part);
extern void restore_initplans(List *lifted);

/* Of the initplans that the part may be the first to need, wherever they are listed. */
extern Hazards initplan_hazards(PlanEdit *edit, Plan *part, Hazards wanted);

/* Those together with the part's own, and likewise for an expression. */
extern Hazards hazards_with_initplans(PlanEdit *edit, Plan *part, Hazards wanted);
extern Hazards expression_hazards_with_initplans(PlanEdit *edit, Node *expression,
												 Hazards wanted);

#endif /* SHARED_CTE_POSTPLAN_INITPLANS_H */
