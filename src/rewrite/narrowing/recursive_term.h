/*
 * recursive_term.h
 *		How a recursion's step makes new rows from those of the work table.
 */
#ifndef SHARED_CTE_REWRITE_RECURSIVE_TERM_H
#define SHARED_CTE_REWRITE_RECURSIVE_TERM_H

#include "analysis/inventory.h"
#include "context/reason.h"

typedef struct RecursiveStep RecursiveStep;

/*
 * Returns NULL, and sets *obstacle, unless the step treats each row of the work
 * table by itself: what it makes of one row does not depend on the others.
 */
extern RecursiveStep *analyze_step(Cte *cte, const Reason **obstacle);

/* Does each new row have this column from the row that it was made from? */
extern bool step_copies_column(const RecursiveStep *step, AttrNumber column);

/* Does it have a DISTINCT or UNION of its own? */
extern bool step_merges_rows(const RecursiveStep *step);

extern CteReader *step_self_reference(const RecursiveStep *step);

/* The self-reference, if the step is one SELECT with it in its own FROM, or NULL. */
extern CteReader *step_direct_reader(const RecursiveStep *step);

/*
 * For any recursion: has each new row a greater integer in this column than some row of
 * the work table has?
 */
extern bool term_increases(Cte *cte, AttrNumber column);

static inline SetOperationStmt *
recursive_union(const Cte *cte)
{
	return castNode(SetOperationStmt, cte->body->query->setOperations);
}

#endif /* SHARED_CTE_REWRITE_RECURSIVE_TERM_H */
