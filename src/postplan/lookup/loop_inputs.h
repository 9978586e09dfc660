/*
 * loop_inputs.h
 *		Spooling the inner side of a nested loop that is expected to run just once.
 */
#ifndef SHARED_CTE_POSTPLAN_LOOP_INPUTS_H
#define SHARED_CTE_POSTPLAN_LOOP_INPUTS_H

#include "postplan/plan_edit.h"

/* Call this after the passes that give loops their lookups. */
extern void spool_loop_inputs(PlanEdit *edit);

#endif /* SHARED_CTE_POSTPLAN_LOOP_INPUTS_H */
