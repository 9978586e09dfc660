/*
 * statement_analysis.c
 *		The Query of a statement that a user passed as text.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "commands/tablecmds.h"
#include "parser/analyze.h"
#include "parser/parse_type.h"
#include "rewrite/prs2lock.h"
#include "rewrite/rewriteHandler.h"
#include "tcop/tcopprot.h"
#include "tcop/utility.h"
#include "utils/rel.h"

#include "api/normalized_text.h"
#include "api/parameter_types.h"
#include "api/statement_analysis.h"

static RawStmt *
only_statement(List *statements)
{
	if (list_length(statements) != 1)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("query must be exactly one SQL statement"),
				errdetail_plural("It contains %d statement.",
								 "It contains %d statements.", list_length(statements),
								 list_length(statements)));
	return linitial_node(RawStmt, statements);
}

RawStmt *
parse_one_statement(const char *sql)
{
	return only_statement(pg_parse_query(sql));
}

static void
require_plannable(Node *statement)
{
	const char *name = CreateCommandName(statement);

	if (!IsA(statement, SelectStmt) && !IsA(statement, InsertStmt) &&
		!IsA(statement, UpdateStmt) && !IsA(statement, DeleteStmt) &&
		!IsA(statement, MergeStmt))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot plan %s %s statement",
					   strchr("AEIOU", name[0]) ? "an" : "a", name),
				errhint("Pass a SELECT, INSERT, UPDATE, DELETE or MERGE statement."));
}

/* Returns whether it had one. */
static bool
remove_into_clause(Node *statement)
{
	SelectStmt *select = (SelectStmt *) statement;
	bool has_into;

	if (!IsA(statement, SelectStmt))
		return false;
	while (select->op != SETOP_NONE)
		select = select->larg;
	has_into = select->intoClause != NULL;
	select->intoClause = NULL;
	return has_into;
}

/* Only the owner may see the plan, which reads tables with the owner's rights. */
static AnalyzedText
analyze_refresh(RefreshMatViewStmt *refresh)
{
	Relation view =
		table_open(RangeVarGetRelidExtended(refresh->relation, AccessShareLock, 0,
											RangeVarCallbackOwnsRelation, NULL),
				   NoLock);
	AnalyzedText text = {.cursor_options = CURSOR_OPT_PARALLEL_OK,
						 .runs_as = view->rd_rel->relowner};
	Query *query;

	if (view->rd_rel->relkind != RELKIND_MATVIEW)
		ereport(
			ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
			errmsg("\"%s\" is not a materialized view", RelationGetRelationName(view)));
	query = copyObject(linitial_node(Query, view->rd_rules->rules[0]->actions));
	table_close(view, NoLock);

	AcquireRewriteLocks(query, true, false);
	text.query = query;
	return text;
}

/* "declared" has the TypeNames of the first few. */
static void
find_types(AnalyzedText *text, RawStmt *raw, Node *body, const char *sql,
		   List *declared)
{
	int count = restore_parameters(body, sql);
	ListCell *cell;

	text->type_count = Max(count, list_length(declared));
	text->types = palloc0(text->type_count * sizeof(Oid));
	foreach(cell, declared)
	{
		Oid type = typenameTypeId(NULL, lfirst(cell));

		if (type != UNKNOWNOID)
			text->types[foreach_current_index(cell)] = type;
	}
	if (text->type_count > 0)
		infer_parameter_types(raw, body, sql, text->types, text->type_count);
}

/*
 * What a statement would create is not looked at.  It is likely to exist by now, if the
 * text comes from a log.
 */
AnalyzedText
analyze_text(const char *sql)
{
	RawStmt *raw = only_statement(parse_normalized_text(sql));
	AnalyzedText text = {.cursor_options = CURSOR_OPT_PARALLEL_OK};
	List *declared = NIL;
	Node *body;
	Query *query;

	if (IsA(raw->stmt, RefreshMatViewStmt))
		return analyze_refresh((RefreshMatViewStmt *) raw->stmt);
	if (IsA(raw->stmt, PrepareStmt))
	{
		declared = ((PrepareStmt *) raw->stmt)->argtypes;
		raw->stmt = ((PrepareStmt *) raw->stmt)->query;
	}
	if (IsA(raw->stmt, CreateTableAsStmt))
		raw->stmt = ((CreateTableAsStmt *) raw->stmt)->query;
	if (IsA(raw->stmt, CopyStmt) && ((CopyStmt *) raw->stmt)->query != NULL)
		raw->stmt = ((CopyStmt *) raw->stmt)->query;
	(void) remove_into_clause(raw->stmt);

	/* A cursor is analyzed as such, since not every query may be one. */
	body = IsA(raw->stmt, DeclareCursorStmt) ? ((DeclareCursorStmt *) raw->stmt)->query
											 : raw->stmt;
	require_plannable(body);
	find_types(&text, raw, body, sql, declared);
	query = parse_analyze_fixedparams(raw, sql, text.types, text.type_count, NULL);
	if (query->utilityStmt != NULL)
	{
		DeclareCursorStmt *cursor = castNode(DeclareCursorStmt, query->utilityStmt);

		text.cursor_options = cursor->options;
		query = castNode(Query, cursor->query);
	}
	text.query = query;
	return text;
}

AnalyzedText
analyze_text_with_types(const char *sql, List *types)
{
	RawStmt *raw = parse_one_statement(sql);
	AnalyzedText text = {.types = palloc(list_length(types) * sizeof(Oid)),
						 .type_count = list_length(types),
						 .cursor_options = CURSOR_OPT_PARALLEL_OK};

	require_plannable(raw->stmt);
	if (remove_into_clause(raw->stmt))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot plan a SELECT INTO statement"),
				errhint("Pass the query without its INTO clause."));
	for (int i = 0; i < text.type_count; i++)
		text.types[i] = list_nth_oid(types, i);
	text.query = parse_analyze_fixedparams(raw, sql, text.types, text.type_count, NULL);
	return text;
}
