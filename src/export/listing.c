/*
 * listing.c
 *		An exported plan's nodes, as the rows of shared_cte_nodes.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "export/describe.h"
#include "export/listing.h"

typedef enum ListingColumn
{
	LISTING_ID,
	LISTING_IS_ROOT,
	LISTING_KIND,
	LISTING_JOIN_TYPE,
	LISTING_CHILDREN,
	LISTING_SUBPLANS,
	LISTING_RELATION,
	LISTING_PRODUCES,
	LISTING_READS,
	LISTING_COLUMNS,
	LISTING_COLUMN_TYPES,
	LISTING_OUTPUT,
	LISTING_CLAUSES,
	LISTING_ROWS,
	LISTING_TOTAL_COST,
	LISTING_DISTRIBUTION,
	LISTING_WIDTH,
} ListingColumn;

typedef struct Row
{
	Datum values[LISTING_WIDTH];
	bool nulls[LISTING_WIDTH];
} Row;

static void
set_value(Row *row, ListingColumn column, Datum value)
{
	row->values[column] = value;
	row->nulls[column] = false;
}

static void
set_text(Row *row, ListingColumn column, const char *text)
{
	if (text != NULL)
		set_value(row, column, CStringGetTextDatum(from_record_string(text)));
}

static ArrayBuildState *
new_array(Oid type)
{
	return initArrayResult(type, CurrentMemoryContext, false);
}

static void
add_id(ArrayBuildState *array, uint32 id)
{
	accumArrayResult(array, Int32GetDatum((int32) id), false, INT4OID,
					 CurrentMemoryContext);
}

static void
add_text(ArrayBuildState *array, const char *text)
{
	CHECK_FOR_INTERRUPTS();
	accumArrayResult(array, CStringGetTextDatum(from_record_string(text)),
					 *text == '\0', TEXTOID, CurrentMemoryContext);
}

static void
set_array(Row *row, ListingColumn column, ArrayBuildState *array)
{
	set_value(row, column, makeArrayResult(array, CurrentMemoryContext));
}

static const char *
expression_text(const Dag *dag, uint32 id)
{
	return ((DagExpression *) record_find(dag, expressions, id))->text;
}

static void
list_inputs(Row *row, const Dag *dag, const DagNode *node)
{
	ArrayBuildState *children = new_array(INT4OID);
	ArrayBuildState *subplans = new_array(INT4OID);
	const DagSubplan *producer = record_find(dag, producers, node->producer);
	const DagRelation *relation =
		node->n_relations == 1 ? record_find(dag, relations, node->relations[0]) : NULL;

	for (size_t i = 0; i < node->n_children; i++)
		add_id(children, node->children[i]);
	for (size_t i = 0; i < node->n_subplans; i++)
	{
		const DagSubplan *subplan = record_find(dag, subplans, node->subplans[i]);

		if (subplan != NULL)
			add_id(subplans, subplan->root);
	}
	set_array(row, LISTING_CHILDREN, children);
	set_array(row, LISTING_SUBPLANS, subplans);

	if (producer != NULL)
		set_value(row, LISTING_READS, Int32GetDatum((int32) producer->root));
	if (relation != NULL)
		set_text(row, LISTING_RELATION,
				 *relation->name ? relation->name : relation->alias);
}

static bool
is_root(const Dag *dag, const DagNode *node)
{
	return dag->statement != NULL && dag->statement->root == node->id;
}

static void
list_expressions(Row *row, const Dag *dag, const DagNode *node)
{
	ArrayBuildState *names = new_array(TEXTOID);
	ArrayBuildState *types = new_array(TEXTOID);
	ArrayBuildState *output = new_array(TEXTOID);
	ArrayBuildState *clauses = new_array(TEXTOID);

	for (size_t i = 0; i < node->n_columns; i++)
	{
		/* The root's columns are those that a caller must declare to run the plan. */
		if (node->columns[i]->hidden && is_root(dag, node))
			continue;
		add_text(names, node->columns[i]->name);
		add_text(types, node->columns[i]->type);
		add_text(output, expression_text(dag, node->columns[i]->expression));
	}
	for (size_t i = 0; i < node->n_clauses; i++)
	{
		const DagClause *clause = node->clauses[i];
		StringInfoData text;

		initStringInfo(&text);
		appendStringInfo(&text, "%s: ", clause->role);
		for (size_t j = 0; j < clause->n_expressions; j++)
			appendStringInfo(&text, "%s%s", j > 0 ? ", " : "",
							 expression_text(dag, clause->expressions[j]));
		add_text(clauses, text.data);
		pfree(text.data);
	}
	set_array(row, LISTING_COLUMNS, names);
	set_array(row, LISTING_COLUMN_TYPES, types);
	set_array(row, LISTING_OUTPUT, output);
	set_array(row, LISTING_CLAUSES, clauses);
}

void
dag_list_nodes(const Dag *dag, ReturnSetInfo *result)
{
	const DagSubplan **producers = dag_producers_by_position(dag);
	MemoryContext row_memory = AllocSetContextCreate(
		CurrentMemoryContext, "shared_cte row", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(row_memory);

	for (size_t i = 0; i < dag->n_nodes; i++)
	{
		const DagNode *node = dag->nodes[i];
		Row row = {0};

		CHECK_FOR_INTERRUPTS();
		memset(row.nulls, true, sizeof(row.nulls));
		set_value(&row, LISTING_ID, Int32GetDatum((int32) node->id));
		set_value(&row, LISTING_IS_ROOT, BoolGetDatum(is_root(dag, node)));
		set_text(&row, LISTING_KIND, node->kind);
		set_text(&row, LISTING_JOIN_TYPE, dag_join_name(node));
		set_text(&row, LISTING_PRODUCES,
				 producers[i] != NULL ? producers[i]->name : NULL);
		set_text(&row, LISTING_DISTRIBUTION, dag_distribution_name(node));
		list_inputs(&row, dag, node);
		list_expressions(&row, dag, node);
		if (node->estimate != NULL)
		{
			set_value(&row, LISTING_ROWS, Float8GetDatum(node->estimate->rows));
			set_value(&row, LISTING_TOTAL_COST,
					  Float8GetDatum(node->estimate->total_cost));
		}
		tuplestore_putvalues(result->setResult, result->setDesc, row.values, row.nulls);
		MemoryContextReset(row_memory);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(row_memory);
}
