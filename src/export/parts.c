/*
 * parts.c
 *		Cutting a plan's records into a stage and parts.
 *
 * The stage has whatever can be reached from the top without entering a divided
 * node's arms, and the subplans that several tasks use.  A part has the rest of
 * what can be reached from its arms, and all the expressions that this needs.  Ids
 * are those of the whole plan throughout.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "base/compat.h"
#include "export/file.h"
#include "export/intern.h"
#include "export/native.h"
#include "export/node_fields.h"
#include "export/parts.h"

#define UNCLAIMED 0
#define STAGE (-1)

typedef struct Cutter
{
	const Dag *whole;
	List *deals;
	Dag *piece; /* the stage or part that is being filled */
	int owner;	/* STAGE, or its task's number */

	/* Who last took each record, by id */
	int *nodes;
	int *expressions;
	int *subplans;
	int *relations;

	/* The dependencies of a table are a chain of positions, from 1. */
	HTAB *first_dependency;
	uint32 *next_dependency;
	int *dependencies;
} Cutter;

static void take_node(Cutter *cutter, uint32 id);

static bool
claim(const Cutter *cutter, int *owner)
{
	if (*owner == cutter->owner || *owner == STAGE)
		return false;
	*owner = cutter->owner;
	return true;
}

static void
take_relation(Cutter *cutter, uint32 id)
{
	while (id != 0 && claim(cutter, &cutter->relations[id]))
	{
		DagRelation *relation = record_find(cutter->whole, relations, id);
		uint32 next = *intern(cutter->first_dependency, &relation->oid, sizeof(Oid));

		record_append(cutter->piece, relations, relation);
		for (; next != 0; next = cutter->next_dependency[next])
		{
			if (claim(cutter, &cutter->dependencies[next]))
				record_append(cutter->piece, dependencies,
							  cutter->whole->dependencies[next - 1]);
		}
		id = relation->parent;
	}
}

static void
take_subplan(Cutter *cutter, uint32 id)
{
	DagSubplan *subplan = dag_find_subplan(cutter->whole, id);

	if (subplan == NULL || !claim(cutter, &cutter->subplans[id]))
		return;
	if (record_find(cutter->whole, producers, id) != NULL)
		record_append(cutter->piece, producers, subplan);
	else
		record_append(cutter->piece, subplans, subplan);
	take_node(cutter, subplan->root);
}

static void
take_expressions(Cutter *cutter, const uint32 *ids, size_t count)
{
	check_stack_depth();
	for (size_t i = 0; i < count; i++)
	{
		DagExpression *expression = record_find(cutter->whole, expressions, ids[i]);

		if (cutter->expressions[ids[i]] == cutter->owner)
			continue;
		cutter->expressions[ids[i]] = cutter->owner;
		record_append(cutter->piece, expressions, expression);
		take_expressions(cutter, expression->arguments, expression->n_arguments);
		take_relation(cutter, expression->relation);
	}
}

static bool
is_divided(const Cutter *cutter, uint32 id)
{
	ListCell *cell;

	foreach(cell, cutter->deals)
	{
		if (((Deal *) lfirst(cell))->node_id == id)
			return true;
	}
	return false;
}

static void
take_node(Cutter *cutter, uint32 id)
{
	DagNode *node = record_find(cutter->whole, nodes, id);
	const DagPrivateData *private_data = node->private_data;

	if (!claim(cutter, &cutter->nodes[id]))
		return;
	check_stack_depth();
	CHECK_FOR_INTERRUPTS();

	if (is_divided(cutter, id))
	{
		node = record_copy(node);
		node->divided = true;
		node->n_children = 0;
	}
	record_append(cutter->piece, nodes, node);

	for (size_t i = 0; i < node->n_children; i++)
		take_node(cutter, node->children[i]);
	for (size_t i = 0; i < node->n_relations; i++)
		take_relation(cutter, node->relations[i]);
	for (size_t i = 0; i < node->n_columns; i++)
		take_expressions(cutter, &node->columns[i]->expression, 1);
	for (size_t i = 0; i < node->n_clauses; i++)
		take_expressions(cutter, node->clauses[i]->expressions,
						 node->clauses[i]->n_expressions);

	take_subplan(cutter, node->producer);
	for (size_t i = 0; i < node->n_subplans; i++)
		take_subplan(cutter, node->subplans[i]);
	for (size_t i = 0; i < node->n_declared_producers; i++)
		take_subplan(cutter, node->declared_producers[i]);

	if (private_data == NULL)
		return;
	take_expressions(cutter, private_data->expressions, private_data->n_expressions);
	for (size_t i = 0; i < private_data->n_nodes; i++)
		take_node(cutter, private_data->nodes[i]);
}

