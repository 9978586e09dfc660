/*
 * validation.c
 *		What follows if a changed plan fails validation.
 */
#include "postgres.h"

#include "base/settings.h"
#include "search/validation.h"
#include "verify/verify.h"

bool
plan_passes_validation(PlannedStmt *stmt)
{
	const Finding *fault = first_violation(stmt);
	bool fatal = settings.error_on_invalid_plan;

	/* A client need not hear of a plan that was never going to run. */
	int level = settings.observe_only ? LOG : WARNING;

	if (fault == NULL)
		return true;

	ereport(fatal ? ERROR : level,
			errcode(fatal ? ERRCODE_INTERNAL_ERROR : ERRCODE_WARNING),
			errmsg("shared_cte made an invalid plan: %s breaks rule \"%s\"",
				   finding_node_name(fault), violation_rule(fault->violation)),
			errdetail("Plan node %d is invalid because %s.", fault->plan->plan_node_id,
					  violation_detail(fault->violation)),
			fatal ? errhint("Turn off shared_cte.error_on_invalid_plan to have the "
							"statement planned without shared_cte instead.")
				  : errhint("The statement is planned without shared_cte instead."));
	return false;
}
