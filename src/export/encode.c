/*
 * encode.c
 *		From a PlannedStmt to records.
 *
 * A node gets its id when everything that it needs has one.  Ids thus depend
 * only on the plan, and a record never refers to a later one.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/ruleutils.h"

#include "base/compat.h"
#include "base/plan_walker.h"
#include "executor/reader.h"
#include "export/anonymous_records.h"
#include "export/codecs.h"
#include "export/describe.h"
#include "export/encoder.h"
#include "export/file.h"
#include "export/intern.h"
#include "export/native.h"
#include "export/node_fields.h"
#include "export/origin.h"
#include "verify/verify.h"

/* A field of a node, and what the native text shows in its place. */
typedef struct StandIn
{
	void **field;
	void *value;
} StandIn;

static List *
add_stand_in(List *stand_ins, void *field, void *value)
{
	StandIn *stand_in = palloc(sizeof(StandIn));

	*stand_in = (StandIn){field, value};
	return lappend(stand_ins, stand_in);
}

/* Core has no shallow copy of a node.  A second call puts the fields back. */
static void
exchange_fields(List *stand_ins)
{
	ListCell *cell;

	foreach(cell, stand_ins)
	{
		StandIn *stand_in = lfirst(cell);
		void *value = *stand_in->field;

		*stand_in->field = stand_in->value;
		stand_in->value = value;
	}
}

static void
encode_subplan(Encoder *encoder, int plan_id, SubPlan *call)
{
	static const char cte_prefix[] = "CTE ";
	const char *name = call != NULL ? call->plan_name : NULL;
	DagSubplan *record;

	if (encoder->subplans[plan_id] != NULL)
		return;
	record = encoder->subplans[plan_id] = new_record(subplan);

	if (encoder->producers[plan_id] != NULL && name != NULL &&
		strncmp(name, cte_prefix, strlen(cte_prefix)) == 0)
		name += strlen(cte_prefix);
	record->id = plan_id;
	record->name = to_record_string(name);

	if (call != NULL)
		encoder->ancestors =
			lcons(call, lcons(encoder->frame.plan, encoder->ancestors));
	record->root = encode_node(encoder, *subplan_link(encoder->stmt, plan_id), 0);
	if (call != NULL)
		encoder->ancestors = list_delete_first_n(encoder->ancestors, 2);
}

void
encode_subplan_use(Encoder *encoder, SubPlan *subplan)
{
	DagNode *record = encoder->frame.record;
	bool declares = encoder->producers[subplan->plan_id] != NULL;
	const uint32 *known = declares ? record->declared_producers : record->subplans;
	size_t count = declares ? record->n_declared_producers : record->n_subplans;

	for (size_t i = 0; i < count; i++)
	{
		if (known[i] == (uint32) subplan->plan_id)
			return;
	}
	encode_subplan(encoder, subplan->plan_id, subplan);
	if (declares)
		record_append(record, declared_producers, subplan->plan_id);
	else
		record_append(record, subplans, subplan->plan_id);
}

static bool
visit_subplan(SubPlan *subplan, void *context)
{
	encode_subplan_use(context, subplan);
	return false;
}

static void
encode_sources(Encoder *encoder, Plan *plan, DagNode *record)
{
	int producer = reader_producer_id(plan);
	ListCell *cell;

	plan_visit_subplans(encoder->stmt, plan, visit_subplan, encoder);
	if (producer != 0)
		encode_subplan(encoder, producer, encoder->producers[producer]);
	record->producer = producer;

	foreach(cell, node_relations(encoder->stmt, plan))
		record_append(record, relations, lfirst_int(cell));
	if (encoder->dependencies != NULL && OidIsValid(node_index(plan)))
		depend_on(encoder->dependencies, DAG(DEPENDENCY_KIND, INDEX), node_index(plan));
}

static Deal *
find_deal(const Encoder *encoder, const Plan *plan)
{
	ListCell *cell;

	foreach(cell, encoder->request->deals)
	{
		if (((Deal *) lfirst(cell))->append == plan)
			return lfirst(cell);
	}
	return NULL;
}

