/*
 * column_use.c
 *		How often, and how surely, the column of an inlined CTE is computed.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "analysis/column_use.h"
#include "analysis/constants.h"
#include "analysis/core_behavior.h"
#include "analysis/query_shape.h"
#include "base/compat.h"

/* Core draws the same line when it postpones a column until after a sort. */
#define EXPENSIVE_PROCOST 10

/* More than this many uses are as good as any number. */
#define MANY_USES 100

typedef struct ReferenceCount
{
	ItemColumn column;
	Index depth;
	int count;
} ReferenceCount;

static bool
is_underpriced_function(Oid function, void *context)
{
	switch (function)
	{
		case F_JSON_EXTRACT_PATH:
		case F_JSON_OBJECT_FIELD:
		case F_JSONB_PATH_QUERY_ARRAY:
		case F_JSONB_PATH_QUERY_FIRST:
		case F_MD5_BYTEA:
		case F_MD5_TEXT:
		case F_REGEXP_MATCH_TEXT_TEXT:
		case F_REGEXP_MATCH_TEXT_TEXT_TEXT:
		case F_REGEXP_REPLACE_TEXT_TEXT_TEXT:
		case F_REGEXP_REPLACE_TEXT_TEXT_TEXT_TEXT:
		case F_REGEXP_SPLIT_TO_ARRAY_TEXT_TEXT:
		case F_REGEXP_SPLIT_TO_ARRAY_TEXT_TEXT_TEXT:
		case F_SHA256:
		case F_SHA512:
		case F_STRING_TO_ARRAY_TEXT_TEXT:
		case F_STRING_TO_ARRAY_TEXT_TEXT_TEXT:
		case F_SUBSTRING_TEXT_TEXT:
		case F_TO_JSON:
		case F_TO_JSONB:
		case F_TO_TIMESTAMP_TEXT_TEXT:
		case F_XML:
		case F_XPATH_TEXT_XML:
			return true;
		default:
			return false;
	}
}

static bool
is_document_type(Oid type)
{
	return type == JSONBOID || type == JSONOID || type == XMLOID ||
		   type_is_array(type) || type_is_rowtype(type);
}

bool
is_underpriced_call(Node *node)
{
	return (IsA(node, CoerceViaIO) && is_document_type(exprType(node))) ||
		   IsA(node, XmlExpr) ||
		   check_functions_in_node(node, is_underpriced_function, NULL);
}

static bool
has_underpriced_call(Node *node, void *context)
{
	return node != NULL && (is_underpriced_call(node) ||
							expression_tree_walker(node, has_underpriced_call, NULL));
}

bool
is_underpriced(Node *expression)
{
	return has_underpriced_call(expression, NULL) &&
		   !is_constant_expression(expression);
}

static FormData_pg_proc
function_properties(Oid function)
{
	HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
	FormData_pg_proc properties;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for function %u", function);
	memcpy(&properties, GETSTRUCT(tuple), offsetof(FormData_pg_proc, proargtypes));
	ReleaseSysCache(tuple);
	return properties;
}

static bool
is_costly_function(Oid function, void *context)
{
	return function_properties(function).procost > EXPENSIVE_PROCOST;
}

static bool
has_costly_call(Node *node, void *context)
{
	if (node == NULL)
		return false;
	return IsA(node, SubLink) ||
		   check_functions_in_node(node, is_costly_function, NULL) ||
		   expression_tree_walker(node, has_costly_call, NULL);
}

bool
is_expensive(Node *expression)
{
	return (has_underpriced_call(expression, NULL) ||
			has_costly_call(expression, NULL)) &&
		   contain_vars_of_level(expression, 0);
}

static bool
is_column(const Node *node, ItemColumn column, Index depth)
{
	const Var *var = (const Var *) node;

	return IsA(node, Var) && var->varlevelsup == depth &&
		   (Index) var->varno == column.rtindex &&
		   (var->varattno == column.attno || var->varattno == InvalidAttrNumber);
}

static bool
count_walker(Node *node, void *context)
{
	ReferenceCount *references = context;

	if (node == NULL)
		return false;
	if (is_column(node, references->column, references->depth))
		references->count++;
	if (!IsA(node, Query))
		return expression_tree_walker(node, count_walker, references);

	references->depth++;
	query_tree_walker((Query *) node, count_walker, references, QTW_IGNORE_JOINALIASES);
	references->depth--;
	return false;
}

int
count_references(Node *expression, ItemColumn column)
{
	ReferenceCount references = {.column = column};

	count_walker(expression, &references);
	return references.count;
}

static Node *
output_expression(const QueryLevel *level, const TargetEntry *entry)
{
	return expand_group_keys(level->query, (Node *) entry->expr);
}

int
count_output_uses(ItemColumn column)
{
	Query *query = column.level->query;
	int uses = count_references(query->havingQual, column);
	ItemColumn above;
	bool is_merged = is_flat_query(query) && find_consumer(column.level, &above) &&
					 above.level->query->setOperations == NULL;
	ListCell *cell;

	check_stack_depth();
	foreach(cell, query->targetList)
	{
		TargetEntry *entry = lfirst(cell);
		int count = count_references(output_expression(column.level, entry), column);

		above.attno = entry->resno;
		if (count > 0 && is_merged)
			count *= count_output_uses(above) +
					 count_references((Node *) above.level->query->jointree, above);
		uses += count;
		if (uses >= MANY_USES)
			return MANY_USES;
	}
	return uses;
}

