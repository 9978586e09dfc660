/*
 * portability.c
 *		Operations and values that mean the same on every server.
 *
 * postgres_fdw sends any built-in immutable function, as if both servers had the same
 * encoding, collations and time zone rules.  Nothing checks that they do.  All of those
 * reach a function through text, so an operation on text stays on the server where
 * stock performs it, unless it is listed here.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/dependency.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "analysis/foreign_tables.h"
#include "analysis/hazard.h"
#include "analysis/portability.h"
#include "base/foreign_servers.h"
#include "base/plan_walker.h"
#include "context/assumption.h"

bool
may_hold_text(Oid type)
{
	type = getBaseType(type);
	if (type_is_array(type))
		return may_hold_text(get_element_type(type));
	if (type_is_multirange(type))
		return may_hold_text(get_multirange_range(type));
	if (type_is_range(type))
		return may_hold_text(get_range_subtype(type));

	switch (type)
	{
		case BOOLOID:
		case BYTEAOID:
		case CIDROID:
		case DATEOID:
		case FLOAT4OID:
		case FLOAT8OID:
		case INETOID:
		case INT2OID:
		case INT4OID:
		case INT8OID:
		case INTERVALOID:
		case NUMERICOID:
		case OIDOID:
		case TIMEOID:
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
		case TIMETZOID:
		case UUIDOID:
			return false;
		default:
			return true;
	}
}

/* postgres_fdw sends no anonymous record, and no user's type but an extension's. */
bool
may_be_sent_as_text(Node *expression)
{
	Oid type = exprType(expression);

	if (type == RECORDOID || type == RECORDARRAYOID || !may_hold_text(type))
		return false;
	return type < FirstGenbkiObjectId ||
		   OidIsValid(getExtensionOfObject(TypeRelationId, type));
}

/* To a SQL_ASCII server a character is a byte, so 'René' LIKE 'Ren_' is false there. */
static bool
counts_no_characters(Node *pattern)
{
	Const *constant = (Const *) strip_implicit_coercions(pattern);

	return IsA(constant, Const) &&
		   (constant->consttype == TEXTOID || constant->consttype == VARCHAROID) &&
		   (constant->constisnull ||
			strchr(TextDatumGetCString(constant->constvalue), '_') == NULL);
}

/*
 * Not md5(name), which sees the encoding's bytes; nor length(name); nor name < 'b',
 * even in the collation "C"; nor a time zone's name.
 */
static bool
agrees_on_text(Oid function, Node *call, List *arguments)
{
	Oid collation = exprInputCollation(call);

	if (OidIsValid(collation) && !get_collation_isdeterministic(collation))
		return false;

	switch (function)
	{
		case F_BPCHARLIKE:
		case F_TEXTLIKE:
		case F_TEXTNLIKE:
			return counts_no_characters(lsecond(arguments));
		case F_ARRAY_AGG_ANYNONARRAY:
		case F_ARRAY_APPEND:
		case F_ARRAY_CAT:
		case F_BPCHAREQ:
		case F_BPCHARNE:
		case F_COUNT_ANY:
		case F_DATE_PART_TEXT_DATE:
		case F_DATE_PART_TEXT_TIMESTAMP:
		case F_DATE_TRUNC_TEXT_TIMESTAMP:
		case F_EXTRACT_TEXT_DATE:
		case F_EXTRACT_TEXT_TIMESTAMP:
		case F_JSONB_CONTAINS:
		case F_JSONB_EQ:
		case F_STARTS_WITH:
		case F_STRING_AGG_TEXT_TEXT:
		case F_TEXTCAT:
		case F_TEXTEQ:
		case F_TEXTNE:
		case F_TEXT_BPCHAR:
			return true;
		default:
			return false;
	}
}

static bool
handles_text(Node *call, List *arguments)
{
	ListCell *cell;

	foreach(cell, arguments)
	{
		Node *argument = lfirst(cell);

		if (IsA(argument, TargetEntry))
			argument = (Node *) ((TargetEntry *) argument)->expr;
		if (may_be_sent_as_text(argument))
			return true;
	}
	return may_be_sent_as_text(call);
}

