/*
 * plan_comparison.h
 *		Planning alternatives to a statement, within a budget, and keeping the best.
 */
#ifndef SHARED_CTE_SEARCH_PLAN_COMPARISON_H
#define SHARED_CTE_SEARCH_PLAN_COMPARISON_H

#include "context/planning.h"
#include "context/reason.h"
#include "search/plan_cost.h"

/* What an alternative must show to replace the best plan so far. */
typedef enum Bar
{
	BAR_IMPOSED,	 /* a policy wants it, whatever it costs to plan or to run */
	BAR_NONE,		 /* it is better whatever its estimate, which is just more honest */
	BAR_NEAR,		 /* it saves work that core underprices, and costs a little more */
	BAR_NO_WORSE,	 /* it only removes work */
	BAR_NO_DEARER,	 /* it goes back towards stock */
	BAR_CHEAPER,	 /* it moves work around, so a close call goes to stock */
	BAR_FAR_CHEAPER, /* it repeats work that core underprices */
} Bar;

typedef struct Contest
{
	Planning *planning;
	PlannedStmt *stock;
	Cost stock_effort; /* of planning it */
	int plans_left;

	PlannedStmt *best;
	Appraisal appraisal; /* of best */
	List *decisions;	 /* that led to best */
	List *refusals;		 /* of the alternatives that lost */
} Contest;

/* Opens a contest for the first plan, which planning->decisions describe. */
extern void contest_begin(Contest *contest, Planning *planning, PlannedStmt *stock);

/* Lowers the number of alternatives for a statement with this many CTEs. */
extern void contest_allow_for_size(Contest *contest, int ctes);

/* Is there budget left to plan another alternative? */
extern bool contest_is_open(const Contest *contest);

/*
 * Plans an alternative, which planning->decisions describe, and returns whether it
 * is now the best.  If not, those decisions become refusals. Scribbles on the Query.
 */
extern bool contest_enter(Contest *contest, Query *query, Bar bar);

/* Gives up an alternative unplanned, and refuses the decisions that led to it. */
extern void contest_withdraw(Contest *contest, const Reason *objection);

/* Keeps the refusals among planning->decisions, whichever plan wins. */
extern void contest_keep_refusals(Contest *contest);

/* Returns the best plan, and leaves its decisions and all refusals in the Planning. */
extern PlannedStmt *contest_end(Contest *contest);

#endif /* SHARED_CTE_SEARCH_PLAN_COMPARISON_H */
