/*
 * duplicate_elimination.h
 *		Dropping a recursion's duplicate rows when its readers ignore them.
 */
#ifndef SHARED_CTE_REWRITE_DUPLICATE_ELIMINATION_H
#define SHARED_CTE_REWRITE_DUPLICATE_ELIMINATION_H

#include "rewrite/narrowing/narrowing_state.h"

/* Says whether it changed the statement. */
extern bool eliminate_duplicates(Narrowing *narrowing);

/* Has it made this recursive UNION leave a history out of its comparison? */
extern bool keeps_first_visits(const SetOperationStmt *operation);

extern void duplicates_install_hook(void);

#endif /* SHARED_CTE_REWRITE_DUPLICATE_ELIMINATION_H */
