/*
 * weight_check.h
 *		Finding out whether any edge has a weight that would mislead a graph search.
 */
#ifndef SHARED_CTE_EXECUTOR_WEIGHT_CHECK_H
#define SHARED_CTE_EXECUTOR_WEIGHT_CHECK_H

#include "nodes/execnodes.h"

#include "executor/graph_search_plan.h"

typedef struct WeightCheck WeightCheck;

extern bool is_weight_type(Oid type);

/* The flaws of a value of such a type.  This may leave garbage. */
extern int weight_flaws(Oid type, NullableDatum weight);

extern WeightCheck *weight_check_create(EState *estate, const CostPlan *plan);

/*
 * Is it known that no weight has any of these flaws?  Ask for each row that could then
 * be dropped: each call reads a little more of the tables, and may leave garbage.
 */
extern bool weights_are_free_of(WeightCheck *check, int flaws);

/* The greatest of the weights that have been read. */
extern double greatest_weight(const WeightCheck *check);

/* How many have been read. */
extern int64 weights_checked(const WeightCheck *check);

extern void weight_check_end(WeightCheck *check);

#endif /* SHARED_CTE_EXECUTOR_WEIGHT_CHECK_H */
