/*
 * narrowed.h
 *		Keeping core from counting a pushed-down filter twice.
 */
#ifndef SHARED_CTE_NARROWED_H
#define SHARED_CTE_NARROWED_H

#include "nodes/pg_list.h"
#include "nodes/nodes.h"

/* A CTE whose producer has been given its readers' filters; see Planning.narrowed. */
typedef struct NarrowedCte
{
	const char *name;
	List *columns;	   /* the names, as Strings, of those that the filters test */
	Selectivity share; /* of its rows that are left */
} NarrowedCte;

extern void narrowed_install_hook(void);

#endif /* SHARED_CTE_NARROWED_H */
