/*
 * hazard.c
 *		What could go wrong if something ran more often, less often, or on other rows.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_class.h"
#include "catalog/pg_proc.h"
#include "miscadmin.h"
#include "nodes/execnodes.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "analysis/foreign_tables.h"
#include "analysis/hazard.h"
#include "analysis/infallible.h"
#include "analysis/portability.h"
#include "analysis/table_hazards.h"
#include "base/compat.h"
#include "base/foreign_servers.h"
#include "base/function_calls.h"
#include "base/other_extensions.h"
#include "base/plan_walker.h"
#include "context/assumption.h"
#include "executor/reader.h"
#include "executor/recursion.h"

/* Each search function returns true once all that was wanted has been found. */
typedef struct Search
{
	Hazards wanted;
	Hazards found;
	Node *call;			 /* the node whose functions are being checked */
	PlannedStmt *stmt;	 /* NULL before planning */
	Bitmapset *subplans; /* those searched already */
} Search;

static bool search_expression(Node *node, void *context);
static bool search_plan(Plan **link, void *context);

static bool
seeks(const Search *search, Hazards hazards)
{
	return (search->wanted & ~search->found & hazards) != 0;
}

static bool
report(Search *search, Hazards hazards)
{
	search->found |= hazards & search->wanted;
	return search->found == search->wanted;
}

static Hazards
volatility_hazards(char volatility)
{
	if (volatility == PROVOLATILE_VOLATILE)
		return HAZARD_VOLATILE;
	return volatility == PROVOLATILE_STABLE ? HAZARD_STABLE : 0;
}

/* CREATE AGGREGATE calls every aggregate immutable, whatever it is made of. */
static Hazards
aggregate_support_hazards(Oid aggregate)
{
	HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(aggregate));
	Hazards hazards = 0;

	if (HeapTupleIsValid(tuple))
	{
		Form_pg_aggregate form = (Form_pg_aggregate) GETSTRUCT(tuple);
		const Oid support[] = {form->aggtransfn,	form->aggfinalfn,
							   form->aggcombinefn,	form->aggserialfn,
							   form->aggdeserialfn, form->aggmtransfn,
							   form->aggmfinalfn,	form->aggminvtransfn};

		for (size_t i = 0; i < lengthof(support); i++)
		{
			if (OidIsValid(support[i]))
				hazards |= volatility_hazards(func_volatile(support[i]));
		}
		ReleaseSysCache(tuple);
	}
	return hazards;
}

/* The planner has yet to fill in the arguments that a call leaves out. */
static void
search_default_arguments(Search *search, HeapTuple function)
{
	Form_pg_proc form = (Form_pg_proc) GETSTRUCT(function);
	Node *call = search->call;
	List *arguments;
	bool isnull;
	Datum defaults;

	if (IsA(call, FuncExpr))
		arguments = ((FuncExpr *) call)->args;
	else if (IsA(call, WindowFunc))
		arguments = ((WindowFunc *) call)->args;
	else
		return;
	if (list_length(arguments) >= form->pronargs)
		return;

	defaults = SysCacheGetAttr(PROCOID, function, Anum_pg_proc_proargdefaults, &isnull);
	check_stack_depth();
	if (!isnull)
		search_expression(stringToNode(TextDatumGetCString(defaults)), search);
	search->call = call;
}

static bool
search_function(Oid function, void *context)
{
	Search *search = context;
	HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
	Form_pg_proc form;
	Hazards hazards;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for function %u", function);
	form = (Form_pg_proc) GETSTRUCT(tuple);

	hazards = volatility_hazards(form->provolatile);
	if ((hazards & HAZARD_VOLATILE) &&
		(function >= FirstGenbkiObjectId || function == F_SET_CONFIG))
		hazards |= HAZARD_CONFIGURES;
	if ((hazards & HAZARD_STABLE) && function >= FirstUnpinnedObjectId)
		hazards |= HAZARD_GUARDS;
	if (!form->proleakproof)
		hazards |= HAZARD_LEAKS;
	if (form->proretset && function != F_UNNEST_ANYARRAY)
		hazards |= HAZARD_ENDLESS;
	if (form->prokind == PROKIND_AGGREGATE && function >= FirstGenbkiObjectId)
		hazards |= aggregate_support_hazards(function);
	if (seeks(search, HAZARD_RESTRICTED) &&
		!heap_attisnull(tuple, Anum_pg_proc_proacl, NULL) &&
		is_restricted_function(function))
		hazards |= HAZARD_RESTRICTED;
	if (form->pronargdefaults > 0)
		search_default_arguments(search, tuple);
	ReleaseSysCache(tuple);

	if (seeks(search, HAZARD_RAISES) && !call_is_infallible(function, search->call))
		hazards |= HAZARD_RAISES;
	return report(search, hazards);
}

