/*
 * repeated_probes.h
 *		Caching the index probes of a producer's nested loops.
 */
#ifndef SHARED_CTE_POSTPLAN_REPEATED_PROBES_H
#define SHARED_CTE_POSTPLAN_REPEATED_PROBES_H

#include "postplan/plan_edit.h"

extern void cache_repeated_probes(PlanEdit *edit);

/* Is it a node that cache_repeated_probes() has added? */
extern bool is_probe_cache(const Plan *plan);

#endif /* SHARED_CTE_POSTPLAN_REPEATED_PROBES_H */
