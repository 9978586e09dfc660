/*
 * validate_function.c
 *		Telling the user what the validator found.
 */
#include "postgres.h"

#include "base/compat.h"
#include "funcapi.h"
#include "utils/builtins.h"

#include "api/statement_text.h"
#include "verify/verify.h"

SQL_FUNCTION(shared_cte_validate);

static void
return_finding(ReturnSetInfo *result, const Finding *finding)
{
	bool valid = finding->violation == VIOLATION_NONE;
	bool nulls[6] = {false, finding->parent == NULL, false, false, valid, valid};
	Datum values[6] = {
		Int32GetDatum(finding->plan->plan_node_id),
		Int32GetDatum(finding->parent ? finding->parent->plan->plan_node_id : 0),
		CStringGetTextDatum(finding_node_name(finding)),
		CStringGetTextDatum(distribution_name(finding->distribution)),
		valid ? (Datum) 0 : CStringGetTextDatum(violation_rule(finding->violation)),
		valid ? (Datum) 0 : CStringGetTextDatum(violation_detail(finding->violation)),
	};

	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
}

Datum
shared_cte_validate(PG_FUNCTION_ARGS)
{
	List *decisions;
	ListCell *plan;
	ListCell *finding;

	InitMaterializedSRF(fcinfo, 0);
	foreach(plan,
			plan_statement_text(text_to_cstring(PG_GETARG_TEXT_PP(0)), &decisions))
	{
		foreach(finding, verify_plan(lfirst(plan), NIL))
			return_finding((ReturnSetInfo *) fcinfo->resultinfo, lfirst(finding));
	}
	return (Datum) 0;
}
