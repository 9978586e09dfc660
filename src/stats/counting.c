/*
 * counting.c
 *		The events that shared_cte_stats counts.
 */
#include "postgres.h"

#include "access/parallel.h"

#include "base/settings.h"
#include "stats/counting.h"
#include "stats/label.h"
#include "stats/table.h"

static bool is_suspended;

bool
suspend_counting(bool suspend)
{
	bool previous = is_suspended;

	is_suspended = suspend;
	return previous;
}

/* Like pg_stat_statements, we do not count what a worker's functions run. */
static inline bool
read_if_counted(const PlannedStmt *stmt, Label *label)
{
	if (!has_label(stmt) || is_suspended || stats_max == 0 || IsParallelWorker())
		return false;
	label_read(stmt, label);
	return true;
}

static void
add_planning(Counters *counters, const Label *label)
{
	counters->planning_ms = label->planning_ms;
	if (label->replaces_invalid_plan)
		counters->invalid_plans = 1;
	else if (label->optimizations == 0)
		counters->plans_unchanged = 1;
	else if (label->is_observed)
		counters->plans_observed = 1;
	else
		counters->plans_changed = 1;
}

void
count_execution(PlannedStmt *planned, const PlannedStmt *running)
{
	Counters counters = {0};
	Label label;

	if (!read_if_counted(planned, &label))
		return;
	if (!label.is_counted)
	{
		add_planning(&counters, &label);
		label.is_counted = true;
		label_write(planned, &label);
	}
	else if (label.optimizations == 0 && !label.is_fallback)
		return;

	if (label.is_observed)
	{
		counters.observed_executions = label.optimizations != 0;
		counters.would_apply = label.optimizations;
	}
	else
	{
		counters.fallbacks = label.is_fallback || running != planned;
		counters.executions = label.optimizations != 0 || counters.fallbacks;
		counters.optimizations = label.optimizations;
	}
	stats_table_add(label.query_id, &counters);
}

void
count_late_fallback(const PlannedStmt *abandoned)
{
	Label label;

	if (read_if_counted(abandoned, &label) && !label.is_fallback)
		stats_table_add(label.query_id, &(Counters){.fallbacks = 1});
}

void
count_switch(const PlanState *node)
{
	Label label;

	if (read_if_counted(node->state->es_plannedstmt, &label))
		stats_table_add(label.query_id, &(Counters){.switches = 1});
}
