/*
 * view_flattening.h
 *		Letting core merge a view or a subquery that has a WITH list.
 */
#ifndef SHARED_CTE_REWRITE_VIEW_FLATTENING_H
#define SHARED_CTE_REWRITE_VIEW_FLATTENING_H

#include "rewrite/rewrite.h"

extern const Rewrite view_flattening;

#endif /* SHARED_CTE_REWRITE_VIEW_FLATTENING_H */
