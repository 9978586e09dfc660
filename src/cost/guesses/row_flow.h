/*
 * row_flow.h
 *		How many rows pass through each node of a finished plan, if guesses are wrong.
 */
#ifndef SHARED_CTE_COST_GUESSES_ROW_FLOW_H
#define SHARED_CTE_COST_GUESSES_ROW_FLOW_H

#include "nodes/extensible.h"

#include "base/plan_kinds.h"

typedef enum Scenario
{
	ROWS_AS_ESTIMATED,
	ROWS_NONE_PASS,	 /* a condition that has no statistics, or should keep few */
	ROWS_FIRST_READ, /* as estimated, but the caller takes just one */
} Scenario;

/* One run of a node to its end, in one process. */
typedef struct Flow
{
	Plan *plan;
	List *children;		   /* Flows */
	struct Flow *producer; /* of a reader */
	bool is_fed;		   /* does it read the driver of an adaptive join above it? */
	double processes;	   /* that share the work below a Gather */

	double tested; /* the rows that reach its conditions */
	double rows;   /* that it returns */
} Flow;

typedef struct StatementFlow
{
	PlannedStmt *stmt;
	Scenario scenario;
	List **samples;		/* a cache for sampling.h */
	Bitmapset *varying; /* the PARAM_EXEC slots that are set for each outer row */
	Flow *top;
	Flow **subplans; /* by plan_id; NULL for one that was dropped */
} StatementFlow;

extern StatementFlow *trace_rows(PlannedStmt *stmt, Scenario scenario, List **samples);

static inline bool
keeps_outer_rows(JoinType type)
{
	return type == JOIN_LEFT || type == JOIN_ANTI || type == JOIN_FULL;
}

static inline bool
keeps_inner_rows(JoinType type)
{
	return IS_OUTER_JOIN(type) && type != JOIN_LEFT && type != JOIN_ANTI;
}

static inline Flow *
outer_flow(const Flow *flow)
{
	return linitial(flow->children);
}

static inline Flow *
inner_flow(const Flow *flow)
{
	return lsecond(flow->children);
}

#endif /* SHARED_CTE_COST_GUESSES_ROW_FLOW_H */
