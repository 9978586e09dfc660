/*
 * graph_search.h
 *		Leaving out the rows of a recursion that cannot lead to its readers' answer.
 */
#ifndef SHARED_CTE_EXECUTOR_GRAPH_SEARCH_H
#define SHARED_CTE_EXECUTOR_GRAPH_SEARCH_H

#include "base/compat.h"
#include "executor/frontier.h"

typedef struct GraphSearch GraphSearch;

/* The fields are from graph_search_plan_store(). */
extern GraphSearch *graph_search_create(CustomScanState *recursion, const List *fields,
										int eflags);

/* For each new row: should it be returned, and added to the frontier? */
extern bool graph_search_admits(GraphSearch *search, TupleTableSlot *row);

/*
 * Takes the rows that are no longer worth expanding out of a step's frontier, for which
 * it may clear the spare one and exchange the two.  Returns false if none was worth it.
 */
extern bool graph_search_end_step(GraphSearch *search, Frontier **frontier,
								  Frontier **spare);

/* For a rescan of the recursion. */
extern void graph_search_reset(GraphSearch *search);

extern void graph_search_end(GraphSearch *search);
extern void graph_search_explain(GraphSearch *search, ExplainState *es);

#endif /* SHARED_CTE_EXECUTOR_GRAPH_SEARCH_H */
