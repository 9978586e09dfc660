/*
 * edge_tables.c
 *		Tracing a walk's edges and their weights to the tables that they come from.
 *
 * What holds for all rows of those tables holds for the edges, whichever conditions,
 * joins and views lie between.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "analysis/conditions.h"
#include "analysis/equality.h"
#include "analysis/filter.h"
#include "analysis/query_shape.h"
#include "analysis/sums.h"
#include "analysis/value_limits.h"
#include "base/compat.h"
#include "base/integers.h"
#include "base/table_facts.h"
#include "context/assumption.h"
#include "executor/weight_check.h"
#include "rewrite/narrowing/edge_tables.h"

/* Views of views with several arms each multiply. */
#define MAX_SOURCES 32

/* A climb through this share of the edges costs a tenth of a walk down all of them. */
#define MOST_ANCESTORS 0.03
#define LEAST_ANCESTORS 64

typedef struct WeightTrace
{
	WalkCost *cost;
	int sources_left;
} WeightTrace;

/*
 * May the executor read this column of all the entry's rows by itself?  The rows that
 * a policy hides must not even affect how long the statement takes.
 */
static bool
is_readable(const RangeTblEntry *rte, AttrNumber column)
{
	return rte->rtekind == RTE_RELATION && column > 0 &&
		   (rte->relkind == RELKIND_RELATION || rte->relkind == RELKIND_MATVIEW) &&
		   rte->securityQuals == NIL && !(rte->inh && has_subclass(rte->relid)) &&
		   !is_virtual_column(rte->relid, column);
}

static List *
add_selects(List *selects, QueryLevel *level)
{
	ListCell *cell;

	check_stack_depth();
	if (level->query->setOperations == NULL)
		return lappend(selects, level);
	foreach(cell, level->children)
	{
		if (((QueryLevel *) lfirst(cell))->rtindex != 0)
			selects = add_selects(selects, lfirst(cell));
	}
	return selects;
}

/* The SELECTs that make the rows of a subquery or a CTE; NIL for any other entry. */
static List *
selects_of(const QueryLevel *level, Index rtindex)
{
	QueryLevel *source = source_at(level, rtindex);

	if (source == NULL || is_recursion(source) ||
		source->query->commandType != CMD_SELECT ||
		rt_fetch(rtindex, level->query->rtable)->security_barrier)
		return NIL;
	return add_selects(NIL, source);
}

static Node *
output_of(const QueryLevel *select, AttrNumber column)
{
	Query *query = select->query;

	return expand_group_keys(
		query, (Node *) get_tle_by_resno(query->targetList, column)->expr);
}

static void trace_weight(WeightTrace *trace, const QueryLevel *level, Node *weight);

static void
add_weight_column(WalkCost *cost, Oid table, const Var *column)
{
	int flaws = WEIGHT_FLAWS;

	if (is_never_negative_column(table, column))
		flaws &= ~WEIGHT_NEGATIVE;
	if (widened_type(getBaseType(column->vartype)) == INT8OID &&
		is_never_null_column(table, column->varattno))
		flaws &= ~WEIGHT_NOT_FINITE;

	for (int i = 0; i < list_length(cost->plan.tables); i++)
	{
		if (list_nth_oid(cost->plan.tables, i) == table &&
			list_nth_int(cost->plan.columns, i) == column->varattno)
			return;
	}
	cost->plan.tables = lappend_oid(cost->plan.tables, table);
	cost->plan.columns = lappend_int(cost->plan.columns, column->varattno);
	cost->plan.flaws = lappend_int(cost->plan.flaws, flaws);
}

