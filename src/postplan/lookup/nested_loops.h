/*
 * nested_loops.h
 *		Nested loops that look up their inner rows instead of filtering them all.
 */
#ifndef SHARED_CTE_POSTPLAN_NESTED_LOOPS_H
#define SHARED_CTE_POSTPLAN_NESTED_LOOPS_H

#include "postplan/plan_edit.h"

/* Applies join_add_lookup to each nested loop of a statement with a CTE. */
extern void add_join_lookups(PlanEdit *edit);

/*
 * Makes the inner side a lookup by the equalities in joinqual, if it can, and
 * records the decision for the named CTE.  The join returns the same rows in the
 * same order, and reads no more of its inputs.
 *
 * The inner side is spooled from the first pass if it is a Material, which is
 * then dropped.  Otherwise that is put off in case there is only one pass.  The
 * spool lasts until a parameter of the inner side changes.  A caller who knows that
 * there will be many passes sets eager, to have it indexed from the first.
 */
extern bool join_add_lookup(PlanEdit *edit, NestLoop *join, bool eager,
							const char *cte);

/* Likewise for a loop of our own making, about which there is nothing to report. */
extern bool join_add_lookup_quietly(PlanEdit *edit, NestLoop *join, bool eager);

/* A node that runs its input once, as far as it is read, and then repeats the rows. */
extern Plan *make_spool(PlanEdit *edit, Plan *input);

/* Likewise, but its first pass gives up storing rows if they are many. */
extern Plan *make_trial_spool(PlanEdit *edit, Plan *input);

/*
 * For a join that will have many outer rows: makes the inner side an eager lookup, if
 * it has both equalities and a range search.  This records no decision.
 */
extern bool join_add_range_lookup(PlanEdit *edit, NestLoop *join);

/* How the inner side of a loop sees the join's expressions. */
typedef struct InnerView
{
	PlanEdit *edit;
	List *inner_columns; /* a target list, which says what to put for each */
	List *params;		 /* NestLoopParams for the outer columns so far */
} InnerView;

/* A mutator, whose context is an InnerView. */
extern Node *restate_for_inner(Node *node, void *context);

#endif /* SHARED_CTE_POSTPLAN_NESTED_LOOPS_H */
