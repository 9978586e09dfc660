/*
 * switching.h
 *		The rule by which every node changes its method as it runs.
 *
 * Nobody knows how many more rows are to come, so this is the choice between renting
 * and buying.  It leans toward core's plan: wherever the statement ends, a node should
 * have cost at most a third more than that plan would have.
 *
 * Costs are counted and never timed, so the same data gives the same choices.
 */
#ifndef SHARED_CTE_EXECUTOR_SWITCHING_H
#define SHARED_CTE_EXECUTOR_SWITCHING_H

/* Costs are rough, so a method that replaces core's must beat it by this. */
#define SWITCHING_MARGIN 1.5

/* How much may be spent in vain by a node whose work on stock would cost this. */
static inline double
affordable_waste(double stock_cost)
{
	return stock_cost / 3;
}

#endif /* SHARED_CTE_EXECUTOR_SWITCHING_H */
