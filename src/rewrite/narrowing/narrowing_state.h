/*
 * narrowing_state.h
 *		The state that the steps of narrow.c share.
 */
#ifndef SHARED_CTE_REWRITE_NARROWING_STATE_H
#define SHARED_CTE_REWRITE_NARROWING_STATE_H

#include "analysis/inventory.h"
#include "context/planning.h"
#include "context/reason.h"

typedef struct Narrowing
{
	Planning *planning;
	Inventory *inventory;

	/*
	 * There will be no plan of stock's to compare with.  Only recursive CTEs may
	 * change, and only in ways that do not have to be chosen by cost.
	 */
	bool unconditional;

	/* Private: which of HAZARDS_OF_REMOVING occur anywhere in the statement. */
	bool hazards_known;
	Hazards hazards;

	/* Private to narrowing_safety.c */
	Inventory *judged;
	struct Verdicts *verdicts;

	/* The CommonTableExprs that it has found must keep all their columns */
	List *unprunable;

	/* Has it taken for granted that no unused column will be computed? */
	bool must_blank_columns;
} Narrowing;

/* With none of these, nobody can tell that something was not computed. */
#define HAZARDS_OF_REMOVING                                                            \
	(HAZARD_VOLATILE | HAZARD_UNREPEATABLE | HAZARD_LOCKS | HAZARD_RESTRICTED)

/* Is this a CTE with a producer of its own, and one that this pass deals with? */
extern bool is_narrowing_candidate(Narrowing *narrowing, const Cte *cte);

/* Why a CTE must be computed as it is written, or NULL. */
extern const Reason *narrowing_obstacle(Cte *cte);

/* Has the CTE a column that may be a guard, or has one that is made of its rows? */
extern bool rows_meet_guard(Cte *cte);

/* Those of HAZARDS_OF_REMOVING in an expression, or in a CTE and its inputs. */
extern Hazards removal_hazards(Narrowing *narrowing, Node *expression);
extern Hazards cte_removal_hazards(Narrowing *narrowing, Cte *cte);

/* Likewise for what decides a level's rows: all but its select list and WITH list. */
extern Hazards row_source_hazards(Narrowing *narrowing, QueryLevel *level);

/* Does it call a stable function, in a statement that may change a setting? */
extern bool filter_may_drift(Narrowing *narrowing, Node *expression);

#endif /* SHARED_CTE_REWRITE_NARROWING_STATE_H */
