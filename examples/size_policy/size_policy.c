/*
 * size_policy.c
 *		An example of a policy for shared_cte: share what is small, inline what is
 *large.
 */
#include "postgres.h"

#include <limits.h>

#include "fmgr.h"
#include "utils/guc.h"

#include "shared_cte.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

static SharedCtePolicy next_policy;

/* In kilobytes; -1 for no opinion. */
static int share_below = -1;
static int inline_above = -1;

static SharedCteChoice
choose_by_size(const SharedCteCandidate *candidate)
{
	double kilobytes = candidate->rows * candidate->width / 1024;

	if (candidate->rows >= 0)
	{
		if (inline_above >= 0 && kilobytes > inline_above)
			return SHARED_CTE_INLINE;
		if (kilobytes < share_below)
			return SHARED_CTE_SHARE;
	}
	return next_policy ? next_policy(candidate) : SHARED_CTE_NO_OPINION;
}

void
_PG_init(void)
{
	SharedCtePolicy *hook = shared_cte_policy_hook();

	DefineCustomIntVariable("size_policy.share_below",
							"Shares whatever is estimated to be smaller than this.",
							NULL, &share_below, -1, -1, INT_MAX, PGC_USERSET,
							GUC_UNIT_KB, NULL, NULL, NULL);
	DefineCustomIntVariable("size_policy.inline_above",
							"Inlines whatever is estimated to be larger than this.",
							NULL, &inline_above, -1, -1, INT_MAX, PGC_USERSET,
							GUC_UNIT_KB, NULL, NULL, NULL);
	MarkGUCPrefixReserved("size_policy");

	next_policy = *hook;
	*hook = choose_by_size;
}
