/*
 * verify.c
 *		The validator's entry point, and its vocabulary.
 */
#include "postgres.h"

#include "nodes/extensible.h"

#include "verify/check.h"

/* Users' programs match on the rules' names. */
static const struct
{
	const char *rule;
	const char *detail;
} violations[] = {
	[VIOLATION_DUPLICATE_ID] = {"unique node id", "another node has the same id"},
	[VIOLATION_NO_PRODUCER] = {"reader has producer",
							   "no node above it lists the CTE that it reads"},
	[VIOLATION_NO_RECURSION] = {"work table has recursion",
								"no node above it fills the work table that it reads"},
	[VIOLATION_NO_SUBPLAN] = {"subplan exists",
							  "it uses a subplan that the statement lacks"},
	[VIOLATION_NO_PARAMETER_SOURCE] = {"parameter has source",
									   "it uses a parameter that nothing sets"},
	[VIOLATION_PARAMETER_NOT_SENT] = {"workers have parameter",
									  "it uses a parameter that only the leader has"},
	[VIOLATION_PARAMETER_NOT_WATCHED] =
		{"parameter causes rescan",
		 "it is not told when a parameter that it depends on changes"},
	[VIOLATION_SUBPLAN_NOT_SENT] = {"workers have subplan",
									"it uses a subplan that only the leader has"},
	[VIOLATION_NO_GATHER] = {"parallel node has gather",
							 "it is parallel-aware, and no Gather is above it"},
	[VIOLATION_LEADER_ONLY] = {"leader only",
							   "it is below a Gather, and workers cannot run it"},
	[VIOLATION_REPEATED_ROWS] =
		{"partitioned input",
		 "its input is replicated, so it would get each row from every participant"},
	[VIOLATION_MIXED_APPEND] =
		{"arms agree",
		 "it divides its rows, yet every participant runs one of its arms"},
	[VIOLATION_SHARED_HASH] = {"shared hash",
							   "only one of it and its hash table is parallel-aware"},
	[VIOLATION_REPLICATED_SIDE] =
		{"replicated side",
		 "each participant would decide by itself which replicated rows have a match"},
	[VIOLATION_UNPAIRED_SIDES] = {"paired sides",
								  "rows that match may be in different participants"},
	[VIOLATION_RESCANNED_SHARE] = {"rescanned side",
								   "its inner side is partitioned anew by each scan"},
	[VIOLATION_NEEDS_WHOLE_INPUT] =
		{"whole input", "it needs all the rows of an input that is partitioned"},
	[VIOLATION_UNFINISHED] = {"partial aggregate is finalized",
							  "no node above it combines its partial results"},
};

const char *
violation_rule(Violation violation)
{
	return violations[violation].rule;
}

const char *
violation_detail(Violation violation)
{
	return violations[violation].detail;
}

const char *
distribution_name(Distribution distribution)
{
	static const char *const names[] = {
		[DISTRIBUTION_SINGLE] = "single",
		[DISTRIBUTION_REPLICATED] = "replicated",
		[DISTRIBUTION_PARTITIONED] = "partitioned",
		[DISTRIBUTION_UNKNOWN] = "unknown",
	};

	return names[distribution];
}

const char *
finding_node_name(const Finding *finding)
{
	if (IsA(finding->plan, CustomScan))
		return ((const CustomScan *) finding->plan)->methods->CustomName;
	return node_kind(finding->plan)->name;
}

List *
verify_plan(PlannedStmt *stmt, List *divisions)
{
	Check check = {.stmt = stmt};

	if (check_structure(&check))
	{
		/* A task has workers of its own. */
		check_distribution(&check, NIL);
		if (divisions != NIL)
			check_distribution(&check, divisions);
	}
	return check.nodes;
}

const Finding *
first_violation(PlannedStmt *stmt)
{
	Check check = {.stmt = stmt};
	ListCell *cell;

	if (check_structure(&check) && check.has_phases)
		check_distribution(&check, NIL);

	foreach(cell, check.nodes)
	{
		const Finding *finding = lfirst(cell);

		if (finding->violation != VIOLATION_NONE)
			return finding;
	}
	return NULL;
}
