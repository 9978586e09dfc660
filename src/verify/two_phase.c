/*
 * two_phase.c
 *		Operations that may be done on each share of the rows, and then on the results.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"

#include "verify/two_phase.h"

bool
is_partial_aggregate(const Plan *plan)
{
	return IsA(plan, Agg) && DO_AGGSPLIT_SKIPFINAL(((const Agg *) plan)->aggsplit);
}

static bool
combines_aggregates(const Plan *plan)
{
	return IsA(plan, Agg) && DO_AGGSPLIT_COMBINE(((const Agg *) plan)->aggsplit);
}

static bool
has_aggregate(Node *node, void *context)
{
	return node != NULL &&
		   (IsA(node, Aggref) || expression_tree_walker(node, has_aggregate, context));
}

/* The number of rows that a Limit lets through or skips, or -1 if it is not fixed. */
static int64
fixed_count(const Node *count, int64 if_absent)
{
	if (count == NULL)
		return if_absent;
	if (!IsA(count, Const) || ((const Const *) count)->constisnull)
		return -1;
	return DatumGetInt64(((const Const *) count)->constvalue);
}

/* Core plans DISTINCT as LIMIT 1 if it knows that all rows are equal. */
static bool
keeps_one_row(const Plan *plan)
{
	const Limit *limit = (const Limit *) plan;

	return IsA(plan, Limit) && limit->limitOption == LIMIT_OPTION_COUNT &&
		   limit->limitOffset == NULL && fixed_count(limit->limitCount, -1) == 1;
}

/*
 * We do not compare the keys of two such nodes.  Core leaves out any that it
 * knows to be redundant, and the plan does not record why they are.
 */
static bool
only_deduplicates(const Plan *plan)
{
	if (IsA(plan, Agg))
		return !has_aggregate((Node *) plan->targetlist, NULL) &&
			   !has_aggregate((Node *) plan->qual, NULL);
	return IsA(plan, Unique) || IsA(plan, Group);
}

static bool
limit_needs_no_more_than(const Limit *second, const Limit *first)
{
	int64 kept = fixed_count(first->limitCount, -1);
	int64 skipped = fixed_count(second->limitOffset, 0);
	int64 wanted = fixed_count(second->limitCount, -1);

	if (first->limitOffset != NULL || (second->limitOption == LIMIT_OPTION_WITH_TIES &&
									   first->limitOption != LIMIT_OPTION_WITH_TIES))
		return false;
	if (skipped == 0 && equal(first->limitCount, second->limitCount))
		return true;
	return kept >= 0 && skipped >= 0 && wanted >= 0 && wanted <= kept - skipped;
}

bool
finishes_work_of(const Plan *second, const Plan *first)
{
	if (only_deduplicates(first))
		return only_deduplicates(second) || keeps_one_row(second);
	if (is_partial_aggregate(first))
		return combines_aggregates(second);
	if (IsA(first, Limit) && IsA(second, Limit))
		return limit_needs_no_more_than((const Limit *) second, (const Limit *) first);
	return keeps_one_row(first) && IsA(second, Agg) && only_deduplicates(second) &&
		   ((const Agg *) second)->numCols == 0;
}
