/*
 * with_list.h
 *		Finding the CTE that a reader names.
 */
#ifndef SHARED_CTE_BASE_WITH_LIST_H
#define SHARED_CTE_BASE_WITH_LIST_H

#include "nodes/pathnodes.h"
#include "nodes/plannodes.h"

/* The position of a name in a list of CommonTableExprs, or -1. */
extern int cte_position(const List *ctes, const char *name);

/* A CTE, while core plans one of its readers. */
typedef struct ReadCte
{
	CommonTableExpr
		*expr; /* NULL if the root was made up, just to estimate something */

	/* Zero and NULL if core has yet to finish with it, as for a self-reference */
	int plan_id;
	Plan *plan;
} ReadCte;

extern ReadCte cte_read_by(const PlannerInfo *root, const RangeTblEntry *reader);

/*
 * Was this recursive UNION written as UNION ALL?  Then it need not drop every
 * duplicate.
 */
extern bool may_keep_duplicates(const SetOperationStmt *operation);

#endif /* SHARED_CTE_BASE_WITH_LIST_H */