static bool
call_may_differ(Oid function, Node *call, List *arguments)
{
	HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
	bool is_built_in = function < FirstGenbkiObjectId;
	Form_pg_proc form;
	bool may_be_inlined;
	bool may_be_sent;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for function %u", function);
	form = (Form_pg_proc) GETSTRUCT(tuple);
	may_be_inlined = !is_built_in && form->prolang == SQLlanguageId;
	may_be_sent = form->provolatile == PROVOLATILE_IMMUTABLE && !form->proretset;
	ReleaseSysCache(tuple);

	if (may_be_inlined)
		return true;
	return may_be_sent && handles_text(call, arguments) &&
		   !agrees_on_text(function, call, arguments) &&
		   (is_built_in ||
			OidIsValid(getExtensionOfObject(ProcedureRelationId, function)));
}

static bool
sorts_text(List *order, List *target_list)
{
	ListCell *cell;

	foreach(cell, order)
	{
		if (may_be_sent_as_text(get_sortgroupclause_expr(lfirst(cell), target_list)))
			return true;
	}
	return false;
}

static bool
query_sorts_text(Query *query)
{
	ListCell *cell;

	foreach(cell, query->windowClause)
	{
		if (sorts_text(lfirst_node(WindowClause, cell)->orderClause, query->targetList))
			return true;
	}
	return sorts_text(query->sortClause, query->targetList);
}

/* No other kind of node that calls a function is ever sent. */
bool
may_differ_remotely(Node *node)
{
	Aggref *aggregate = (Aggref *) node;
	ScalarArrayOpExpr *any = (ScalarArrayOpExpr *) node;
	FuncExpr *call = (FuncExpr *) node;
	OpExpr *operation = (OpExpr *) node;

	switch (nodeTag(node))
	{
		case T_Query:
			return query_sorts_text((Query *) node);
		case T_Aggref:
			return sorts_text(aggregate->aggorder, aggregate->args) ||
				   sorts_text(aggregate->aggdistinct, aggregate->args) ||
				   call_may_differ(aggregate->aggfnoid, node, aggregate->args);
		case T_FuncExpr:
			return call_may_differ(call->funcid, node, call->args);
		case T_DistinctExpr:
		case T_OpExpr:
			return call_may_differ(get_opcode(operation->opno), node, operation->args);
		case T_ScalarArrayOpExpr:
			return call_may_differ(get_opcode(any->opno), node, any->args);
		default:
			return false;
	}
}

/* A LATIN1 server raises an error for name = 'Łódź'.  Every encoding has ASCII. */
static bool
find_unportable_value(Node *node, void *context)
{
	if (node == NULL || IsA(node, Query))
		return false;
	if (IsA(node, Const) || IsA(node, Param) || IsA(node, SubLink))
	{
		if (may_be_sent_as_text(node) && !value_is(node, IS_ASCII))
			return true;
	}
	else if (!IsA(node, List) && node_hazards(node, HAZARD_STABLE) &&
			 may_be_sent_as_text(node) && !contain_var_clause(node))
		return true;
	return expression_tree_walker(node, find_unportable_value, context);
}

bool
has_unportable_value(Node *filter)
{
	return find_unportable_value(filter, NULL);
}

bool
is_text_column(const PlannedStmt *stmt, const ForeignScan *scan, int column)
{
	if (column <= 0)
		return false;
	if (scan->scan.scanrelid == 0)
		return may_hold_text(exprType(
			(Node *) list_nth_node(TargetEntry, scan->fdw_scan_tlist, column - 1)
				->expr));
	return may_hold_text(get_atttype(
		rt_fetch(scan->scan.scanrelid, stmt->rtable)->relid, (AttrNumber) column));
}

bool
fetches_text(const PlannedStmt *stmt, const ForeignScan *scan)
{
	ListCell *cell;

	foreach(cell, scan->operation == CMD_SELECT ? remote_columns(scan) : NIL)
	{
		if (is_text_column(stmt, scan, lfirst_int(cell)))
			return true;
	}
	return false;
}
