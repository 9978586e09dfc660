/*
 * ancestors.c
 *		The nodes of a graph from which one that a reader wants can be reached.
 *
 * We climb from the wanted nodes along every row of the edges' tables, whatever else
 * the recursive term demands of an edge.  That may find too many nodes, which is
 * harmless: the recursion still makes all its rows itself, from its own anchor.
 *
 * Nobody knows beforehand whether the walk down or the climb is the shorter.  So the
 * walk begins as on stock, and the climb gets a share of the work that it has done.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/table.h"
#include "access/tableam.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "base/compat.h"
#include "base/integers.h"
#include "base/plan_walker.h"
#include "base/settings.h"
#include "executor/ancestors.h"
#include "executor/place_table.h"

/* Work is counted in eighths of what it takes to make a row of the recursion. */
#define ROW_WORK 8
#define KEY_WORK 2
#define EDGE_WORK 4
#define PROBE_WORK 16

/*
 * A third of the true rate, since the reader has to run the plan for the keys anyway.
 */
#define WORK_PER_COST_UNIT 12

/* The climb gets as much as the walk during the first rows, and then an eighth. */
#define FIRST_ROWS 512
#define LATER_SHARE 1

typedef enum Phase
{
	PHASE_WAITING,
	PHASE_READING_KEYS,
	PHASE_CLIMBING,
	PHASE_COMPLETE,
	PHASE_ABANDONED,
} Phase;

typedef struct KnownNode
{
	Datum value;
	struct KnownNode *next; /* whose parents have yet to be found */
} KnownNode;

typedef struct EdgeTable
{
	Relation table;
	Relation index;
	IndexScanDesc scan; /* NULL until the first probe */
	TupleTableSlot *slot;
	ScanKeyData key;
	AttrNumber parent;
	Oid parent_type;
} EdgeTable;

struct Ancestors
{
	CustomScanState *recursion;
	const BranchPlan *plan;
	Phase phase;
	int64 rows;
	int64 credit;

	/* Integers are widened to this type, and any other has the bytes of the column's */
	Oid column_type;
	Oid type;
	int16 length;
	bool by_value;

	List *keys; /* ExprStates */
	int next_key_plan;

	PlaceTable nodes;
	KnownNode *pending;

	List *edge_tables;
	KnownNode *child; /* whose edges are being read, */
	int next_table;	  /* from this table */
};

/* At once, so that neither can be dropped while a cursor may yet come to use it. */
static EdgeTable *
open_edge_table(Oid index, AttrNumber parent)
{
	EdgeTable *edges = palloc0(sizeof(EdgeTable));

	edges->index = index_open(index, AccessShareLock);
	edges->table = table_open(edges->index->rd_index->indrelid, AccessShareLock);
	edges->parent = parent;
	return edges;
}

Ancestors *
ancestors_create(CustomScanState *recursion, const BranchPlan *plan, int eflags)
{
	Ancestors *ancestors = palloc0(sizeof(Ancestors));
	PlanState *node = &recursion->ss.ps;
	ListCell *cell;
	ListCell *parent;

	ancestors->recursion = recursion;
	ancestors->plan = plan;
	ancestors->credit = -(int64) plan->key_cost * WORK_PER_COST_UNIT - PROBE_WORK;
	ancestors->column_type =
		getBaseType(TupleDescAttr(ExecGetResultType(node), plan->column - 1)->atttypid);
	ancestors->type = widened_type(ancestors->column_type);
	get_typlenbyval(ancestors->type, &ancestors->length, &ancestors->by_value);
	place_table_init(&ancestors->nodes, node->state, sizeof(KnownNode));

	forboth(cell, plan->indexes, parent, plan->parents)
		ancestors->edge_tables =
			lappend(ancestors->edge_tables,
					open_edge_table(lfirst_oid(cell), (AttrNumber) lfirst_int(parent)));
	ancestors->keys = ExecInitExprList(plan->keys, node);
	foreach(cell, ((CustomScan *) node->plan)->custom_plans)
		recursion->custom_ps =
			lappend(recursion->custom_ps,
					ExecInitNode(lfirst(cell), node->state,
								 eflags & ~(EXEC_FLAG_REWIND | EXEC_FLAG_BACKWARD |
											EXEC_FLAG_MARK)));
	return ancestors;
}

