/*
 * portability.h
 *		Operations and values that mean the same on every server.
 */
#ifndef SHARED_CTE_ANALYSIS_PORTABILITY_H
#define SHARED_CTE_ANALYSIS_PORTABILITY_H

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

/* Does a scan by postgres_fdw fetch a value that it may be unable to convert? */
extern bool fetches_text(const PlannedStmt *stmt, const ForeignScan *scan);

/* For one of the numbers that remote_columns() gives. */
extern bool is_text_column(const PlannedStmt *stmt, const ForeignScan *scan,
						   int column);

extern bool may_be_sent_as_text(Node *expression);

#endif /* SHARED_CTE_ANALYSIS_PORTABILITY_H */
