/*
 * candidate.h
 *		One form of a statement, with all that holds for that form alone.
 *
 * Decisions and assumptions go to the current candidate, Planning.candidate.  So those
 * of one that loses are dropped with it.
 */
#ifndef SHARED_CTE_CONTEXT_CANDIDATE_H
#define SHARED_CTE_CONTEXT_CANDIDATE_H

#include "nodes/parsenodes.h"
#include "nodes/plannodes.h"

typedef struct Planning Planning;

typedef struct Candidate
{
	Query *query;	   /* core scribbles on it, so it is NULL once there is a plan */
	List *decisions;   /* a report for the user, on which no plan may depend */
	List *assumptions; /* without which it is unsafe; see assumption.h */

	/* What the rewrites have done.  A candidate inherits these and all of the above. */
	bool is_rewritten;
	bool has_narrowed_recursion; /* within a function, so the first plan lacks that */
	bool has_coalesced;			 /* subqueries, whose plans are yet to be merged */
	bool may_gain_estimates;	 /* that the statement as written could not have */
	List *aggregated_ctes;		 /* the names of those that aggregate for readers */
	List *pruned_ctes;			 /* and of those that have lost columns */
	List *narrowed_subqueries;	 /* see cost/pushed_filters.h */

	/* Of the query; see candidate_properties(). */
	struct Properties *properties;

	/* What core is told as it plans; see cost/estimates.h and cost/pushed_filters.h. */
	struct Estimates *estimates;
	List *narrowed;
	bool expects_late_rows; /* see paths/late_starts.h */

	/*
	 * A GraphFacts or NULL for each of its recursions.  Core plans a copy of a CTE, and
	 * names repeat, so the queryId of its body, which is unused, counts these from 1.
	 */
	List *graph_facts;

	/* What its planning showed */
	struct PlannerGlobal *core; /* the planning by core that the next planner began */
	bool is_guided;		/* has core used our estimates, or been offered our paths? */
	bool has_dead_part; /* has it left out a part whose conditions pass nothing? */
	bool is_small;		/* is its plan too small for any change to pay? */
	bool bets_on_early_stop; /* is that all that speaks for it? */
	int cte_caches;			 /* how many caches the edits have put over CTEs, */
	int table_caches;		 /* and how many over tables */
	PlannedStmt *plan;
} Candidate;

/* Each of these returns a new candidate, and makes it the current one. */

/* One that has no history. */
extern Candidate *begin_candidate(Planning *planning, Query *query);

/* One with the parent's history, for a form of its query. */
extern Candidate *derive_candidate(Planning *planning, const Candidate *parent,
								   Query *query);

/* Likewise, with a copy of its query for a rewrite to edit. */
extern Candidate *copy_candidate(Planning *planning, const Candidate *parent);

/* Is the name in one of a candidate's lists of names? */
extern bool has_name(List *names, const char *name);

#endif /* SHARED_CTE_CONTEXT_CANDIDATE_H */
