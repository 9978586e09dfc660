/*
 * join_methods.h
 *		Putting the sides of a join together by each method.
 */
#ifndef SHARED_CTE_POSTPLAN_JOIN_METHODS_H
#define SHARED_CTE_POSTPLAN_JOIN_METHODS_H

#include "postplan/joins/join_sides.h"

/* The join by each method, over plans that return the two sides' columns. */
extern NestLoop *make_nested_loop(PlanEdit *edit, const JoinSides *sides, Plan *driver,
								  Plan *input);

/* NULL if no key can be hashed. */
extern Plan *make_hash_join(PlanEdit *edit, const JoinSides *sides, Plan *driver,
							Plan *input);

/* The original, with its own input, over another plan for the driver. */
extern Plan *make_original_join(PlanEdit *edit, const JoinSides *sides, Plan *driver);

#endif /* SHARED_CTE_POSTPLAN_JOIN_METHODS_H */
