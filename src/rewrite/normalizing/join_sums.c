/*
 * join_sums.c
 *		Keeping a join on "b.id = a.id + 1" from overflowing.
 *
 * Another plan may compute the sum for a row that stock never does, and that row may
 * hold its type's greatest value.  The true sum then equals nothing, and so does a
 * null.  With that in its place the condition cannot raise an error, and hinders no
 * rewrite.
 */
#include "postgres.h"

#include "analysis/conditions.h"
#include "analysis/constants.h"
#include "analysis/equality.h"
#include "analysis/level_hazards.h"
#include "analysis/overflow.h"
#include "rewrite/normalizing/join_sums.h"

/* The cells, among the operands of the equalities, that hold a sum to guard. */
static List *
find_sums(const Inventory *inventory)
{
	List *sums = NIL;
	ListCell *level;
	ListCell *condition;
	ListCell *operand;

	foreach(level, inventory->levels)
	{
		foreach(condition, all_conditions(((QueryLevel *) lfirst(level))->query))
		{
			OpExpr *test = lfirst(condition);

			foreach(operand, is_equality((Node *) test) ? test->args : NIL)
			{
				Node *sum = lfirst(operand);

				if (IsA(sum, OpExpr) && !is_constant_expression(sum) &&
					find_hazards(lfirst(level), sum, HAZARD_RAISES, 0).hazards &&
					null_on_overflow(sum) != NULL)
					sums = lappend(sums, operand);
			}
		}
	}
	return sums;
}

bool
has_join_on_sum(const Inventory *inventory)
{
	return find_sums(inventory) != NIL;
}

static List *
find_joins(RewriteContext *context)
{
	return has_join_on_sum(candidate_inventory(context->planning, context->base))
			   ? list_make1(make_site(BAR_NONE))
			   : NIL;
}

static Candidate *
guard_join_sums(RewriteContext *context, List *sites)
{
	Candidate *candidate = copy_candidate(context->planning, context->base);
	ListCell *cell;

	foreach(cell, find_sums(take_inventory(candidate->query)))
	{
		ListCell *operand = lfirst(cell);

		lfirst(operand) = null_on_overflow(lfirst(operand));
	}
	candidate->may_gain_estimates = true;
	return candidate;
}

const Rewrite join_sum_guarding = {
	.find_sites = find_joins,
	.apply = guard_join_sums,
};
