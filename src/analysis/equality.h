/*
 * equality.h
 *		When equal values can stand in for each other.
 */
#ifndef SHARED_CTE_ANALYSIS_EQUALITY_H
#define SHARED_CTE_ANALYSIS_EQUALITY_H

#include "nodes/primnodes.h"

/* Can nothing tell two equal values of the type apart, as 1.0 can be from 1.00? */
extern bool equal_means_identical(Oid type, int32 typmod, Oid collation);

/* The same for an expression.  If not, which value stands for both depends on order. */
extern bool equals_are_identical(const Node *expression);

/* A GROUP BY or a join can use another operator than the type's own. */
extern bool is_default_equality(Oid equality, Oid type);

/* For an operator that need not be an equality at all. */
extern bool is_equality_of(Oid comparison, Oid type);

/*
 * Is a test sure to treat alike any two values of its one column that are equal
 * by this operator and collation?
 */
extern bool test_respects_equality(Node *test, Node *column, Oid equality,
								   Oid collation);

/* Look through the casts that change no value. */
extern Node *without_relabeling(Node *expression);

/* Is it "a = b", with an operator from which core deduces other equalities? */
extern bool is_equality(Node *condition);

/* Are both integer types, or types whose values have the same bytes? */
extern bool have_same_values(Oid type, Oid other);

/* Is it "a = b" for two such types, and true only if nothing can tell a from b? */
extern bool is_identity(Node *condition);

/* Likewise for "a = ANY (array)". */
extern bool is_identity_with_any(Node *condition);

/* Is the operator the one by which the operand's type sorts? */
extern bool is_less_than(Oid comparison, Node *operand);

/* Are these the same expression?  An outer join may lie between two Vars. */
extern bool same_value(Node *a, Node *b);

#endif /* SHARED_CTE_ANALYSIS_EQUALITY_H */