typedef struct ChildEncoder
{
	Encoder *encoder;
	const Deal *deal;
	List *stand_ins;
} ChildEncoder;

static bool
encode_child(Plan **link, void *context)
{
	ChildEncoder *walk = context;
	NodeFrame *parent = &walk->encoder->frame;
	int task =
		walk->deal ? walk->deal->tasks[parent->record->n_children] : parent->task;
	uint32 id = encode_node(walk->encoder, *link, task);

	record_append(parent->record, children, id);
	if (arms_address(parent->plan) == NULL)
		walk->stand_ins = add_stand_in(walk->stand_ins, link, native_placeholder());
	return false;
}

static List *
encode_children(Encoder *encoder, Plan *plan)
{
	ChildEncoder walk = {encoder, find_deal(encoder, plan)};

	encoder->ancestors = lcons(plan, encoder->ancestors);
	plan_visit_children(plan, encode_child, &walk);
	encoder->ancestors = list_delete_first(encoder->ancestors);

	/* Arms have no placeholders, since a task has only some of them. */
	if (arms_address(plan) != NULL)
		return add_stand_in(NIL, arms_address(plan), NIL);
	return walk.stand_ins;
}

static Node *
encode_column(Node *expression, void *context)
{
	Encoder *encoder = context;
	DagNode *record = encoder->frame.record;
	TargetEntry *entry =
		list_nth(encoder->frame.plan->targetlist, (int) record->n_columns);
	DagColumn *column = new_record(column);

	column->expression = encode_expression(encoder, expression);
	column->name = to_record_string(entry->resname);
	column->type = encoder->dag->expressions[column->expression - 1]->type;
	column->hidden = entry->resjunk;
	record_append(record, columns, column);
	return native_placeholder();
}

static Node *
encode_clause_item(Node *expression, void *context)
{
	Encoder *encoder = context;
	DagNode *record = encoder->frame.record;
	DagClause *clause = record->clauses[record->n_clauses - 1];
	uint32 id = encode_expression(encoder, expression);

	record_append(clause, expressions, id);
	return native_placeholder();
}

static List *
encode_expressions(Encoder *encoder, Plan *plan, List *stand_ins)
{
	const ClauseField *field = NULL;
	ListCell *cell;

	stand_ins = add_stand_in(
		stand_ins, &plan->targetlist,
		replace_expressions((Node *) plan->targetlist, encode_column, encoder));

	while ((field = next_clause_field(plan, field)) != NULL)
	{
		Node **address = clause_field_address(plan, field);
		DagClause *clause = new_record(clause);

		clause->role = to_record_string(field->role);
		record_append(encoder->frame.record, clauses, clause);
		stand_ins =
			add_stand_in(stand_ins, address,
						 replace_expressions(*address, encode_clause_item, encoder));
	}

	foreach(cell, native_expression_addresses(plan))
		stand_ins = add_stand_in(stand_ins, lfirst(cell),
								 without_anonymous_records(*(Node **) lfirst(cell)));
	return stand_ins;
}

/* The steps of run-time pruning go with their node, wherever the server has them. */
static PartitionPruneInfo *
take_pruning(const Encoder *encoder, Plan *plan)
{
	PartitionPruneInfo *pruning = NULL;

	if (IsA(plan, Append))
		pruning = partition_prune_info(encoder->stmt, (Append *) plan);
	else if (IsA(plan, MergeAppend))
		pruning = partition_prune_info(encoder->stmt, (MergeAppend *) plan);

	/*
	 * They would put a list of all the partitions in a stage.  The scans' filters
	 * remain.
	 */
	if (pruning == NULL || find_deal(encoder, plan) != NULL)
		return NULL;
	return pruning_without_anonymous_records(pruning);
}

