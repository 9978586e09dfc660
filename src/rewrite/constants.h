/*
 * constants.h
 *		Expressions that have one value for a whole statement.
 */
#ifndef SHARED_CTE_CONSTANTS_H
#define SHARED_CTE_CONSTANTS_H

#include "planning.h"

/* Is it made only of constants, the statement's parameters and calls on them? */
extern bool is_constant_expression(Node *expression);

/* For any node that a mutator meets: is it such an expression, other than a Const? */
extern bool is_computed_constant(Node *node);

/*
 * Does core compute such an expression while it plans?  It folds one that is
 * immutable, and also a stable one if it needs its value for an estimate.  It
 * never checks a domain, and plans generically without parameters.
 */
extern bool core_evaluates(Node *constant, bool is_estimated);

/*
 * An equivalent of such an expression that is safe to evaluate where stock would
 * not, or NULL.  If it could raise, it is tried now, and folded as far as the
 * plan cache allows.  If it needs a parameter, it is tried before each execution.
 */
extern Node *safe_constant(Planning *planning, Node *expression);

/* Puts in the values of a custom plan's parameters, as core is about to do. */
extern void bind_parameters(Query *query, ParamListInfo parameters);

/* Does it use a parameter of the statement?  A walker; context is not used. */
extern bool has_parameter(Node *node, void *context);

#endif /* SHARED_CTE_CONSTANTS_H */
