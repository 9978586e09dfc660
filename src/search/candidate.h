/*
 * candidate.h
 *		The state of the search among a statement's forms, and one step of it.
 */
#ifndef SHARED_CTE_SEARCH_CANDIDATE_H
#define SHARED_CTE_SEARCH_CANDIDATE_H

#include "analysis/sensitivity.h"
#include "search/plan_comparison.h"

/* A form of the statement that alternatives are copied from. */
typedef struct Source
{
	Query *query;
	List *decisions; /* that led to it */
	Sensitivity *sensitivity;
} Source;

typedef struct Search
{
	Contest contest;
	Source source;
	List *treatments; /* those in the best plan */
} Search;

/* Offers estimates to the planning of planning->original, as it stands. */
extern void offer_first_estimates(Planning *planning);

/* Would the readers of some producer get estimates? */
extern bool has_estimates(const Source *source);

/* Records why a producer's readers get no estimates, for each whose readers do not. */
extern void refuse_estimates(Search *search);

/* The Query is not copied.  planning->decisions are those that led to it. */
extern Source make_source(Planning *planning, Query *query);

/* A copy to edit.  planning->decisions become those of the source. */
extern Query *copy_source(Planning *planning, const Source *source);

/*
 * Narrows the producers of a copy of the source and enters it, unless it is then
 * the same as a plan that we have.
 */
extern bool enter_alternative(Search *search, const Source *source, Query *query,
							  bool is_new, Bar bar);

#endif /* SHARED_CTE_SEARCH_CANDIDATE_H */
