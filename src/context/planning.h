/*
 * planning.h
 *		The state of one call to the planner.
 */
#ifndef SHARED_CTE_CONTEXT_PLANNING_H
#define SHARED_CTE_CONTEXT_PLANNING_H

#include "nodes/params.h"
#include "portability/instr_time.h"

#include "base/settings.h"
#include "context/assumption.h"
#include "context/candidate.h"
#include "context/reason.h"

/* What the next planner has returned.  All copies of a Planning share one. */
typedef struct Tally
{
	int plans;
	instr_time first_plan_time; /* stock would have been done by then */

	/* See search/observation.h. */
	bool is_observing;
	PlannedStmt *stock_plan; /* a copy, if one of them was stock's */
} Tally;

/* Calls nest, since constant folding can run SQL. */
struct Planning
{
	/* The planner's arguments */
	const char *query_string;
	int cursor_options;
	ParamListInfo bound_params;
	bool for_export;

	/* Are refusals recorded?  Nothing else may depend on this; see explain_aside(). */
	bool wants_refusals;

	/* Has another extension's planner hook called ours? */
	bool has_planner_above;

	/* NULL unless the statement has something for us. */
	Tally *tally;

	/* The one that is being built or planned, and in the end the one that is chosen. */
	Candidate *candidate;

	/*
	 * The planner scribbles on its Query, so these are copies, which must not be
	 * modified: the statement as it was written, and as it is first planned, with its
	 * recursions narrowed.  They are NULL if it has nothing to rewrite, and then
	 * original_plan is a copy of core's plan, once we have begun to edit that.
	 */
	Query *as_written;
	Query *original;
	PlannedStmt *original_plan;

	/* Of the original; see statement_properties(). */
	struct Properties *properties;

	/* Our settings as they were before the next planner, or its hints, had a say. */
	Settings settings;
	bool settings_changed;

	/* Why the plan is not ours to change or to replace, or NULL. */
	const Reason *takeover;

	/* See pinning_reason(). */
	const Reason *pin;
	bool knows_pin;

	/* Must the methods of its joins, and its workers, stay too? */
	bool has_hints;

	/* Has it something for the rewrites, or only for the edits to its plan? */
	bool may_rewrite;

	/* Was it written with a CTE, or with a function that may bring one in? */
	bool has_cte;
	bool has_recursion;

	/* Does the first plan compute every row and column before it returns one? */
	bool sorts_last;

	/* Does each of its merge joins sort its outer side, and so read all of that? */
	bool sorts_to_merge;

	/* Does it lack a part whose conditions pass nothing? */
	bool has_dead_part;

	/* The names given to CTEs that stand for repeated subqueries; no other has one. */
	List *merged_ctes;

	/* Planning done so far, and the most allowed, or 0; see cost/planning_effort.h. */
	Cost effort;
	Cost effort_limit;

	/* What candidates may assume, and the least that would have allowed one more. */
	Boldness boldness;
	Boldness wanted_boldness;
};

/* The innermost call in progress, or NULL if we have no part in it. */
extern Planning *current_planning(void);

/* Returns the previous one.  With NULL, our hooks in core's planner stand aside. */
extern Planning *set_current_planning(Planning *planning);

/* Could it be for a cursor that scrolls backward if its plan happens to allow that? */
extern bool may_scroll_by_chance(const Planning *planning);

/*
 * Why core must plan the statement as it would without us, or NULL.  Finding out takes
 * longer than a small statement can afford, so ask only when about to make a change.
 */
extern const Reason *pinning_reason(Planning *planning);

extern bool is_merged_cte(const Planning *planning, const char *name);

/*
 * For refusals that take work to find.  Calls the function with a copy of the Planning
 * and a candidate of its own, so that nothing that it spends, assumes or decides
 * counts, and returns its result.
 */
extern List *explain_aside(const Planning *planning,
						   List *(*explain)(Planning *copy, void *argument),
						   void *argument);

#endif /* SHARED_CTE_CONTEXT_PLANNING_H */