static void
trace_weight_column(WeightTrace *trace, const QueryLevel *level, const Var *column)
{
	RangeTblEntry *rte = rt_fetch(column->varno, level->query->rtable);
	List *selects = selects_of(level, column->varno);
	ListCell *cell;

	if (is_on_nullable_side(level->query, column->varno) ||
		level->query->groupingSets != NIL)
		trace->cost->flaws |= WEIGHT_NOT_FINITE;

	if (is_readable(rte, column->varattno))
		add_weight_column(trace->cost, rte->relid, column);
	else if (rte->rtekind == RTE_VALUES)
	{
		foreach(cell, rte->values_lists)
			trace_weight(trace, level, list_nth(lfirst(cell), column->varattno - 1));
	}
	else if (selects == NIL || (trace->sources_left -= list_length(selects)) < 0)
		trace->cost->flaws = WEIGHT_FLAWS;
	else
	{
		foreach(cell, selects)
			trace_weight(trace, lfirst(cell),
						 output_of(lfirst(cell), column->varattno));
	}
}

/* The operands of an expression that has no flaw unless one of them has; or NIL. */
static List *
weight_operands(Node *weight)
{
	List *operands = NIL;
	ListCell *cell;

	if (IsA(weight, CoalesceExpr))
		return ((CoalesceExpr *) weight)->args;
	if (IsA(weight, MinMaxExpr))
		return ((MinMaxExpr *) weight)->args;
	if (IsA(weight, CaseExpr))
	{
		foreach(cell, ((CaseExpr *) weight)->args)
			operands = lappend(operands, lfirst_node(CaseWhen, cell)->result);
		return lappend(operands, ((CaseExpr *) weight)->defresult);
	}

	switch (called_function(weight, &operands))
	{
		INTEGER_OPERATOR(MUL)
			: INTEGER_OPERATOR(DIV)
			: case F_FLOAT4DIV : case F_FLOAT4MUL : case F_FLOAT8DIV : case F_FLOAT8MUL
			: case F_INTERVAL_MUL : case F_MUL_D_INTERVAL : case F_NUMERIC_DIV
			: case F_NUMERIC_MUL : return operands;
		default:
			operands = addends_of(weight);
			return list_length(operands) > 1 ? operands : NIL;
	}
}

/* The operand of a built-in cast from one kind of number to another, or NULL. */
static Node *
cast_number(Node *weight)
{
	FuncExpr *cast = (FuncExpr *) weight;

	if (IsA(weight, RelabelType))
		return (Node *) ((RelabelType *) weight)->arg;
	return IsA(weight, FuncExpr) && cast->funcid < FirstGenbkiObjectId &&
				   (cast->funcformat == COERCE_IMPLICIT_CAST ||
					cast->funcformat == COERCE_EXPLICIT_CAST)
			   ? linitial(cast->args)
			   : NULL;
}

static void
trace_weight(WeightTrace *trace, const QueryLevel *level, Node *weight)
{
	WalkCost *cost = trace->cost;
	Oid type = getBaseType(exprType(weight));
	Const *constant = (Const *) weight;
	List *operands;
	ListCell *cell;

	check_stack_depth();
	if (!is_weight_type(type))
		cost->flaws = WEIGHT_FLAWS;
	else if (IsA(weight, Var) && sole_relation(weight) > 0)
		trace_weight_column(trace, level, (Var *) weight);
	else if (cast_number(weight) != NULL)
		trace_weight(trace, level, cast_number(weight));
	else
	{
		cost->adds_only_columns = false;
		if (IsA(weight, Const))
			cost->flaws |= weight_flaws(
				type, (NullableDatum){constant->constvalue, constant->constisnull});
		else if ((operands = weight_operands(weight)) != NIL)
		{
			foreach(cell, operands)
				trace_weight(trace, level, lfirst(cell));
		}
		else if (widened_type(type) != INT8OID || !value_is(weight, IS_POSITIVE))
			cost->flaws = WEIGHT_FLAWS;
	}
}

