/*
 * remote_lookups.h
 *		Foreign tables that stock queries again for each outer row.
 */
#ifndef SHARED_CTE_POSTPLAN_REMOTE_LOOKUPS_H
#define SHARED_CTE_POSTPLAN_REMOTE_LOOKUPS_H

#include "context/reason.h"
#include "postplan/plan_edit.h"

/* Is it a foreign table, or an Append of them, with a condition on a changing value? */
extern bool is_remote_lookup(PlanEdit *edit, Plan *plan);

/*
 * Makes such a plan look its rows up in a spool, as soon as filling one pays; or
 * returns why not.
 */
extern const Reason *spool_remote_lookup(PlanEdit *edit, Plan **link);

#endif /* SHARED_CTE_POSTPLAN_REMOTE_LOOKUPS_H */
