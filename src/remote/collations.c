/*
 * collations.c
 *		Operations whose result depends on which server performs them.
 *
 * postgres_fdw takes the default collation to be the same on both servers, and
 * nothing checks that it is.  So an operation that uses it must stay on the server
 * where stock performs it.  A column that names its collation is trusted.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"

#include "plan_walk.h"
#include "remote/collations.h"

/* A default collation is deterministic, so some functions see only the bytes. */
static bool
consults_collation(Oid function, void *context)
{
	switch (function)
	{
		case F_ARRAY_AGG_ANYNONARRAY:
		case F_ARRAY_APPEND:
		case F_ARRAY_CAT:
		case F_BPCHAREQ:
		case F_BPCHARLIKE:
		case F_BPCHARNE:
		case F_COUNT_ANY:
		case F_DATE_PART_TEXT_DATE:
		case F_DATE_PART_TEXT_TIMESTAMP:
		case F_DATE_PART_TEXT_TIMESTAMPTZ:
		case F_DATE_TRUNC_TEXT_TIMESTAMP:
		case F_DATE_TRUNC_TEXT_TIMESTAMPTZ:
		case F_EXTRACT_TEXT_DATE:
		case F_EXTRACT_TEXT_TIMESTAMP:
		case F_EXTRACT_TEXT_TIMESTAMPTZ:
		case F_LENGTH_TEXT:
		case F_MD5_TEXT:
		case F_STRING_AGG_TEXT_TEXT:
		case F_TEXTCAT:
		case F_TEXTEQ:
		case F_TEXTLIKE:
		case F_TEXTNE:
		case F_TEXTNLIKE:
		case F_TEXT_BPCHAR:
			return false;
		default:
			return true;
	}
}

static bool
sorts_text(List *order, List *target_list)
{
	ListCell *cell;

	foreach(cell, order)
	{
		if (exprCollation(get_sortgroupclause_expr(lfirst(cell), target_list)) ==
			DEFAULT_COLLATION_OID)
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

bool
uses_default_collation(Node *node)
{
	Aggref *call = (Aggref *) node;

	if (IsA(node, Query))
		return query_sorts_text((Query *) node);
	if (IsA(node, Aggref) && (sorts_text(call->aggorder, call->args) ||
							  sorts_text(call->aggdistinct, call->args)))
		return true;
	return exprInputCollation(node) == DEFAULT_COLLATION_OID &&
		   check_functions_in_node(node, consults_collation, NULL);
}

static bool
may_keep_remote_order(Plan **link, void *context)
{
	if (IsA(*link, Sort) || IsA(*link, Hash))
		return false;
	return IsA(*link, ForeignScan) ||
		   plan_visit_children(*link, may_keep_remote_order, context);
}

static bool
is_remote_text_merge(Plan **link, void *context)
{
	const Oid *collations = NULL;
	int keys = 0;

	if (IsA(*link, MergeJoin))
	{
		collations = ((MergeJoin *) *link)->mergeCollations;
		keys = list_length(((MergeJoin *) *link)->mergeclauses);
	}
	else if (IsA(*link, MergeAppend))
	{
		collations = ((MergeAppend *) *link)->collations;
		keys = ((MergeAppend *) *link)->numCols;
	}

	for (int i = 0; i < keys; i++)
	{
		if (collations[i] == DEFAULT_COLLATION_OID)
			return may_keep_remote_order(link, NULL);
	}
	return false;
}

bool
merges_remote_text(PlannedStmt *stmt)
{
	return statement_visit_plans(stmt, is_remote_text_merge, NULL);
}
