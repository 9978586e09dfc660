/*
 * filter.h
 *		Filters: tests on single rows, combined by AND and OR.
 *
 * A filter says which rows may matter, so it is always safe to weaken one.  NULL
 * is the weakest, which every row passes.  A filter on the columns of a query's
 * result names them by Vars whose varno is FILTER_VARNO.
 */
#ifndef SHARED_CTE_ANALYSIS_FILTER_H
#define SHARED_CTE_ANALYSIS_FILTER_H

#include "nodes/primnodes.h"

#include "context/planning.h"

#define FILTER_VARNO 1

/* Returns the test's replacement, or NULL to leave it out. */
typedef Node *(*TestMapper)(Node *test, void *context);

/* Each of these simplifies its result. */
extern Node *filter_map(Node *filter, TestMapper map, void *context);
extern Node *filter_and(List *filters);
extern Node *filter_or(List *filters);

/* The operands of its ANDs, however they are nested. */
extern List *filter_conjuncts(Node *filter);

extern int filter_size(Node *filter);
extern bool filter_passes_nothing(Node *filter);

/* The distinct Vars in a test or filter, leaving out those inside subqueries. */
extern List *filter_columns(Node *filter);

/* The range table index of all those Vars: 0 if there are none, -1 if they differ. */
extern int sole_relation(Node *expression);

/* A copy with each Var replaced, or NULL if the callback returns NULL for one. */
typedef Node *(*ColumnMapper)(Var *column, void *context);
extern Node *replace_columns(Node *test, ColumnMapper map, void *context);

/* Turn a test on one entry of a range table into a test on that entry's columns. */
extern Node *as_column_test(Node *test);

/*
 * An equivalent of an expression over one entry of a range table that can be
 * evaluated for any row without an error or a side effect, or NULL.
 */
extern Node *harmless_form(Planning *planning, Node *expression);

#endif /* SHARED_CTE_ANALYSIS_FILTER_H */
