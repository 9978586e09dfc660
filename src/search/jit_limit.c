/*
 * jit_limit.c
 *		Giving a statement no more JIT than it would get without us.
 *
 * Constants and statistics can raise a plan's estimated cost without adding to its
 * work.  Compiling takes hundreds of milliseconds whether or not the rows turn up,
 * which is far longer than it takes to ask what stock would do.
 */
#include "postgres.h"

#include <unistd.h>

#include "jit/jit.h"
#include "miscadmin.h"

#include "search/jit_limit.h"
#include "search/stock_plan.h"

/* pg_jit_available() would load the compiler, which is itself slow. */
static bool
has_jit_provider(void)
{
	return access(psprintf("%s/%s%s", pkglib_path, jit_provider, DLSUFFIX), F_OK) == 0;
}

void
limit_jit_to_stock(PlanSearch *search)
{
	Candidate *best = search->best;
	PlannedStmt *stock;

	if (best->plan->jitFlags == PGJIT_NONE ||
		!(best->is_rewritten || best->is_guided) || !has_jit_provider())
		return;

	stock = stock_plan(search);
	best->plan->jitFlags &= stock != NULL ? stock->jitFlags : PGJIT_NONE;
}
