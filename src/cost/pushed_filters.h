/*
 * pushed_filters.h
 *		Keeping core from counting a pushed-down filter twice.
 */
#ifndef SHARED_CTE_COST_PUSHED_FILTERS_H
#define SHARED_CTE_COST_PUSHED_FILTERS_H

#include "nodes/nodes.h"
#include "nodes/pg_list.h"

/* So that a share can be divided by. */
#define LEAST_SHARE 1e-9

/*
 * A CTE whose producer has been given its readers' filters; see Candidate.narrowed.
 * For a subquery, in Candidate.narrowed_subqueries, the names are its aliases.
 */
typedef struct NarrowedCte
{
	const char *name;
	List *columns;	   /* the names, as Strings, of those that the filters test */
	Selectivity share; /* of its rows that are left */
} NarrowedCte;

extern void narrowed_install_hook(void);

#endif /* SHARED_CTE_COST_PUSHED_FILTERS_H */
