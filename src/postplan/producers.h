/*
 * producers.h
 *		Putting our producer and readers in the place of core's CTE scans.
 */
#ifndef SHARED_CTE_POSTPLAN_PRODUCERS_H
#define SHARED_CTE_POSTPLAN_PRODUCERS_H

#include "executor/search.h"
#include "postplan/plan_edit.h"

/* Has the reader do this lookup, instead of one by its own quals. */
extern void reader_set_lookup(PlanEdit *edit, CteScan *reader, LookupPlan *lookup);

/* Is this a SharedCteLookup, or a CteScan that was given a lookup? */
extern bool is_lookup(PlanEdit *edit, Plan *plan);

/* After this, edit->ctes has no readers to offer, since CteScans may be gone. */
extern void share_ctes(PlanEdit *edit);

#endif /* SHARED_CTE_POSTPLAN_PRODUCERS_H */
