/*
 * hazard.h
 *		What could go wrong if something ran more often, less often, or on other rows.
 *
 * Each function is asked about a set of hazards, and returns those of them that
 * it cannot rule out.  Asking about fewer is cheaper.
 */
#ifndef SHARED_CTE_ANALYSIS_HAZARD_H
#define SHARED_CTE_ANALYSIS_HAZARD_H

#include "nodes/parsenodes.h"
#include "nodes/plannodes.h"

#include "context/reason.h"

typedef enum Hazard
{
	HAZARD_VOLATILE = 1 << 0,	/* has side effects, or differs from call to call */
	HAZARD_STABLE = 1 << 1,		/* calls a function that may read tables or settings */
	HAZARD_RAISES = 1 << 2,		/* may raise an error for some values */
	HAZARD_LEAKS = 1 << 3,		/* calls a function that is not leakproof */
	HAZARD_SUBQUERY = 1 << 4,	/* has a sublink or SubPlan */
	HAZARD_LOCKS = 1 << 5,		/* locks rows */
	HAZARD_MODIFIES = 1 << 6,	/* inserts, updates or deletes rows */
	HAZARD_ENDLESS = 1 << 7,	/* may have no last row: it recurses or returns sets */
	HAZARD_RESTRICTED = 1 << 8, /* calls a function that not every role may execute */
	HAZARD_CONFIGURES = 1 << 9, /* may change a setting, or a foreign table */
	HAZARD_COLLATES = 1 << 10,	/* depends on a server's collation or encoding */
	HAZARD_GUARDS = 1 << 11,	/* calls a stable function that is not built in */

	/* Reads a foreign table, */
	HAZARD_FOREIGN = 1 << 12,
	HAZARD_OPAQUE = 1 << 13,	   /* that may stand for a view or a file, */
	HAZARD_UNREPEATABLE = 1 << 14, /* or for anything, and so is HAZARD_VOLATILE too */
} Hazard;

typedef bits32 Hazards;

typedef struct QueryLevel QueryLevel;

/* Some hazards, and the node at which the first of them was found. */
typedef struct HazardFinding
{
	Hazards hazards;
	Node *culprit;
} HazardFinding;

/* Options for find_hazards() */
#define SKIP_SUBQUERIES 0x1
#define SKIP_AGGREGATES 0x2 /* and window functions, with their arguments */
#define IS_CONDITION 0x4	/* the expression is one that core estimates */

/* With none of these, the number of times that something runs cannot be seen. */
#define HAZARDS_OF_REPEATING                                                           \
	(HAZARD_VOLATILE | HAZARD_UNREPEATABLE | HAZARD_LOCKS | HAZARD_MODIFIES)

/* With only these, it cannot be seen unless the statement has HAZARD_CONFIGURES. */
#define HAZARDS_OF_DRIFTING (HAZARD_STABLE | HAZARD_FOREIGN)

/* With none of these, it is safe to compute rows that stock would not ask for. */
#define HAZARDS_OF_READING_AHEAD (HAZARDS_OF_REPEATING | HAZARD_RAISES | HAZARD_ENDLESS)

/*
 * For an expression or a Query, before or after planning.  This looks into
 * subqueries and their WITH lists, but not into CTEs that are defined outside
 * the node, nor into the plans of SubPlans.
 */
extern Hazards expression_hazards(Node *node, Hazards wanted);

/*
 * Likewise for an expression of a level, or its Query.  The level tells more: which
 * values a column has, which subqueries return one row, and which constants are known
 * not to fail.
 */
extern HazardFinding find_hazards(const QueryLevel *level, Node *node, Hazards wanted,
								  int options);

/* For one node of an expression or a Query, without its arguments or clauses. */
extern Hazards node_hazards(Node *node, Hazards wanted);

/* May the Query's LIMIT, OFFSET or window frames be refused? */
extern bool has_fallible_bounds(const Query *query);

/* For part of a finished plan, with the subplans and producers that it uses. */
extern Hazards plan_hazards(PlannedStmt *stmt, Plan *plan, Hazards wanted);

/* For an expression in a finished plan, likewise. */
extern Hazards plan_expression_hazards(PlannedStmt *stmt, Node *expression,
									   Hazards wanted);

/* The gravest of these, as a Reason.  blame_in_level() adds the culprit. */
extern const Reason *hazard_reason(Hazards hazards);

#endif /* SHARED_CTE_ANALYSIS_HAZARD_H */
