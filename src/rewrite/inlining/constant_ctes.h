/*
 * constant_ctes.h
 *		Replacing a CTE of settings, which is one row of constants, with its values.
 */
#ifndef SHARED_CTE_REWRITE_CONSTANT_CTES_H
#define SHARED_CTE_REWRITE_CONSTANT_CTES_H

#include "rewrite/rewrite.h"

/* Its sites are alternatives, of which the first folds the most. */
extern const Rewrite constant_cte_folding;

#endif /* SHARED_CTE_REWRITE_CONSTANT_CTES_H */
