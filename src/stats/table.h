/*
 * table.h
 *		The rows of shared_cte_stats.
 *
 * They are in shared memory if the server preloaded us, and otherwise the session's.
 */
#ifndef SHARED_CTE_STATS_TABLE_H
#define SHARED_CTE_STATS_TABLE_H

#include "datatype/timestamp.h"

typedef struct StatsKey
{
	Oid user;
	Oid database;
	int64 query_id; /* 0 for all statements that have none */
} StatsKey;

/* docs/reference.md says what each means. */
typedef struct Counters
{
	int64 plans_changed;
	int64 plans_unchanged;
	int64 plans_observed;
	int64 invalid_plans;
	double planning_ms;
	int64 executions;
	int64 switches;
	int64 fallbacks;
	int64 observed_executions;
	uint32 optimizations; /* these two have a bit for each Optimization */
	uint32 would_apply;
} Counters;

typedef struct StatsRow
{
	StatsKey key;
	Counters counters;
} StatsRow;

typedef struct StatsInfo
{
	bool is_shared;
	int64 evictions;
	TimestampTz reset_time;
} StatsInfo;

extern void stats_table_install_hooks(void);

/* Adds to the row of the current user and database, and makes room for it if new. */
extern void stats_table_add(int64 query_id, const Counters *counters);

/* A copy of each row. */
extern StatsRow *stats_table_rows(int *count);

extern StatsInfo stats_table_info(void);

/* Removes the rows that match.  A field that is 0 matches any. */
extern void stats_table_reset(StatsKey pattern);

#endif /* SHARED_CTE_STATS_TABLE_H */
