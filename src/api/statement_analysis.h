/*
 * statement_analysis.h
 *		The Query of a statement that a user passed as text.
 */
#ifndef SHARED_CTE_API_STATEMENT_ANALYSIS_H
#define SHARED_CTE_API_STATEMENT_ANALYSIS_H

#include "nodes/parsenodes.h"

typedef struct AnalyzedText
{
	Query *query; /* not yet rewritten */
	Oid *types;	  /* of its parameters */
	int type_count;
	int cursor_options;
	Oid runs_as; /* invalid for the current user */
} AnalyzedText;

/*
 * Of a SELECT, INSERT, UPDATE, DELETE or MERGE, or of the one within a statement such
 * as CREATE TABLE AS.  It may be normalized, and its parameters' types are inferred.
 */
extern AnalyzedText analyze_text(const char *sql);

/* Of a bare statement of those five kinds, whose parameters' types have these OIDs. */
extern AnalyzedText analyze_text_with_types(const char *sql, List *types);

/* As it is written, and of any kind. */
extern RawStmt *parse_one_statement(const char *sql);

#endif /* SHARED_CTE_API_STATEMENT_ANALYSIS_H */
