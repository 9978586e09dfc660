/*
 * subquery_lifting.h
 *		Moving a subquery into a WITH list, and reading it from where it was.
 */
#ifndef SHARED_CTE_REWRITE_SUBQUERY_LIFTING_H
#define SHARED_CTE_REWRITE_SUBQUERY_LIFTING_H

#include "analysis/inventory.h"

/* The position of a new reader in its range table. */
#define READER_RTINDEX 1

/*
 * Of the CTEs that are defined outside the level and read within it, the last of
 * the innermost WITH list; or NULL.  The level's producer must come after it.
 */
extern Cte *last_input(QueryLevel *level);

/* A copy of the level's query that can stand beside that CTE, or at the top. */
extern Query *lifted_copy(const QueryLevel *level, const Cte *input);

/* The reverse, for parts of such a copy that are to stay at the level. */
extern void lower_to_level(Node *node, const QueryLevel *level, const Cte *input);

/* Appends an entry of its body to the CTE's lists of names and types. */
extern void declare_cte_column(CommonTableExpr *cte, const TargetEntry *entry);

/* Makes such a copy a CTE.  Core does not inline it, and we are free to narrow it. */
extern CommonTableExpr *add_producer(QueryLevel *level, const Cte *input,
									 const char *name, Query *body);

/* Makes the producer the only FROM item of a query that is to stand at the level. */
extern void read_producer(Query *query, const QueryLevel *level, const Cte *input,
						  CommonTableExpr *producer, Node *condition);

/* The columns of the level's result that anything refers to. */
extern Bitmapset *referenced_columns(const QueryLevel *level);

/* Puts a NULL in the place of an entry's expression. */
extern void blank_entry(TargetEntry *entry);

/* The view that the level stands for, or NULL. */
extern char *view_name(const QueryLevel *level);

/* The first table or CTE that it reads, or "subquery". */
extern char *source_name(const QueryLevel *level);

#endif /* SHARED_CTE_REWRITE_SUBQUERY_LIFTING_H */
