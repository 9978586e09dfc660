/*
 * selectivity.c
 *		Whether a filter removes enough rows to pay for itself.
 *
 * No plan exists yet, so we trace each column to a table and give core's
 * estimators the little of a PlannerInfo that they need to find its statistics.
 * They check the user's right to those as they always do.
 */
#include "postgres.h"

#include <math.h>

#include "analysis/key_tests.h"
#include "catalog/pg_class.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "cost/join_estimates.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/fmgroids.h"
#include "utils/selfuncs.h"

#include "analysis/column_origin.h"
#include "analysis/conditions.h"
#include "analysis/constants.h"
#include "analysis/equality.h"
#include "analysis/filter.h"
#include "analysis/infallible.h"
#include "base/compat.h"
#include "base/settings.h"
#include "base/table_facts.h"
#include "cost/selectivity.h"

/* A test costs about a tenth of what it costs to process and spool a row. */
#define SHARE_REMOVED_PER_TEST 0.1

/* Evaluation seldom goes through more tests than this for a row. */
#define MAX_TESTS_CHARGED 5

/* A test against a subquery's keys costs a join, and another scan of their table. */
#define TESTS_PER_KEY_LOOKUP 5

/* A query's columns, on their way to a range table of their origins. */
typedef struct Tracing
{
	Query *query;
	QueryLevel *level; /* NULL for the subquery of a key test, which reads no CTE */
	Query *origins;
	List *traced; /* the entries that those of origins are copies of */
} Tracing;

static Selectivity estimate(Query *query, QueryLevel *level, Node *filter);

static void
add_unknown_origin(Query *origins)
{
	RangeTblEntry *unknown = makeNode(RangeTblEntry);

	unknown->rtekind = RTE_RESULT;
	origins->rtable = lappend(origins->rtable, unknown);
}

static Index
add_origin(Tracing *tracing, Query *query, RangeTblEntry *rte)
{
	Query *origins = tracing->origins;
	ListCell *cell;

	foreach(cell, tracing->traced)
	{
		if (lfirst(cell) == rte)
			return foreach_current_index(cell) + 1;
	}
	tracing->traced = lappend(tracing->traced, rte);

	if (rte->rtekind == RTE_RELATION)
		append_range_entry(&origins->rtable, &query_permissions(origins),
						   copyObject(rte),
						   permissions_of(rte, query_permissions(query)));
	else
		add_unknown_origin(origins);
	return list_length(origins->rtable);
}

static Node *
trace_column(Var *column, void *context)
{
	Tracing *tracing = context;
	Origin origin = find_origin(tracing->query, tracing->level, column);

	return (Node *) makeVar(add_origin(tracing, origin.query, origin.rte),
							origin.column->varattno, column->vartype, column->vartypmod,
							column->varcollid, 0);
}

static PlannerInfo *
make_planner_info(Query *origins)
{
	PlannerInfo *root = makeNode(PlannerInfo);
	ListCell *cell;

	root->parse = origins;
	root->glob = makeNode(PlannerGlobal);
	root->glob->boundParams = current_planning()->bound_params;
	root->query_level = 1;
	root->planner_cxt = CurrentMemoryContext;
	setup_simple_rel_arrays(root);

	foreach(cell, origins->rtable)
	{
		RangeTblEntry *rte = lfirst(cell);
		RTEPermissionInfo *permissions =
			permissions_of(rte, query_permissions(origins));
		RelOptInfo *rel = makeNode(RelOptInfo);

		/* A table without children has no statistics for an inheritance tree. */
		rte->inh = rte->inh && has_subclass(rte->relid);

		rel->reloptkind = RELOPT_BASEREL;
		rel->rtekind = rte->rtekind;
		rel->relid = foreach_current_index(cell) + 1;
		rel->relids = bms_make_singleton(rel->relid);
		rel->userid = permissions ? permissions->checkAsUser : InvalidOid;
		rel->tuples = rte->rtekind == RTE_RELATION ? table_rows(rte->relid) : 0;
		rel->rows = rel->tuples;
		root->simple_rel_array[rel->relid] = rel;
	}
	return root;
}

