/*
 * node_kinds.c
 *		What the validator knows about each kind of plan node.
 */
#include "postgres.h"

#include "nodes/extensible.h"

#include "executor/adaptive_join.h"
#include "executor/parallel_reader.h"
#include "executor/producer.h"
#include "executor/reader.h"
#include "executor/recursion.h"
#include "verify/check.h"

static const NodeKind our_kinds[] = {
	{"SharedCteLookup", ROLE_ROW_BY_ROW},
	{"SharedCteMemoize", ROLE_ROW_BY_ROW},
	{"SharedCteAdaptiveJoin", ROLE_DRIVEN},
	{"SharedCteFeed", ROLE_SCAN},
	{"SharedCteCutoff", ROLE_ROW_BY_ROW, .leader_only = true},
	{"SharedCteChangeover", ROLE_WHOLE, .leader_only = true},
	{"SharedCteColumnPicker", ROLE_ROW_BY_ROW},
	{"SharedCteReplay", ROLE_SCAN, .leader_only = true},
	{"SharedCteRunningAggregate", ROLE_WHOLE, .leader_only = true},
	{"SharedCteTap", ROLE_ROW_BY_ROW, .leader_only = true},
	{"SharedCteNotes", ROLE_SCAN},
	{"SharedCteParallelReader", ROLE_PARALLEL_READER},
	{"SharedCteProducer", ROLE_ROW_BY_ROW},
	{"SharedCteReader", ROLE_READER, .leader_only = true},
	{"SharedCteRecursion", ROLE_RECURSION},
	{"SharedCteRemoteLookup", ROLE_WHOLE, .leader_only = true},
	{"SharedCteWorkTable", ROLE_WORK_TABLE},
};

static const NodeKind *
custom_scan_kind(const CustomScan *scan)
{
	static const NodeKind unknown = {"Custom Scan", ROLE_UNKNOWN};

	for (size_t i = 0; i < lengthof(our_kinds); i++)
	{
		if (strcmp(scan->methods->CustomName, our_kinds[i].name) == 0)
			return &our_kinds[i];
	}
	return &unknown;
}

#define KIND(type, ...)                                                                \
	case T_##type:                                                                     \
	{                                                                                  \
		static const NodeKind kind = {__VA_ARGS__};                                    \
		return &kind;                                                                  \
	}

const NodeKind *
node_kind(const Plan *plan)
{
	switch (nodeTag(plan))
	{
		KIND(Agg, "Aggregate", ROLE_GROUP)
		KIND(Append, "Append", ROLE_APPEND)
		KIND(BitmapAnd, "BitmapAnd", ROLE_SCAN)
		KIND(BitmapHeapScan, "Bitmap Heap Scan", ROLE_SCAN)
		KIND(BitmapIndexScan, "Bitmap Index Scan", ROLE_SCAN)
		KIND(BitmapOr, "BitmapOr", ROLE_SCAN)
		KIND(CteScan, "CTE Scan", ROLE_READER, .leader_only = true)
		KIND(ForeignScan, "Foreign Scan", ROLE_UNKNOWN)
		KIND(FunctionScan, "Function Scan", ROLE_SCAN)
		KIND(Gather, "Gather", ROLE_GATHER, .leader_only = true)
		KIND(GatherMerge, "Gather Merge", ROLE_GATHER, .leader_only = true)
		KIND(Group, "Group", ROLE_GROUP)
		KIND(Hash, "Hash", ROLE_HASH)
		KIND(HashJoin, "Hash Join", ROLE_JOIN)
		KIND(IncrementalSort, "Incremental Sort", ROLE_ROW_BY_ROW)
		KIND(IndexOnlyScan, "Index Only Scan", ROLE_SCAN)
		KIND(IndexScan, "Index Scan", ROLE_SCAN)
		KIND(Limit, "Limit", ROLE_LIMIT)
		KIND(LockRows, "LockRows", ROLE_WHOLE, .leader_only = true)
		KIND(Material, "Materialize", ROLE_ROW_BY_ROW)
		KIND(Memoize, "Memoize", ROLE_ROW_BY_ROW)
		KIND(MergeAppend, "Merge Append", ROLE_APPEND)
		KIND(MergeJoin, "Merge Join", ROLE_JOIN)
		KIND(ModifyTable, "ModifyTable", ROLE_WHOLE, .leader_only = true)
		KIND(NamedTuplestoreScan, "Named Tuplestore Scan", ROLE_SCAN,
			 .leader_only = true)
		KIND(NestLoop, "Nested Loop", ROLE_JOIN)
		KIND(ProjectSet, "ProjectSet", ROLE_ROW_BY_ROW)
		KIND(RecursiveUnion, "Recursive Union", ROLE_RECURSION)
		KIND(Result, "Result", ROLE_ROW_BY_ROW)
		KIND(SampleScan, "Sample Scan", ROLE_SCAN)
		KIND(SeqScan, "Seq Scan", ROLE_SCAN)
		KIND(SetOp, "SetOp", ROLE_WHOLE)
		KIND(Sort, "Sort", ROLE_ROW_BY_ROW)
		KIND(SubqueryScan, "Subquery Scan", ROLE_ROW_BY_ROW)
		KIND(TableFuncScan, "Table Function Scan", ROLE_SCAN)
		KIND(TidRangeScan, "Tid Range Scan", ROLE_SCAN)
		KIND(TidScan, "Tid Scan", ROLE_SCAN)
		KIND(Unique, "Unique", ROLE_GROUP)
		KIND(ValuesScan, "Values Scan", ROLE_SCAN)
		KIND(WindowAgg, "WindowAgg", ROLE_WINDOW)
		KIND(WorkTableScan, "WorkTable Scan", ROLE_WORK_TABLE)
		case T_CustomScan:
			return custom_scan_kind((const CustomScan *) plan);
		default:
			elog(ERROR, "unrecognized plan node type: %d", (int) nodeTag(plan));
	}
}

