/*
 * layout.c
 *		How the arms of an Append correspond to the partitions of a table.
 *
 * An arm may be more than a scan: it may sort, join or aggregate.  What matters
 * is that one of its columns is always the key of a row of one partition.
 */
#include "postgres.h"

#include "access/hash.h"
#include "access/table.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "partitioning/partbounds.h"
#include "partitioning/partdesc.h"
#include "utils/lsyscache.h"
#include "utils/partcache.h"
#include "utils/rel.h"

#include "base/compat.h"
#include "base/plan_kinds.h"
#include "base/plan_walker.h"
#include "export/intern.h"
#include "export/layout.h"
#include "export/node_fields.h"
#include "verify/verify.h"

/* A column of an arm, in terms of the columns of a partitioned table. */
typedef struct Trace
{
	PlannedStmt *stmt;
	AppendRelInfo **parents;
	Plan *plan; /* whose expression is being read */

	bool failed;
	Index table;	 /* the range table's entry for the partitioned table */
	Index partition; /* and that for the child of it that the columns come from */
} Trace;

static Node *
fail(Trace *trace)
{
	trace->failed = true;
	return NULL;
}

static bool
is_partitioned(const Trace *trace, Index rti)
{
	RangeTblEntry *rte = rt_fetch(rti, trace->stmt->rtable);

	return rte->rtekind == RTE_RELATION && rte->relkind == RELKIND_PARTITIONED_TABLE;
}

/* A partition key calls its table relation 1. */
static Node *
trace_table_column(Trace *trace, const Var *var)
{
	Index table = var->varno;
	Index partition = 0;
	AttrNumber column = var->varattno;
	const AppendRelInfo *link;

	while ((link = trace->parents[table]) != NULL &&
		   is_partitioned(trace, link->parent_relid))
	{
		if (column < 1 || column > link->num_child_cols)
			return fail(trace);
		column = link->parent_colnos[column - 1];
		partition = table;
		table = link->parent_relid;
	}
	if (partition == 0 || (trace->partition != 0 && trace->partition != partition))
		return fail(trace);

	trace->table = table;
	trace->partition = partition;
	return (Node *) makeVar(1, column, var->vartype, var->vartypmod, var->varcollid, 0);
}

/* The input that a Var reads, or NULL if the node may put nulls in its place. */
static Plan *
faithful_input(Plan *plan, int varno)
{
	if (is_join(plan))
	{
		JoinType type = ((Join *) plan)->jointype;
		bool extends_outer = type == JOIN_RIGHT || is_right_anti_join(type);
		bool extends_inner = type == JOIN_LEFT || type == JOIN_ANTI;

		if (type == JOIN_FULL || (varno == OUTER_VAR ? extends_outer : extends_inner))
			return NULL;
		return varno == OUTER_VAR ? plan->lefttree : plan->righttree;
	}

	switch (nodeTag(plan))
	{
		case T_Agg:
			return ((Agg *) plan)->groupingSets == NIL ? plan->lefttree : NULL;
		case T_Gather:
		case T_GatherMerge:
		case T_Group:
		case T_Hash:
		case T_IncrementalSort:
		case T_Material:
		case T_Memoize:
		case T_Result:
		case T_Sort:
		case T_Unique:
			return plan->lefttree;
		default:
			return NULL;
	}
}

static Node *trace_column(Trace *trace, Plan *plan, List *columns, AttrNumber column);

static Node *
trace_expression(Node *node, void *context)
{
	Trace *trace = context;
	Plan *plan = trace->plan;
	Var *var = (Var *) node;
	Plan *input;

	if (node == NULL || trace->failed)
		return NULL;
	if (!IsA(node, Var))
		return expression_tree_mutator(node, trace_expression, context);

	if (!IS_SPECIAL_VARNO(var->varno))
		return trace_table_column(trace, var);
	if (var->varno == INDEX_VAR && IsA(plan, IndexOnlyScan))
		return trace_column(trace, plan, ((IndexOnlyScan *) plan)->indextlist,
							var->varattno);

	input = var->varno == INDEX_VAR ? NULL : faithful_input(plan, var->varno);
	return input ? trace_column(trace, input, input->targetlist, var->varattno)
				 : fail(trace);
}

static Node *
trace_column(Trace *trace, Plan *plan, List *columns, AttrNumber column)
{
	TargetEntry *entry = get_tle_by_resno(columns, column);
	Plan *user = trace->plan;
	Node *result;

	check_stack_depth();
	if (entry == NULL)
		return fail(trace);
	trace->plan = plan;
	result = trace_expression((Node *) entry->expr, trace);
	trace->plan = user;
	return result;
}

static Node *
trace_arm(Trace *trace, Plan *arm, AttrNumber column)
{
	Node *result;

	*trace = (Trace){trace->stmt, trace->parents};
	result = trace_column(trace, arm, arm->targetlist, column);
	if (trace->failed || trace->table == 0)
		return NULL;
	while (IsA(result, RelabelType))
		result = (Node *) ((RelabelType *) result)->arg;
	return result;
}