static bool
search_domain_checks(Search *search, Oid domain)
{
	DomainConstraintRef *constraints;
	ListCell *cell;

	if (!seeks(search, HAZARD_VOLATILE | HAZARD_STABLE))
		return false;

	/* This must last as long as the memory context, which will call back to it. */
	constraints = palloc(sizeof(DomainConstraintRef));
	InitDomainConstraintRef(domain, constraints, CurrentMemoryContext, false);
	foreach(cell, constraints->constraints)
	{
		DomainConstraintState *constraint = lfirst(cell);

		if (search_expression((Node *) constraint->check_expr, search))
			return true;
	}
	return false;
}

/* GREATEST and LEAST call their type's comparison function without naming it. */
static Hazards
implied_comparison_hazards(MinMaxExpr *expression)
{
	Oid type = expression->minmaxtype;
	Oid comparison = lookup_type_cache(type, TYPECACHE_CMP_PROC)->cmp_proc;

	if (!OidIsValid(comparison) ||
		(type_is_collatable(type) && !OidIsValid(expression->inputcollid)))
		return HAZARD_RAISES | HAZARD_LEAKS;
	if (comparison == F_NUMERIC_CMP)
		return HAZARD_LEAKS;
	return function_is_infallible(comparison) ? 0 : HAZARD_RAISES | HAZARD_LEAKS;
}

static Hazards
sublink_hazards(SubLinkType type)
{
	/* Those that return a value fail on a second row, or on a ragged array. */
	if (type == EXISTS_SUBLINK || type == ANY_SUBLINK || type == ALL_SUBLINK ||
		type == CTE_SUBLINK)
		return HAZARD_SUBQUERY;
	return HAZARD_SUBQUERY | HAZARD_RAISES;
}

/*
 * The parser makes sure that a key can be compared, except for the fields of an
 * anonymous record, as in ORDER BY ROW(id, json_column), and for a collation that
 * a UNION ALL left open.
 */
static bool
key_may_raise(Oid type, Oid collation)
{
	return type == RECORDOID || type == RECORDARRAYOID ||
		   (!OidIsValid(collation) && type_is_collatable(type));
}

static Hazards
sort_key_hazards(const TargetEntry *entry)
{
	Node *key = (Node *) entry->expr;

	return entry->ressortgroupref != 0 &&
				   key_may_raise(exprType(key), exprCollation(key))
			   ? HAZARD_RAISES
			   : 0;
}

static Hazards
set_operation_hazards(const SetOperationStmt *operation)
{
	ListCell *type;
	ListCell *collation;

	forboth(type, operation->groupClauses ? operation->colTypes : NIL, collation,
			operation->colCollations)
	{
		if (key_may_raise(lfirst_oid(type), lfirst_oid(collation)))
			return HAZARD_RAISES;
	}
	return 0;
}

static bool
limit_may_raise(Node *limit)
{
	return limit != NULL && !value_is(limit, IS_NOT_NEGATIVE);
}

static Hazards
query_hazards(const Search *search, Query *query)
{
	Hazards hazards = 0;
	ListCell *cell;

	if (query->commandType != CMD_SELECT)
		hazards |= HAZARD_MODIFIES | HAZARD_RAISES;
	if (query->resultRelation != 0 && seeks(search, HAZARD_CONFIGURES))
		hazards |= writing_hazards(rt_fetch(query->resultRelation, query->rtable));
	if (query->rowMarks != NIL)
		hazards |= HAZARD_LOCKS;
	if (query->hasRecursive)
		hazards |= HAZARD_ENDLESS;
	if (limit_may_raise(query->limitCount) || limit_may_raise(query->limitOffset))
		hazards |= HAZARD_RAISES;

	foreach(cell, query->windowClause)
	{
		WindowClause *window = lfirst(cell);

		if (window->startOffset != NULL || window->endOffset != NULL)
			hazards |= HAZARD_RAISES;
	}
	foreach(cell, query->rtable)
	{
		RangeTblEntry *rte = lfirst_node(RangeTblEntry, cell);

		hazards |= reading_hazards(rte);
		if (seeks(search, HAZARD_RAISES))
			hazards |= expansion_hazards(rte);
	}
	return hazards;
}

