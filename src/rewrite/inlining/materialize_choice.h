/*
 * materialize_choice.h
 *		The ways to depart from core's choice between sharing and inlining a CTE.
 */
#ifndef SHARED_CTE_REWRITE_MATERIALIZE_CHOICE_H
#define SHARED_CTE_REWRITE_MATERIALIZE_CHOICE_H

#include "analysis/sensitivity.h"
#include "search/plan_comparison.h"

typedef enum TreatmentKind
{
	TREAT_INLINE, /* core would share it */
	TREAT_SPOOL,  /* core would inline it, and may run it again and again */
	TREAT_FENCE,  /* core would inline it, and repeat an expensive column */
} TreatmentKind;

/* It names a CTE and its readers by position, so it holds for a copy of the Query. */
typedef struct Treatment
{
	TreatmentKind kind;
	int cte;
	int reader_count;
	Bitmapset *readers;	  /* those to inline */
	Bitmapset *selective; /* those that may want only some of the rows */
	bool is_indivisible;  /* all readers must be inlined, or none */
	Bar bar;
} Treatment;

/*
 * At most one safe and promising Treatment for each CTE, readers' CTEs first.
 * Records a refusal for the others.
 */
extern List *find_treatments(const Contest *contest, const Sensitivity *sensitivity);

/* Edits the statement in place, records what it did, and returns whether it did any. */
extern bool apply_treatments(Planning *planning, Query *statement, List *treatments);

#endif /* SHARED_CTE_REWRITE_MATERIALIZE_CHOICE_H */
