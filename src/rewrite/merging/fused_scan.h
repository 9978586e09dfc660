/*
 * fused_scan.h
 *		Computing the aggregates of several subqueries in one scan.
 */
#ifndef SHARED_CTE_REWRITE_FUSED_SCAN_H
#define SHARED_CTE_REWRITE_FUSED_SCAN_H

#include "rewrite/merging/subquery_profile.h"

/* Edits the statement that the members, which are QueryLevels, belong to. */
extern void fuse_subqueries(const char *name, List *members);

#endif /* SHARED_CTE_REWRITE_FUSED_SCAN_H */