/* The node's hazards, apart from those of its children and of functions it names. */
static Hazards
own_hazards(const Search *search, Node *node)
{
	switch (nodeTag(node))
	{
		case T_Aggref:
		case T_BooleanTest:
		case T_BoolExpr:
		case T_CaseExpr:
		case T_CaseTestExpr:
		case T_CoalesceExpr:
		case T_CoerceViaIO:
		case T_CollateExpr:
		case T_CommonTableExpr:
		case T_Const:
		case T_DistinctExpr:
		case T_FieldSelect:
		case T_FromExpr:
		case T_FuncExpr:
		case T_GroupingFunc:
		case T_JoinExpr:
		case T_List:
		case T_NamedArgExpr:
		case T_NullIfExpr:
		case T_NullTest:
		case T_OpExpr:
		case T_Param:
		case T_PartitionPruneStepCombine:
		case T_PartitionPruneStepOp:
		case T_RangeTblFunction:
		case T_RangeTblRef:
		case T_RelabelType:
		case T_RowCompareExpr:
		case T_RowExpr:
		case T_ScalarArrayOpExpr:
		case T_SortGroupClause:
		case T_Var:
		case T_WindowFunc:
			return 0;
		case T_ArrayExpr:
			return ((ArrayExpr *) node)->multidims ? HAZARD_RAISES : 0;
		case T_TargetEntry:
			return seeks(search, HAZARD_RAISES) ? sort_key_hazards((TargetEntry *) node)
												: 0;
		case T_SetOperationStmt:
			return set_operation_hazards((SetOperationStmt *) node);
		case T_MinMaxExpr:
			return implied_comparison_hazards((MinMaxExpr *) node);
		case T_SQLValueFunction:
			return HAZARD_STABLE;
		case T_NextValueExpr:
			return HAZARD_VOLATILE | HAZARD_RAISES;
		case T_TableSampleClause:
			return HAZARD_RAISES |
				   (((TableSampleClause *) node)->repeatable ? 0 : HAZARD_VOLATILE);
		case T_SubLink:
			return sublink_hazards(((SubLink *) node)->subLinkType);
		case T_SubPlan:
			return sublink_hazards(((SubPlan *) node)->subLinkType);
		case T_Query:
			return query_hazards(search, (Query *) node);
		default:
			return HAZARD_RAISES | HAZARD_LEAKS;
	}
}

static bool
search_subplan(Search *search, int plan_id)
{
	if (search->stmt == NULL || bms_is_member(plan_id, search->subplans))
		return false;
	search->subplans = bms_add_member(search->subplans, plan_id);
	return search_plan(subplan_link(search->stmt, plan_id), search);
}

static bool
search_expression(Node *node, void *context)
{
	Search *search = context;

	if (node == NULL || IsA(node, Var))
		return false;
	if (report(search, own_hazards(search, node)) ||
		(seeks(search, HAZARD_COLLATES) && may_differ_remotely(node) &&
		 report(search, HAZARD_COLLATES)))
		return true;

	if (IsA(node, Query))
		return query_tree_walker((Query *) node, search_expression, search,
								 QTW_IGNORE_JOINALIASES);
	if (IsA(node, SubPlan) && search_subplan(search, ((SubPlan *) node)->plan_id))
		return true;
	if (IsA(node, CoerceToDomain) &&
		search_domain_checks(search, ((CoerceToDomain *) node)->resulttype))
		return true;

	search->call = node;
	return check_functions_in_node(node, search_function, search) ||
		   expression_tree_walker(node, search_expression, search);
}

static Hazards
own_plan_hazards(Plan *plan)
{
	switch (nodeTag(plan))
	{
		case T_ModifyTable:
			return HAZARD_MODIFIES | HAZARD_RAISES;
		case T_LockRows:
			return HAZARD_LOCKS;
		case T_RecursiveUnion:
			return HAZARD_ENDLESS;
		case T_ForeignScan:
			/* The plan does not show what a remote join or aggregation computes. */
			return ((Scan *) plan)->scanrelid == 0 ? HAZARD_RAISES : 0;
		case T_Limit:
			return limit_may_raise(((Limit *) plan)->limitCount) ||
						   limit_may_raise(((Limit *) plan)->limitOffset)
					   ? HAZARD_RAISES
					   : 0;
		case T_WindowAgg:
			return ((WindowAgg *) plan)->startOffset || ((WindowAgg *) plan)->endOffset
					   ? HAZARD_RAISES
					   : 0;
		case T_CustomScan:
			if (((CustomScan *) plan)->methods == &recursion_methods)
				return HAZARD_ENDLESS;
			if (is_our_node(plan))
				return 0;
			/* We cannot see inside another extension's node. */
			return neighbor_only_reads((CustomScan *) plan)
					   ? HAZARD_RAISES | HAZARD_STABLE
					   : HAZARDS_OF_READING_AHEAD;
		default:
			return 0;
	}
}

