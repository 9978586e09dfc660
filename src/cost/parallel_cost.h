/*
 * parallel_cost.h
 *		What it costs to read a CTE in parallel, and what it saves.
 */
#ifndef SHARED_CTE_COST_PARALLEL_COST_H
#define SHARED_CTE_COST_PARALLEL_COST_H

#include "nodes/plannodes.h"

/*
 * How many rows to be ready for.  Core's estimate for a recursion assumes ten small
 * steps, and can be far too low.  Workers are launched only if the rows turn up.
 */
extern double possible_rows(const Plan *producer);

/* How many workers to ask for, if they can share this much work. */
extern int worker_count(Cost work);

/* How many processes' worth of work those workers and the leader do. */
extern double process_count(int workers);

/* How much work it takes to repay launching them. */
extern Cost least_work_for_workers(void);

/* What is gained by sharing that work, apart from the cost of the Gather. */
extern Cost parallel_saving(Cost work, Cost publishing, int workers);

/* The bytes of one row that has the columns that these expressions use. */
extern double published_width(const Plan *producer, Node *expressions);

/* For the leader to publish, from one row, the columns that these expressions use. */
extern Cost publishing_cost(const Plan *producer, Node *expressions);

/* How much more these cost for one of the producer's rows than core believes. */
extern Cost uncounted_cost(const Plan *producer, Node *expressions);

/* What an expression costs for one of the producer's rows, that included. */
extern Cost row_cost(const Plan *producer, Node *expression);

/* Is it better to test this condition in the leader than to publish rows for it? */
extern bool is_cheap_condition(const Plan *producer, Node *condition);

/* What part of a finished plan costs if its index scans find all pages in memory. */
extern Cost cached_cost(PlannedStmt *stmt, Plan *plan);

#endif /* SHARED_CTE_COST_PARALLEL_COST_H */
