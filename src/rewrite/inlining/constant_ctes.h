/*
 * constant_ctes.h
 *		Replacing a CTE of settings, which is one row of constants, with its values.
 */
#ifndef SHARED_CTE_REWRITE_CONSTANT_CTES_H
#define SHARED_CTE_REWRITE_CONSTANT_CTES_H

#include "analysis/inventory.h"
#include "context/planning.h"

/* In increasing order of doubt. */
typedef enum Folding
{
	FOLDED_NOTHING,
	FOLDED_IMMUTABLE, /* literals and parameters, which cost nothing to repeat */
	FOLDED_STABLE,	  /* calls such as now(), which may now run for each row */
} Folding;

/* A quick test; if it fails, there is nothing to fold. */
extern bool has_one_row_cte(const Inventory *inventory);

/* Edits the statement in place, going no further than most; returns how far. */
extern Folding fold_one_row_ctes(Planning *planning, Query *statement, Folding most);

#endif /* SHARED_CTE_REWRITE_CONSTANT_CTES_H */