static Hazards
foreign_scan_hazards(const PlannedStmt *stmt, const ForeignScan *scan)
{
	List *rtable = stmt->rtable;
	Hazards hazards = 0;
	ListCell *cell;

	if (rtable == NIL)
		return HAZARDS_OF_DRIFTING | HAZARD_OPAQUE | HAZARD_RAISES;
	for (int relid = -1; (relid = bms_next_member(scan->fs_relids, relid)) >= 0;)
		hazards |= reading_hazards(rt_fetch(relid, rtable));
	if (is_postgres_fdw_server(scan->fs_server) && fetches_text(stmt, scan))
		hazards |= HAZARD_RAISES;

	/* The server locks each row that it sends, and there may be no LockRows above. */
	foreach(cell, stmt->rowMarks)
	{
		PlanRowMark *mark = lfirst_node(PlanRowMark, cell);

		if (mark->strength != LCS_NONE &&
			bms_is_member((int) mark->rti, scan->fs_relids))
			hazards |= HAZARD_LOCKS;
	}
	return hazards;
}

/* A statement that is still being planned has no range table. */
static Hazards
plan_table_hazards(const Search *search, Plan *plan)
{
	List *rtable = search->stmt->rtable;

	if (rtable != NIL && IsA(plan, SeqScan))
		return reading_hazards(rt_fetch(((Scan *) plan)->scanrelid, rtable));
	if (IsA(plan, ForeignScan))
		return foreign_scan_hazards(search->stmt, (ForeignScan *) plan);
	if (IsA(plan, ModifyTable) && seeks(search, HAZARD_CONFIGURES))
		return writing_hazards(
			rt_fetch(((ModifyTable *) plan)->nominalRelation, rtable));
	return 0;
}

static bool
search_plan(Plan **link, void *context)
{
	Search *search = context;
	Plan *plan = *link;
	ListCell *cell;

	if (report(search, own_plan_hazards(plan) | plan_table_hazards(search, plan)))
		return true;
	if (reader_producer_id(plan) != 0 &&
		search_subplan(search, reader_producer_id(plan)))
		return true;

	/* A producer counts where it is read, not where it is listed. */
	foreach(cell, plan->initPlan)
	{
		if (lfirst_node(SubPlan, cell)->subLinkType != CTE_SUBLINK &&
			search_expression(lfirst(cell), search))
			return true;
	}

	return plan_visit_expressions(search->stmt, plan, search_expression, search) ||
		   plan_visit_children(plan, search_plan, search);
}

Hazards
expression_hazards(Node *node, Hazards wanted)
{
	return plan_expression_hazards(NULL, node, wanted);
}

Hazards
node_hazards(Node *node, Hazards wanted)
{
	Search search = {.wanted = wanted, .call = node};

	report(&search, own_hazards(&search, node));
	if (IsA(node, CoerceToDomain))
		search_domain_checks(&search, ((CoerceToDomain *) node)->resulttype);
	check_functions_in_node(node, search_function, &search);
	return search.found;
}

Hazards
plan_expression_hazards(PlannedStmt *stmt, Node *expression, Hazards wanted)
{
	Search search = {.wanted = wanted, .stmt = stmt};

	/* Nearly every loop over a statement's conditions comes through here. */
	CHECK_FOR_INTERRUPTS();
	search_expression(expression, &search);
	return search.found;
}

Hazards
plan_hazards(PlannedStmt *stmt, Plan *plan, Hazards wanted)
{
	Search search = {.wanted = wanted, .stmt = stmt};

	search_plan(&plan, &search);
	return search.found;
}

const Reason *
hazard_reason(Hazards hazards)
{
	if (hazards & HAZARD_MODIFIES)
		return because(REASON_MODIFIES_DATA);
	if (hazards & HAZARD_LOCKS)
		return because(REASON_LOCKS_ROWS);
	if (hazards & HAZARD_UNREPEATABLE)
		return because(REASON_FOREIGN_UNREPEATABLE);
	if (hazards & HAZARD_VOLATILE)
		return because(REASON_VOLATILE);
	if (hazards & HAZARD_RESTRICTED)
		return because(REASON_RESTRICTED_FUNCTION);
	if (hazards & HAZARD_GUARDS)
		return because(REASON_GUARD_COLUMN);
	if (hazards & HAZARD_ENDLESS)
		return because(REASON_MAY_NOT_END);
	if (hazards & HAZARD_RAISES)
		return because(REASON_MAY_RAISE);
	if (hazards & HAZARD_LEAKS)
		return because(REASON_NOT_LEAKPROOF);
	if (hazards & HAZARD_SUBQUERY)
		return because(REASON_HAS_SUBQUERY);
	if (hazards & HAZARD_OPAQUE)
		return because(REASON_FOREIGN_OPAQUE);
	if (hazards & HAZARD_COLLATES)
		return because(REASON_FOREIGN_COLLATION);
	if (hazards & HAZARD_FOREIGN)
		return because(REASON_FOREIGN_MAY_CHANGE);
	return because(REASON_STABLE);
}
