/*
 * compat.h
 *		Every difference between the supported server versions.
 *
 * Older servers are given the newest name or signature where there is one.
 */
#ifndef SHARED_CTE_BASE_COMPAT_H
#define SHARED_CTE_BASE_COMPAT_H

#if PG_VERSION_NUM < 150000 || PG_VERSION_NUM >= 190000
#error "shared_cte supports PostgreSQL 15 to 18"
#endif

#include "access/genam.h"
#include "access/htup_details.h"
#include "commands/explain.h"
#include "executor/executor.h"
#include "nodes/execnodes.h"
#include "nodes/plannodes.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"

#if PG_VERSION_NUM >= 160000
#include "nodes/queryjumble.h"
#else
#include "utils/queryjumble.h"
#endif

#if PG_VERSION_NUM >= 180000
#include "commands/explain_format.h"
#include "commands/explain_state.h"
#endif

/* 15 does not expect a library to hide its symbols. */
#if PG_VERSION_NUM < 160000
#undef PGDLLEXPORT
#define PGDLLEXPORT __attribute__((visibility("default")))
#endif

#define SQL_FUNCTION(name)                                                             \
	extern PGDLLEXPORT Datum name(PG_FUNCTION_ARGS);                                   \
	PG_FUNCTION_INFO_V1(name)

/* On 15 a setting's check hook allocates with malloc(). */
#if PG_VERSION_NUM < 160000
#define guc_malloc(level, size) malloc(size)
#define guc_free(pointer) free(pointer)
#endif

/* On 15 a CustomScan always starts with a virtual scan slot. */
#if PG_VERSION_NUM >= 160000
#define request_slot_ops(state, ops) ((state)->slotOps = (ops))
#else
#define request_slot_ops(state, ops) ((void) (ops))
#endif

/* From 18 a plan counts its disabled nodes, instead of adding to its cost. */
#if PG_VERSION_NUM >= 180000
#define copy_disabled_nodes(to, from) ((to)->disabled_nodes = (from)->disabled_nodes)
#else
#define copy_disabled_nodes(to, from) ((void) 0)
#endif

/* MERGE's join condition is a field of the Query and of the plan from 17. */
#if PG_VERSION_NUM >= 170000
#define merge_join_conditions(modify) ((modify)->mergeJoinConditions)
#define merge_join_condition(query) ((query)->mergeJoinCondition)
#else
#define merge_join_conditions(modify) NIL
#define merge_join_condition(query) NULL
#endif

/*
 * 18 moved the steps of run-time partition pruning from the nodes to the statement,
 * which lacks them while it is being planned.
 */
#if PG_VERSION_NUM >= 180000
#define partition_prune_info(stmt, append)                                             \
	((append)->part_prune_index < 0 || (stmt)->partPruneInfos == NIL                   \
		 ? NULL                                                                        \
		 : (PartitionPruneInfo *) list_nth((stmt)->partPruneInfos,                     \
										   (append)->part_prune_index))
#else
#define partition_prune_info(stmt, append) ((append)->part_prune_info)
#endif

/* From 17 on, EXPLAIN shows a parameter by the name of the initplan that sets it. */
#if PG_VERSION_NUM >= 170000
#define initplan_name(plan_id, param_id) psprintf("InitPlan %d", plan_id)
#else
#define initplan_name(plan_id, param_id)                                               \
	psprintf("InitPlan %d (returns $%d)", plan_id, param_id)
#endif

#if PG_VERSION_NUM >= 180000
#define clear_partition_pruning(append) ((append)->part_prune_index = -1)
#else
#define clear_partition_pruning(append) ((append)->part_prune_info = NULL)
#endif

/* 18 says of a merge join's key whether it is reversed, and not by which strategy. */
#if PG_VERSION_NUM >= 180000
#define merges_descending(join, i) ((join)->mergeReversals[i])
#else
#define merges_descending(join, i)                                                     \
	((join)->mergeStrategies[i] == BTGreaterStrategyNumber)
#endif

/* Right anti joins came in 16, and right semi joins in 18. */
#if PG_VERSION_NUM >= 160000
#define is_right_anti_join(type) ((type) == JOIN_RIGHT_ANTI)
#else
#define is_right_anti_join(type) false
#endif
#if PG_VERSION_NUM >= 180000
#define is_right_semi_join(type) ((type) == JOIN_RIGHT_SEMI)
#else
#define is_right_semi_join(type) false
#endif

