/*
 * check.c
 *		Checking that records form a graph that is safe to follow.
 *
 * A record may refer only to earlier ones.  So there can be no cycle, and one
 * pass without recursion finds each record's depth, and the size that it would
 * have if nothing in it were shared.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "export/file.h"

/* About what the executor needs for each step of an expression. */
#define BYTES_PER_RECORD 64

typedef struct Extent
{
	int depth;
	uint64 bytes;
} Extent;

typedef struct Checker
{
	const Dag *dag;
	Extent *expressions; /* these three are by position */
	Extent *nodes;
	bool *has_parent;
	Extent total; /* of the nodes so far that have no parent */
} Checker;

#define check_ids(dag, table)                                                          \
	check_table((void *const *) (dag)->table, (dag)->n_##table, #table)

static void
check_table(void *const *table, size_t count, const char *name)
{
	uint32 previous = 0;

	for (size_t i = 0; i < count; i++)
	{
		if (record_id(table[i]) <= previous)
			dag_invalid("The ids of its %s are not positive and ascending.", name);
		previous = record_id(table[i]);
	}
	if (previous > DAG_MAX_ID)
		dag_too_large("One of its %s has id %u, and the limit is %d.", name, previous,
					  DAG_MAX_ID);
}

static void
add_bytes(Extent *extent, uint64 bytes)
{
	extent->bytes += bytes;
	if (extent->bytes > DAG_MAX_EXPANDED_BYTES)
		dag_too_large("With its shared records written out, it would exceed %d bytes.",
					  DAG_MAX_EXPANDED_BYTES);
}

static void
add_below(Extent *extent, Extent below)
{
	add_bytes(extent, below.bytes);
	extent->depth = Max(extent->depth, below.depth + 1);
	if (extent->depth > DAG_MAX_DEPTH)
		dag_too_large("It is nested more than %d deep.", DAG_MAX_DEPTH);
}

static int
require(int position, const char *what, uint32 id)
{
	if (position < 0)
		dag_invalid("It refers to %s %u, which it lacks.", what, id);
	return position;
}

/* A part cannot know what its stage has, so that waits until they are joined. */
static void
require_unless_part(const Checker *checker, bool found, const char *what, uint32 id)
{
	if (!found && (checker->dag->content != DAG(CONTENT, PART) || id == 0))
		require(-1, what, id);
}

static void
require_earlier(const char *what, uint32 id, uint32 user)
{
	if (id >= user)
		dag_invalid("It has a cycle or is out of order: %s %u needs %s %u.", what, user,
					what, id);
}

static void
check_expression(Checker *checker, int position)
{
	const Dag *dag = checker->dag;
	const DagExpression *expression = dag->expressions[position];
	Extent extent = {1, BYTES_PER_RECORD};

	for (size_t i = 0; i < expression->n_arguments; i++)
	{
		uint32 id = expression->arguments[i];
		int argument = require(record_position(dag, expressions, id), "expression", id);

		require_earlier("expression", id, expression->id);
		add_below(&extent, checker->expressions[argument]);
	}
	checker->expressions[position] = extent;

	if (expression->parameter != 0)
		require_unless_part(checker,
							record_find(dag, parameters, expression->parameter),
							"parameter", expression->parameter);
	if (expression->subplan != 0)
		require_unless_part(checker, dag_find_subplan(dag, expression->subplan),
							"subplan", expression->subplan);
	if (expression->relation != 0)
		require_unless_part(checker, record_find(dag, relations, expression->relation),
							"relation", expression->relation);
}

static void
use_expression(const Checker *checker, Extent *extent, uint32 id)
{
	int position =
		require(record_position(checker->dag, expressions, id), "expression", id);

	add_bytes(extent, checker->expressions[position].bytes +
						  strlen(checker->dag->expressions[position]->text));
}

static int
use_node(const Checker *checker, Extent *extent, uint32 id, uint32 user)
{
	int position = require(record_position(checker->dag, nodes, id), "node", id);

	require_earlier("node", id, user);
	add_below(extent, checker->nodes[position]);
	return position;
}

static void
adopt(Checker *checker, int position)
{
	if (checker->has_parent[position])
		dag_invalid("Node %u has two parents, but only producers can be shared.",
					checker->dag->nodes[position]->id);
	checker->has_parent[position] = true;
	checker->total.bytes -= checker->nodes[position].bytes;
}

/* A subplan is not copied for each of its users, so its size is counted apart. */
static void
use_subplan(const Checker *checker, Extent *extent, const DagSubplan *subplan,
			const char *what, uint32 id, uint32 user)
{
	int root;

	require_unless_part(checker, subplan != NULL, what, id);
	if (subplan == NULL)
		return;

	root = require(record_position(checker->dag, nodes, subplan->root), "node",
				   subplan->root);
	require_earlier("node", subplan->root, user);
	add_below(extent, (Extent){checker->nodes[root].depth, strlen(subplan->name)});
}

static void
check_node_sources(const Checker *checker, const DagNode *node, Extent *extent)
{
	const Dag *dag = checker->dag;

	for (size_t i = 0; i < node->n_relations; i++)
	{
		const DagRelation *relation = record_find(dag, relations, node->relations[i]);

		require_unless_part(checker, relation != NULL, "relation", node->relations[i]);
		if (relation != NULL)
			add_bytes(extent, strlen(relation->schema) + strlen(relation->name) +
								  strlen(relation->alias));
	}
	if (node->producer != 0)
		use_subplan(checker, extent, record_find(dag, producers, node->producer),
					"producer", node->producer, node->id);
	for (size_t i = 0; i < node->n_declared_producers; i++)
		use_subplan(checker, extent,
					record_find(dag, producers, node->declared_producers[i]),
					"producer", node->declared_producers[i], node->id);
	for (size_t i = 0; i < node->n_subplans; i++)
		use_subplan(checker, extent, record_find(dag, subplans, node->subplans[i]),
					"subplan", node->subplans[i], node->id);
}

static void
check_node(Checker *checker, int position)
{
	const DagNode *node = checker->dag->nodes[position];
	const DagPrivateData *private_data = node->private_data;
	Extent extent = {1, BYTES_PER_RECORD};

	if (node->divided &&
		(checker->dag->content != DAG(CONTENT, STAGE) || node->n_children > 0))
		dag_invalid("Node %u cannot be divided among tasks.", node->id);

	for (size_t i = 0; i < node->n_children; i++)
		adopt(checker, use_node(checker, &extent, node->children[i], node->id));
	for (size_t i = 0; i < node->n_columns; i++)
		use_expression(checker, &extent, node->columns[i]->expression);
	for (size_t i = 0; i < node->n_clauses; i++)
	{
		for (size_t j = 0; j < node->clauses[i]->n_expressions; j++)
			use_expression(checker, &extent, node->clauses[i]->expressions[j]);
	}
	for (size_t i = 0; private_data && i < private_data->n_expressions; i++)
		use_expression(checker, &extent, private_data->expressions[i]);
	for (size_t i = 0; private_data && i < private_data->n_nodes; i++)
		use_node(checker, &extent, private_data->nodes[i], node->id);
	check_node_sources(checker, node, &extent);

	/*
	 * Whether or not anything leads to a node, it is listed and drawn.  To measure
	 * it takes time in proportion to its size, so the sum cannot wait for the end.
	 */
	add_bytes(&checker->total, extent.bytes);
	checker->nodes[position] = extent;
}

static void
adopt_root(Checker *checker, uint32 id)
{
	adopt(checker, require(record_position(checker->dag, nodes, id), "node", id));
}

static void
check_roots(Checker *checker)
{
	const Dag *dag = checker->dag;

	for (size_t i = 0; i < dag->n_producers; i++)
		adopt_root(checker, dag->producers[i]->root);
	for (size_t i = 0; i < dag->n_subplans; i++)
	{
		if (record_find(dag, producers, dag->subplans[i]->id) != NULL)
			dag_invalid("A producer and a subplan both have id %u.",
						dag->subplans[i]->id);
		adopt_root(checker, dag->subplans[i]->root);
	}

	if (dag->content != DAG(CONTENT, PART))
	{
		adopt_root(checker, dag->statement->root);
		return;
	}
	for (size_t i = 0; i < dag->task->n_shares; i++)
	{
		for (size_t j = 0; j < dag->task->shares[i]->n_children; j++)
			adopt_root(checker, dag->task->shares[i]->children[j]);
	}
}

#define last_id(dag, table)                                                            \
	((dag)->n_##table > 0 ? (dag)->table[(dag)->n_##table - 1]->id : 0)

static void
check_header(const Dag *dag)
{
	const DagStatement *statement = dag->statement;

	if (dag->content == DAG(CONTENT, PART))
	{
		if (dag->task == NULL)
			dag_invalid("It is a part, but names no task.");
		return;
	}
	if (dag->content != DAG(CONTENT, WHOLE) && dag->content != DAG(CONTENT, STAGE))
		dag_invalid("It is neither a whole plan, a stage nor a part.");
	if (dag->origin == NULL || statement == NULL)
		dag_invalid("It lacks its origin or its statement.");

	if (Max(statement->last_relation, statement->last_subplan) > DAG_MAX_ID)
		dag_too_large("It has more than %d relations or subplans.", DAG_MAX_ID);
	if (last_id(dag, relations) > statement->last_relation ||
		Max(last_id(dag, producers), last_id(dag, subplans)) > statement->last_subplan)
		dag_invalid("It has more relations or subplans than its statement says.");
	if (last_id(dag, parameters) != dag->n_parameters)
		dag_invalid("The ids of its parameters have a gap.");
}

void
dag_check(const Dag *dag)
{
	Checker checker = {
		.dag = dag,
		.expressions = palloc(dag->n_expressions * sizeof(Extent)),
		.nodes = palloc(dag->n_nodes * sizeof(Extent)),
		.has_parent = palloc0(dag->n_nodes * sizeof(bool)),
	};

	check_ids(dag, nodes);
	check_ids(dag, expressions);
	check_ids(dag, producers);
	check_ids(dag, subplans);
	check_ids(dag, relations);
	check_ids(dag, parameters);
	check_header(dag);

	for (size_t i = 0; i < dag->n_relations; i++)
	{
		uint32 parent = dag->relations[i]->parent;

		if (parent == 0)
			continue;
		require_unless_part(&checker, record_find(dag, relations, parent), "relation",
							parent);
		require_earlier("relation", parent, dag->relations[i]->id);
	}
	for (size_t i = 0; i < dag->n_expressions; i++)
	{
		CHECK_FOR_INTERRUPTS();
		check_expression(&checker, (int) i);
	}
	for (size_t i = 0; i < dag->n_nodes; i++)
	{
		CHECK_FOR_INTERRUPTS();
		check_node(&checker, (int) i);
	}
	check_roots(&checker);
}
