/*
 * graph_search_plan.c
 *		Keeping a GraphSearchPlan in nodes that can be copied.
 */
#include "postgres.h"

#include "nodes/value.h"

#include "executor/graph_search_plan.h"

#define EACH_FIELD(NUMBER, LIST)                                                       \
	NUMBER(cost.column)                                                                \
	LIST(cost.tables)                                                                  \
	LIST(cost.columns)                                                                 \
	LIST(cost.flaws)                                                                   \
	LIST(dominance.place)                                                              \
	NUMBER(dominance.keeps_ties)                                                       \
	NUMBER(dominance.allows_for_rounding)                                              \
	NUMBER(dominance.fatal_flaws)                                                      \
	NUMBER(cutoff.column)                                                              \
	NUMBER(cutoff.is_length)                                                           \
	NUMBER(cutoff.param)                                                               \
	NUMBER(branch.column)                                                              \
	LIST(branch.indexes)                                                               \
	LIST(branch.parents)                                                               \
	NUMBER(branch.most_nodes)                                                          \
	LIST(branch.keys)                                                                  \
	LIST(branch.key_columns)                                                           \
	NUMBER(branch.key_cost)

#define STORE_NUMBER(field) fields = lappend(fields, makeInteger(plan->field));
#define STORE_LIST(field) fields = lappend(fields, plan->field);

List *
graph_search_plan_store(const GraphSearchPlan *plan)
{
	List *fields = NIL;

	EACH_FIELD(STORE_NUMBER, STORE_LIST)
	return fields;
}

#define LOAD_NUMBER(field) plan.field = intVal(list_nth(fields, position++));
#define LOAD_LIST(field) plan.field = list_nth(fields, position++);

GraphSearchPlan
graph_search_plan_load(const List *fields)
{
	GraphSearchPlan plan;
	int position = 0;

	EACH_FIELD(LOAD_NUMBER, LOAD_LIST)
	Assert(position == list_length(fields));
	return plan;
}
