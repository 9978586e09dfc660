/*
 * join_sides.h
 *		Taking a finished join apart.
 */
#ifndef SHARED_CTE_POSTPLAN_JOIN_SIDES_H
#define SHARED_CTE_POSTPLAN_JOIN_SIDES_H

#include "postplan/plan_edit.h"

/*
 * A join, stated so that each row of one side, the driver, is joined by itself.
 * In the expressions OUTER_VAR is the driver, and INNER_VAR the input.
 */
typedef struct JoinSides
{
	Join *original;
	bool flipped; /* is the driver the original's inner side? */
	Plan *driver; /* both without the nodes that only served the original's method */
	Plan *input;
	JoinType jointype; /* inner, left, semi or anti */
	List *keys;		   /* strict equalities, with the driver's side on the left */
	List *joinqual;
	List *qual;
	List *targetlist;

	/* Is the only other method a loop whose rows come in the original's order? */
	bool loop_keeps_order;
} JoinSides;

/*
 * Returns false if the join has no keys, or cannot be driven from that side.  A
 * driver that is sorted for a merge join stays so if keep_order is set.
 *
 * For a nested loop that probes a table, the input is a new scan of all of it.
 */
extern bool take_join_apart(PlanEdit *edit, Join *join, bool from_inner,
							bool keep_order, JoinSides *sides);

/* Exchanges the sides, for make_hash_join only; false if that cannot be done. */
extern bool mirror_sides(JoinSides *sides);

/* Drops the columns of the input that the join does not use. */
extern void narrow_input(JoinSides *sides);

/* The driver and the input, with the nodes that serve core's method. */
extern Plan *whole_driver(const JoinSides *sides);
extern Plan *whole_input(const JoinSides *sides);

/* What each key compares on one side. */
extern List *key_operands(const JoinSides *sides, bool of_input);

/* A mutator that exchanges OUTER_VAR and INNER_VAR. */
extern Node *swap_sides(Node *node, void *context);

/* b = a for a = b, or NULL. */
extern OpExpr *commuted(const OpExpr *clause);

#endif /* SHARED_CTE_POSTPLAN_JOIN_SIDES_H */
