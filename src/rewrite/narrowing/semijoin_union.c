/*
 * semijoin_union.c
 *		One test for the join keys of several readers.
 *
 * Core tests "k IN (a) OR k IN (b)" on every row of the table, and expects most rows
 * to pass.  It makes a join of "k IN (a UNION b)", which can use an index on k.
 * UNION ALL would not do: core takes that to have 200 different keys, and would probe
 * for a million.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/analyze.h"
#include "parser/parse_relation.h"

#include "analysis/column_origin.h"
#include "analysis/filter.h"
#include "rewrite/narrowing/semijoin_union.h"

/* The tests must compare the same column with keys of the same type in the same way. */
static bool
are_alike(List *tests)
{
	SubLink *first = linitial(tests);
	ListCell *cell;

	foreach(cell, tests)
	{
		SubLink *test = lfirst(cell);

		if (!IsA(test, SubLink) || !equal(test->testexpr, first->testexpr))
			return false;
	}
	return true;
}

/* Only the separate tests can go on into another producer. */
static bool
is_bound_for_producer(QueryLevel *level, Node *filter)
{
	ListCell *cell;

	foreach(cell, filter_columns(filter))
	{
		if (find_origin(level->query, level, lfirst(cell)).is_in_producer)
			return true;
	}
	return false;
}

static Node *
union_of(Node *left, Node *right, const Node *key)
{
	SetOperationStmt *operation = makeNode(SetOperationStmt);

	operation->op = SETOP_UNION;
	operation->larg = left;
	operation->rarg = right;
	operation->colTypes = list_make1_oid(exprType(key));
	operation->colTypmods = list_make1_int(exprTypmod(key));
	operation->colCollations = list_make1_oid(exprCollation(key));
	operation->groupClauses =
		list_make1(makeSortGroupClauseForSetOp(exprType(key), false));
	return (Node *) operation;
}

/* The subqueries of key tests refer to nothing outside themselves, so they can move. */
static Query *
all_keys(List *tests)
{
	Query *first = castNode(Query, linitial_node(SubLink, tests)->subselect);
	TargetEntry *key = linitial(first->targetList);
	ParseState *parse = make_parsestate(NULL);
	Query *query = makeNode(Query);
	ListCell *cell;

	foreach(cell, tests)
	{
		Query *keys = castNode(Query, lfirst_node(SubLink, cell)->subselect);
		RangeTblRef *arm = makeNode(RangeTblRef);

		arm->rtindex = addRangeTableEntryForSubquery(
						   parse, keys, makeAlias("keys", NIL), false, false)
						   ->p_rtindex;
		query->setOperations =
			query->setOperations == NULL
				? (Node *) arm
				: union_of(query->setOperations, (Node *) arm, (Node *) key->expr);
	}

	Assert(IsA(query->setOperations, SetOperationStmt));
	query->commandType = CMD_SELECT;
	query->rtable = parse->p_rtable;
	query->jointree = makeFromExpr(NIL, NULL);
	query->targetList = list_make1(makeTargetEntry(
		(Expr *) makeVarFromTargetEntry(1, key), 1, pstrdup("key"), false));
	free_parsestate(parse);
	return query;
}

Node *
merge_semijoin_tests(QueryLevel *level, Node *filter)
{
	List *tests = is_orclause(filter) ? ((BoolExpr *) filter)->args : NIL;
	SubLink *united;

	if (tests == NIL || !are_alike(tests) || is_bound_for_producer(level, filter))
		return filter;

	united = makeNode(SubLink);
	*united = *linitial_node(SubLink, tests);
	united->subselect = (Node *) all_keys(tests);
	return (Node *) united;
}
