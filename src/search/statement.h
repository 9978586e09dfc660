/*
 * statement.h
 *		The order in which a statement meets our passes.
 */
#ifndef SHARED_CTE_SEARCH_STATEMENT_H
#define SHARED_CTE_SEARCH_STATEMENT_H

#include "context/planning.h"

/*
 * Scribbles on the Query.  Unless the statement has nothing for us, planning->candidate
 * then has the decisions.
 */
extern PlannedStmt *plan_statement(Planning *planning, Query *query);

#endif /* SHARED_CTE_SEARCH_STATEMENT_H */
