/*
 * collations.h
 *		Operations whose result depends on which server performs them.
 */
#ifndef SHARED_CTE_REMOTE_COLLATIONS_H
#define SHARED_CTE_REMOTE_COLLATIONS_H

#include "nodes/plannodes.h"

/* For one node of an expression or a Query, without its arguments. */
extern bool uses_default_collation(Node *node);

/* Does a merge count on the order in which another server has sorted text? */
extern bool merges_remote_text(PlannedStmt *stmt);

#endif /* SHARED_CTE_REMOTE_COLLATIONS_H */