bool
takes_all_arguments(Oid function)
{
	return function < FirstNormalObjectId || func_strict(function) ||
		   function_properties(function).prolang != SQLlanguageId;
}

bool
always_uses(Node *node, ItemColumn column)
{
	ListCell *cell;

	if (node == NULL)
		return false;

	check_stack_depth();
	switch (nodeTag(node))
	{
		case T_Var:
			return is_column(node, column, 0) && ((Var *) node)->varattno > 0;
		case T_List:
			foreach(cell, (List *) node)
			{
				if (always_uses(lfirst(cell), column))
					return true;
			}
			return false;
		case T_TargetEntry:
			return always_uses((Node *) ((TargetEntry *) node)->expr, column);
		case T_RangeTblFunction:
			return always_uses(((RangeTblFunction *) node)->funcexpr, column);
		case T_FuncExpr:
			return takes_all_arguments(((FuncExpr *) node)->funcid) &&
				   always_uses((Node *) ((FuncExpr *) node)->args, column);
		case T_OpExpr:
		case T_DistinctExpr:
		case T_NullIfExpr:
			return takes_all_arguments(get_opcode(((OpExpr *) node)->opno)) &&
				   always_uses((Node *) ((OpExpr *) node)->args, column);
		case T_ScalarArrayOpExpr:
			return always_uses((Node *) ((ScalarArrayOpExpr *) node)->args, column);
		case T_Aggref:
			return always_uses(((Aggref *) node)->aggfilter
								   ? (Node *) ((Aggref *) node)->aggfilter
								   : (Node *) ((Aggref *) node)->args,
							   column);
		case T_BoolExpr:
			return always_uses(linitial(((BoolExpr *) node)->args), column);
		case T_CoalesceExpr:
			return always_uses(linitial(((CoalesceExpr *) node)->args), column);
		case T_CaseExpr:
			return always_uses(
				(Node *) (((CaseExpr *) node)->arg
							  ? ((CaseExpr *) node)->arg
							  : linitial_node(CaseWhen, ((CaseExpr *) node)->args)
									->expr),
				column);
		case T_CoerceViaIO:
			return always_uses((Node *) ((CoerceViaIO *) node)->arg, column);
		case T_FieldSelect:
			return always_uses((Node *) ((FieldSelect *) node)->arg, column);
		case T_NullTest:
			return always_uses((Node *) ((NullTest *) node)->arg, column);
		case T_RelabelType:
			return always_uses((Node *) ((RelabelType *) node)->arg, column);
		case T_SubscriptingRef:
			return always_uses((Node *) ((SubscriptingRef *) node)->refexpr, column);
		default:
			return false;
	}
}

/* Stock neither prunes nor filters the statement's result, or a producer's. */
static bool
is_computed_in_full(const QueryLevel *level)
{
	return level->parent == NULL || is_producer(level);
}

static bool
entry_always_uses(TargetEntry *entry, ItemColumn column)
{
	ItemColumn above = {.attno = entry->resno};

	/* A row disappears if a function in the select list returns an empty set. */
	if (column.level->query->hasTargetSRFs &&
		!expression_returns_set((Node *) entry->expr))
		return false;
	if (!always_uses(output_expression(column.level, entry), column))
		return false;
	if (entry->ressortgroupref != 0 || is_computed_in_full(column.level))
		return true;

	/* Core drops an output that is not wanted, and merges a flat one into its uses. */
	return find_consumer(column.level, &above) && output_always_uses(above);
}

bool
output_always_uses(ItemColumn column)
{
	Node *having = column.level->query->havingQual;
	ListCell *cell;

	/* Core moves the conditions that have no aggregate into WHERE. */
	foreach(cell, make_ands_implicit((Expr *) having))
	{
		if (!contain_aggs_of_level(lfirst(cell), 0))
			return false;
	}

	check_stack_depth();
	foreach(cell, column.level->query->targetList)
	{
		if (entry_always_uses(lfirst(cell), column))
			return true;
	}
	return false;
}

bool
is_read_unfiltered(const QueryLevel *level)
{
	ItemColumn item;

	for (; !is_computed_in_full(level); level = item.level)
	{
		if (!find_consumer(level, &item) ||
			item.level->query->jointree->quals != NULL ||
			item.level->query->havingQual != NULL ||
			sole_from_item(item.level->query) != item.rtindex)
			return false;
	}
	return true;
}

bool
is_harmless_to_compute(ItemColumn column)
{
	RangeTblEntry *rte = rt_fetch(column.rtindex, column.level->query->rtable);
	QueryLevel *source = source_level(column.level, rte);
	TargetEntry *entry;
	ListCell *cell;

	if (source == NULL || is_computed_in_full(source))
		return rte->rtekind != RTE_JOIN;
	entry = get_tle_by_resno(source->query->targetList, column.attno);
	if (entry == NULL)
		return false;
	if (!is_flat_query(source->query))
		return true;
	if (expression_hazards((Node *) entry->expr, HAZARD_RAISES | HAZARD_SUBQUERY) ||
		is_expensive((Node *) entry->expr))
		return false;

	check_stack_depth();
	foreach(cell, pull_vars_of_level((Node *) entry->expr, 0))
	{
		Var *var = lfirst(cell);

		if (!is_harmless_to_compute((ItemColumn){source, var->varno, var->varattno}))
			return false;
	}
	return true;
}
