/*
 * aggregate_branch.h
 *		Taking apart a subquery that aggregates, for fusion.
 */
#ifndef SHARED_CTE_REWRITE_AGGREGATE_BRANCH_H
#define SHARED_CTE_REWRITE_AGGREGATE_BRANCH_H

#include "rewrite/merging/subquery_profile.h"

/* Has it aggregates, and nothing that fusion cannot leave to its reader? */
extern bool is_branch(const QueryLevel *level);

/* Its grouping expressions, in terms of its FROM. */
extern List *branch_keys(Query *query);

/* The conjuncts that all its joined rows satisfy: those of WHERE and of inner joins. */
extern List *branch_conditions(Query *query);

/* May core take a condition apart, to reorder it or for an index or a join? */
extern bool is_compound(Node *condition);

/* The JoinExprs that hold all its other conditions. */
extern List *branch_outer_joins(Query *query);

/* Leaves only FROM, less those conjuncts, and GROUP BY as the select list. */
extern void reduce_to_source(Query *query);

/* The Aggrefs in an expression of a branch. */
extern List *aggregates_in(Node *expression);

#endif /* SHARED_CTE_REWRITE_AGGREGATE_BRANCH_H */
