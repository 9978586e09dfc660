/*
 * compat.h
 *		Every difference between the supported server versions.
 *
 * Older servers are given the newest name or signature where there is one.
 */
#ifndef SHARED_CTE_COMPAT_H
#define SHARED_CTE_COMPAT_H

#if PG_VERSION_NUM < 150000 || PG_VERSION_NUM >= 190000
#error "shared_cte supports PostgreSQL 15 to 18"
#endif

#include "commands/explain.h"
#include "executor/executor.h"
#include "nodes/execnodes.h"
#include "nodes/plannodes.h"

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

/* On 15 a CustomScan always starts with a virtual scan slot. */
#if PG_VERSION_NUM >= 160000
#define request_slot_ops(state, ops) ((state)->slotOps = (ops))
#else
#define request_slot_ops(state, ops) ((void) (ops))
#endif

/* MERGE's join condition is a field of the plan from 17. */
#if PG_VERSION_NUM >= 170000
#define merge_join_conditions(modify) ((modify)->mergeJoinConditions)
#else
#define merge_join_conditions(modify) NIL
#endif

/* 18 moved the steps of run-time partition pruning from the nodes to the statement. */
#if PG_VERSION_NUM >= 180000
#define partition_prune_info(stmt, append)                                             \
	((append)->part_prune_index < 0                                                    \
		 ? NULL                                                                        \
		 : (PartitionPruneInfo *) list_nth((stmt)->partPruneInfos,                     \
										   (append)->part_prune_index))
#else
#define partition_prune_info(stmt, append) ((append)->part_prune_info)
#endif

/* 18 lets the caller name the kind of slot that it will look up. */
#if PG_VERSION_NUM < 180000
#define BuildTupleHashTable(parent, descriptor, slot_ops, ...)                         \
	BuildTupleHashTableExt(parent, descriptor, __VA_ARGS__)
#endif

/* Given a join type that depends on which inner rows have a match in any worker. */
#if PG_VERSION_NUM >= 160000
#define parallel_hash_finds_unmatched_rows(type)                                       \
	((type) == JOIN_RIGHT || (type) == JOIN_FULL || (type) == JOIN_RIGHT_ANTI)
#else
#define parallel_hash_finds_unmatched_rows(type) false
#endif

#endif /* SHARED_CTE_COMPAT_H */
