/*
 * filter_translation.h
 *		Moving a filter from a query's result to its input.
 *
 * The tests that cannot make the journey are left out, and *obstacle is set to
 * the reason for one of them.
 */
#ifndef SHARED_CTE_REWRITE_FILTER_TRANSLATION_H
#define SHARED_CTE_REWRITE_FILTER_TRANSLATION_H

#include "context/reason.h"
#include "rewrite/narrowing/narrowing_state.h"

/* A SELECT among the operands of set operations, and a filter on its columns. */
typedef struct SetOpArm
{
	QueryLevel *level;
	Node *filter;
} SetOpArm;

/* The filter that each operand of one set operation may be given. */
extern Node *filter_below_set_operation(SetOperationStmt *operation, Node *filter,
										const Reason **obstacle);

/*
 * The SetOpArms that are the leaves of a level's tree of set operations, or of a
 * subtree.
 */
extern List *filter_arms(QueryLevel *level, Node *tree, Node *filter,
						 const Reason **obstacle);

/* For any other level: the filter as it would be written in WHERE. */
extern Node *filter_as_where(Narrowing *narrowing, QueryLevel *level, Node *filter,
							 const Reason **obstacle);

/* Will core keep a test on this column out, since some PARTITION BY lacks it? */
extern bool stays_above_windows(const Query *query, const TargetEntry *column);

/* The part of such a filter that stays safe wherever core moves it from there. */
extern Node *filter_safe_for_core(Narrowing *narrowing, QueryLevel *level, Node *where,
								  const Reason **obstacle);

#endif /* SHARED_CTE_REWRITE_FILTER_TRANSLATION_H */
