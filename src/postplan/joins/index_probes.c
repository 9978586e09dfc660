/*
 * index_probes.c
 *		Joining to an input through the indexes of its tables.
 *
 * A probe's conditions have the form "expression over a plan's output = value",
 * and are carried down the plan until they meet a table.  They need not all be
 * used: the join tests its keys again.  A probe evaluates the input's own
 * expressions on some of the rows that the whole input does, and on no others.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "analysis/overflow.h"
#include "base/compat.h"
#include "catalog/pg_am.h"
#include "catalog/pg_statistic.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/selfuncs.h"
#include "utils/syscache.h"

#include "analysis/equality.h"
#include "base/plan_walker.h"
#include "executor/join_policy.h"
#include "postplan/plan_tools.h"
#include "postplan/joins/index_probes.h"
#include "postplan/joins/join_methods.h"
#include "postplan/table_scans.h"

static Plan *make_probe(PlanEdit *edit, Plan *plan, List *conditions);

/*
 * The share of the table's rows that have one of the column's rarer values.  In a
 * tree with a few hubs the average says nothing about the other parents.  Should
 * we meet a hub, the executor will notice.
 */
static double
value_frequency(Relation table, AttrNumber column)
{
	HeapTuple tuple =
		SearchSysCache3(STATRELATTINH, ObjectIdGetDatum(RelationGetRelid(table)),
						Int16GetDatum(column), BoolGetDatum(false));
	AttStatsSlot common;
	double values;
	double frequency;

	if (!HeapTupleIsValid(tuple))
		return DEFAULT_EQ_SEL;

	values = ((Form_pg_statistic) GETSTRUCT(tuple))->stadistinct;
	if (values < 0)
		values *= -table->rd_rel->reltuples;
	frequency = values >= 1 ? 1 / values : DEFAULT_EQ_SEL;

	if (get_attstatsslot(&common, tuple, STATISTIC_KIND_MCV, InvalidOid,
						 ATTSTATSSLOT_NUMBERS))
	{
		double rest = 1;

		for (int i = 0; i < common.nnumbers; i++)
			rest -= common.numbers[i];
		frequency = Min(frequency, values > common.nnumbers
									   ? rest / (values - common.nnumbers)
									   : common.numbers[common.nnumbers - 1]);
		free_attstatsslot(&common);
	}
	ReleaseSysCache(tuple);
	return Max(frequency, 0);
}

/* Makes an expression from the catalogs refer to the scanned table. */
static List *
for_scan(List *expressions, const TableScan *scan)
{
	ChangeVarNodes((Node *) expressions, 1, (int) scan->relid, 0);
	return expressions;
}

static bool
index_is_usable(Relation index, const TableScan *scan)
{
	List *predicate = RelationGetIndexPredicate(index);

	/* With indcheckxmin, an index is of no use to some snapshots. */
	return index->rd_index->indisvalid && !index->rd_index->indcheckxmin &&
		   (index->rd_rel->relam == BTREE_AM_OID ||
			index->rd_rel->relam == HASH_AM_OID) &&
		   predicate_implied_by(for_scan(predicate, scan), scan->conditions, false);
}

static bool
index_serves(Relation index, int position, Node *index_expression, OpExpr *condition)
{
	Node *operand = without_relabeling(linitial(condition->args));
	AttrNumber column = index->rd_index->indkey.values[position];
	Oid collation = index->rd_indcollation[position];
	int equality = index->rd_rel->relam == BTREE_AM_OID ? BTEqualStrategyNumber
														: HTEqualStrategyNumber;

	if (column != InvalidAttrNumber
			? !IsA(operand, Var) || ((Var *) operand)->varattno != column
			: !equal(operand, without_relabeling(index_expression)))
		return false;

	return (!OidIsValid(collation) || collation == condition->inputcollid) &&
		   get_op_opfamily_strategy(condition->opno, index->rd_opfamily[position]) ==
			   equality;
}

/* The table's own comparisons with a constant can fill the gaps between the keys. */
static List *
constant_conditions(const TableScan *scan)
{
	List *result = NIL;
	ListCell *cell;

	foreach(cell, scan->conditions)
	{
		OpExpr *condition = lfirst(cell);
		Param *value;

		if (!is_opclause(condition) || list_length(condition->args) != 2)
			continue;
		value = (Param *) without_relabeling(lsecond(condition->args));
		if ((IsA(value, Const) ||
			 (IsA(value, Param) && value->paramkind == PARAM_EXTERN)) &&
			!node_hazards((Node *) condition, HAZARD_RAISES))
			result = lappend(result, condition);
	}
	return result;
}

