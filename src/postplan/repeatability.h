/*
 * repeatability.h
 *		Whether part of a finished plan owes its rows to the order in which it reads.
 */
#ifndef SHARED_CTE_POSTPLAN_REPEATABILITY_H
#define SHARED_CTE_POSTPLAN_REPEATABILITY_H

#include "nodes/plannodes.h"

/* Might it return other rows if its tables were read in another way? */
extern bool runs_may_differ(Plan *plan);

#endif /* SHARED_CTE_POSTPLAN_REPEATABILITY_H */
