/*
 * labeling.c
 *		Telling shared_cte_stats what came of planning a statement.
 */
#include "postgres.h"

#include "context/decision.h"
#include "search/fallback.h"
#include "search/labeling.h"
#include "stats/label.h"

uint32
applied_optimizations(List *decisions)
{
	uint32 bits = 0;
	ListCell *cell;

	foreach(cell, decisions)
	{
		const Decision *decision = lfirst(cell);

		Assert(decision->optimization < sizeof(bits) * BITS_PER_BYTE);
		if (decision->applied)
			bits |= 1U << decision->optimization;
	}
	return bits;
}

static double
milliseconds_since(instr_time start)
{
	instr_time elapsed;

	INSTR_TIME_SET_CURRENT(elapsed);
	INSTR_TIME_SUBTRACT(elapsed, start);
	return INSTR_TIME_GET_MILLISEC(elapsed);
}

void
label_plan(const Planning *planning, PlannedStmt *stmt, int64 query_id)
{
	const Tally *tally = planning->tally;
	const Candidate *chosen = planning->candidate;
	uint32 optimizations = applied_optimizations(chosen ? chosen->decisions : NIL);
	bool was_invalid = planning->takeover != NULL &&
					   planning->takeover->code == REASON_VALIDATION_FAILED;
	Label label;

	if (optimizations == 0 && tally->plans <= 1 && !was_invalid)
		return;

	label = (Label){
		.query_id = query_id,
		.planning_ms = (float4) milliseconds_since(tally->first_plan_time),
		.optimizations = optimizations,
		.is_observed = tally->is_observing,
		.replaces_invalid_plan = was_invalid,
		.is_fallback = was_invalid && !tally->is_observing,
	};
	for (; stmt != NULL; stmt = fallback_plan(stmt))
	{
		label_attach(stmt, &label);
		label.is_fallback = true;
	}
}
