/*
 * blame.h
 *		Names an expression of a query level as the culprit of a Reason.
 */
#ifndef SHARED_CTE_ANALYSIS_BLAME_H
#define SHARED_CTE_ANALYSIS_BLAME_H

#include "analysis/hazard.h"
#include "analysis/inventory.h"
#include "context/reason.h"

/* Like blame_in_queries().  A NULL reason or expression changes nothing. */
extern const Reason *blame_in_level(const Reason *reason, const QueryLevel *level,
									Node *expression);

/* The gravest of the hazards, for which this expression of the level is at fault. */
extern const Reason *blame_hazards(Hazards hazards, const QueryLevel *level,
								   Node *expression);

#endif /* SHARED_CTE_ANALYSIS_BLAME_H */