static bool
is_known(Ancestors *ancestors, Datum value)
{
	place_begin(&ancestors->nodes);
	place_add_value(&ancestors->nodes, (NullableDatum){value}, ancestors->by_value,
					ancestors->length);
	place_end(&ancestors->nodes);
	return place_table_find(&ancestors->nodes) != NULL;
}

static void
add_node(Ancestors *ancestors, Oid type, Datum value)
{
	KnownNode *node = NULL;
	MemoryContext caller;

	value = widened_value(type, value);
	if (ancestors->phase == PHASE_ABANDONED || is_known(ancestors, value))
		return;
	if (place_table_count(&ancestors->nodes) < ancestors->plan->most_nodes)
		node = place_table_add(&ancestors->nodes);
	if (node == NULL)
	{
		ancestors->phase = PHASE_ABANDONED;
		return;
	}

	caller = MemoryContextSwitchTo(ancestors->nodes.memory);
	node->value = datumCopy(value, ancestors->by_value, ancestors->length);
	node->next = ancestors->pending;
	ancestors->pending = node;
	MemoryContextSwitchTo(caller);
}

/* A subquery that no reader has needed yet might raise an error, or read this CTE. */
static bool
keys_are_ready(const Ancestors *ancestors)
{
	ParamExecData *params = ancestors->recursion->ss.ps.state->es_param_exec_vals;
	Bitmapset *used = expression_params((Node *) ancestors->plan->keys);

	for (int id = -1; (id = bms_next_member(used, id)) >= 0;)
	{
		if (params[id].execPlan != NULL)
			return false;
	}
	return true;
}

static void
add_array(Ancestors *ancestors, ArrayType *array)
{
	ArrayIterator elements = array_create_iterator(array, 0, NULL);
	Oid type = getBaseType(ARR_ELEMTYPE(array));
	Datum value;
	bool isnull;

	while (ancestors->phase != PHASE_ABANDONED &&
		   array_iterate(elements, &value, &isnull))
	{
		ancestors->credit -= KEY_WORK;
		if (!isnull)
			add_node(ancestors, type, value);
	}
}

static void
evaluate_keys(Ancestors *ancestors)
{
	ListCell *cell;

	ancestors->credit -= ROW_WORK;
	if (!keys_are_ready(ancestors))
		return;

	ancestors->phase = PHASE_READING_KEYS;
	foreach(cell, ancestors->keys)
	{
		ExprState *key = lfirst(cell);
		Oid type = getBaseType(exprType((Node *) key->expr));
		bool isnull;
		Datum value =
			ExecEvalExpr(key, ancestors->recursion->ss.ps.ps_ExprContext, &isnull);

		if (!isnull && type_is_array(type))
			add_array(ancestors, DatumGetArrayTypeP(value));
		else if (!isnull)
			add_node(ancestors, type, value);
	}
}

static void
read_key(Ancestors *ancestors)
{
	CustomScanState *recursion = ancestors->recursion;
	MemoryContext caller;
	TupleTableSlot *row;
	int column;
	Datum value;
	bool isnull;

	if (ancestors->next_key_plan == list_length(recursion->custom_ps))
	{
		ancestors->phase = PHASE_CLIMBING;
		return;
	}

	ancestors->credit -= KEY_WORK;
	caller = MemoryContextSwitchTo(recursion->ss.ps.state->es_query_cxt);
	row = ExecProcNode(list_nth(recursion->custom_ps, ancestors->next_key_plan));
	MemoryContextSwitchTo(caller);
	if (TupIsNull(row))
	{
		ancestors->next_key_plan++;
		return;
	}

	column = list_nth_int(ancestors->plan->key_columns, ancestors->next_key_plan);
	value = slot_getattr(row, column, &isnull);
	if (!isnull)
		add_node(
			ancestors,
			getBaseType(TupleDescAttr(row->tts_tupleDescriptor, column - 1)->atttypid),
			value);
}

static void
begin_scan(Ancestors *ancestors, EdgeTable *edges)
{
	Relation index = edges->index;
	Oid indexed = index->rd_opcintype[0];
	Oid sought = ancestors->type == INT8OID ? INT8OID : indexed;
	Oid equality = get_opfamily_member(index->rd_opfamily[0], indexed, sought,
									   BTEqualStrategyNumber);

	ScanKeyEntryInitialize(&edges->key, 0, 1, BTEqualStrategyNumber, sought,
						   index->rd_indcollation[0], get_opcode(equality), (Datum) 0);
	edges->scan =
		index_beginscan(edges->table, index,
						ancestors->recursion->ss.ps.state->es_snapshot, NULL, 1, 0);
	edges->slot = table_slot_create(edges->table, NULL);
	edges->parent_type = getBaseType(
		TupleDescAttr(RelationGetDescr(edges->table), edges->parent - 1)->atttypid);
}

