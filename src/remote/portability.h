/*
 * portability.h
 *		Operations and values that mean the same on every server.
 */
#ifndef SHARED_CTE_REMOTE_PORTABILITY_H
#define SHARED_CTE_REMOTE_PORTABILITY_H

#include "nodes/plannodes.h"

/* False only if no encoding or locale has a say in the type's values. */
extern bool may_hold_text(Oid type);

/*
 * Might postgres_fdw send this to a server that gives another result?  For one node
 * of an expression or a Query, without its arguments.
 */
extern bool may_differ_remotely(Node *node);

/* Has the filter a value with a character that a server's encoding may lack? */
extern bool has_unportable_value(Node *filter);

/* Why a plan may not stand in for stock's, given what it asks of servers; or NULL. */
extern const char *portability_obstacle(PlannedStmt *stmt, PlannedStmt *stock);

#endif /* SHARED_CTE_REMOTE_PORTABILITY_H */