static ProtobufCBinaryData
write_node(const Encoder *encoder, Plan *plan, List *stand_ins)
{
	PartitionPruneInfo *pruning = take_pruning(encoder, plan);
	ProtobufCBinaryData native;
	union
	{
		Plan plan;
		Append append;
		MergeAppend merge;
	} copy;

	exchange_fields(stand_ins);
	if (IsA(plan, Append))
	{
		copy.append = *(Append *) plan;
		clear_partition_pruning(&copy.append);
	}
	else if (IsA(plan, MergeAppend))
	{
		copy.merge = *(MergeAppend *) plan;
		clear_partition_pruning(&copy.merge);
	}
	native = native_write(list_make2(arms_address(plan) ? &copy.plan : plan, pruning));
	exchange_fields(stand_ins);
	return native;
}

uint32
encode_node(Encoder *encoder, Plan *plan, int task)
{
	uint32 *id = intern(encoder->node_ids, &plan, sizeof(plan));
	NodeFrame outer = encoder->frame;
	Deal *deal = find_deal(encoder, plan);
	DagNode *record;
	List *stand_ins;

	if (*id != 0)
		return *id;
	check_stack_depth();
	CHECK_FOR_INTERRUPTS();

	record = new_record(node);
	encoder->frame = (NodeFrame){plan, record, task, outer.deparsable};
	describe_node(record, plan);
	record->distribution = *intern(encoder->distributions, &plan, sizeof(plan));

	encode_sources(encoder, plan, record);
	stand_ins = encode_children(encoder, plan);
	stand_ins = encode_expressions(encoder, plan, stand_ins);
	record->private_data = encode_private_data(encoder, plan);
	if (record->private_data != NULL)
		stand_ins = add_stand_in(stand_ins, private_data_address(plan), NIL);
	record->native = write_node(encoder, plan, stand_ins);
	encoder->frame = outer;

	record_append(encoder->dag, nodes, record);
	record->id = *id = encoder->dag->n_nodes;
	if (deal != NULL)
		deal->node_id = record->id;
	return record->id;
}

static void
encode_relations(Encoder *encoder, List *aliases)
{
	PlannedStmt *stmt = encoder->stmt;
	AppendRelInfo **parents = index_parents(stmt);
	ListCell *cell;

	foreach(cell, stmt->rtable)
	{
		RangeTblEntry *rte = lfirst_node(RangeTblEntry, cell);
		int rti = foreach_current_index(cell) + 1;
		const char *alias = list_nth(aliases, rti - 1);
		void *permissions = permissions_of(rte, plan_permissions(stmt));
		DagRelation *record;

		/* No finished plan uses these, and each lists the columns of all its inputs. */
		if (rte->rtekind == RTE_JOIN)
			continue;
		CHECK_FOR_INTERRUPTS();

		record = new_record(relation);
		record->id = rti;
		describe_relation(record, rte);
		record->alias = to_record_string(alias != NULL ? alias : rte->eref->aliasname);
		record->parent = parents[rti] != NULL ? parents[rti]->parent_relid : 0;
		record->native = native_write(
			list_make3(rte, permissions != rte ? permissions : NULL, parents[rti]));
		record_append(encoder->dag, relations, record);
	}
}

static void
encode_parameters(Encoder *encoder, List *types, bool external)
{
	ListCell *cell;

	foreach(cell, types)
	{
		DagParameter *record = new_record(parameter);

		record->id = encoder->dag->n_parameters + 1;
		record->external = external;
		record->type_oid = lfirst_oid(cell);
		if (OidIsValid(record->type_oid))
			record->type = encode_type(encoder, record->type_oid, -1);
		record_append(encoder->dag, parameters, record);
	}
}

