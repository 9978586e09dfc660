/*
 * reuse.h
 *		Computing identical subqueries once.
 */
#ifndef SHARED_CTE_REWRITE_REUSE_H
#define SHARED_CTE_REWRITE_REUSE_H

#include "rewrite/rewrite.h"

/* Its sites are Merges. */
extern const Rewrite subquery_reuse;

#endif /* SHARED_CTE_REWRITE_REUSE_H */