double
key_count(Query *keys)
{
	double rows = 1;
	List *restrictions = NIL;
	ListCell *cell;

	if (keys->setOperations != NULL)
	{
		foreach(cell, keys->rtable)
			rows += key_count(lfirst_node(RangeTblEntry, cell)->subquery);
		return rows;
	}

	foreach(cell, keys->rtable)
	{
		RangeTblEntry *rte = lfirst(cell);
		double entry_rows = 1;

		if (rte->rtekind == RTE_RELATION && rte->relkind != RELKIND_VIEW)
			entry_rows = table_rows(rte->relid);
		else if (rte->rtekind == RTE_SUBQUERY)
			entry_rows = key_count(rte->subquery);
		else if (rte->rtekind == RTE_VALUES)
			entry_rows = list_length(rte->values_lists);
		else if (rte->rtekind == RTE_FUNCTION)
			entry_rows = 10;
		rows = Max(rows, entry_rows);
	}

	/* Take each join to follow a foreign key, and so to keep every row. */
	foreach(cell, filter_conjuncts(keys->jointree->quals))
	{
		Node *condition = lfirst(cell);

		if (sole_relation(condition) > 0 &&
			(IsA(condition, SubLink) ? is_harmless_key_test((SubLink *) condition)
									 : !checkExprHasSubLink(condition)))
			restrictions = lappend(restrictions, condition);
	}
	return restrictions == NIL
			   ? rows
			   : rows * estimate(keys, NULL, (Node *) make_ands_explicit(restrictions));
}

/* How few values an expression can have, where core would guess 200, or else 0. */
static double
evident_values(Node *expression)
{
	OpExpr *operation = (OpExpr *) expression;

	if (IsA(expression, CaseExpr))
		return list_length(((CaseExpr *) expression)->args) + 1;
	if (IsA(expression, OpExpr) && operation->opfuncid == F_INT4MOD &&
		IsA(lsecond(operation->args), Const))
		return DatumGetInt32(lsecond_node(Const, operation->args)->constvalue);
	return 0;
}

static Selectivity
test_selectivity(PlannerInfo *root, Node *test)
{
	ScalarArrayOpExpr *in = (ScalarArrayOpExpr *) test;
	Selectivity selectivity;
	double values = 0;

	/*
	 * Any other subquery is a constant that filter_insertion.c has had computed once.
	 */
	if (IsA(test, SubLink) && ((SubLink *) test)->subLinkType == ANY_SUBLINK)
	{
		SubLink *sublink = (SubLink *) test;

		return key_count(castNode(Query, sublink->subselect)) /
			   distinct_values(root,
							   linitial(castNode(OpExpr, sublink->testexpr)->args));
	}

	selectivity = clause_selectivity(root, test, 0, JOIN_INNER, NULL);
	if (is_equality(test))
		values = evident_values(linitial(((OpExpr *) test)->args));
	else if (IsA(test, ScalarArrayOpExpr) && in->useOr)
		values = evident_values(linitial(in->args));
	return values > 0 ? selectivity * DEFAULT_NUM_DISTINCT / values : selectivity;
}

/* Core takes the arms of an OR to be independent.  Readers tend to be disjoint. */
static Selectivity
filter_selectivity(PlannerInfo *root, Node *filter)
{
	Selectivity selectivity = 0;
	List *comparisons = NIL;
	ListCell *cell;

	CHECK_FOR_INTERRUPTS();
	if (is_orclause(filter))
	{
		foreach(cell, ((BoolExpr *) filter)->args)
			selectivity += filter_selectivity(root, lfirst(cell));
	}
	else if (is_andclause(filter))
	{
		/* Core pairs up the bounds of a range if it sees them together. */
		selectivity = 1;
		foreach(cell, ((BoolExpr *) filter)->args)
		{
			if (IsA(lfirst(cell), OpExpr) && !is_equality(lfirst(cell)))
				comparisons = lappend(comparisons, lfirst(cell));
			else
				selectivity *= filter_selectivity(root, lfirst(cell));
		}
		selectivity *= clauselist_selectivity(root, comparisons, 0, JOIN_INNER, NULL);
	}
	else
		selectivity = test_selectivity(root, filter);
	return Min(selectivity, 1.0);
}

