/*
 * conditions.h
 *		What a query's WHERE and ON clauses say about one entry of its FROM.
 */
#ifndef SHARED_CTE_ANALYSIS_CONDITIONS_H
#define SHARED_CTE_ANALYSIS_CONDITIONS_H

#include "nodes/parsenodes.h"

/*
 * Conjuncts such that a row of the entry affects the result only as part of a
 * joined row that satisfies them all.  "outside" are further conjuncts that the
 * result must satisfy, which are tested somewhere above the query.
 */
extern List *conditions_on(Query *query, Index rtindex, List *outside);

/* The conjuncts of every WHERE and ON clause, of outer joins too. */
extern List *all_conditions(Query *query);

/* The range table also has entries that are never scanned, such as EXCLUDED. */
extern bool is_in_from(Query *query, Index rtindex);

/* May a join extend some other entry's row with NULLs in place of this one's? */
extern bool is_on_nullable_side(Query *query, Index rtindex);

/* The other expressions that these conjuncts equate with one, directly or not. */
extern List *equated_with(Node *expression, List *conditions);

#endif /* SHARED_CTE_ANALYSIS_CONDITIONS_H */