WalkCost *
trace_weights(const Walk *walk, AttrNumber sum)
{
	WalkCost *cost = palloc0(sizeof(WalkCost));
	WeightTrace trace = {cost, MAX_SOURCES};
	Node *next = arm_output(walk->term, sum);
	bool is_rounded;
	List *weights = added_weights(walk, sum, &is_rounded);
	ListCell *cell;

	cost->plan.column = sum;
	cost->type = exprType(next);
	cost->adds_only_columns = list_length(weights) == 1;
	cost->is_exact = cost->type != FLOAT4OID && cost->type != FLOAT8OID;
	foreach(cell, weights)
	{
		trace_weight(&trace, walk->term->level, lfirst(cell));

		/* -0.5 + 0.5 and 0.5 + 0.5 are still a unit apart, but not so once rounded. */
		cost->is_exact &= !is_rounded || exprTypmod(lfirst(cell)) == exprTypmod(next);
	}
	return cost;
}

static const Reason *
add_edge_table(BranchPlan *plan, const RangeTblEntry *rte, const Var *child,
			   const Var *parent)
{
	Oid index;

	if (!is_readable(rte, child->varattno) || !is_readable(rte, parent->varattno))
		return because_of(REASON_NO_WAY_UP, "are not simply the rows of tables");
	index = index_for_lookups(rte->relid, child->varattno);
	if (!OidIsValid(index))
		return because_of(REASON_NO_WAY_UP, "have no index on the child");

	plan->indexes = lappend_oid(plan->indexes, index);
	plan->parents = lappend_int(plan->parents, parent->varattno);
	plan->most_nodes += (int) Min(table_rows(rte->relid) * MOST_ANCESTORS, 1e7);
	return NULL;
}

/* Are they two columns of one entry, whose values can stand for the node's? */
static bool
is_edge(Node *child, Node *parent, Oid type)
{
	return IsA(child, Var) && IsA(parent, Var) &&
		   sole_relation((Node *) list_make2(child, parent)) > 0 &&
		   have_same_values(exprType(child), type) &&
		   have_same_values(exprType(parent), type);
}

static const Reason *
trace_edge(BranchPlan *plan, const QueryLevel *level, Var *child, Var *parent)
{
	List *selects = selects_of(level, child->varno);
	const Reason *obstacle = NULL;
	ListCell *cell;

	check_stack_depth();
	if (selects == NIL || list_length(plan->indexes) > MAX_SOURCES)
		return selects != NIL
				   ? because_of(REASON_NO_WAY_UP, "come from too many tables")
				   : add_edge_table(plan, rt_fetch(child->varno, level->query->rtable),
									child, parent);

	foreach(cell, selects)
	{
		Node *inner_child =
			without_relabeling(output_of(lfirst(cell), child->varattno));
		Node *inner_parent =
			without_relabeling(output_of(lfirst(cell), parent->varattno));

		if (!is_edge(inner_child, inner_parent, child->vartype))
			return because_of(REASON_NO_WAY_UP, "are not simply the rows of tables");
		obstacle =
			trace_edge(plan, lfirst(cell), (Var *) inner_child, (Var *) inner_parent);
		if (obstacle != NULL)
			break;
	}
	return obstacle;
}

WalkBranch *
trace_edges(const Walk *walk, AttrNumber column)
{
	Node *next = without_relabeling(arm_output(walk->term, column));
	Oid type = exprType(arm_output(walk->term, column));
	Var *previous = makeVar((int) walk->work_table, column, type, -1, InvalidOid, 0);
	List *identities = walk->term->identities;
	ListCell *child;
	ListCell *parent;

	foreach(parent, equated_with((Node *) previous, identities))
	{
		foreach(child, lcons(next, equated_with(next, identities)))
		{
			WalkBranch *branch;

			if (!is_edge(lfirst(child), lfirst(parent), type) ||
				same_value(lfirst(child), lfirst(parent)) ||
				sole_relation(lfirst(child)) == walk->work_table)
				continue;
			branch = palloc(sizeof(WalkBranch));
			branch->plan =
				(BranchPlan){.column = column, .most_nodes = LEAST_ANCESTORS};
			branch->obstacle = trace_edge(&branch->plan, walk->term->level,
										  lfirst(child), lfirst(parent));
			return branch;
		}
	}
	return NULL;
}
