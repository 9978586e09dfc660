/*
 * normalized_text.c
 *		Parsing a statement whose constants pg_stat_statements has replaced.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "tcop/tcopprot.h"

#include "api/normalized_text.h"
#include "base/attempt.h"

/* As many as the protocol can bind */
#define MAX_PARAMETERS PG_UINT16_MAX

/* The length of the "$12" that the text begins with, or 0. */
static size_t
parameter_length(const char *text)
{
	size_t digits = text[0] == '$' ? strspn(text + 1, "0123456789") : 0;

	return digits > 0 ? digits + 1 : 0;
}

static void
parse(void *sql)
{
	list_free(pg_parse_query(sql));
}

/* Where the text has a syntax error, or NULL. */
static char *
find_syntax_error(char *sql)
{
	ErrorData *error = attempt_and_undo(parse, sql);

	if (error == NULL || error->sqlerrcode != ERRCODE_SYNTAX_ERROR)
		return NULL;

	/* Our caller may have made the position an internal one.  It counts characters. */
	return sql +
		   pg_mbcharcliplen(sql, (int) strlen(sql),
							Max(Max(error->cursorpos, error->internalpos) - 1, 0));
}

/*
 * The grammar itself shows where it wants a string.  The string is made as long as the
 * parameter, so that all locations hold for the caller's text too.
 */
List *
parse_normalized_text(const char *sql)
{
	char *text = pstrdup(sql);
	char *fault = strchr(text, '$') ? find_syntax_error(text) : NULL;
	size_t length;

	while (fault != NULL && (length = parameter_length(fault)) > 0)
	{
		char *replaced = fault;

		memset(replaced, ' ', length);
		replaced[0] = replaced[1] = '\'';
		fault = find_syntax_error(text);
		if (fault == replaced)
		{
			memcpy(replaced, sql + (replaced - text), length);
			break;
		}
	}
	return pg_parse_query(text);
}

static bool
is_value(const Node *node)
{
	return IsA(node, A_Const) || IsA(node, ParamRef);
}

/* In place, since core has no mutator for raw trees. */
static void
make_parameter(Node *value, int number)
{
	int location = exprLocation(value);

	StaticAssertStmt(sizeof(ParamRef) <= sizeof(A_Const), "a parameter must fit");
	Assert(is_value(value));
	*(ParamRef *) value =
		(ParamRef){.type = T_ParamRef, .number = number, .location = location};
}

typedef struct Restoration
{
	const char *sql;
	int highest;
} Restoration;

static bool
restore_in(Node *node, void *context)
{
	Restoration *restoration = context;

	if (node == NULL)
		return false;
	if (IsA(node, A_Const) && exprLocation(node) >= 0)
	{
		const char *written = restoration->sql + exprLocation(node);

		if (parameter_length(written) > 0)
			make_parameter(node,
						   (int) Min(strtol(written + 1, NULL, 10), PG_INT32_MAX));
	}
	if (IsA(node, ParamRef) && ((ParamRef *) node)->number <= MAX_PARAMETERS)
		restoration->highest = Max(restoration->highest, ((ParamRef *) node)->number);
	return raw_expression_tree_walker(node, restore_in, context);
}

/*
 * Where the grammar allows only a constant, core counts on finding one when it prints
 * the call in that syntax, and would crash on
 *
 *		extract($1 FROM at)
 */
static bool
make_calls_plain(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, FuncCall))
		((FuncCall *) node)->funcformat = COERCE_EXPLICIT_CALL;
	return raw_expression_tree_walker(node, make_calls_plain, context);
}

int
restore_parameters(Node *statement, const char *sql)
{
	Restoration restoration = {.sql = sql};

	restore_in(statement, &restoration);
	if (restoration.highest > 0)
		make_calls_plain(statement, NULL);
	return restoration.highest;
}

/* An expression, with its constants and parameters set apart. */
typedef struct Outline
{
	List *form;
	List *values;
} Outline;

static bool
add_to_outline(Node *node, void *context)
{
	Outline *outline = context;

	if (node == NULL)
		return false;
	if (is_value(node))
	{
		outline->form = lappend(outline->form, NULL);
		outline->values = lappend(outline->values, node);
		return false;
	}
	outline->form = lappend(outline->form, makeInteger(nodeTag(node)));
	if (IsA(node, ColumnRef))
		outline->form = lappend(outline->form, llast(((ColumnRef *) node)->fields));
	else if (IsA(node, FuncCall))
		outline->form = lappend(outline->form, llast(((FuncCall *) node)->funcname));
	else if (IsA(node, A_Expr))
		outline->form = lappend(outline->form, ((A_Expr *) node)->name);
	else if (IsA(node, TypeName))
	{
		outline->form = lappend(outline->form, node);
		return false;
	}
	return raw_expression_tree_walker(node, add_to_outline, context);
}

typedef struct CopySearch
{
	Node *key;
	Outline outline;
	List *copies; /* the values of each */
} CopySearch;

static bool
find_copies(Node *node, void *context)
{
	CopySearch *search = context;
	Outline outline = {0};

	if (node == NULL)
		return false;
	CHECK_FOR_INTERRUPTS();
	if (nodeTag(node) == nodeTag(search->key))
		add_to_outline(node, &outline);
	if (!equal(outline.form, search->outline.form))
		return raw_expression_tree_walker(node, find_copies, context);
	search->copies = lappend(search->copies, outline.values);
	return false;
}

static void
unify_values(List *copies, int position)
{
	int number = 0;
	ListCell *cell;

	foreach(cell, copies)
	{
		ParamRef *value = list_nth(lfirst(cell), position);

		if (number == 0 && IsA(value, ParamRef))
			number = value->number;
	}
	foreach(cell, number != 0 ? copies : NIL)
		make_parameter(list_nth(lfirst(cell), position), number);
}

/* Given a key, or something that lists keys. */
static bool
unify_key(Node *key, void *clauses)
{
	CopySearch search = {.key = key};

	if (key == NULL || is_value(key))
		return false;
	if (IsA(key, List) || IsA(key, SortBy) || IsA(key, GroupingSet) ||
		IsA(key, RowExpr))
		return raw_expression_tree_walker(key, unify_key, clauses);

	add_to_outline(key, &search.outline);
	if (search.outline.values != NIL)
		find_copies(clauses, &search);
	for (int i = 0; i < list_length(search.outline.values); i++)
		unify_values(search.copies, i);
	return false;
}

static bool
unify_in(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, SelectStmt))
	{
		SelectStmt *select = (SelectStmt *) node;
		List *keys =
			list_make3(select->groupClause, select->distinctClause, select->sortClause);

		unify_key((Node *) keys, list_make4(select->targetList, select->havingClause,
											select->windowClause, keys));
	}
	return raw_expression_tree_walker(node, unify_in, context);
}

/*
 * Each copy of a constant gets a number of its own, or stays as it was, after which
 * core no longer sees that the expressions are the same:
 *
 *		SELECT date_trunc($1, at), count(*) FROM t GROUP BY date_trunc('day', at)
 */
void
unify_repeated_keys(Node *statement)
{
	unify_in(statement, NULL);
}
