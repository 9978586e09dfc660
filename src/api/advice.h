/*
 * advice.h
 *		The few decisions about a statement that are worth a user's attention.
 */
#ifndef SHARED_CTE_API_ADVICE_H
#define SHARED_CTE_API_ADVICE_H

#include "context/decision.h"

/* Some alike decisions. */
typedef struct Advice
{
	const Decision *decision;  /* the weightiest of them */
	const char *ctes;		   /* the names in all of them, with commas; or NULL */
	const char *optimizations; /* likewise */
	Cost cost;				   /* at stake */
} Advice;

/* Returns Advices, the weightiest first.  Plans as the role, unless that is invalid. */
extern List *advise(const char *sql, Oid role);

#endif /* SHARED_CTE_API_ADVICE_H */