static int
compare_ids(const void *first, const void *second)
{
	uint32 a = record_id(*(void *const *) first);
	uint32 b = record_id(*(void *const *) second);

	return (a > b) - (a < b);
}

#define sort_table(dag, table)                                                         \
	qsort((dag)->table, (dag)->n_##table, sizeof(void *), compare_ids)

static bytea *
write_piece(Dag *piece)
{
	MemoryContext scratch = AllocSetContextCreate(
		CurrentMemoryContext, "shared_cte part", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	Dag *compressed;
	bytea *bytes;

	sort_table(piece, nodes);
	sort_table(piece, expressions);
	sort_table(piece, producers);
	sort_table(piece, subplans);
	sort_table(piece, relations);
	dag_check(piece);
	compressed = native_compress(piece);

	MemoryContextSwitchTo(caller);
	bytes = dag_write(compressed);
	MemoryContextDelete(scratch);
	return bytes;
}

static void
begin_piece(Cutter *cutter, int owner)
{
	cutter->owner = owner;
	cutter->piece = new_record(plan);
	cutter->piece->format_version = DAG_FORMAT_VERSION;
	cutter->piece->content = owner == STAGE ? DAG(CONTENT, STAGE) : DAG(CONTENT, PART);
}

static int
compare_deals(const ListCell *first, const ListCell *second)
{
	return (int) ((Deal *) lfirst(first))->node_id -
		   (int) ((Deal *) lfirst(second))->node_id;
}

/* Returns the tasks by number. */
static DagTask **
make_tasks(const Dag *whole, List *deals, int count)
{
	DagTask **tasks = palloc((count + 1) * sizeof(DagTask *));
	ListCell *cell;

	for (int number = 1; number <= count; number++)
	{
		tasks[number] = new_record(task);
		tasks[number]->number = number;
		tasks[number]->count = count;
		foreach(cell, deals)
		{
			DagShare *share = new_record(share);

			share->node = ((Deal *) lfirst(cell))->node_id;
			record_append(tasks[number], shares, share);
		}
	}

	foreach(cell, deals)
	{
		const Deal *deal = lfirst(cell);
		const DagNode *node = record_find(whole, nodes, deal->node_id);
		int serial = IsA(deal->append, Append)
						 ? ((Append *) deal->append)->first_partial_plan
						 : 0;

		for (int arm = 0; arm < (int) node->n_children; arm++)
		{
			DagShare *share =
				tasks[deal->tasks[arm]]->shares[foreach_current_index(cell)];

			record_append(share, children, node->children[arm]);
			share->serial_children += arm < serial;
		}
	}
	return tasks;
}

static void
take_task(Cutter *cutter, DagTask *task)
{
	begin_piece(cutter, (int) task->number);
	cutter->piece->task = task;
	for (size_t i = 0; i < task->n_shares; i++)
	{
		for (size_t j = 0; j < task->shares[i]->n_children; j++)
			take_node(cutter, task->shares[i]->children[j]);
	}
}

/* What no node uses still has its privileges checked, and its fingerprint. */
static void
take_remainder(Cutter *cutter)
{
	const Dag *whole = cutter->whole;

	for (uint32 id = 1; id <= whole->statement->last_subplan; id++)
	{
		if (cutter->subplans[id] == UNCLAIMED)
			take_subplan(cutter, id);
	}
	for (size_t i = 0; i < whole->n_relations; i++)
	{
		if (cutter->relations[whole->relations[i]->id] == UNCLAIMED)
			take_relation(cutter, whole->relations[i]->id);
	}
	for (size_t i = 0; i < whole->n_dependencies; i++)
	{
		if (cutter->dependencies[i + 1] == UNCLAIMED)
			record_append(cutter->piece, dependencies, whole->dependencies[i]);
	}
}

static void
index_dependencies(Cutter *cutter)
{
	for (uint32 i = cutter->whole->n_dependencies; i > 0; i--)
	{
		Oid table = cutter->whole->dependencies[i - 1]->table_oid;
		uint32 *first = intern(cutter->first_dependency, &table, sizeof(Oid));

		if (!OidIsValid(table))
			continue;
		cutter->next_dependency[i] = *first;
		*first = i;
	}
}

/* users has, for each subplan, the last task that was seen to use it. */
static void
take_common_subplans(Cutter *cutter, const uint32 *ids, size_t count, uint32 task,
					 uint32 *users)
{
	check_stack_depth();
	for (size_t i = 0; i < count; i++)
	{
		const DagNode *node = record_find(cutter->whole, nodes, ids[i]);

		for (size_t j = 0; j < node->n_subplans; j++)
		{
			uint32 *user = &users[node->subplans[j]];

			if (*user != 0 && *user != task)
				take_subplan(cutter, node->subplans[j]);
			*user = task;
		}
		take_common_subplans(cutter, node->children, node->n_children, task, users);
	}
}

static void
take_stage(Cutter *cutter, DagTask **tasks, int task_count)
{
	const Dag *whole = cutter->whole;
	uint32 *users = palloc0((whole->statement->last_subplan + 1) * sizeof(uint32));

	begin_piece(cutter, STAGE);
	cutter->piece->origin = whole->origin;
	cutter->piece->statement = whole->statement;
	cutter->piece->parameters = whole->parameters;
	cutter->piece->n_parameters = whole->n_parameters;

	/* A parent is locked before its partitions, as it is by any other statement. */
	for (size_t i = 0; i < whole->n_relations; i++)
	{
		const DagRelation *parent =
			record_find(whole, relations, whole->relations[i]->parent);

		if (parent != NULL && parent->parent == 0)
			take_relation(cutter, parent->id);
	}
	take_node(cutter, whole->statement->root);

	for (int number = 1; number <= task_count; number++)
	{
		for (size_t i = 0; i < tasks[number]->n_shares; i++)
			take_common_subplans(cutter, tasks[number]->shares[i]->children,
								 tasks[number]->shares[i]->n_children, number, users);
	}
}

List *
cut_into_parts(const Dag *whole, List *deals, int task_count)
{
	Cutter cutter = {
		.whole = whole,
		.deals = list_copy(deals),
		.nodes = palloc0((whole->n_nodes + 1) * sizeof(int)),
		.expressions = palloc0((whole->n_expressions + 1) * sizeof(int)),
		.subplans = palloc0((whole->statement->last_subplan + 1) * sizeof(int)),
		.relations = palloc0((whole->statement->last_relation + 1) * sizeof(int)),
		.first_dependency = intern_table_create(),
		.next_dependency = palloc0((whole->n_dependencies + 1) * sizeof(uint32)),
		.dependencies = palloc0((whole->n_dependencies + 1) * sizeof(int)),
	};
	DagTask **tasks;
	Dag *stage;
	bytea *stage_bytes;
	List *parts = NIL;
	List *result;
	ListCell *cell;

	list_sort(cutter.deals, compare_deals);
	tasks = make_tasks(whole, cutter.deals, task_count);
	index_dependencies(&cutter);

	take_stage(&cutter, tasks, task_count);
	stage = cutter.piece;
	for (int number = 1; number <= task_count; number++)
	{
		take_task(&cutter, tasks[number]);
		parts = lappend(parts, cutter.piece);
	}

	/* The parts have since put their own marks on some of the stage's expressions. */
	cutter.owner = STAGE;
	cutter.piece = stage;
	for (size_t i = 0; i < stage->n_expressions; i++)
		cutter.expressions[stage->expressions[i]->id] = STAGE;
	take_remainder(&cutter);

	stage_bytes = write_piece(stage);
	result = list_make1(stage_bytes);
	foreach(cell, parts)
	{
		Dag *part = lfirst(cell);

		part->task->stage_checksum = dag_stored_checksum(
			(uint8 *) VARDATA(stage_bytes), VARSIZE(stage_bytes) - VARHDRSZ);
		result = lappend(result, write_piece(part));
	}
	return result;
}