/* 18 lets the caller name the kind of slot that it will look up. */
#if PG_VERSION_NUM < 180000
#define BuildTupleHashTable(parent, descriptor, slot_ops, ...)                         \
	BuildTupleHashTableExt(parent, descriptor, __VA_ARGS__)
#endif

/* 18 has a third state: a NOT NULL constraint that has not been validated. */
#if PG_VERSION_NUM >= 180000
#define column_nullability(descriptor, i)                                              \
	(TupleDescCompactAttr(descriptor, i)->attnullability)
#else
#define column_nullability(descriptor, i) (TupleDescAttr(descriptor, i)->attnotnull)
#define ATTNULLABLE_VALID true
#endif

/* 18 can count an index scan's searches for EXPLAIN. */
#if PG_VERSION_NUM < 180000
#define index_beginscan(table, index, snapshot, instrumentation, keys, orders)         \
	index_beginscan(table, index, snapshot, keys, orders)
#endif

/* Given a join type that depends on which inner rows have a match in any worker. */
#if PG_VERSION_NUM >= 160000
#define parallel_hash_finds_unmatched_rows(type)                                       \
	((type) == JOIN_RIGHT || (type) == JOIN_FULL || (type) == JOIN_RIGHT_ANTI)
#else
#define parallel_hash_finds_unmatched_rows(type) false
#endif

/* 16 merged the privilege checks of most kinds of object.  We ask about functions. */
#if PG_VERSION_NUM < 160000
#define object_aclcheck(catalog, function, role, mode)                                 \
	pg_proc_aclcheck(function, role, mode)
#endif

/* From 16, a member of a role need not be allowed to become it. */
#if PG_VERSION_NUM < 160000
#define member_can_set_role(member, role) is_member_of_role(member, role)
#endif

/*
 * 16 moved the privileges that a table needs from its range table entry to a
 * list beside the range table.  permissions_of() is NULL if it needs none.
 */
#if PG_VERSION_NUM >= 160000
#define query_permissions(query) ((query)->rteperminfos)
#define plan_permissions(stmt) ((stmt)->permInfos)
#else
typedef RangeTblEntry RTEPermissionInfo;
#define query_permissions(query) ((query)->rtable)
#define plan_permissions(stmt) ((stmt)->rtable)
#endif

static inline RTEPermissionInfo *
permissions_of(RangeTblEntry *rte, List *permissions)
{
#if PG_VERSION_NUM >= 160000
	return rte->perminfoindex ? list_nth(permissions, rte->perminfoindex - 1) : NULL;
#else
	return rte->requiredPerms ? rte : NULL;
#endif
}

/* Append an entry to a range table, and what permissions_of() gave to its list. */
static inline void
append_range_entry(List **rtable, List **permissions, RangeTblEntry *rte,
				   RTEPermissionInfo *required)
{
	*rtable = lappend(*rtable, rte);
#if PG_VERSION_NUM >= 160000
	if (required != NULL)
	{
		*permissions = lappend(*permissions, copyObject(required));
		rte->perminfoindex = list_length(*permissions);
	}
#endif
}

/* Makes a query read the scan's table, and reach its server as the scan's user. */
static inline void
add_table_of_foreign_scan(Query *query, RangeTblEntry *table, const ForeignScan *scan)
{
	RTEPermissionInfo *required = NULL;

#if PG_VERSION_NUM >= 160000
	required = makeNode(RTEPermissionInfo);
	required->relid = table->relid;
	required->checkAsUser = scan->checkAsUser;
#endif
	table->inh = false;
	append_range_entry(&query->rtable, &query_permissions(query), table, required);
}

/* The user as whom a scan reaches the table's server; invalid for the current one. */
static inline Oid
foreign_scan_user(const ForeignScan *scan, const RangeTblEntry *table)
{
#if PG_VERSION_NUM >= 160000
	return scan->checkAsUser;
#else
	return table->checkAsUser;
#endif
}

/* From 18, a grouped query refers to its keys through an entry of the range table. */
static inline Node *
expand_group_keys(Query *query, Node *expression)
{
#if PG_VERSION_NUM >= 180000
	if (query->hasGroupRTE)
		return flatten_group_exprs(NULL, query, expression);
#endif
	return expression;
}

/* From 18, a generated column may be computed each time that it is read. */
#if PG_VERSION_NUM >= 180000
#define is_virtual_column(table, column)                                               \
	(get_attgenerated(table, column) == ATTRIBUTE_GENERATED_VIRTUAL)