static Selectivity
estimate(Query *query, QueryLevel *level, Node *filter)
{
	Tracing tracing = {.query = query, .level = level, .origins = makeNode(Query)};

	filter = replace_columns(filter, trace_column, &tracing);
	return filter_selectivity(make_planner_info(tracing.origins), filter);
}

Selectivity
share_passing(QueryLevel *level, Node *filter)
{
	return estimate(level->query, level, filter);
}

Selectivity
share_guessed(List *conditions)
{
	Query *origins = makeNode(Query);

	add_unknown_origin(origins);
	return clauselist_selectivity(make_planner_info(origins), conditions, 0, JOIN_INNER,
								  NULL);
}

Selectivity
share_fetched(RangeTblEntry *table, const ForeignScan *scan)
{
	Query *origins = makeNode(Query);
	List *conditions = copyObject(scan->fdw_recheck_quals);

	if (conditions == NIL)
		return 1;
	add_table_of_foreign_scan(origins, copyObject(table), scan);
	ChangeVarNodes((Node *) conditions, (int) scan->scan.scanrelid, 1, 0);
	return filter_selectivity(make_planner_info(origins),
							  (Node *) make_ands_explicit(conditions));
}

bool
is_selective(QueryLevel *level, Node *filter)
{
	int tests = expression_hazards(filter, HAZARD_SUBQUERY) ? TESTS_PER_KEY_LOOKUP
															: filter_size(filter);

	/* What depends on no column is evaluated once. */
	if (settings.debug_ignore_costs || is_constant_expression(filter))
		return true;
	return 1 - share_passing(level, filter) >=
		   SHARE_REMOVED_PER_TEST * Min(tests, MAX_TESTS_CHARGED);
}

/* However many times there are, they fall into few days, months or years. */
static bool
is_calendar_period(Node *expression)
{
	FuncExpr *call = (FuncExpr *) expression;

	return IsA(expression, FuncExpr) && call->args != NIL &&
		   (call->funcresulttype == DATEOID || is_calendar_unit(linitial(call->args)));
}

static double
column_values(QueryLevel *level, Var *column)
{
	Origin origin = find_origin(level->query, level, column);
	QueryLevel *source = source_at(origin.level, origin.column->varno);
	Tracing tracing = {.query = origin.query, .origins = makeNode(Query)};
	Node *traced;

	if (source != NULL && source->query->commandType == CMD_SELECT)
		return output_values(source, origin.column->varattno);
	if (origin.rte->rtekind != RTE_RELATION)
		return HUGE_VAL;
	traced = trace_column(origin.column, &tracing);
	return distinct_values(make_planner_info(tracing.origins), traced);
}

double
output_values(QueryLevel *level, AttrNumber attno)
{
	Query *query = level->query;
	Node *value = expand_group_keys(
		query, (Node *) get_tle_by_resno(query->targetList, attno)->expr);
	List *columns = filter_columns(value);

	check_stack_depth();
	if (exprType(value) == BOOLOID)
		return 2;
	if (evident_values(value) > 0)
		return evident_values(value);
	if (is_calendar_period(value))
		return DEFAULT_NUM_DISTINCT;
	if (columns == NIL && is_constant_expression(value))
		return 1;

	/* Following several columns down a chain of CTEs could take exponential time. */
	if (list_length(columns) != 1 || sole_relation(value) <= 0 ||
		contain_aggs_of_level(value, 0) || contain_windowfuncs(value))
		return HUGE_VAL;
	return column_values(level, linitial(columns));
}

