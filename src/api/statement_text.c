/*
 * statement_text.c
 *		Planning, without running, a statement that a user passed as text.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "tcop/tcopprot.h"
#include "utils/guc.h"
#include "utils/snapmgr.h"

#include "api/planner_hook.h"
#include "api/statement_analysis.h"
#include "api/statement_text.h"
#include "context/culprit.h"
#include "context/decision.h"
#include "context/planning.h"
#include "search/plan_once.h"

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

/* What to go back to after acting as another role.  An abort does so by itself. */
typedef struct Identity
{
	Oid user;
	int security;
	int guc_level; /* 0 if the role has not changed */
} Identity;

/*
 * Planning calls immutable and stable functions.  Those of a statement that is somebody
 * else's must not get the caller's rights.
 */
static Identity
act_as(Oid role)
{
	Identity before = {0};

	if (!OidIsValid(role))
		return before;
	GetUserIdAndSecContext(&before.user, &before.security);
	SetUserIdAndSecContext(role, before.security | SECURITY_RESTRICTED_OPERATION);
	before.guc_level = NewGUCNestLevel();
	return before;
}

static void
stop_acting(Identity before)
{
	if (before.guc_level == 0)
		return;
	AtEOXact_GUC(false, before.guc_level);
	SetUserIdAndSecContext(before.user, before.security);
}

/* Table, column and EXECUTE privileges are all checked when the executor starts. */
static void
check_privileges(const PlannedStmt *stmt, const char *sql, const AnalyzedText *text)
{
	ParamListInfo parameters = makeParamList(text->type_count);
	PlannedStmt anonymous = *stmt;
	QueryDesc *query;

	/* It may prune partitions as it starts, and needs some value to do so. */
	for (int i = 0; i < text->type_count; i++)
		parameters->params[i] =
			(ParamExternData){.isnull = true, .ptype = text->types[i]};

	/* Without its id, pg_stat_statements does not count the statement as called. */
	anonymous.queryId = 0;
	query = CreateQueryDesc(&anonymous, sql, GetActiveSnapshot(), InvalidSnapshot,
							None_Receiver, parameters, NULL, 0);
	ExecutorStart(query, EXEC_FLAG_EXPLAIN_ONLY);
	ExecutorEnd(query);
	FreeQueryDesc(query);
}

typedef struct Request
{
	const char *sql;
	bool for_export;
	List *types; /* only for an export */
	bool wants_stock;
	Oid role;
} Request;

static PlannedStmt *
plan_as_stock(Query *query, const char *sql, int cursor_options)
{
	Query *copy = copyObject(query);

	copy->queryId = 0;
	return plan_without_us(
		&(Planning){.query_string = sql, .cursor_options = cursor_options}, copy);
}

static Decision *
refusal_when_disabled(void)
{
	const Reason *reason = because_of(REASON_SETTING_OFF, "enabled");
	Decision *decision = palloc(sizeof(Decision));

	*decision = (Decision){.optimization = OPT_SHARING,
						   .code = reason->code,
						   .detail = reason_text(reason)};
	return decision;
}

static PlannedQuery *
plan_query(const Request *request, const AnalyzedText *text, Query *query)
{
	PlannedQuery *planned = palloc0(sizeof(PlannedQuery));
	List *relations;
	List *others;
	bool has_policies;
	PlannedStmt *stmt;

	if (request->wants_stock)
		planned->query = copyObject(query);

	/* As in the plan cache: the planner does not note a function that it folds. */
	extract_query_dependencies((Node *) query, &relations, &others, &has_policies);
	stmt = plan_with_decisions(query, request->sql, text->cursor_options,
							   request->for_export, &planned->decisions);
	stmt->relationOids = list_concat(stmt->relationOids, relations);
	stmt->invalItems = list_concat(stmt->invalItems, others);
	check_privileges(stmt, request->sql, text);
	planned->plan = stmt;

	if (!settings.enabled)
		planned->decisions = list_make1(refusal_when_disabled());
	if (request->wants_stock && planned->decisions != NIL)
		planned->stock =
			plan_as_stock(planned->query, request->sql, text->cursor_options);
	return planned;
}

static List *
plan_analyzed_text(const Request *request, const AnalyzedText *text)
{
	Identity before = act_as(text->runs_as);
	List *queries = pg_rewrite_query(text->query);
	List *planned = NIL;
	ListCell *cell;

	foreach(cell, queries)
	{
		/* A rule's action may be a NOTIFY. */
		if (lfirst_node(Query, cell)->commandType != CMD_UTILITY)
			planned = lappend(planned, plan_query(request, text, lfirst(cell)));
	}
	stop_acting(before);
	return planned;
}

/* Returns PlannedQuerys. */
static List *
plan_text(const Request *request)
{
	ErrorContextCallback callback = {
		.previous = error_context_stack,
		.callback = point_into_argument,
		.arg = unconstify(char *, request->sql),
	};
	Identity before = act_as(request->role);
	AnalyzedText text;
	List *planned;
	ListCell *cell;

	error_context_stack = &callback;
	text = request->for_export ? analyze_text_with_types(request->sql, request->types)
							   : analyze_text(request->sql);
	planned = plan_analyzed_text(request, &text);
	error_context_stack = callback.previous;
	stop_acting(before);

	foreach(cell, planned)
	{
		PlannedQuery *query = lfirst(cell);

		if (!may_see_culprits(query->plan->relationOids))
			hide_culprits(query->decisions);
	}
	return planned;
}

static List *
plans_of(List *planned, List **decisions)
{
	List *plans = NIL;
	ListCell *cell;

	*decisions = NIL;
	foreach(cell, planned)
	{
		PlannedQuery *query = lfirst(cell);

		plans = lappend(plans, query->plan);
		*decisions = list_concat(*decisions, query->decisions);
	}
	return plans;
}

List *
plan_statement_text(const char *sql, List **decisions)
{
	return plans_of(plan_text(&(Request){.sql = sql}), decisions);
}

List *
plan_text_for_export(const char *sql, List *types)
{
	List *decisions;

	return plans_of(
		plan_text(&(Request){.sql = sql, .for_export = true, .types = types}),
		&decisions);
}

List *
plan_text_beside_stock(const char *sql, Oid role)
{
	return plan_text(&(Request){.sql = sql, .wants_stock = true, .role = role});
}