#else
#define is_virtual_column(table, column) false
#endif

/* The keys in the entry that expand_group_keys() reads, which is the last; else NIL. */
static inline List *
rte_group_keys(const RangeTblEntry *rte)
{
#if PG_VERSION_NUM >= 180000
	return rte->groupexprs;
#else
	return NIL;
#endif
}

/* 16 lets the caller say that the scan only passes its subquery's rows on. */
#if PG_VERSION_NUM < 160000
#define create_subqueryscan_path(root, rel, subpath, trivial, pathkeys, outer)         \
	create_subqueryscan_path(root, rel, subpath, pathkeys, outer)
#endif

/* 18 can leave room in front of a minimal tuple. */
#if PG_VERSION_NUM < 180000
#define heap_form_minimal_tuple(descriptor, values, nulls, extra)                      \
	heap_form_minimal_tuple(descriptor, values, nulls)
#endif

/* For a query whose range table no longer has that entry. */
#if PG_VERSION_NUM >= 180000
#define forget_group_entry(query) ((query)->hasGroupRTE = false)
#else
#define forget_group_entry(query) ((void) 0)
#endif

/* For taking a statement apart, and putting it together again. */
#if PG_VERSION_NUM >= 180000
#define forget_statement_pruning(stmt)                                                 \
	((stmt)->partPruneInfos = NIL, (stmt)->unprunableRelids = NULL)
#define set_partition_pruning(stmt, append, steps)                                     \
	((append)->part_prune_index = list_length((stmt)->partPruneInfos),                 \
	 (stmt)->partPruneInfos = lappend((stmt)->partPruneInfos, steps))
#define allow_all_relations(stmt)                                                      \
	((stmt)->unprunableRelids = bms_add_range(NULL, 1, list_length((stmt)->rtable)))
#else
#define forget_statement_pruning(stmt) ((void) 0)
#define set_partition_pruning(stmt, append, steps) ((append)->part_prune_info = (steps))
#define allow_all_relations(stmt) ((void) 0)
#endif

/* 18 renamed this field of SetOp, and dropped an argument of ExecutorRun. */
#if PG_VERSION_NUM >= 180000
#define set_operation_columns cmpColIdx
#define run_executor_once(query) ExecutorRun(query, ForwardScanDirection, 0)
#define EXECUTE_ONCE_PARAMETER
#define EXECUTE_ONCE_ARGUMENT
#else
#define set_operation_columns dupColIdx
#define run_executor_once(query) ExecutorRun(query, ForwardScanDirection, 0, true)
#define EXECUTE_ONCE_PARAMETER , bool execute_once
#define EXECUTE_ONCE_ARGUMENT , execute_once
#endif

/* EXPLAIN (GENERIC_PLAN), which has no values for parameters, came in 16. */
#if PG_VERSION_NUM >= 160000
#define explains_generic_plan(flags) (((flags) &EXEC_FLAG_EXPLAIN_GENERIC) != 0)
#else
#define explains_generic_plan(flags) false
#endif

/* The nodes within SQL/JSON expressions that are not expressions themselves. */
#if PG_VERSION_NUM >= 170000
#define is_json_clause(node)                                                           \
	(IsA(node, JsonFormat) || IsA(node, JsonReturning) || IsA(node, JsonBehavior))
#elif PG_VERSION_NUM >= 160000
#define is_json_clause(node) (IsA(node, JsonFormat) || IsA(node, JsonReturning))
#else
#define is_json_clause(node) false
#endif

/* merge_action() has no arguments, yet another value for each row. */
#if PG_VERSION_NUM >= 170000
#define is_merge_action_call(node) IsA(node, MergeSupportFunc)
#else
#define is_merge_action_call(node) false
#endif

/* JSON_ARRAYAGG and JSON_OBJECTAGG, which EXPLAIN cannot show without their Aggref. */
#if PG_VERSION_NUM >= 160000
#define is_json_aggregate(node)                                                        \
	(IsA(node, JsonConstructorExpr) &&                                                 \
	 ((JsonConstructorExpr *) (node))->func != NULL &&                                 \
	 IsA(((JsonConstructorExpr *) (node))->func, Aggref))
#else
#define is_json_aggregate(node) false
#endif

#endif /* SHARED_CTE_BASE_COMPAT_H */
