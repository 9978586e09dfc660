/*
 * lookup_keys.h
 *		Choosing the keys and indexes of a lookup.
 */
#ifndef SHARED_CTE_POSTPLAN_LOOKUP_KEYS_H
#define SHARED_CTE_POSTPLAN_LOOKUP_KEYS_H

#include "context/reason.h"
#include "executor/lookup.h"
#include "executor/search.h"
#include "postplan/lookup/range_keys.h"

/*
 * Plans a lookup for the conditions that are tested, in this order, on each row
 * of a spool.  Their Vars are its columns.  *indexes describes the indexes that
 * are planned for the spool so far, and gains any new ones.  extreme may be NULL.
 *
 * Returns NULL if there can be none, and sets *obstacle if there might have been.
 */
extern LookupPlan *plan_lookup(PlanEdit *edit, List *conditions, const Extreme *extreme,
							   List **indexes, const Reason **obstacle);

/* A SharedCteLookup over the input, in place of it if it is a Material. */
extern Plan *make_lookup_node(PlanEdit *edit, Plan *input, const LookupPlan *lookup,
							  LookupPurpose purpose, int trial_rows);

/* Records the lookup's keys, by the names of the reader's columns if there is one. */
extern void note_lookup(PlanEdit *edit, const char *cte, const LookupPlan *lookup,
						const CteScan *reader);

/* The estimated cost of one lookup that finds this many rows. */
extern Cost lookup_cost(const LookupPlan *lookup, double rows);

#endif /* SHARED_CTE_POSTPLAN_LOOKUP_KEYS_H */
