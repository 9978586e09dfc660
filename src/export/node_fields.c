/*
 * node_fields.c
 *		Where each kind of plan node keeps what its record shows.
 *
 * A field that is not among the clauses is exported too, but only in the native
 * field.
 */
#include "postgres.h"

#include "parser/parsetree.h"

#include "base/compat.h"
#include "export/node_fields.h"

#define FIELD(type, field, role)                                                       \
	{                                                                                  \
		T_##type, offsetof(type, field), role                                          \
	}

static const ClauseField clause_fields[] = {
	FIELD(BitmapHeapScan, bitmapqualorig, "Recheck Cond"),
	FIELD(BitmapIndexScan, indexqualorig, "Index Cond"),
	FIELD(CustomScan, custom_exprs, "Expressions"),
	FIELD(ForeignScan, fdw_exprs, "Expressions"),
	FIELD(FunctionScan, functions, "Function Call"),
	FIELD(HashJoin, hashclauses, "Hash Cond"),
	FIELD(HashJoin, join.joinqual, "Join Filter"),
	FIELD(IndexOnlyScan, indexqual, "Index Cond"),
	FIELD(IndexOnlyScan, indexorderby, "Order By"),
	FIELD(IndexScan, indexqualorig, "Index Cond"),
	FIELD(IndexScan, indexorderbyorig, "Order By"),
	FIELD(Limit, limitOffset, "Offset"),
	FIELD(Limit, limitCount, "Count"),
	FIELD(Memoize, param_exprs, "Cache Key"),
	FIELD(MergeJoin, mergeclauses, "Merge Cond"),
	FIELD(MergeJoin, join.joinqual, "Join Filter"),
	FIELD(ModifyTable, onConflictWhere, "Conflict Filter"),
	FIELD(NestLoop, join.joinqual, "Join Filter"),
	FIELD(Result, resconstantqual, "One-Time Filter"),
	FIELD(SampleScan, tablesample, "Sampling Parameters"),
	FIELD(TableFuncScan, tablefunc, "Table Function Call"),
	FIELD(TidRangeScan, tidrangequals, "TID Cond"),
	FIELD(TidScan, tidquals, "TID Alternatives"),
	FIELD(ValuesScan, values_lists, "Values"),
	FIELD(WindowAgg, startOffset, "Frame Start"),
	FIELD(WindowAgg, endOffset, "Frame End"),
	FIELD(WindowAgg, runConditionOrig, "Run Condition"),
	{T_Invalid, offsetof(Plan, qual), "Filter"},
	{T_Invalid, offsetof(Plan, initPlan), "InitPlans"},
};

/* These repeat a clause in the form that the executor wants. */
static const ClauseField native_fields[] = {
	FIELD(BitmapIndexScan, indexqual, NULL),
	FIELD(ForeignScan, fdw_recheck_quals, NULL),
	FIELD(Hash, hashkeys, NULL),
	FIELD(HashJoin, hashkeys, NULL),
	FIELD(IndexOnlyScan, recheckqual, NULL),
	FIELD(IndexScan, indexqual, NULL),
	FIELD(IndexScan, indexorderby, NULL),
	FIELD(WindowAgg, runCondition, NULL),
};

List *
native_expression_addresses(Plan *plan)
{
	List *addresses = NIL;

	for (size_t i = 0; i < lengthof(native_fields); i++)
	{
		if (native_fields[i].tag == nodeTag(plan))
			addresses =
				lappend(addresses, clause_field_address(plan, &native_fields[i]));
	}
	return addresses;
}

const ClauseField *
next_clause_field(const Plan *plan, const ClauseField *field)
{
	const ClauseField *end = clause_fields + lengthof(clause_fields);

	for (field = field ? field + 1 : clause_fields; field < end; field++)
	{
		if ((field->tag == T_Invalid || field->tag == nodeTag(plan)) &&
			*clause_field_address(unconstify(Plan *, plan), field) != NULL)
			return field;
	}
	return NULL;
}

