/*
 * logging_policy.c
 *		A policy that reports what it is shown, and gives a set answer.
 */
#include "postgres.h"

#include "base/compat.h"

#include "include/shared_cte.h"

SQL_FUNCTION(install_logging_policy);

static SharedCtePolicy next_policy;
static bool is_installed;
static int set_answer;

static SharedCteChoice
log_candidate(const SharedCteCandidate *candidate)
{
	static const char *const kinds[] = {"named", "reuse", "fusion"};

	ereport(
		NOTICE,
		errmsg(
			"version %d, %s %s: %d columns, %d readers, %.0f rows of %d bytes, cost %s, choice %s",
			candidate->version, kinds[candidate->kind], candidate->name,
			list_length(candidate->query->targetList), candidate->readers,
			candidate->rows, candidate->width,
			candidate->cost > 0 ? "known" : "unknown",
			candidate->choice == SHARED_CTE_SHARE ? "share" : "inline"));

	if (set_answer == SHARED_CTE_NO_OPINION && next_policy != NULL)
		return next_policy(candidate);
	return (SharedCteChoice) set_answer;
}

Datum
install_logging_policy(PG_FUNCTION_ARGS)
{
	set_answer = PG_GETARG_INT32(0);
	if (!is_installed)
	{
		next_policy = *shared_cte_policy_hook();
		*shared_cte_policy_hook() = log_candidate;
		is_installed = true;
	}
	PG_RETURN_VOID();
}