static void
begin_probe(Ancestors *ancestors)
{
	EdgeTable *edges = list_nth(ancestors->edge_tables, ancestors->next_table);

	if (edges->scan == NULL)
		begin_scan(ancestors, edges);
	edges->key.sk_argument = ancestors->child->value;
	index_rescan(edges->scan, &edges->key, 1, NULL, 0);
	ancestors->credit -= PROBE_WORK;
}

/* The table whose slot has the next edge to a known node, or NULL if there is none. */
static EdgeTable *
next_edge(Ancestors *ancestors)
{
	EdgeTable *edges;

	if (ancestors->child == NULL)
	{
		ancestors->child = ancestors->pending;
		ancestors->pending = ancestors->child->next;
		ancestors->next_table = 0;
		begin_probe(ancestors);
	}

	edges = list_nth(ancestors->edge_tables, ancestors->next_table);
	if (index_getnext_slot(edges->scan, ForwardScanDirection, edges->slot))
		return edges;

	if (++ancestors->next_table < list_length(ancestors->plan->indexes))
		begin_probe(ancestors);
	else
		ancestors->child = NULL;
	return NULL;
}

static void
climb(Ancestors *ancestors)
{
	MemoryContext caller;
	EdgeTable *edges;
	Datum parent;
	bool isnull;

	if (ancestors->child == NULL && ancestors->pending == NULL)
	{
		ancestors->phase = PHASE_COMPLETE;
		return;
	}

	caller = MemoryContextSwitchTo(ancestors->recursion->ss.ps.state->es_query_cxt);
	edges = next_edge(ancestors);
	MemoryContextSwitchTo(caller);
	if (edges == NULL)
		return;

	ancestors->credit -= EDGE_WORK;
	parent = slot_getattr(edges->slot, edges->parent, &isnull);
	if (!isnull)
		add_node(ancestors, edges->parent_type, parent);
}

static void
close_edge_tables(Ancestors *ancestors)
{
	ListCell *cell;

	foreach(cell, ancestors->edge_tables)
	{
		EdgeTable *edges = lfirst(cell);

		if (edges->scan != NULL)
		{
			ExecDropSingleTupleTableSlot(edges->slot);
			index_endscan(edges->scan);
		}
		index_close(edges->index, NoLock);
		table_close(edges->table, NoLock);
	}
	ancestors->edge_tables = NIL;
}

void
ancestors_advance(Ancestors *ancestors)
{
	/* A key may raise an error, which is its reader's to meet on the first row. */
	if (ancestors->phase >= PHASE_COMPLETE || ancestors->rows++ == 0)
		return;

	ancestors->credit += ancestors->rows <= FIRST_ROWS ? ROW_WORK : LATER_SHARE;
	if (settings.debug_ignore_costs)
		ancestors->credit = (int64) 16 * PROBE_WORK;

	while (ancestors->credit > 0 && ancestors->phase < PHASE_COMPLETE)
	{
		if (ancestors->phase == PHASE_WAITING)
			evaluate_keys(ancestors);
		else if (ancestors->phase == PHASE_READING_KEYS)
			read_key(ancestors);
		else
			climb(ancestors);
	}

	if (ancestors->phase >= PHASE_COMPLETE)
		close_edge_tables(ancestors);
	if (ancestors->phase == PHASE_ABANDONED)
		place_table_clear(&ancestors->nodes);
}

int64
ancestors_count(const Ancestors *ancestors)
{
	return ancestors->phase == PHASE_COMPLETE ? place_table_count(&ancestors->nodes)
											  : -1;
}

bool
ancestors_exclude(Ancestors *ancestors, TupleTableSlot *row)
{
	Datum node;
	bool isnull;

	if (ancestors->phase != PHASE_COMPLETE)
		return false;
	node = slot_getattr(row, ancestors->plan->column, &isnull);
	return isnull || !is_known(ancestors, widened_value(ancestors->column_type, node));
}

void
ancestors_end(Ancestors *ancestors)
{
	ListCell *cell;

	close_edge_tables(ancestors);
	foreach(cell, ancestors->recursion->custom_ps)
		ExecEndNode(lfirst(cell));
}
