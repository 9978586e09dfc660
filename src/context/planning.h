/*
 * planning.h
 *		The planner hook, and the state of one call to it.
 */
#ifndef SHARED_CTE_CONTEXT_PLANNING_H
#define SHARED_CTE_CONTEXT_PLANNING_H

#include "nodes/params.h"
#include "nodes/parsenodes.h"
#include "nodes/plannodes.h"

#include "context/assumption.h"

#include "base/settings.h"
#include "context/reason.h"

typedef struct Estimates Estimates;

/* One call to the planner.  Calls nest, since constant folding can run SQL. */
typedef struct Planning
{
	/* The planner's arguments */
	const char *query_string;
	int cursor_options;
	ParamListInfo bound_params;

	/*
	 * The planner scribbles on its Query, so these are copies, which must not be
	 * modified: the statement as it was written, and with the rewrites that face no
	 * contest.  They are NULL if it has nothing to rewrite, and then original_plan is
	 * a copy of core's plan, once we have begun to edit that.
	 */
	Query *as_written;
	Query *original;
	PlannedStmt *original_plan;

	/* The planning by core that the next planner began with; NULL until it has. */
	struct PlannerGlobal *core;

	/* Our settings as they were before the next planner, or its hints, had a say. */
	Settings settings;
	bool settings_changed;

	/* Why the first plan is not ours to change or to replace, or NULL. */
	const Reason *takeover;

	/* Why core must plan the statement as it would without us, or NULL. */
	const Reason *pinned;

	/* Must the methods of its joins, and its workers, stay too? */
	bool has_hints;

	/* Was it written with a CTE, or with a function that may bring one in? */
	bool has_cte;
	bool has_recursion;

	/* Of the original; NULL until somebody needs them. */
	struct Inventory *inventory;
	struct Sensitivity *sensitivity;

	/*
	 * Decisions so far.  Whoever tries an alternative and drops it truncates
	 * this list to its earlier length.
	 */
	List *decisions;

	/* Does the first plan compute every row and column before it returns one? */
	bool sorts_last;

	/* Does it lack a part whose conditions pass nothing?  Has any plan so far? */
	bool has_dead_part;
	bool met_dead_part;

	/* Has core been told more than it knows by itself, or been offered paths? */
	bool is_guided;

	/* The names of the CTEs that stand for repeated subqueries; no other has one. */
	List *merged_ctes;

	/* Planning done so far, and the most allowed, or 0; see cost/planning_effort.h. */
	Cost effort;
	Cost effort_limit;

	/* NULL while core must make do with its own; see cost/estimates.h. */
	Estimates *estimates;

	/* The NarrowedCtes of the form that was narrowed last; see cost/pushed_filters.h.
	 */
	List *narrowed;

	/* About what cannot be known until the plan is run. */
	Assumptions assumptions;

	/* Does somebody want to know why an optimization was not applied? */
	bool wants_refusals;
	bool for_export;
} Planning;

extern void planning_install_hook(void);

/* The innermost call in progress, or NULL if we have no part in it. */
extern Planning *current_planning(void);

/* Could it be for a cursor that scrolls backward if its plan happens to allow that? */
extern bool may_scroll_by_chance(const Planning *planning);

extern bool is_merged_cte(const Planning *planning, const char *name);

/* Sets planning->original, and as_written on the first call. */
extern void keep_original(Planning *planning, Query *query);

/*
 * Plan the statement with the next planner in the chain, and improve the result,
 * unless that sets planning->takeover.  Like any planner, this scribbles on the Query.
 */
extern PlannedStmt *plan_first(Planning *planning, Query *query);

/* Likewise, with nothing but plan edits, for the reason in planning->pinned. */
extern PlannedStmt *plan_as_written(Planning *planning, Query *query);

/* Likewise for an alternative, within attempt(): here a takeover is an error. */
extern PlannedStmt *plan_candidate(Planning *planning, Query *query);

/*
 * Plan a statement through all planner hooks, and report every Decision.  A plan for
 * export is read to its end, and cannot carry another to fall back to.
 */
extern PlannedStmt *plan_with_decisions(Query *query, const char *query_string,
										bool for_export, List **decisions);

#endif /* SHARED_CTE_CONTEXT_PLANNING_H */
