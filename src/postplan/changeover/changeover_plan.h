/*
 * changeover_plan.h
 *		Making a SharedCteChangeover, and what all who offer one need to know.
 */
#ifndef SHARED_CTE_POSTPLAN_CHANGEOVER_CHANGEOVER_PLAN_H
#define SHARED_CTE_POSTPLAN_CHANGEOVER_CHANGEOVER_PLAN_H

#include "base/plan_kinds.h"
#include "executor/changeover.h"
#include "postplan/plan_edit.h"

/* Where a node stands. */
typedef struct Surroundings
{
	PlanEdit *edit;
	bool has_cte;
	Bitmapset *outer_row; /* the parameters for which its subquery runs again, if any */
	bool in_recursion;
	bool is_taken; /* does a changeover above it rely on what it is? */
} Surroundings;

/* How often part of a subquery runs. */
typedef struct Calls
{
	double expected;
	double sure;
} Calls;

/* As in executor/changeover.h. */
typedef struct ChangeoverPlan
{
	ChangeoverKind kind;
	Plan *indexed;
	Cost input_cost; /* of reading that plan's inputs */
	Cost kept_cost;	 /* the part of that whose result the usual plan leaves behind */
	List *ctes;
	bool may_scan;
	bool is_lazy;
	Calls calls; /* of a subquery; zero over a CTE, where they are a guess */
} ChangeoverPlan;

extern Plan *make_changeover(PlanEdit *edit, Plan *usual, ChangeoverPlan *draft);

/* Does it go by its outer rows?  The other types are inner, full, or mirror these. */
static inline bool
returns_outer_rows(JoinType type)
{
	return type == JOIN_LEFT || type == JOIN_SEMI || type == JOIN_ANTI;
}

extern bool is_tap(const Plan *plan);
extern bool is_changeover(const Plan *plan);

/* For a node of core's.  The first call must precede the first edit. */
extern const NodeContext *original_context(PlanEdit *edit, const Plan *plan);

/*
 * A recheck after a concurrent update gives the scans of some tables other rows.
 *
 *		SELECT * FROM t JOIN c ON c.g = t.g AND (c.a = t.a OR c.b = t.b) FOR UPDATE OF t
 */
extern bool may_be_rechecked(PlanEdit *edit, Plan *plan);

#endif /* SHARED_CTE_POSTPLAN_CHANGEOVER_CHANGEOVER_PLAN_H */
