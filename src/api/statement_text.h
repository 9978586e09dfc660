/*
 * statement_text.h
 *		Planning, without running, a statement that a user passed as text.
 */
#ifndef SHARED_CTE_API_STATEMENT_TEXT_H
#define SHARED_CTE_API_STATEMENT_TEXT_H

#include "nodes/pg_list.h"

/*
 * Returns the statement's PlannedStmts (rules can make several), after the
 * permission checks that EXPLAIN makes, and its Decisions in *decisions.
 */
extern List *plan_statement_text(const char *sql, List **decisions);

/* Likewise, for any values of $1, $2 and so on, whose types have these OIDs. */
extern List *plan_text_for_export(const char *sql, List *types);

/*
 * An error context callback.  An error's position is within this text, which was our
 * argument, and not within the client's statement.
 */
extern void point_into_argument(void *sql);

extern struct RawStmt *parse_one_statement(const char *sql);

#endif /* SHARED_CTE_API_STATEMENT_TEXT_H */
