/*
 * remaining_work.c
 *		What a plan has yet to do once it has returned its first row.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "base/plan_walker.h"
#include "postplan/remaining_work.h"

typedef struct HazardSum
{
	PlannedStmt *stmt;
	Hazards wanted;
	Hazards found;
} HazardSum;

static bool
add_expression_hazards(Node *expression, void *context)
{
	HazardSum *sum = context;

	sum->found |= plan_expression_hazards(sum->stmt, expression, sum->wanted);
	return false;
}

Hazards
hazards_after_first_row(PlanEdit *edit, Plan *plan, Hazards wanted)
{
	HazardSum sum = {edit->stmt, wanted};

	check_stack_depth();
	switch (nodeTag(plan))
	{
		case T_Sort:
		case T_Hash:
			return 0;
		case T_Material:
		case T_Unique:
			return hazards_after_first_row(edit, outerPlan(plan), wanted);
		case T_Agg:
			if (((Agg *) plan)->aggstrategy != AGG_HASHED)
				sum.found = hazards_after_first_row(edit, outerPlan(plan), wanted);
			break;
		case T_HashJoin:
		case T_MergeJoin:
			/* Only a row of an inner join shows that both sides have started. */
			if (((Join *) plan)->jointype != JOIN_INNER)
				return plan_hazards(edit->stmt, plan, wanted);
			sum.found = hazards_after_first_row(edit, outerPlan(plan), wanted) |
						hazards_after_first_row(edit, innerPlan(plan), wanted);
			break;
		default:
			return plan_hazards(edit->stmt, plan, wanted);
	}
	plan_visit_expressions(edit->stmt, plan, add_expression_hazards, &sum);
	return sum.found;
}
