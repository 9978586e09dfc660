/*
 * core_faults.h
 *		Queries that core gets wrong once it sees through a CTE.
 */
#ifndef SHARED_CTE_ANALYSIS_CORE_FAULTS_H
#define SHARED_CTE_ANALYSIS_CORE_FAULTS_H

#include "analysis/inventory.h"
#include "context/reason.h"

/* Why core must not see the expressions behind the columns that this level reads. */
extern const Reason *unveiling_obstacle(const QueryLevel *level);

#endif /* SHARED_CTE_ANALYSIS_CORE_FAULTS_H */
