/*
 * key_expressions.c
 *		When an index over a spool may evaluate an expression.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"

#include "analysis/hazard.h"
#include "postplan/lookup/key_expressions.h"
#include "postplan/stability.h"

/* What an expression depends on, besides the row. */
typedef struct Inputs
{
	PlanEdit *edit;
	bool subplan;
	bool changing; /* a parameter that may differ between passes */
	bool lazy;	   /* a parameter that runs its initplan when it is evaluated */
} Inputs;

static bool
find_inputs(Node *node, void *context)
{
	Inputs *inputs = context;

	if (node == NULL)
		return false;
	if (IsA(node, SubPlan))
		inputs->subplan = true;
	if (IsA(node, Param) && ((Param *) node)->paramkind == PARAM_EXEC)
	{
		int id = ((Param *) node)->paramid;

		inputs->changing |= !bms_is_member(id, inputs->edit->constant_params);
		inputs->lazy |= bms_is_member(id, inputs->edit->initplan_params);
	}
	return expression_tree_walker(node, find_inputs, context);
}

static Inputs
inputs_of(PlanEdit *edit, Expr *expression)
{
	Inputs inputs = {.edit = edit};

	find_inputs((Node *) expression, &inputs);
	return inputs;
}

bool
is_fixed(PlanEdit *edit, Expr *expression)
{
	Inputs inputs = inputs_of(edit, expression);

	return !inputs.subplan && !inputs.changing &&
		   !stable_value_may_change(edit, (Node *) expression);
}

/*
 * An initplan runs when its value is first needed, which on stock may be never.
 *
 *		... WHERE c.k > t.k AND c.id = t.id + (SELECT id FROM many_rows)
 */
bool
is_harmless(PlanEdit *edit, Expr *expression)
{
	return !inputs_of(edit, expression).lazy &&
		   !expression_hazards((Node *) expression, HAZARD_RAISES);
}

bool
can_be_probe(PlanEdit *edit, Expr *expression)
{
	return !inputs_of(edit, expression).subplan &&
		   !stable_value_may_change(edit, (Node *) expression);
}