static bool
is_plain_table(const RangeTblEntry *rte)
{
	return rte->rtekind == RTE_RELATION && rte->relkind == RELKIND_RELATION &&
		   !has_subclass(rte->relid);
}

static bool
is_searchable(Origin origin)
{
	return !is_plain_table(origin.rte) ||
		   leads_index(origin.rte->relid, origin.column->varattno);
}

/* What is true of at least one of the relations that a table is joined to. */
typedef struct JoinPartners
{
	bool larger;
	bool searchable; /* by the table's rows */
	bool both;
} JoinPartners;

static JoinPartners
join_partners(Origin table)
{
	List *conditions = all_conditions(table.query);
	JoinPartners partners = {0};
	ListCell *cell;

	foreach(cell, filter_columns((Node *) conditions))
	{
		ListCell *other;

		if (sole_relation(lfirst(cell)) != table.column->varno)
			continue;
		foreach(other, equated_with(lfirst(cell), conditions))
		{
			Origin joined;
			bool is_larger;

			if (!IsA(lfirst(other), Var) || sole_relation(lfirst(other)) <= 0)
				continue;
			joined = find_origin(table.query, table.level, lfirst(other));
			is_larger = !is_plain_table(joined.rte) ||
						table_rows(joined.rte->relid) > table_rows(table.rte->relid);
			partners.larger |= is_larger;
			partners.searchable |= is_searchable(joined);
			partners.both |= is_larger && is_searchable(joined);
		}
	}
	return partners;
}

/* Does it compare only computed values, of which a column's statistics say nothing? */
static bool
tests_expression(Node *filter)
{
	List *operands;
	ListCell *cell;

	check_stack_depth();
	if (IsA(filter, BoolExpr))
	{
		/* One arm decides it: an OR needs an index for each, and an AND for any. */
		foreach(cell, ((BoolExpr *) filter)->args)
		{
			if (tests_expression(lfirst(cell)) == is_orclause(filter))
				return is_orclause(filter);
		}
		return !is_orclause(filter);
	}

	if (IsA(filter, OpExpr))
		operands = ((OpExpr *) filter)->args;
	else if (IsA(filter, ScalarArrayOpExpr))
		operands = ((ScalarArrayOpExpr *) filter)->args;
	else
		return false;
	foreach(cell, operands)
	{
		if (IsA(without_relabeling(lfirst(cell)), Var))
			return false;
	}
	return true;
}

static bool
is_beyond_indexes(Origin origin, Node *filter)
{
	if (!is_plain_table(origin.rte))
		return false;
	return !leads_index(origin.rte->relid, origin.column->varattno) ||
		   (tests_expression(filter) && !checkExprHasSubLink(filter) &&
			!has_expression_index(origin.rte->relid));
}

bool
is_tested_row_by_row(QueryLevel *level, Node *filter)
{
	List *columns = filter_columns(filter);
	ListCell *cell;

	foreach(cell, columns)
	{
		Origin origin = find_origin(level->query, level, lfirst(cell));

		if (origin.is_in_producer || !is_beyond_indexes(origin, filter))
			return false;
	}
	return columns != NIL;
}

bool
estimate_may_mislead(QueryLevel *level, Node *filter)
{
	List *columns = filter_columns(filter);
	Origin table = find_origin(level->query, level, linitial(columns));
	JoinPartners partners;
	ListCell *cell;

	for_each_from(cell, columns, 1)
	{
		if (find_origin(level->query, level, lfirst(cell)).rte != table.rte)
			return false;
	}
	if (is_on_nullable_side(table.query, table.column->varno))
		return false;
	partners = join_partners(table);
	if (tests_expression(filter) && !has_expression_index(table.rte->relid))
		return !partners.both;
	return partners.larger && !partners.searchable;
}
