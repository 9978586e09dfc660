/*
 * estimate_offers.h
 *		Which candidates may have our estimates.
 */
#ifndef SHARED_CTE_SEARCH_ESTIMATE_OFFERS_H
#define SHARED_CTE_SEARCH_ESTIMATE_OFFERS_H

#include "rewrite/rewrite.h"

/* Offers them to the current candidate, which is planning->original as it stands. */
extern void offer_first_estimates(Planning *planning);

/* Offers them to the current candidate, if this unplanned form of it can take them. */
extern void offer_estimates(Planning *planning, Candidate *form);

/* Would the readers of some producer get estimates? */
extern bool has_estimates(Planning *planning, Candidate *form);

/* Records for each producer why its readers would get none. */
extern void refuse_estimates(Planning *planning, Candidate *form);

#endif /* SHARED_CTE_SEARCH_ESTIMATE_OFFERS_H */
