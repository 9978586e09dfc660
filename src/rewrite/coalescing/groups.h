/*
 * groups.h
 *		Which correlated subqueries can run as one.
 */
#ifndef SHARED_CTE_REWRITE_COALESCING_GROUPS_H
#define SHARED_CTE_REWRITE_COALESCING_GROUPS_H

#include "rewrite/coalescing/members.h"

typedef struct MemberGroup
{
	List *members; /* the first is a scalar subquery, whose outline all will share */
	bool
		is_widened; /* does it read more rows, or risk more errors, than some member? */
} MemberGroup;

/* Can nothing but its column raise an error? */
extern bool has_harmless_rows(const Member *member);

/* Returns MemberGroups of two or more. */
extern List *group_members(List *members);

#endif /* SHARED_CTE_REWRITE_COALESCING_GROUPS_H */