List **
arms_address(Plan *plan)
{
	if (IsA(plan, Append))
		return &((Append *) plan)->appendplans;
	if (IsA(plan, MergeAppend))
		return &((MergeAppend *) plan)->mergeplans;
	return NULL;
}

List **
private_data_address(Plan *plan)
{
	if (IsA(plan, CustomScan))
		return &((CustomScan *) plan)->custom_private;
	if (IsA(plan, ForeignScan))
		return &((ForeignScan *) plan)->fdw_private;
	return NULL;
}

/* From 16, a set of relations also names the outer joins among them. */
static List *
without_joins(PlannedStmt *stmt, const Bitmapset *relids)
{
	List *result = NIL;

	for (int rti = -1; (rti = bms_next_member(relids, rti)) >= 0;)
	{
		if (rt_fetch(rti, stmt->rtable)->rtekind != RTE_JOIN)
			result = lappend_int(result, rti);
	}
	return result;
}

List *
node_relations(PlannedStmt *stmt, const Plan *plan)
{
	switch (nodeTag(plan))
	{
		case T_BitmapHeapScan:
		case T_BitmapIndexScan:
		case T_CteScan:
		case T_FunctionScan:
		case T_IndexOnlyScan:
		case T_IndexScan:
		case T_NamedTuplestoreScan:
		case T_SampleScan:
		case T_SeqScan:
		case T_SubqueryScan:
		case T_TableFuncScan:
		case T_TidRangeScan:
		case T_TidScan:
		case T_ValuesScan:
		case T_WorkTableScan:
			return list_make1_int((int) ((const Scan *) plan)->scanrelid);
		case T_CustomScan:
			if (((const Scan *) plan)->scanrelid != 0)
				return list_make1_int((int) ((const Scan *) plan)->scanrelid);
			return without_joins(stmt, ((const CustomScan *) plan)->custom_relids);
		case T_ForeignScan:
			return without_joins(stmt, ((const ForeignScan *) plan)->fs_relids);
		case T_ModifyTable:
			return ((const ModifyTable *) plan)->resultRelations;
		default:
			return NIL;
	}
}

Oid
node_index(const Plan *plan)
{
	switch (nodeTag(plan))
	{
		case T_BitmapIndexScan:
			return ((const BitmapIndexScan *) plan)->indexid;
		case T_IndexOnlyScan:
			return ((const IndexOnlyScan *) plan)->indexid;
		case T_IndexScan:
			return ((const IndexScan *) plan)->indexid;
		default:
			return InvalidOid;
	}
}

static List *
column_list(int count, const AttrNumber *columns)
{
	List *result = NIL;

	for (int i = 0; i < count; i++)
		result = lappend_int(result, columns[i]);
	return result;
}

List *
node_group_keys(const Plan *plan)
{
#define KEYS(type, count, columns)                                                     \
	column_list(((const type *) plan)->count, ((const type *) plan)->columns)
	List *keys;
	ListCell *cell;

	switch (nodeTag(plan))
	{
		case T_Agg:
			keys = KEYS(Agg, numCols, grpColIdx);
			foreach(cell, ((const Agg *) plan)->chain)
				keys = list_concat_unique_int(keys, node_group_keys(lfirst(cell)));
			return keys;
		case T_Group:
			return KEYS(Group, numCols, grpColIdx);
		case T_RecursiveUnion:
			return KEYS(RecursiveUnion, numCols, dupColIdx);
		case T_SetOp:
			return KEYS(SetOp, numCols, set_operation_columns);
		case T_Unique:
			return KEYS(Unique, numCols, uniqColIdx);
		case T_WindowAgg:
			return KEYS(WindowAgg, partNumCols, partColIdx);
		default:
			return NIL;
	}
#undef KEYS
}

AppendRelInfo **
index_parents(PlannedStmt *stmt)
{
	AppendRelInfo **parents = palloc0((list_length(stmt->rtable) + 1) * sizeof(void *));
	ListCell *cell;

	foreach(cell, stmt->appendRelations)
		parents[lfirst_node(AppendRelInfo, cell)->child_relid] = lfirst(cell);
	return parents;
}