int
producer_read_by(const Plan *reader)
{
	if (IsA(reader, CteScan))
		return ((const CteScan *) reader)->ctePlanId;
	return intVal(
		list_nth(((const CustomScan *) reader)->custom_private, READER_PLAN_ID));
}

/* Core's scans and our readers each expect their own kind of store in a parameter. */
bool
producer_suits_reader(const Plan *producer, const Plan *reader)
{
	bool has_spool = strcmp(node_kind(producer)->name, "SharedCteProducer") == 0;

	if (IsA(reader, CteScan))
		return !has_spool;
	return has_spool && equal(list_nth(((const CustomScan *) producer)->custom_private,
									   PRODUCER_PARAM_ID),
							  list_nth(((const CustomScan *) reader)->custom_private,
									   READER_PARAM_ID));
}

int
work_table_param(const Plan *plan)
{
	List *fields;

	if (IsA(plan, RecursiveUnion))
		return ((const RecursiveUnion *) plan)->wtParam;
	if (IsA(plan, WorkTableScan))
		return ((const WorkTableScan *) plan)->wtParam;

	fields = ((const CustomScan *) plan)->custom_private;
	if (node_kind(plan)->role == ROLE_RECURSION)
		return linitial_node(RecursiveUnion, fields)->wtParam;
	return intVal(list_nth(fields, WORK_TABLE_PARAM));
}

/* The parameters in which the node gives its inputs keys. */
List *
key_params(const Plan *plan)
{
	const CustomScan *join = (const CustomScan *) plan;

	if (!IsA(plan, CustomScan) ||
		strcmp(node_kind(plan)->name, "SharedCteAdaptiveJoin") != 0)
		return NIL;
	if (list_length(join->custom_private) > ADAPTIVE_JOIN_CENSUS)
		return list_nth(list_nth(join->custom_private, ADAPTIVE_JOIN_CENSUS),
						CENSUS_KEY_PARAMS);
	return adaptive_join_batch_param(join) >= 0
			   ? list_make1_int(adaptive_join_batch_param(join))
			   : NIL;
}

bool
parallel_reader_is_partial(const Plan *reader)
{
	return boolVal(list_nth(((const CustomScan *) reader)->custom_private,
							PARALLEL_READER_PARTIAL));
}

/* The input of a node that has one at most. */
Plan *
scanned_input(const Plan *plan)
{
	return IsA(plan, SubqueryScan) ? ((const SubqueryScan *) plan)->subplan
								   : plan->lefttree;
}

bool
gather_has_many_participants(const Plan *gather)
{
	if (IsA(gather, GatherMerge))
		return ((const GatherMerge *) gather)->num_workers > 0;
	return ((const Gather *) gather)->num_workers > 0 &&
		   !((const Gather *) gather)->single_copy;
}
