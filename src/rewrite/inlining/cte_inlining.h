/*
 * cte_inlining.h
 *		Giving readers their own copies of a CTE, and taking such copies away.
 */
#ifndef SHARED_CTE_REWRITE_CTE_INLINING_H
#define SHARED_CTE_REWRITE_CTE_INLINING_H

#include "analysis/replanning.h"
#include "context/reason.h"

/* Why a CTE that core would share must be shared, or NULL. */
extern const Reason *inlining_obstacle(Properties *properties, Cte *cte,
									   bool *all_or_none);

/*
 * Replaces the readers at these positions of cte->readers with subqueries.  When
 * several CTEs are inlined, go by the inventory's order, and it stays usable.
 */
extern void inline_readers(Cte *cte, const Bitmapset *positions);

/* Makes a reader a subquery, whose outer references must suit the reader's level. */
extern void replace_reader(CteReader *reader, Query *subquery);

/* Takes a CTE that has no readers left out of its WITH list. */
extern void remove_cte(Cte *cte);

/* Why a CTE that core would inline must be inlined, or NULL. */
extern const Reason *spooling_obstacle(Properties *properties, Cte *cte);

/* Keeps core from inlining a CTE. */
extern void spool_cte(Cte *cte);

#endif /* SHARED_CTE_REWRITE_CTE_INLINING_H */
