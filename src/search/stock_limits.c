/*
 * stock_limits.c
 *		Starting neither JIT nor workers merely because our estimates are higher.
 *
 * Constants and statistics can raise a plan's estimated cost without adding to its
 * work.  Compiling and launching take their time whether or not the rows turn up, and
 * far longer than it takes to ask what stock would do.
 */
#include "postgres.h"

#include <unistd.h>

#include "jit/jit.h"
#include "miscadmin.h"

#include "base/plan_kinds.h"
#include "base/plan_walker.h"
#include "base/settings.h"
#include "cost/parallel_cost.h"
#include "executor/parallel_reader.h"
#include "search/stock_limits.h"
#include "search/stock_plan.h"

/* Nothing counts the rows before such a launch, and the statistics may be stale. */
#define WORKERS_MARGIN 10

/* pg_jit_available() would load the compiler, which is itself slow. */
static bool
has_jit_provider(void)
{
	return access(psprintf("%s/%s%s", pkglib_path, jit_provider, DLSUFFIX), F_OK) == 0;
}

static void
limit_jit(PlanSearch *search)
{
	PlannedStmt *stock = stock_plan(search);

	search->best->plan->jitFlags &= stock != NULL ? stock->jitFlags : PGJIT_NONE;
}

static bool
has_parallel_reader(Plan **link, void *context)
{
	return (is_custom(*link, &parallel_reader_methods)) ||
		   plan_visit_children(*link, has_parallel_reader, NULL);
}

static int *
workers_of(Plan *plan)
{
	if (IsA(plan, Gather) && !((Gather *) plan)->single_copy)
		return &((Gather *) plan)->num_workers;
	return IsA(plan, GatherMerge) ? &((GatherMerge *) plan)->num_workers : NULL;
}

/* A parallel reader decides for itself, by the rows that it publishes. */
static bool
limit_workers(Plan **link, void *context)
{
	PlanSearch *search = context;
	int *workers = workers_of(*link);
	PlannedStmt *stock;

	if (workers == NULL || *workers == 0 || has_parallel_reader(link, NULL) ||
		cached_cost(search->best->plan, outerPlan(*link)) * process_count(*workers) >=
			WORKERS_MARGIN * least_work_for_workers())
		return false;

	stock = stock_plan(search);
	if (stock != NULL && !stock->parallelModeNeeded)
		*workers = 0;
	return false;
}

void
apply_stock_limits(PlanSearch *search)
{
	Candidate *best = search->best;

	if (!best->is_rewritten && !best->is_guided)
		return;
	if (best->plan->jitFlags != PGJIT_NONE && has_jit_provider())
		limit_jit(search);
	if (best->plan->parallelModeNeeded && !settings.debug_ignore_costs)
		statement_visit_plans(best->plan, limit_workers, search);
}
