/*
 * row_order.h
 *		Whether one level's result depends on the order in which a plan delivers rows.
 *
 * Subqueries are not looked into.
 */
#ifndef SHARED_CTE_ANALYSIS_ROW_ORDER_H
#define SHARED_CTE_ANALYSIS_ROW_ORDER_H

#include "nodes/parsenodes.h"

#include "context/reason.h"

/*
 * What lists, numbers or picks rows as they come, or NULL.  Ties under an ORDER BY, the
 * last digits of a sum, and which of two equal values is the least, do not count: any
 * outcome is right for a statement that computes it once.
 */
extern Node *order_showing_part(Query *query);

/* A key for which 1.0 or 1.00 stands, whichever comes first; or NULL. */
extern Node *inexact_key(Query *query);

/* For what either has returned, or for an ARRAY subquery. */
extern const Reason *order_reason(const Node *part);

/*
 * Why two copies of the level, each with a plan of its own, might differ at all; or
 * NULL.
 */
extern const Reason *copies_may_differ(Query *query);

/*
 * In that strict sense: for an aggregate that is given its rows unsorted, and any call.
 */
extern bool aggregate_ignores_order(Oid aggregate, Oid result_type, Node *argument);
extern bool aggref_ignores_order(Aggref *call);

extern WindowClause *window_of(const Query *query, const WindowFunc *call);

/* Is the call's result the same however rows that tie in its window are ordered? */
extern bool window_call_ignores_ties(const WindowFunc *call, int frame_options);

#endif /* SHARED_CTE_ANALYSIS_ROW_ORDER_H */
