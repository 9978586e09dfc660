/*
 * settings.c
 *		The shared_cte.* settings.
 */
#include "postgres.h"

#include "base/compat.h"
#include "miscadmin.h"
#include "utils/guc.h"
#include "utils/plancache.h"

#include "base/query_ids.h"
#include "base/settings.h"

Settings settings;
int stats_max;

/* See query_ids.c for its meaning. */
static char *skip_queries;

/*
 * Core does not replan prepared statements when a planner setting changes, and
 * people who turn us off expect to be rid of us at once.
 *
 * An assign hook is not told which setting it serves, so each setting needs its
 * own to tell a change from a repeat.  Repeats are common: a pooler may send
 * the same SET with every transaction.
 */
#define DEFINE_REPLAN_HOOK(name)                                                       \
	static void assign_##name(bool value, void *extra)                                 \
	{                                                                                  \
		if (value != settings.name)                                                    \
			ResetPlanCache();                                                          \
	}

DEFINE_REPLAN_HOOK(enabled)
DEFINE_REPLAN_HOOK(enable_lookup)
DEFINE_REPLAN_HOOK(enable_fetch_by_key)
DEFINE_REPLAN_HOOK(enable_first_rows)
DEFINE_REPLAN_HOOK(enable_running)
DEFINE_REPLAN_HOOK(enable_hoisting)
DEFINE_REPLAN_HOOK(enable_coalescing)
DEFINE_REPLAN_HOOK(enable_memoize)
DEFINE_REPLAN_HOOK(enable_pushdown)
DEFINE_REPLAN_HOOK(enable_pruning)
DEFINE_REPLAN_HOOK(enable_inlining)
DEFINE_REPLAN_HOOK(enable_flattening)
DEFINE_REPLAN_HOOK(enable_paging)
DEFINE_REPLAN_HOOK(enable_framing)
DEFINE_REPLAN_HOOK(enable_estimates)
DEFINE_REPLAN_HOOK(enable_recursion)
DEFINE_REPLAN_HOOK(enable_parallel)
DEFINE_REPLAN_HOOK(enable_caching)
DEFINE_REPLAN_HOOK(enable_reuse)
DEFINE_REPLAN_HOOK(enable_fusion)
DEFINE_REPLAN_HOOK(error_on_invalid_plan)
DEFINE_REPLAN_HOOK(debug_ignore_costs)

/* Observations that are not told apart by statement would be of no use. */
static void
assign_observe_only(bool value, void *extra)
{
	if (value)
		EnableQueryId();
	if (value != settings.observe_only)
		ResetPlanCache();
}

#define DEFINE_SWITCH(name, boot_value, description)                                   \
	DefineCustomBoolVariable("shared_cte." #name, description, NULL, &settings.name,   \
							 boot_value, PGC_USERSET, GUC_EXPLAIN, NULL,               \
							 assign_##name, NULL)

void
settings_define(void)
{
	DEFINE_SWITCH(enabled, true, "Enables all of shared_cte's optimizations.");
	DEFINE_SWITCH(observe_only, false,
				  "Runs PostgreSQL's own plans, and records what would be applied.");
	DEFINE_SWITCH(enable_lookup, true, "Enables hash lookups in a CTE's rows.");
	DEFINE_SWITCH(enable_fetch_by_key, true,
				  "Enables computing only the groups that a join asks for.");
	DEFINE_SWITCH(enable_first_rows, true,
				  "Enables reading only the first rows of each key that is fetched.");
	DEFINE_SWITCH(enable_running, true,
				  "Enables computing running aggregates from sorted rows.");
	DEFINE_SWITCH(enable_hoisting, true,
				  "Enables computing the joins of a correlated subquery once.");
	DEFINE_SWITCH(enable_coalescing, true,
				  "Enables running alike correlated subqueries once for each row.");
	DEFINE_SWITCH(enable_memoize, true,
				  "Enables caching the results of correlated subqueries over CTEs.");
	DEFINE_SWITCH(enable_pushdown, true,
				  "Enables applying readers' filters inside a CTE.");
	DEFINE_SWITCH(enable_pruning, true, "Enables removing a CTE's unused columns.");
	DEFINE_SWITCH(enable_inlining, true,
				  "Enables choosing by cost between sharing and inlining a CTE.");
	DEFINE_SWITCH(enable_flattening, true,
				  "Enables merging a view or subquery that has a WITH list.");
	DEFINE_SWITCH(enable_paging, true,
				  "Enables applying a LIMIT before left joins and expensive columns.");
	DEFINE_SWITCH(enable_framing, true,
				  "Enables applying a range on a window's sort key before the window.");
	DEFINE_SWITCH(enable_estimates, true,
				  "Enables the use of statistics through a CTE.");
	DEFINE_SWITCH(enable_recursion, true,
				  "Enables the optimization of recursive CTEs.");
	DEFINE_SWITCH(enable_parallel, true, "Enables reading a CTE in parallel workers.");
	DEFINE_SWITCH(enable_caching, true,
				  "Enables caches and lookups for correlated subqueries over tables.");
	DEFINE_SWITCH(enable_reuse, true, "Enables computing identical subqueries once.");
	DEFINE_SWITCH(enable_fusion, true,
				  "Enables computing similar subqueries' aggregates in one scan.");
	DEFINE_SWITCH(
		error_on_invalid_plan, false,
		"Raises an error if a changed plan fails validation, or planning it fails internally.");
	DEFINE_SWITCH(
		debug_ignore_costs, false,
		"Applies each enabled optimization wherever it is safe, for testing.");

	DefineCustomStringVariable(
		"shared_cte.skip_queries",
		"Lists the query ids of statements that get PostgreSQL's own plans.", NULL,
		&skip_queries, "", PGC_USERSET, GUC_LIST_INPUT | GUC_EXPLAIN,
		check_skip_queries, assign_skip_queries, NULL);
	DefineCustomIntVariable(
		"shared_cte.stats_max", "Sets the most rows that shared_cte_stats keeps.",
		"0 turns off counting.", &stats_max, 5000, 0, 1000000,
		process_shared_preload_libraries_in_progress ? PGC_POSTMASTER : PGC_SUSET, 0,
		NULL, NULL, NULL);

	MarkGUCPrefixReserved("shared_cte");
}
