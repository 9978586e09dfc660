/*
 * settings.h
 *		The shared_cte.* settings.
 */
#ifndef SHARED_CTE_BASE_SETTINGS_H
#define SHARED_CTE_BASE_SETTINGS_H

typedef struct Settings
{
	bool enabled;
	bool observe_only;
	bool enable_lookup;
	bool enable_fetch_by_key;
	bool enable_first_rows;
	bool enable_running;
	bool enable_hoisting;
	bool enable_coalescing;
	bool enable_memoize;
	bool enable_pushdown;
	bool enable_pruning;
	bool enable_inlining;
	bool enable_flattening;
	bool enable_paging;
	bool enable_framing;
	bool enable_estimates;
	bool enable_recursion;
	bool enable_parallel;
	bool enable_caching;
	bool enable_reuse;
	bool enable_fusion;
	bool error_on_invalid_plan;
	bool debug_ignore_costs;
} Settings;

extern Settings settings;

/* No plan depends on this one. */
extern int stats_max;

extern void settings_define(void);

#endif /* SHARED_CTE_BASE_SETTINGS_H */
