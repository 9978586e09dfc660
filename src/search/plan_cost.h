/*
 * plan_cost.h
 *		What a finished plan is likely to cost, and what it might.
 */
#ifndef SHARED_CTE_SEARCH_PLAN_COST_H
#define SHARED_CTE_SEARCH_PLAN_COST_H

#include "nodes/plannodes.h"

typedef struct Appraisal
{
	Cost expected;	  /* if the estimates are right */
	Cost pessimistic; /* if each loop over a row or two has several more */
	Cost producers;	  /* the part of expected that is spent in producers */
	Cost doubtful;	  /* the part that no budget may count on; see sure_cost.h */
} Appraisal;

extern Appraisal appraise_plan(PlannedStmt *stmt);

/* Could anything be gained by a plan that still computes every producer in full? */
extern bool readers_matter(Appraisal appraisal);

/* Quick, and never less than the expected cost. */
extern Cost cost_ceiling(PlannedStmt *stmt);

#endif /* SHARED_CTE_SEARCH_PLAN_COST_H */
