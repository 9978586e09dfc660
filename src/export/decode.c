/*
 * decode.c
 *		From records to a PlannedStmt.
 *
 * Each record becomes one object, to which all its users point.  The executor
 * does not change a plan, so it cannot tell.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "storage/lmgr.h"

#include "base/compat.h"
#include "base/plan_walker.h"
#include "export/codecs.h"
#include "export/decode.h"
#include "export/describe.h"
#include "export/file.h"
#include "export/native.h"
#include "export/node_fields.h"
#include "export/origin.h"
#include "verify/verify.h"

struct Decoder
{
	const Dag *dag;
	PlannedStmt *stmt;
	Node **expressions; /* these two are by position */
	Plan **nodes;
	List *empty_appends;
};

/* The ids that are to take the place of placeholders. */
typedef struct Supply
{
	const Decoder *decoder;
	const uint32 *ids;
	size_t count;
} Supply;

Node *
decoded_expression(const Decoder *decoder, uint32 id)
{
	return decoder->expressions[record_position(decoder->dag, expressions, id)];
}

Plan *
decoded_node(const Decoder *decoder, uint32 id)
{
	return decoder->nodes[record_position(decoder->dag, nodes, id)];
}

static void
require_agreement(bool agrees)
{
	if (!agrees)
		dag_invalid("A record disagrees with its native field.");
}

static uint32
take_id(Supply *supply, const void *placeholder)
{
	require_agreement(supply->count > 0 && IsA(placeholder, Integer));
	supply->count--;
	return *supply->ids++;
}

static Node *
supply_expression(Node *placeholder, void *context)
{
	Supply *supply = context;

	return decoded_expression(supply->decoder, take_id(supply, placeholder));
}

static bool
supply_child(Plan **link, void *context)
{
	Supply *supply = context;

	*link = decoded_node(supply->decoder, take_id(supply, *link));
	return false;
}

static Node *
decode_expression(const Decoder *decoder, const DagExpression *record)
{
	Supply supply = {decoder, record->arguments, record->n_arguments};
	Node *expression =
		replace_arguments(native_read(record->native), supply_expression, &supply);

	require_agreement(supply.count == 0);
	return expression;
}

static void
fill_field(const Decoder *decoder, Node **field, const uint32 *ids, size_t count)
{
	Supply supply = {decoder, ids, count};

	*field = replace_expressions(*field, supply_expression, &supply);
	require_agreement(supply.count == 0);
}

static void
fill_expressions(const Decoder *decoder, Plan *plan, const DagNode *record)
{
	uint32 *columns = palloc(record->n_columns * sizeof(uint32));
	const ClauseField *field = NULL;

	for (size_t i = 0; i < record->n_columns; i++)
		columns[i] = record->columns[i]->expression;
	fill_field(decoder, (Node **) &plan->targetlist, columns, record->n_columns);

	for (size_t i = 0; i < record->n_clauses; i++)
	{
		field = next_clause_field(plan, field);
		require_agreement(field != NULL);
		fill_field(decoder, clause_field_address(plan, field),
				   record->clauses[i]->expressions, record->clauses[i]->n_expressions);
	}
	require_agreement(next_clause_field(plan, field) == NULL);
}

static const DagShare *
find_share(const Dag *dag, uint32 node)
{
	for (size_t i = 0; dag->task != NULL && i < dag->task->n_shares; i++)
	{
		if (dag->task->shares[i]->node == node)
			return dag->task->shares[i];
	}
	return NULL;
}

static void
fill_arms(Decoder *decoder, Plan *plan, const DagNode *record,
		  PartitionPruneInfo *pruning)
{
	const DagShare *share = find_share(decoder->dag, record->id);
	List **arms = arms_address(plan);
	int asynchronous = 0;

	for (size_t i = 0; i < record->n_children; i++)
	{
		*arms = lappend(*arms, decoded_node(decoder, record->children[i]));
		asynchronous += ((Plan *) llast(*arms))->async_capable;
	}
	require_agreement(*arms != NIL || share != NULL);
	if (*arms == NIL)
		decoder->empty_appends = lappend(decoder->empty_appends, plan);

	if (IsA(plan, Append) && share != NULL)
	{
		require_agreement(share->serial_children <= record->n_children);
		((Append *) plan)->first_partial_plan = (int) share->serial_children;
		((Append *) plan)->nasyncplans = asynchronous;
	}

	if (pruning != NULL && IsA(plan, Append))
		set_partition_pruning(decoder->stmt, (Append *) plan, pruning);
	else if (pruning != NULL)
		set_partition_pruning(decoder->stmt, (MergeAppend *) plan, pruning);
}

static List *
read_list(ProtobufCBinaryData native, int length)
{
	List *list = native_read(native);

	require_agreement(IsA(list, List) && list_length(list) == length &&
					  linitial(list) != NULL);
	return list;
}

