/*
 * duplicates.h
 *		Dropping a recursion's duplicate rows when its readers ignore them.
 */
#ifndef SHARED_CTE_DUPLICATES_H
#define SHARED_CTE_DUPLICATES_H

#include "rewrite/narrowing.h"

/* Says whether it changed the statement. */
extern bool drop_duplicates(Narrowing *narrowing);

/* Was this recursive UNION written as UNION ALL?  Then it need not drop every
 * duplicate. */
extern bool may_keep_duplicates(const SetOperationStmt *operation);

extern void duplicates_install_hook(void);

#endif /* SHARED_CTE_DUPLICATES_H */
