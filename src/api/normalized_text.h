/*
 * normalized_text.h
 *		Parsing a statement whose constants pg_stat_statements has replaced.
 */
#ifndef SHARED_CTE_API_NORMALIZED_TEXT_H
#define SHARED_CTE_API_NORMALIZED_TEXT_H

#include "nodes/parsenodes.h"

/*
 * Like pg_parse_query(), but takes a parameter where the grammar wants a string, as in
 * "interval $1".  It is an empty string in the result, until restore_parameters().
 */
extern List *parse_normalized_text(const char *sql);

/* These take the raw tree of a SELECT, INSERT, UPDATE, DELETE or MERGE, and edit it. */

/* Returns the highest number of a parameter, or 0. */
extern int restore_parameters(Node *statement, const char *sql);

/* Gives the copies of each grouping or sorting expression the same parameters. */
extern void unify_repeated_keys(Node *statement);

#endif /* SHARED_CTE_API_NORMALIZED_TEXT_H */
