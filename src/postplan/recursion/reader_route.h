/*
 * reader_route.h
 *		The nodes through which a reader's rows go up a plan, each row by itself.
 */
#ifndef SHARED_CTE_POSTPLAN_READER_ROUTE_H
#define SHARED_CTE_POSTPLAN_READER_ROUTE_H

#include "postplan/plan_edit.h"

typedef struct ReaderRoute
{
	/*
	 * The reader, its parent, and so on to the top of their tree.  If that is within
	 * reach and makes another CTE's rows, the list goes on with one of that CTE's
	 * readers.
	 */
	List *nodes;

	/*
	 * Up to the node at this position, a row that the reader does not return only takes
	 * its own descendants out of the result.
	 */
	int reach;
} ReaderRoute;

/* All that the CTE's rows can take. */
extern List *find_routes(PlanEdit *edit, const PlannedCte *cte);

static inline Plan *
route_node(const ReaderRoute *route, int position)
{
	return position < list_length(route->nodes) ? list_nth(route->nodes, position)
												: NULL;
}

/*
 * An expression of the node at a position, in terms of the CTE's columns; or NULL if it
 * has any others.  The node's input must be within reach.
 */
extern Node *on_cte_columns(const ReaderRoute *route, int position, Node *expression);

/* All that a join tests to find a match; NIL for any other node. */
extern List *join_conditions(Plan *plan);

/* Does a join leave out the rows of that side that match none of the other's? */
extern bool drops_unmatched_rows(const Join *join, bool of_inner_side);

#endif /* SHARED_CTE_POSTPLAN_READER_ROUTE_H */
