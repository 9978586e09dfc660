/*
 * depth.h
 *		Ending a recursion at the greatest depth that its readers want.
 */
#ifndef SHARED_CTE_DEPTH_H
#define SHARED_CTE_DEPTH_H

#include "rewrite/step.h"

/*
 * From a filter on the CTE's columns, a filter on the recursive term's range table
 * that each row of the work table passes if any of its descendants is wanted.
 */
extern Node *depth_bound(const Step *step, Node *filter);

#endif /* SHARED_CTE_DEPTH_H */
