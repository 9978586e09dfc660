/*
 * planning.c
 *		The state of one call to the planner.
 */
#include "postgres.h"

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
