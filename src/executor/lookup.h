/*
 * lookup.h
 *		SharedCteLookup: spools its input, and looks rows up in it.
 */
#ifndef SHARED_CTE_EXECUTOR_LOOKUP_H
#define SHARED_CTE_EXECUTOR_LOOKUP_H

#include "nodes/extensible.h"

#include "executor/spool.h"

/*
 * The items of custom_private.  The input is the lefttree.  The node returns at
 * least the rows that satisfy the lookup's clauses, in the input's order; the
 * join or SubPlan above it tests them again.
 */
typedef enum LookupNodeField
{
	LOOKUP_NODE_PURPOSE,	/* Integer: a LookupPurpose */
	LOOKUP_NODE_TRIAL_ROWS, /* Integer: how many the first pass stores, or NO_TRIAL */
	LOOKUP_NODE_LOOKUP,		/* from lookup_plan_store */
} LookupNodeField;

/* The input must run only once. */
#define NO_TRIAL (-1)

/* It may run again, but will only if there is no room on disk for its rows. */
#define UNLIMITED_TRIAL PG_INT32_MAX

typedef enum LookupPurpose
{
	LOOKUP_FOR_JOIN,

	/*
	 * IN needs one more row to tell false from NULL: a row whose first column is
	 * NULL if there is one, and otherwise any.  It comes last.
	 */
	LOOKUP_FOR_MEMBERSHIP,
} LookupPurpose;

extern const CustomScanMethods lookup_methods;

/* Between passes, a node above may fill the spool of an eager lookup. */
extern Spool *lookup_spool(PlanState *node);

#endif /* SHARED_CTE_EXECUTOR_LOOKUP_H */
