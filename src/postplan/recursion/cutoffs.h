/*
 * cutoffs.h
 *		Finding the node that takes only the least rows of a recursion.
 */
#ifndef SHARED_CTE_POSTPLAN_CUTOFFS_H
#define SHARED_CTE_POSTPLAN_CUTOFFS_H

#include "analysis/sums.h"
#include "postplan/recursion/reader_route.h"

typedef struct CutoffSite
{
	Plan *consumer;		   /* a Sort below a Limit, or an Agg with only min() */
	List *counts;		   /* of the rows that it wants; NIL for an Agg */
	ShiftedColumn key;	   /* on its input's columns, */
	ShiftedColumn measure; /* and the same on the CTE's */
} CutoffSite;

/*
 * Is there one such that no reader, given by its ReaderRoute, has any use for a row
 * with a greater measure than that node's rows have?
 */
extern bool find_cutoff_site(PlanEdit *edit, const PlannedCte *cte, List *routes,
							 CutoffSite *site);

/* Puts a SharedCteCutoff below the consumer. */
extern void install_cutoff(PlanEdit *edit, const PlannedCte *cte,
						   const CutoffSite *site, int param);

#endif /* SHARED_CTE_POSTPLAN_CUTOFFS_H */
