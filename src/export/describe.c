/*
 * describe.c
 *		The typed fields of records, which are for readers other than the server.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "mb/pg_wchar.h"
#include "utils/lsyscache.h"

#include "base/compat.h"
#include "export/describe.h"
#include "export/node_fields.h"
#include "verify/verify.h"

char *
to_record_string(const char *text)
{
	if (text == NULL)
		text = "";
	return pg_server_to_any(text, (int) strlen(text), PG_UTF8);
}

char *
from_record_string(const char *text)
{
	return pg_any_to_server(text, (int) strlen(text), PG_UTF8);
}

DagProperty *
make_property(const char *name, const char *value)
{
	DagProperty *property = new_record(property);

	property->name = to_record_string(name);
	property->value = to_record_string(value);
	return property;
}

static void
add_property(DagNode *record, const char *name, const char *value)
{
	record_append(record, properties, make_property(name, value));
}

static SharedCte__Dag__JoinType
join_type(const Join *join)
{
	switch (join->jointype)
	{
		case JOIN_LEFT:
			return DAG(JOIN_TYPE, LEFT);
		case JOIN_RIGHT:
			return DAG(JOIN_TYPE, RIGHT);
		case JOIN_FULL:
			return DAG(JOIN_TYPE, FULL);
		case JOIN_SEMI:
			return DAG(JOIN_TYPE, SEMI);
		case JOIN_ANTI:
			return DAG(JOIN_TYPE, ANTI);
		default:
			if (is_right_semi_join(join->jointype))
				return DAG(JOIN_TYPE, RIGHT_SEMI);
			if (is_right_anti_join(join->jointype))
				return DAG(JOIN_TYPE, RIGHT_ANTI);
			return DAG(JOIN_TYPE, INNER);
	}
}

static void
add_sort_keys(DagNode *record, int count, const AttrNumber *columns,
			  const Oid *operators, const bool *nulls_first)
{
	for (int i = 0; i < count; i++)
	{
		DagSortKey *key = new_record(sort_key);
		bool descending = false;

		get_equality_op_for_ordering_op(operators[i], &descending);
		key->column = columns[i];
		key->descending = descending;
		key->nulls_first = nulls_first[i];
		record_append(record, sort_keys, key);
	}
}

#define ADD_SORT_KEYS(record, node)                                                    \
	add_sort_keys(record, (node)->numCols, (node)->sortColIdx, (node)->sortOperators,  \
				  (node)->nullsFirst)

static void
describe_aggregate(DagNode *record, const Agg *agg)
{
	static const char *const strategies[] = {
		[AGG_PLAIN] = "Plain",
		[AGG_SORTED] = "Sorted",
		[AGG_HASHED] = "Hashed",
		[AGG_MIXED] = "Mixed",
	};

	add_property(record, "Strategy", strategies[agg->aggstrategy]);
	if (agg->aggsplit != AGGSPLIT_SIMPLE)
		add_property(record, "Partial Mode",
					 DO_AGGSPLIT_SKIPFINAL(agg->aggsplit) ? "Partial" : "Finalize");
	if (agg->groupingSets != NIL)
		add_property(record, "Grouping Sets", "true");
}

static void
describe_set_operation(DagNode *record, const SetOp *operation)
{
	static const char *const commands[] = {
		[SETOPCMD_INTERSECT] = "Intersect",
		[SETOPCMD_INTERSECT_ALL] = "Intersect All",
		[SETOPCMD_EXCEPT] = "Except",
		[SETOPCMD_EXCEPT_ALL] = "Except All",
	};

	add_property(record, "Command", commands[operation->cmd]);
	add_property(record, "Strategy",
				 operation->strategy == SETOP_HASHED ? "Hashed" : "Sorted");
}

static void
describe_direction(DagNode *record, ScanDirection direction)
{
	if (ScanDirectionIsBackward(direction))
		add_property(record, "Scan Direction", "Backward");
}

static void
describe_particulars(DagNode *record, Plan *plan)
{
	switch (nodeTag(plan))
	{
		case T_HashJoin:
		case T_MergeJoin:
		case T_NestLoop:
			record->join_type = join_type((Join *) plan);
			break;
		case T_IncrementalSort:
		case T_Sort:
			ADD_SORT_KEYS(record, (Sort *) plan);
			break;
		case T_MergeAppend:
			ADD_SORT_KEYS(record, (MergeAppend *) plan);
			break;
		case T_GatherMerge:
			ADD_SORT_KEYS(record, (GatherMerge *) plan);
			add_property(record, "Workers Planned",
						 psprintf("%d", ((GatherMerge *) plan)->num_workers));
			break;
		case T_Gather:
			add_property(record, "Workers Planned",
						 psprintf("%d", ((Gather *) plan)->num_workers));
			break;
		case T_Agg:
			describe_aggregate(record, (Agg *) plan);
			break;
		case T_SetOp:
			describe_set_operation(record, (SetOp *) plan);
			break;
		case T_IndexScan:
			describe_direction(record, ((IndexScan *) plan)->indexorderdir);
			break;
		case T_IndexOnlyScan:
			describe_direction(record, ((IndexOnlyScan *) plan)->indexorderdir);
			break;
		case T_Limit:
			if (((Limit *) plan)->limitOption == LIMIT_OPTION_WITH_TIES)
				add_property(record, "With Ties", "true");
			break;
		default:
			break;
	}
}

void
describe_node(DagNode *record, Plan *plan)
{
	ListCell *cell;

	record->kind = to_record_string(finding_node_name(&(Finding){.plan = plan}));
	record->parallel_aware = plan->parallel_aware;

	record->estimate = new_record(estimate);
	record->estimate->rows = plan->plan_rows;
	record->estimate->width = plan->plan_width;
	record->estimate->startup_cost = plan->startup_cost;
	record->estimate->total_cost = plan->total_cost;

	if (OidIsValid(node_index(plan)))
		add_property(record, "Index Name", get_rel_name(node_index(plan)));
	foreach(cell, node_group_keys(plan))
		record_append(record, group_keys, lfirst_int(cell));
	describe_particulars(record, plan);
}

static const char *
table_kind(char relkind)
{
	switch (relkind)
	{
		case RELKIND_FOREIGN_TABLE:
			return "foreign table";
		case RELKIND_MATVIEW:
			return "materialized view";
		case RELKIND_PARTITIONED_TABLE:
			return "partitioned table";
		case RELKIND_SEQUENCE:
			return "sequence";
		case RELKIND_VIEW:
			return "view";
		default:
			return "table";
	}
}

static const char *
derived_relation_kind(RTEKind kind)
{
	switch (kind)
	{
		case RTE_CTE:
			return "cte";
		case RTE_FUNCTION:
			return "function";
		case RTE_NAMEDTUPLESTORE:
			return "named tuplestore";
		case RTE_SUBQUERY:
			return "subquery";
		case RTE_TABLEFUNC:
			return "table function";
		case RTE_VALUES:
			return "values";
		default:
			return "result";
	}
}

void
describe_relation(DagRelation *record, const RangeTblEntry *rte)
{
	/* From 16, the entry for a view is that of its subquery. */
	if (OidIsValid(rte->relid))
	{
		record->kind = to_record_string(table_kind(rte->relkind));
		record->oid = rte->relid;
		record->schema =
			to_record_string(get_namespace_name_or_temp(get_rel_namespace(rte->relid)));
		record->name = to_record_string(get_rel_name(rte->relid));
		return;
	}
	record->kind = to_record_string(derived_relation_kind(rte->rtekind));
	record->name = to_record_string(rte->ctename);
}