static Plan *
decode_node(Decoder *decoder, const DagNode *record)
{
	/* This comes first: core has a vaguer error for a scan that it does not know. */
	const SharedCteCodec *codec = record->private_data ? require_codec(record) : NULL;
	List *native = read_list(record->native, 2);
	Plan *plan = linitial(native);
	Supply children = {decoder, record->children, record->n_children};

	require_agreement(strcmp(record->kind, to_record_string(finding_node_name(
											   &(Finding){plan}))) == 0);

	if (arms_address(plan) != NULL)
		fill_arms(decoder, plan, record, lsecond(native));
	else
	{
		plan_visit_children(plan, supply_child, &children);
		require_agreement(children.count == 0);
	}
	fill_expressions(decoder, plan, record);

	if (codec != NULL)
	{
		require_agreement(nodeTag(plan) == codec->scan_type);
		*private_data_address(plan) =
			decode_private_data(decoder, codec, record->private_data);
	}
	return plan;
}

/* An Append must have a child, even in a task that got none of its arms. */
static void
add_empty_arms(const Decoder *decoder)
{
	int last_id = 0;
	ListCell *cell;
	ListCell *column;

	for (size_t i = 0; i < decoder->dag->n_nodes; i++)
		last_id = Max(last_id, decoder->nodes[i]->plan_node_id);

	foreach(cell, decoder->empty_appends)
	{
		Plan *append = lfirst(cell);
		Result *arm = makeNode(Result);

		arm->plan.plan_node_id = ++last_id;
		arm->plan.parallel_safe = true;
		arm->resconstantqual = (Node *) list_make1(makeBoolConst(false, false));
		foreach(column, append->targetlist)
		{
			TargetEntry *entry = flatCopyTargetEntry(lfirst(column));
			Node *value = (Node *) entry->expr;

			entry->expr = (Expr *) makeNullConst(exprType(value), exprTypmod(value),
												 exprCollation(value));
			arm->plan.targetlist = lappend(arm->plan.targetlist, entry);
		}
		*arms_address(append) = list_make1(arm);
	}
}

/* Entries keep their numbers, so that nothing that refers to them need change. */
static void
decode_relations(const Dag *dag, PlannedStmt *stmt)
{
	RangeTblEntry *absent = makeNode(RangeTblEntry);
	size_t next = 0;

	absent->rtekind = RTE_RESULT;
	absent->eref = makeAlias("absent", NIL);

	for (uint32 id = 1; id <= dag->statement->last_relation; id++)
	{
		List *native;
		RangeTblEntry *rte;

		if (next == dag->n_relations || dag->relations[next]->id != id)
		{
			stmt->rtable = lappend(stmt->rtable, absent);
			continue;
		}
		CHECK_FOR_INTERRUPTS();
		native = read_list(dag->relations[next++]->native, 3);
		rte = linitial(native);
		require_agreement(IsA(rte, RangeTblEntry));

		append_range_entry(&stmt->rtable, &plan_permissions(stmt), rte,
						   lsecond(native));
		if (lthird(native) != NULL)
			stmt->appendRelations = lappend(stmt->appendRelations, lthird(native));

		/* Each dependency has been locked, but only for reading. */
		if (rte->rtekind == RTE_RELATION && rte->rellockmode > AccessShareLock)
			LockRelationOid(rte->relid, rte->rellockmode);
	}
	allow_all_relations(stmt);
}

static List *
parameter_types(const Dag *dag, bool external)
{
	List *types = NIL;

	for (size_t i = 0; i < dag->n_parameters; i++)
	{
		if ((bool) dag->parameters[i]->external == external)
			types = lappend_oid(types, dag->parameters[i]->type_oid);
	}
	return types;
}

List *
dag_parameter_types(const Dag *dag)
{
	return parameter_types(dag, true);
}

static void
require_plain_select(const DagStatement *statement)
{
	if (statement->modifies_data || statement->locks_rows)
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			statement->modifies_data
				? errmsg("cannot run an exported plan that modifies data")
				: errmsg("cannot run an exported plan that locks rows"),
			errhint("Only a SELECT without a data-modifying CTE or a locking clause "
					"can be run."));
}

PlannedStmt *
dag_decode(const Dag *dag)
{
	Decoder decoder = {
		.dag = dag,
		.expressions = palloc(dag->n_expressions * sizeof(Node *)),
		.nodes = palloc(dag->n_nodes * sizeof(Plan *)),
	};
	PlannedStmt *stmt;

	require_same_origin(dag->origin);
	require_plain_select(dag->statement);
	lock_and_check_dependencies(dag);

	stmt = decoder.stmt = native_read(dag->statement->native);
	require_agreement(IsA(stmt, PlannedStmt) && stmt->commandType == CMD_SELECT &&
					  !stmt->hasModifyingCTE && stmt->rowMarks == NIL);
	decode_relations(dag, stmt);
	stmt->paramExecTypes = parameter_types(dag, false);

	for (size_t i = 0; i < dag->n_expressions; i++)
	{
		CHECK_FOR_INTERRUPTS();
		decoder.expressions[i] = decode_expression(&decoder, dag->expressions[i]);
	}
	for (size_t i = 0; i < dag->n_nodes; i++)
	{
		CHECK_FOR_INTERRUPTS();
		decoder.nodes[i] = decode_node(&decoder, dag->nodes[i]);
	}
	add_empty_arms(&decoder);

	stmt->planTree = decoded_node(&decoder, dag->statement->root);
	for (uint32 id = 1; id <= dag->statement->last_subplan; id++)
	{
		const DagSubplan *subplan = dag_find_subplan(dag, id);

		stmt->subplans = lappend(
			stmt->subplans, subplan ? decoded_node(&decoder, subplan->root) : NULL);
	}
	return stmt;
}
