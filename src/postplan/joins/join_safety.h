/*
 * join_safety.h
 *		When a join with a recursion's rows may use another method than core's.
 */
#ifndef SHARED_CTE_POSTPLAN_JOIN_SAFETY_H
#define SHARED_CTE_POSTPLAN_JOIN_SAFETY_H

#include "context/reason.h"
#include "postplan/joins/join_sides.h"
#include "postplan/recursion/step_scope.h"

typedef struct JoinSafety
{
	bool keeps_order;	 /* rows must come in the driver's order */
	bool is_read_to_end; /* if core asks for one row, does it ask for all? */
	bool may_duplicate;	 /* the input and the expressions may be in several plans */
	List *key_columns;	 /* a row of the driver that has a NULL in one has no effect */

	/* Reading all of the input */
	bool input_is_harmless;
	bool may_build;
	bool build_needs_trial; /* only after core's method has been seen to do so */

	/* Reading the driver */
	bool may_hash_driver;	   /* all of it, before the first row is returned */
	bool needs_input_row;	   /* only once the input is known not to be empty, */
	bool first_row_is_read;	   /* though core reads this much before it finds out */
	bool input_row_needs_keys; /* does a row with a NULL key count as none? */
} JoinSafety;

/* How many keys of the order of the join's rows may be relied on. */
extern int needed_order_keys(const StepScope *scope, const Plan *join);

/* May core, or the statement's author, rely on that order? */
extern bool order_is_needed(const StepScope *scope, const Join *join);

/* Why the join must keep its method; or NULL, and the terms on which it need not. */
extern const Reason *rejoining_obstacle(const StepScope *scope, const JoinSides *sides,
										JoinSafety *safety);

#endif /* SHARED_CTE_POSTPLAN_JOIN_SAFETY_H */
