/*
 * limit_pushdown.h
 *		Choosing a page's rows before the joins that only add to them.
 */
#ifndef SHARED_CTE_POSTPLAN_LIMIT_PUSHDOWN_H
#define SHARED_CTE_POSTPLAN_LIMIT_PUSHDOWN_H

#include "postplan/paging/page_path.h"
#include "postplan/plan_edit.h"

/* Why a Limit at the end of the path would not pay, or NULL. */
extern const Reason *page_path_obstacle(const PagePath *path);

/* Puts one there, and returns it.  The first stays, to count the rows of the joins. */
extern Limit *push_limit(PlanEdit *edit, const PagePath *path);

/* How many rows the node is expected to skip. */
extern double rows_skipped(const Limit *limit);

/* A constant for LIMIT or OFFSET. */
extern Node *make_bound(int64 rows);

/* Makes the Limit one WITH TIES in the Sort's keys. */
extern void keep_ties(Limit *limit, const Sort *sort);

#endif /* SHARED_CTE_POSTPLAN_LIMIT_PUSHDOWN_H */
