/*
 * key_expressions.h
 *		When an index over a spool may evaluate an expression.
 */
#ifndef SHARED_CTE_POSTPLAN_KEY_EXPRESSIONS_H
#define SHARED_CTE_POSTPLAN_KEY_EXPRESSIONS_H

#include "postplan/plan_edit.h"

/* Is its value for a row the same in every pass? */
extern bool is_fixed(PlanEdit *edit, Expr *expression);

/* May it be evaluated where stock would not, short of being volatile? */
extern bool is_harmless(PlanEdit *edit, Expr *expression);

/* May it be evaluated once for a pass, in place of once for each row? */
extern bool can_be_probe(PlanEdit *edit, Expr *expression);

#endif /* SHARED_CTE_POSTPLAN_KEY_EXPRESSIONS_H */
