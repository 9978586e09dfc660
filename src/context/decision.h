/*
 * decision.h
 *		What was done to a CTE, or refused, and why.
 */
#ifndef SHARED_CTE_CONTEXT_DECISION_H
#define SHARED_CTE_CONTEXT_DECISION_H

#include "context/planning.h"
#include "context/reason.h"

typedef enum Optimization
{
	OPT_SHARING,
	OPT_LOOKUP,
	OPT_FETCH_BY_KEY,
	OPT_FIRST_ROWS,
	OPT_RUNNING,
	OPT_HOISTING,
	OPT_COALESCING,
	OPT_MEMOIZE,
	OPT_PUSHDOWN,
	OPT_PRUNING,
	OPT_INLINING,
	OPT_FLATTENING,
	OPT_PAGING,
	OPT_FRAMING,
	OPT_ESTIMATES,
	OPT_RECURSION,
	OPT_PARALLEL,
	OPT_CACHING,
	OPT_REUSE,
	OPT_FUSION,
} Optimization;

typedef struct Decision
{
	const char *cte;
	Optimization optimization;
	bool applied;
	bool is_moot; /* see moot() */
	ReasonCode code;
	const char *culprit; /* NULL if none is known */
	const char *detail;	 /* a phrase in the user's terms, without a full stop */
} Decision;

extern const char *optimization_name(Optimization optimization);

extern void decision_applied(Planning *planning, const char *cte,
							 Optimization optimization, const Reason *reason);

/* Instead of that, if nobody wants refusals and EXPLAIN needs no note. */
extern void decision_applied_unexplained(Planning *planning, const char *cte,
										 Optimization optimization);

/* Does nothing unless planning->wants_refusals; test that before costly arguments. */
extern void decision_refused(Planning *planning, const char *cte,
							 Optimization optimization, const Reason *reason);

/* The current candidate is given up, so what was applied to it is now refused. */
extern void withdraw_decisions(Planning *planning, const Reason *reason);

/* Each returns a new List of some of these Decisions. */
extern List *applied_decisions(List *decisions);
extern List *refused_decisions(List *decisions);

/* Appends each refusal, unless its CTE has a Decision on that optimization by then. */
extern List *add_refusals(List *decisions, List *refusals);

/* For a user who may not see them; see context/culprit.h. */
extern void hide_culprits(List *decisions);

#endif /* SHARED_CTE_CONTEXT_DECISION_H */