static List *
key_expressions(PartitionKey key)
{
	List *result = NIL;
	int computed = 0;

	for (int i = 0; i < key->partnatts; i++)
	{
		if (key->partattrs[i] == 0)
			result = lappend(result, list_nth(key->partexprs, computed++));
		else
			result =
				lappend(result, makeVar(1, key->partattrs[i], key->parttypid[i],
										key->parttypmod[i], key->parttypcoll[i], 0));
	}
	return result;
}

/*
 * Is the column this expression in every arm, always over the same table?  Notes
 * each arm's entry for its partition, which must be the same for all the keys.
 */
static bool
column_is_key(Trace *trace, List *arms, AttrNumber column, Node *key, Index table,
			  int *partitions, bool is_first_key)
{
	ListCell *cell;

	foreach(cell, arms)
	{
		int *partition = &partitions[foreach_current_index(cell)];

		CHECK_FOR_INTERRUPTS();
		if (!equal(trace_arm(trace, lfirst(cell), column), key) ||
			trace->table != table ||
			(!is_first_key && *partition != (int) trace->partition))
			return false;
		*partition = (int) trace->partition;
	}
	return true;
}

static DivisionKey *
make_division_key(PartitionKey key, int position, AttrNumber column)
{
	DivisionKey *result = palloc(sizeof(DivisionKey));
	Oid type = key->partopcintype[position];

	result->column = column;
	result->collation = key->partcollation[position];
	result->equality = get_opfamily_member(key->partopfamily[position], type, type,
										   key->strategy == PARTITION_STRATEGY_HASH
											   ? HTEqualStrategyNumber
											   : BTEqualStrategyNumber);
	return result;
}

/* Replaces entries of the range table by positions among the table's partitions. */
static bool
number_partitions(PlannedStmt *stmt, Layout *layout, int arm_count,
				  PartitionDesc partitions)
{
	HTAB *positions = intern_table_create();

	for (int i = 0; i < partitions->nparts; i++)
		*intern(positions, &partitions->oids[i], sizeof(Oid)) = i + 1;
	for (int i = 0; i < arm_count; i++)
	{
		Oid partition = rt_fetch(layout->partitions[i], stmt->rtable)->relid;

		layout->partitions[i] = (int) *intern(positions, &partition, sizeof(Oid)) - 1;
		if (layout->partitions[i] < 0)
			return false;
	}
	layout->partition_count = partitions->nparts;
	return true;
}

static Layout *
layout_for_table(Trace *trace, Plan *append, Index table)
{
	List *arms = *arms_address(append);
	Layout *layout = palloc0(sizeof(Layout));
	Relation relation = table_open(rt_fetch(table, trace->stmt->rtable)->relid, NoLock);
	PartitionKey key = RelationGetPartitionKey(relation);
	bool found;
	ListCell *cell;

	layout->table = RelationGetRelid(relation);
	layout->partitions = palloc(list_length(arms) * sizeof(int));

	foreach(cell, key_expressions(key))
	{
		int position = foreach_current_index(cell);

		for (AttrNumber column = 1; column <= list_length(append->targetlist); column++)
		{
			if (column_is_key(trace, arms, column, lfirst(cell), table,
							  layout->partitions, position == 0))
			{
				layout->keys =
					lappend(layout->keys, make_division_key(key, position, column));
				break;
			}
		}
	}
	found = list_length(layout->keys) == key->partnatts &&
			number_partitions(trace->stmt, layout, list_length(arms),
							  RelationGetPartitionDesc(relation, true));

	table_close(relation, NoLock);
	return found ? layout : NULL;
}

Layout *
find_layout(PlannedStmt *stmt, AppendRelInfo **parents, Plan *append)
{
	Trace trace = {stmt, parents};
	List *tried = NIL;

	/* Arms that are joins have columns of several tables. */
	for (AttrNumber column = 1; column <= list_length(append->targetlist); column++)
	{
		Layout *layout;

		if (trace_arm(&trace, linitial(*arms_address(append)), column) == NULL ||
			list_member_int(tried, (int) trace.table))
			continue;
		tried = lappend_int(tried, (int) trace.table);
		layout = layout_for_table(&trace, append, trace.table);
		if (layout != NULL)
			return layout;
	}
	return NULL;
}

static bool
keys_match(PartitionKey a, PartitionKey b)
{
	if (a->strategy != b->strategy || a->partnatts != b->partnatts)
		return false;
	for (int i = 0; i < a->partnatts; i++)
	{
		if (a->partopfamily[i] != b->partopfamily[i] ||
			a->partopcintype[i] != b->partopcintype[i] ||
			a->partcollation[i] != b->partcollation[i] ||
			getBaseType(a->parttypid[i]) != getBaseType(b->parttypid[i]))
			return false;
	}
	return true;
}

bool
layouts_match(const Layout *a, const Layout *b)
{
	Relation first = table_open(a->table, NoLock);
	Relation second = table_open(b->table, NoLock);
	PartitionKey key = RelationGetPartitionKey(first);
	bool match =
		a->partition_count == b->partition_count &&
		keys_match(key, RelationGetPartitionKey(second)) &&
		partition_bounds_equal(key->partnatts, key->parttyplen, key->parttypbyval,
							   RelationGetPartitionDesc(first, true)->boundinfo,
							   RelationGetPartitionDesc(second, true)->boundinfo);

	table_close(second, NoLock);
	table_close(first, NoLock);
	return match;
}