/* A scan by as many leading columns as the conditions cover; NULL if by no key. */
static IndexScan *
scan_by_index(Relation table, Relation index, const TableScan *scan, List *conditions)
{
	List *expressions = for_scan(RelationGetIndexExpressions(index), scan);
	List *candidates = list_concat_copy(conditions, constant_conditions(scan));
	IndexScan *probe = makeNode(IndexScan);
	double rows = Max(table->rd_rel->reltuples, 1);
	bool uses_key = false;

	for (int position = 0; position < IndexRelationGetNumberOfKeyAttributes(index) &&
						   position == list_length(probe->indexqual);
		 position++)
	{
		AttrNumber column = index->rd_index->indkey.values[position];
		Node *expression = NULL;
		ListCell *cell;

		if (column == InvalidAttrNumber)
		{
			expression = linitial(expressions);
			expressions = list_delete_first(expressions);
		}

		foreach(cell, candidates)
		{
			OpExpr *condition = lfirst(cell);
			Node *operand = linitial(condition->args);

			if (!index_serves(index, position, expression, condition))
				continue;

			probe->indexqualorig = lappend(probe->indexqualorig, copyObject(condition));
			condition = copyObject(condition);
			linitial(condition->args) =
				makeVar(INDEX_VAR, position + 1, exprType(operand), exprTypmod(operand),
						exprCollation(operand), 0);
			probe->indexqual = lappend(probe->indexqual, condition);
			rows *= value_frequency(table, column);
			uses_key |= foreach_current_index(cell) < list_length(conditions);
			break;
		}
	}

	probe->indexid = RelationGetRelid(index);
	probe->scan.plan.plan_rows = clamp_row_est(rows);
	return uses_key ? probe : NULL;
}

static IndexScan *
scan_by_best_index(PlanEdit *edit, const TableScan *scan, List *conditions)
{
	RangeTblEntry *rte = rt_fetch(scan->relid, edit->stmt->rtable);
	Relation table = table_open(rte->relid, NoLock);
	IndexScan *best = NULL;
	ListCell *cell;

	foreach(cell, RelationGetIndexList(table))
	{
		Relation index = index_open(lfirst_oid(cell), rte->rellockmode);
		IndexScan *probe = index_is_usable(index, scan)
							   ? scan_by_index(table, index, scan, conditions)
							   : NULL;

		if (probe != NULL &&
			(best == NULL || probe->scan.plan.plan_rows < best->scan.plan.plan_rows))
			best = probe;
		index_close(index, NoLock);
	}
	table_close(table, NoLock);
	return best;
}

static Plan *
probe_table(PlanEdit *edit, Plan *plan, List *conditions)
{
	TableScan scan;
	IndexScan *probe;
	Plan *result;

	if (!describe_table_scan(plan, &scan))
		return NULL;
	probe = scan_by_best_index(
		edit, &scan,
		(List *) substitute_columns((Node *) conditions, OUTER_VAR, scan.targetlist));
	if (probe == NULL)
		return NULL;

	probe->scan.scanrelid = scan.relid;
	probe->indexorderdir = ForwardScanDirection;
	result = &probe->scan.plan;
	result->plan_node_id = edit->next_node_id++;
	result->plan_width = plan->plan_width;
	result->total_cost =
		(INDEX_PROBE_COST + result->plan_rows * INDEX_ROW_COST) * cpu_tuple_cost;
	result->targetlist = copyObject(scan.targetlist);
	result->qual = copyObject(list_difference(scan.conditions, probe->indexqualorig));
	return result;
}

/* For a node that only gathers, sorts, stores or projects the rows of its child. */
static Plan *
probe_through(PlanEdit *edit, Plan *plan, List *conditions)
{
	Plan *probe = make_probe(
		edit, outerPlan(plan),
		(List *) substitute_columns((Node *) conditions, OUTER_VAR, plan->targetlist));
	Plan *projection;

	if (probe == NULL || passes_columns_through(plan))
		return probe;

	projection = (Plan *) makePlanOver(edit, Result, probe);
	projection->targetlist = copyObject(plan->targetlist);
	return projection;
}

static Plan *
probe_each(PlanEdit *edit, Plan *plan, List *children, List *conditions)
{
	Append *append = makePlanLike(edit, Append, plan);
	ListCell *cell;

	append->plan.startup_cost = append->plan.total_cost = append->plan.plan_rows = 0;
	append->plan.extParam = append->plan.allParam = NULL;
	append->first_partial_plan = list_length(children);
	append->apprelids = IsA(plan, Append) ? ((Append *) plan)->apprelids
										  : ((MergeAppend *) plan)->apprelids;
	clear_partition_pruning(append);

	foreach(cell, children)
	{
		Plan *probe = make_probe(edit, lfirst(cell), conditions);

		if (probe == NULL)
			return NULL;
		append->appendplans = lappend(append->appendplans, probe);
		append->plan.total_cost += probe->total_cost;
		append->plan.plan_rows += probe->plan_rows;
	}
	return &append->plan;
}

