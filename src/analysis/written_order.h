/*
 * written_order.h
 *		Orders that a statement spells out, and then counts on without saying so again.
 */
#ifndef SHARED_CTE_ANALYSIS_WRITTEN_ORDER_H
#define SHARED_CTE_ANALYSIS_WRITTEN_ORDER_H

#include "analysis/inventory.h"
#include "context/reason.h"

/* In increasing order of what another plan could spoil. */
typedef enum OrderAtRisk
{
	ORDER_IS_SAFE,	  /* none is counted on, or every plan keeps it */
	ORDER_IN_UNION,	  /* every plan without a Parallel Append does */
	ORDER_IS_FRAGILE, /* it passes through a join, a grouping or the like */
} OrderAtRisk;

extern OrderAtRisk order_at_risk(const Inventory *inventory);

/* Why the statement must keep its plan, or NULL. */
extern const Reason *written_order_obstacle(const Inventory *inventory);

#endif /* SHARED_CTE_ANALYSIS_WRITTEN_ORDER_H */
