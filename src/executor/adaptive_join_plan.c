/*
 * adaptive_join_plan.c
 *		An AdaptiveJoinPlan as a list of nodes, which core can copy and print.
 */
#include "postgres.h"

#include "executor/adaptive_join.h"

/*
 * The fields of an AdaptiveJoinPlan that make up the IntList in ADAPTIVE_JOIN_NUMBERS.
 */
#define FOR_EACH_NUMBER(action)                                                        \
	action(policy.available[STRATEGY_INDEX]);                                          \
	action(policy.available[STRATEGY_LOOKUP]);                                         \
	action(policy.available[STRATEGY_HASH]);                                           \
	action(policy.available[STRATEGY_SCAN]);                                           \
	action(policy.available[STRATEGY_BATCH]);                                          \
	action(policy.stock);                                                              \
	action(policy.scan_is_nested);                                                     \
	action(policy.take_turns);                                                         \
	action(policy.input_fits);                                                         \
	action(policy.size_is_guess);                                                      \
	action(policy.remote_queries);                                                     \
	action(trial);                                                                     \
	action(feed_param);                                                                \
	action(work_table_param);                                                          \
	action(witness_waits);                                                             \
	action(lazy_table)

static Float *
whole_float(double value)
{
	return makeFloat(psprintf(INT64_FORMAT ".0", (int64) Min(value, 1e18)));
}

/* Each execution pays for this, and floatVal() takes several times as long. */
static double
whole_value(const Float *number)
{
	return (double) strtoi64(number->fval, NULL, 10);
}

List *
adaptive_join_plan_store(const AdaptiveJoinPlan *plan)
{
	List *numbers = NIL;
	List *fields;

#define STORE(field) numbers = lappend_int(numbers, plan->field)
	FOR_EACH_NUMBER(STORE);
#undef STORE

	fields = lappend(list_make5(numbers, whole_float(plan->policy.input_cost),
								whole_float(plan->policy.input_rows),
								plan->input_params, plan->key_columns),
					 makeInteger(plan->batch_param));
	if (!takes_census(plan))
		return fields;
	return list_concat(fields, list_make2(census_plan_store(&plan->census),
										  list_make2_int(plan->stock_starts_lazily,
														 plan->stock_jit_flags)));
}

void
adaptive_join_plan_load(AdaptiveJoinPlan *plan, List *fields)
{
	int position = 0;

#define LOAD(field)                                                                    \
	plan->field = list_nth_int(list_nth(fields, ADAPTIVE_JOIN_NUMBERS), position++)
	FOR_EACH_NUMBER(LOAD);
#undef LOAD

	plan->policy.input_cost = whole_value(list_nth(fields, ADAPTIVE_JOIN_INPUT_COST));
	plan->policy.input_rows = whole_value(list_nth(fields, ADAPTIVE_JOIN_INPUT_ROWS));
	plan->input_params = list_nth(fields, ADAPTIVE_JOIN_INPUT_PARAMS);
	plan->key_columns = list_nth(fields, ADAPTIVE_JOIN_KEY_COLUMNS);
	plan->batch_param = intVal(list_nth(fields, ADAPTIVE_JOIN_BATCH_PARAM));
	if (list_length(fields) > ADAPTIVE_JOIN_CENSUS)
	{
		plan->census = census_plan_load(list_nth(fields, ADAPTIVE_JOIN_CENSUS));
		plan->stock_starts_lazily =
			linitial_int(list_nth(fields, ADAPTIVE_JOIN_STOCK_START));
		plan->stock_jit_flags =
			lsecond_int(list_nth(fields, ADAPTIVE_JOIN_STOCK_START));
	}
}