static DagStatement *
encode_statement(Encoder *encoder)
{
	static const char *const commands[] = {
		[CMD_SELECT] = "SELECT", [CMD_INSERT] = "INSERT", [CMD_UPDATE] = "UPDATE",
		[CMD_DELETE] = "DELETE", [CMD_MERGE] = "MERGE",
	};
	PlannedStmt rest = *encoder->stmt;
	DagStatement *record = new_record(statement);

	record->command = to_record_string(commands[rest.commandType]);
	record->modifies_data = rest.commandType != CMD_SELECT || rest.hasModifyingCTE;
	for (int i = 0; i < list_length(rest.rowMarks); i++)
		record->locks_rows |=
			list_nth_node(PlanRowMark, rest.rowMarks, i)->strength != LCS_NONE;
	record->last_relation = list_length(rest.rtable);
	record->last_subplan = list_length(rest.subplans);

	encoder->frame.deparsable = true;
	record->root = encode_node(encoder, rest.planTree, 0);

	/* Each of these is in other records, or says nothing about the plan. */
	rest.planTree = NULL;
	rest.subplans = rest.rtable = rest.appendRelations = NIL;
	plan_permissions(&rest) = NIL;
	rest.relationOids = rest.invalItems = rest.paramExecTypes = NIL;
	forget_statement_pruning(&rest);
	rest.queryId = 0;
	rest.stmt_location = rest.stmt_len = 0;
	record->native = native_write(&rest);
	return record;
}

static void
encode_subplan_tables(Encoder *encoder)
{
	/* The executor initializes even a subplan that nothing uses. */
	encoder->frame.deparsable = false;

	for (int id = 1; id <= list_length(encoder->stmt->subplans); id++)
	{
		if (*subplan_link(encoder->stmt, id) == NULL)
			continue;
		encode_subplan(encoder, id, NULL);
		if (encoder->producers[id] != NULL)
			record_append(encoder->dag, producers, encoder->subplans[id]);
		else
			record_append(encoder->dag, subplans, encoder->subplans[id]);
	}
}

static HTAB *
index_distributions(List *findings)
{
	static const uint32 values[] = {
		[DISTRIBUTION_SINGLE] = DAG(DISTRIBUTION, SINGLE),
		[DISTRIBUTION_REPLICATED] = DAG(DISTRIBUTION, REPLICATED),
		[DISTRIBUTION_PARTITIONED] = DAG(DISTRIBUTION, PARTITIONED),
		[DISTRIBUTION_UNKNOWN] = DAG(DISTRIBUTION, UNKNOWN),
	};
	HTAB *table = intern_table_create();
	ListCell *cell;

	foreach(cell, findings)
	{
		const Finding *finding = lfirst(cell);

		*intern(table, &finding->plan, sizeof(Plan *)) = values[finding->distribution];
	}
	return table;
}

Dag *
dag_encode(const EncodeRequest *request)
{
	PlannedStmt *stmt = request->stmt;
	size_t by_plan_id = (list_length(stmt->subplans) + 1) * sizeof(void *);
	Dag *dag = new_record(plan);
	Encoder encoder = {
		.request = request,
		.stmt = stmt,
		.dag = dag,
		.node_ids = intern_table_create(),
		.distributions = index_distributions(request->findings),
		.expression_ids = intern_table_create(),
		.volatile_ids = intern_table_create(),
		.type_ids = intern_table_create(),
		.producers = palloc0(by_plan_id),
		.subplans = palloc0(by_plan_id),
		.partitions = palloc0((request->task_count + 1) * sizeof(List *)),
	};
	List *aliases = prepare_encoder(&encoder);

	dag->format_version = DAG_FORMAT_VERSION;
	dag->content = DAG(CONTENT, WHOLE);
	if (request->source != NULL)
	{
		dag->origin = request->source->origin;
		dag->dependencies = request->source->dependencies;
		dag->n_dependencies = request->source->n_dependencies;
	}
	else
	{
		dag->origin = current_origin();
		encoder.dependencies = dependencies_of_statement(dag, stmt);
	}

	encoder.deparse_context = deparse_context_for_plan_tree(stmt, aliases);
	encode_relations(&encoder, aliases);
	encode_parameters(&encoder, request->parameter_types, true);
	encode_parameters(&encoder, stmt->paramExecTypes, false);
	dag->statement = encode_statement(&encoder);
	encode_subplan_tables(&encoder);

	/* What is beyond the limits could be written, but never read. */
	dag_check(dag);
	return dag;
}
