/*
 * statement_text.c
 *		Planning, without running, a statement that a user passed as text.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "optimizer/optimizer.h"
#include "tcop/tcopprot.h"
#include "tcop/utility.h"
#include "utils/snapmgr.h"

#include "api/planner_hook.h"
#include "api/statement_text.h"
#include "context/culprit.h"
#include "context/decision.h"
#include "context/planning.h"

void
point_into_argument(void *sql)
{
	int position = geterrposition();

	if (position > 0)
	{
		errposition(0);
		internalerrposition(position);
		internalerrquery(sql);
	}
}

RawStmt *
parse_one_statement(const char *sql)
{
	List *statements = pg_parse_query(sql);

	if (list_length(statements) != 1)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("query must be exactly one SQL statement"),
				errdetail_plural("It contains %d statement.",
								 "It contains %d statements.", list_length(statements),
								 list_length(statements)));
	return linitial_node(RawStmt, statements);
}

static void
require_plannable(Node *statement)
{
	if (!IsA(statement, SelectStmt) && !IsA(statement, InsertStmt) &&
		!IsA(statement, UpdateStmt) && !IsA(statement, DeleteStmt) &&
		!IsA(statement, MergeStmt))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot plan a %s statement", CreateCommandName(statement)),
				errhint("Pass a SELECT, INSERT, UPDATE, DELETE or MERGE statement."));
	if (IsA(statement, SelectStmt))
	{
		SelectStmt *select = (SelectStmt *) statement;

		while (select->op != SETOP_NONE)
			select = select->larg;
		if (select->intoClause != NULL)
			ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					errmsg("cannot plan a SELECT INTO statement"),
					errhint("Pass the query without its INTO clause."));
	}
}

/* Table, column and EXECUTE privileges are all checked when the executor starts. */
static void
check_privileges(PlannedStmt *stmt, const char *sql, ParamListInfo parameters)
{
	QueryDesc *query = CreateQueryDesc(stmt, sql, GetActiveSnapshot(), InvalidSnapshot,
									   None_Receiver, parameters, NULL, 0);

	ExecutorStart(query, EXEC_FLAG_EXPLAIN_ONLY);
	ExecutorEnd(query);
	FreeQueryDesc(query);
}

static List *
plan_text(const char *sql, List *types, bool for_export, List **decisions)
{
	ParamListInfo parameters = makeParamList(list_length(types));
	Oid *type_array = palloc(list_length(types) * sizeof(Oid));
	ErrorContextCallback callback = {
		.previous = error_context_stack,
		.callback = point_into_argument,
		.arg = unconstify(char *, sql),
	};
	List *plans = NIL;
	RawStmt *raw;
	List *queries;
	ListCell *cell;

	/* The executor may prune partitions as it starts, and needs some value to do so. */
	for (int i = 0; i < list_length(types); i++)
	{
		type_array[i] = list_nth_oid(types, i);
		parameters->params[i] =
			(ParamExternData){.isnull = true, .ptype = type_array[i]};
	}

	error_context_stack = &callback;
	raw = parse_one_statement(sql);
	require_plannable(raw->stmt);
	queries = pg_analyze_and_rewrite_fixedparams(raw, sql, type_array,
												 list_length(types), NULL);

	*decisions = NIL;
	foreach(cell, queries)
	{
		Query *query = lfirst_node(Query, cell);
		List *own_decisions;
		List *relations;
		List *others;
		bool has_policies;
		PlannedStmt *stmt;

		/* A rule's action may be a NOTIFY. */
		if (query->commandType == CMD_UTILITY)
			continue;

		/* As in the plan cache: the planner does not note a function that it folds. */
		extract_query_dependencies((Node *) query, &relations, &others, &has_policies);
		stmt = plan_with_decisions(query, sql, CURSOR_OPT_PARALLEL_OK, for_export,
								   &own_decisions);
		stmt->relationOids = list_concat(stmt->relationOids, relations);
		stmt->invalItems = list_concat(stmt->invalItems, others);

		check_privileges(stmt, sql, parameters);
		if (!may_see_culprits(stmt->relationOids))
			hide_culprits(own_decisions);
		plans = lappend(plans, stmt);
		*decisions = list_concat(*decisions, own_decisions);
	}

	error_context_stack = callback.previous;
	return plans;
}

List *
plan_statement_text(const char *sql, List **decisions)
{
	return plan_text(sql, NIL, false, decisions);
}

List *
plan_text_for_export(const char *sql, List *types)
{
	List *decisions;

	return plan_text(sql, types, true, &decisions);
}
