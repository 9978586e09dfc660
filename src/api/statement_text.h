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

#endif /* SHARED_CTE_API_STATEMENT_TEXT_H */
