/*
 * planning.c
 *		The state of one call to the planner.
 */
#include "postgres.h"

#include "base/hashing.h"
#include "base/other_extensions.h"
#include "context/planning.h"

/* The planner hook restores this after an error. */
static Planning *innermost_planning;

Planning *
current_planning(void)
{
	return innermost_planning;
}

Planning *
set_current_planning(Planning *planning)
{
	Planning *previous = innermost_planning;

	innermost_planning = planning;
	return previous;
}

bool
may_scroll_by_chance(const Planning *planning)
{
	int options = planning->cursor_options;

	return !(options & (CURSOR_OPT_SCROLL | CURSOR_OPT_NO_SCROLL)) &&
		   ((options & CURSOR_OPT_FAST_PLAN) || !(options & CURSOR_OPT_PARALLEL_OK));
}

/*
 * Hints name aliases and joins that a rewrite may dissolve, and leave the rest to
 * estimates that their author has seen.  An approximate index gives other rows than
 * a sort does, so any change of cost could change the result.  So it could if a hash
 * join finds other rows than a nested loop.
 */
static const Reason *
rewriting_obstacle(const Planning *planning, Query *query)
{
	if (planning->has_hints)
		return because(REASON_HINTS);
	if (may_order_approximately(query))
		return because(REASON_APPROXIMATE_DISTANCE);
	if (result_depends_on_hashing(query))
		return because(REASON_HASH_IGNORES_COLLATION);
	return NULL;
}

const Reason *
pinning_reason(Planning *planning)
{
	if (!planning->knows_pin && planning->as_written != NULL)
	{
		planning->pin = rewriting_obstacle(planning, planning->as_written);
		planning->knows_pin = true;
	}
	return planning->pin;
}

bool
is_merged_cte(const Planning *planning, const char *name)
{
	return has_name(planning->merged_ctes, name);
}

List *
explain_aside(const Planning *planning, List *(*explain)(Planning *, void *),
			  void *argument)
{
	Planning *copy = palloc(sizeof(Planning));
	Planning *previous = set_current_planning(copy);
	List *result;

	Assert(planning->wants_refusals);
	*copy = *planning;
	copy->properties = NULL;
	copy->merged_ctes = list_copy(planning->merged_ctes);
	begin_candidate(copy, NULL);

	result = explain(copy, argument);
	set_current_planning(previous);
	return result;
}