static bool
uses_inner_side(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, Var))
		return ((Var *) node)->varno == INNER_VAR;
	return expression_tree_walker(node, uses_inner_side, context);
}

/* Probes the side of a join that has the key, and the other side from there. */
static Plan *
probe_join(PlanEdit *edit, Join *join, List *conditions, bool from_inner)
{
	JoinSides sides;
	List *on_driver = NIL;
	Plan *driver;
	NestLoop *loop;
	ListCell *cell;

	if (!take_join_apart(edit, join, from_inner, false, &sides))
		return NULL;

	foreach(cell, conditions)
	{
		Node *condition = substitute_columns(lfirst(cell), OUTER_VAR, sides.targetlist);

		if (!uses_inner_side(condition, NULL))
			on_driver = lappend(on_driver, condition);
	}

	/* Core may have read neither side to its end, or one not at all. */
	if (on_driver == NIL || plan_hazards(edit->stmt, &join->plan, HAZARD_RAISES))
		return NULL;

	driver = make_probe(edit, sides.driver, on_driver);
	loop = driver ? make_probing_join(edit, &sides, driver) : NULL;
	if (loop == NULL)
		return NULL;

	loop->join.plan.startup_cost = 0;
	loop->join.plan.plan_rows = driver->plan_rows * innerPlan(loop)->plan_rows;
	loop->join.plan.total_cost =
		driver->total_cost + driver->plan_rows * innerPlan(loop)->total_cost;
	return &loop->join.plan;
}

static Plan *
make_probe(PlanEdit *edit, Plan *plan, List *conditions)
{
	Plan *probe;

	check_stack_depth();
	switch (nodeTag(plan))
	{
		case T_Gather:
		case T_GatherMerge:
		case T_Material:
		case T_Sort:
			probe = probe_through(edit, plan, conditions);
			break;
		case T_Append:
			probe = probe_each(edit, plan, ((Append *) plan)->appendplans, conditions);
			break;
		case T_MergeAppend:
			probe =
				probe_each(edit, plan, ((MergeAppend *) plan)->mergeplans, conditions);
			break;
		case T_HashJoin:
		case T_MergeJoin:
		case T_NestLoop:
			probe = probe_join(edit, (Join *) plan, conditions, false);
			if (probe == NULL)
				probe = probe_join(edit, (Join *) plan, conditions, true);
			break;
		default:
			probe = probe_table(edit, plan, conditions);
			break;
	}

	if (probe != NULL)
	{
		plan_add_params(probe, plan->extParam);
		plan_add_params(probe, expression_params((Node *) conditions));
	}
	return probe;
}

typedef struct ProbeParams
{
	PlanEdit *edit;
	List *params; /* NestLoopParams */
} ProbeParams;

/* Restates a key as the probe sees it: its own columns are OUTER_VAR. */
static Node *
hand_over(Node *node, void *context)
{
	ProbeParams *probe_params = context;
	NestLoopParam *param;
	Var *var;

	if (node == NULL)
		return NULL;
	if (!IsA(node, Var))
		return expression_tree_mutator(node, hand_over, context);

	var = (Var *) copyObject(node);
	if (var->varno == INNER_VAR)
	{
		var->varno = OUTER_VAR;
		return (Node *) var;
	}

	param = makeNode(NestLoopParam);
	param->paramno = plan_edit_new_param(probe_params->edit, var->vartype);
	param->paramval = var;
	probe_params->params = lappend(probe_params->params, param);
	return (Node *) make_exec_param(param->paramno, node);
}

NestLoop *
make_probing_join(PlanEdit *edit, const JoinSides *sides, Plan *driver)
{
	ProbeParams probe_params = {edit};
	List *conditions = NIL;
	Plan *probe;
	NestLoop *loop;
	ListCell *cell;

	foreach(cell, sides->keys)
	{
		OpExpr *condition = commuted(lfirst(cell));
		Node *key;

		/*
		 * An index's key is computed, and its operator called, ahead of the table's own
		 * conditions and row security.
		 */
		if (condition != NULL && !node_hazards((Node *) condition, HAZARD_RAISES) &&
			(key = null_on_overflow(lsecond(condition->args))) != NULL)
		{
			condition->args = list_make2(linitial(condition->args), key);
			conditions =
				lappend(conditions, hand_over((Node *) condition, &probe_params));
		}
	}

	probe = conditions != NIL ? make_probe(edit, sides->input, conditions) : NULL;
	if (probe == NULL)
		return NULL;

	loop = make_nested_loop(edit, sides, driver, probe);
	loop->nestParams = probe_params.params;
	return loop;
}
