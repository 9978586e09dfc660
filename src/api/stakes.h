/*
 * stakes.h
 *		How much of stock's estimated cost a decision concerns.
 */
#ifndef SHARED_CTE_API_STAKES_H
#define SHARED_CTE_API_STAKES_H

#include "context/decision.h"

typedef struct Stakes Stakes;

/* Given a Query as it was before planning, and stock's plan for it. */
extern Stakes *find_stakes(Query *query, PlannedStmt *stock);

/* No more than the statement's cost, which it is for a decision about no one part. */
extern Cost cost_at_stake(const Stakes *stakes, const Decision *decision);

#endif /* SHARED_CTE_API_STAKES_H */
