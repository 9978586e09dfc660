/*
 * constants.h
 *		Expressions that have one value for a whole statement.
 */
#ifndef SHARED_CTE_ANALYSIS_CONSTANTS_H
#define SHARED_CTE_ANALYSIS_CONSTANTS_H

#include "context/planning.h"

/* Is it made only of constants, the statement's parameters and calls on them? */
extern bool is_constant_expression(Node *expression);

/* For any node that a mutator meets: is it such an expression, other than a Const? */
extern bool is_computed_constant(Node *node);

/*
 * Is it such an expression, and known not to raise an error?  is_estimated says that
 * core needs its value for an estimate, and so runs even a user's stable function.
 */
extern bool is_proven_constant(Node *node, bool is_estimated);

/*
 * An equivalent of such an expression that is safe to evaluate where stock would
 * not, or NULL.  If it could raise, it is tried now, and folded as far as the
 * plan cache allows.  If it needs a parameter or a setting, it is tried again before
 * each execution.
 */
extern Node *safe_constant(Planning *planning, Node *expression);

/* Puts in the values of a custom plan's parameters, as core is about to do. */
extern void bind_parameters(Query *query, ParamListInfo parameters);

/* Does it use a parameter of the statement?  A walker; context is not used. */
extern bool has_parameter(Node *node, void *context);

#endif /* SHARED_CTE_ANALYSIS_CONSTANTS_H */
