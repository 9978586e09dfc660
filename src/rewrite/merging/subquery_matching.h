/*
 * subquery_matching.h
 *		Sorting subqueries into groups that are alike.
 */
#ifndef SHARED_CTE_REWRITE_SUBQUERY_MATCHING_H
#define SHARED_CTE_REWRITE_SUBQUERY_MATCHING_H

#include "rewrite/merging/subquery_profile.h"

/* A subquery, and the part of it that must be the same throughout its group. */
typedef struct Specimen
{
	QueryLevel *level;
	uint32 hash;
} Specimen;

/* Makes that part, from a copy of the subquery that lifted_copy() gave. */
typedef Node *(*FormMaker)(Query *copy, const Profile *profile);

/*
 * Returns a list of groups, each a list of two or more QueryLevels in the order of
 * the inventory.  A group's members read the same CTEs, and have equal() forms.
 */
extern List *group_alike(const Profile *profiles, List *specimens, FormMaker make_form);

/* Removes from a Query the names and positions that do not affect its rows. */
extern void forget_names(Query *query, const Profile *profile);

#endif /* SHARED_CTE_REWRITE_SUBQUERY_MATCHING_H */
