/*
 * query_ids.h
 *		The ids by which a DBA knows statements, and shared_cte.skip_queries.
 *
 * Core computes an id before it rewrites a statement, which is before we can tell
 * whether it has anything for us.  So either every statement pays for an id or none has
 * one, and we ask for them only if a setting would be of no use without.
 */
#ifndef SHARED_CTE_BASE_QUERY_IDS_H
#define SHARED_CTE_BASE_QUERY_IDS_H

#include "nodes/parsenodes.h"
#include "utils/guc.h"

/* The id that pg_stat_statements has for the statement, or 0. */
extern int64 statement_id(const Query *query, const char *query_string);

extern bool statement_is_skipped(const Query *query, const char *query_string);

/* The hooks of shared_cte.skip_queries */
extern bool check_skip_queries(char **value, void **extra, GucSource source);
extern void assign_skip_queries(const char *value, void *extra);

#endif /* SHARED_CTE_BASE_QUERY_IDS_H */
