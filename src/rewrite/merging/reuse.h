/*
 * reuse.h
 *		Computing identical subqueries once.
 */
#ifndef SHARED_CTE_REWRITE_REUSE_H
#define SHARED_CTE_REWRITE_REUSE_H

#include "rewrite/merging/merge_analysis.h"

/* Safe Merges that do not overlap.  Records a refusal for the other repeats. */
extern List *find_identical(Analysis *analysis);

/* Edits the statement that the members, which are QueryLevels, belong to. */
extern void reuse_subquery(const Profile *profiles, const char *name, List *members);

#endif /* SHARED_CTE_REWRITE_REUSE_H */
