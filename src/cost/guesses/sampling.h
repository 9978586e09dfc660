/*
 * sampling.h
 *		Trying conditions that core only guesses at on a column's statistics.
 */
#ifndef SHARED_CTE_COST_GUESSES_SAMPLING_H
#define SHARED_CTE_COST_GUESSES_SAMPLING_H

#include "nodes/primnodes.h"

/* Some conditions on one column of a table. */
typedef struct Sample
{
	Oid table;
	AttrNumber column;
	List *conditions;

	Selectivity guessed;  /* by core */
	Selectivity measured; /* on the low side; 0 if that could not be done */
} Sample;

/*
 * Each Var of the conditions stands for the column.  The cache is a List of the Samples
 * so far.
 */
extern const Sample *sample_conditions(List **cache, Oid table, AttrNumber column,
									   List *conditions);

#endif /* SHARED_CTE_COST_GUESSES_SAMPLING_H */
