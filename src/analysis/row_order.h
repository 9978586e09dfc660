/*
 * row_order.h
 *		Whether a result depends on the order in which a plan delivers rows.
 */
#ifndef SHARED_CTE_ANALYSIS_ROW_ORDER_H
#define SHARED_CTE_ANALYSIS_ROW_ORDER_H

#include "nodes/parsenodes.h"

#include "context/reason.h"

/* What to make of an ORDER BY that may leave ties. */
typedef enum Ties
{
	TIES_ARE_ARBITRARY, /* the statement runs once, and any winner is right */
	TIES_MUST_AGREE,	/* two copies have to pick the same winner */
} Ties;

/*
 * How the result of one query level depends on the order of its input, as a
 * Reason, or NULL.  Subqueries are not looked into.
 */
extern const Reason *row_order_dependence(Query *query, Ties ties);

/* The columns, offset as get_primary_key_attnos() does, or NULL if there is none. */
extern Bitmapset *primary_key_of(const RangeTblEntry *rte);

/* For an aggregate that is given its rows unsorted, and for any call of one. */
extern bool aggregate_ignores_order(Oid aggregate, Oid result_type, Node *argument);
extern bool aggref_ignores_order(Aggref *call, Ties ties);

extern WindowClause *window_of(const Query *query, const WindowFunc *call);

/* Is the call's result the same however rows that tie in its window are ordered? */
extern bool window_call_ignores_ties(const WindowFunc *call, int frame_options);

#endif /* SHARED_CTE_ANALYSIS_ROW_ORDER_H */
