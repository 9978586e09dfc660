/*
 * materialize_choice.h
 *		The ways to depart from core's choice between sharing and inlining a CTE.
 */
#ifndef SHARED_CTE_REWRITE_MATERIALIZE_CHOICE_H
#define SHARED_CTE_REWRITE_MATERIALIZE_CHOICE_H

#include "rewrite/rewrite.h"

typedef enum CteChoiceKind
{
	CHOOSE_INLINE, /* core would share it */
	CHOOSE_SPOOL,  /* core would inline it, but a policy wants it shared */
	CHOOSE_FENCE,  /* core would inline it, and repeat an expensive column */
} CteChoiceKind;

typedef struct CteChoice
{
	Site site;
	CteChoiceKind kind;
	int cte;
	int reader_count;
	Bitmapset *readers;	  /* those to inline */
	Bitmapset *selective; /* those that may want only some of the rows */
	bool is_indivisible;  /* all readers must be inlined, or none */
} CteChoice;

/* Its sites are CteChoices: at most one for each CTE, readers' CTEs first. */
extern const Rewrite materialize_choice;

#endif /* SHARED_CTE_REWRITE_MATERIALIZE_CHOICE_H */
