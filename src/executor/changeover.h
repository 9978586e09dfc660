/*
 * changeover.h
 *		SharedCteChangeover: runs core's plan until its work has paid for an index.
 */
#ifndef SHARED_CTE_EXECUTOR_CHANGEOVER_H
#define SHARED_CTE_EXECUTOR_CHANGEOVER_H

#include "nodes/extensible.h"

typedef enum ChangeoverKind
{
	CHANGEOVER_SUBQUERY,	/* the usual plan runs again for each outer row */
	CHANGEOVER_JOIN,		/* it is a join that may reject most of its pairs */
	CHANGEOVER_AGGREGATION, /* it is an Agg over a join */
} ChangeoverKind;

/*
 * The items of custom_private.  The usual plan is the lefttree, and the other is in
 * custom_plans.  From the top of that, the inner or only child of each node leads to a
 * SharedCteLookup or a SharedCteRunningAggregate.  A usual plan that is, or is over, a
 * join has a SharedCteTap on each side of that.
 */
typedef enum ChangeoverField
{
	CHANGEOVER_KIND,  /* Integer */
	CHANGEOVER_EAGER, /* Boolean: change over as soon as is safe, for testing */
	CHANGEOVER_PRICE, /* Integer: the estimated work of reading the inputs once more */

	/* For a subquery */
	CHANGEOVER_CTES,	   /* IntList: parameters of the spools that must be complete */
	CHANGEOVER_MAY_SCAN,   /* Boolean: a pass of the other plan may read all its rows */
	CHANGEOVER_IS_LAZY,	   /* Boolean: its lookup reads only as far as a pass asks */
	CHANGEOVER_SURE_CALLS, /* Integer: how often it is known to run, or 0 */
} ChangeoverField;

extern const CustomScanMethods changeover_methods;

/* Registers it, and the nodes that occur only below it. */
extern void changeover_register(void);

#endif /* SHARED_CTE_EXECUTOR_CHANGEOVER_H */
