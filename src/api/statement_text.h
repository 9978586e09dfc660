/*
 * statement_text.h
 *		Planning, without running, a statement that a user passed as text.
 */
#ifndef SHARED_CTE_API_STATEMENT_TEXT_H
#define SHARED_CTE_API_STATEMENT_TEXT_H

#include "nodes/parsenodes.h"
#include "nodes/plannodes.h"

/* Rules can make several of these from one statement. */
typedef struct PlannedQuery
{
	Query *query;
	PlannedStmt *plan;
	List *decisions;
	PlannedStmt *stock; /* NULL if there are no decisions */
} PlannedQuery;

/*
 * Returns the statement's PlannedStmts (rules can make several), after the
 * permission checks that EXPLAIN makes, and its Decisions in *decisions.  See
 * analyze_text() for what the text may be.
 */
extern List *plan_statement_text(const char *sql, List **decisions);

/* Likewise, for any values of $1, $2 and so on, whose types have these OIDs. */
extern List *plan_text_for_export(const char *sql, List *types);

/* Likewise, but returns PlannedQuerys.  Acts as the role, unless that is invalid. */
extern List *plan_text_beside_stock(const char *sql, Oid role);

/*
 * An error context callback.  An error's position is within this text, which was our
 * argument, and not within the client's statement.
 */
extern void point_into_argument(void *sql);

#endif /* SHARED_CTE_API_STATEMENT_TEXT_H */
