/*
 * extent.h
 *		How much of each query level is read, whatever the plan.
 */
#ifndef SHARED_CTE_ANALYSIS_EXTENT_H
#define SHARED_CTE_ANALYSIS_EXTENT_H

#include "analysis/inventory.h"
#include "context/planning.h"

/* In increasing order of certainty. */
typedef enum Extent
{
	EXTENT_UNKNOWN,		 /* some plans may stop early, or never start */
	EXTENT_WHOLE_IF_RUN, /* each run goes to the end, but there may be none */
	EXTENT_WHOLE,
} Extent;

typedef struct Extents
{
	Extent top;
	bool top_limit_is_late;			/* it applies once all rows have been computed */
	Extent *ctes;					/* by Cte.index */
	struct Extents *if_read_to_end; /* NULL unless that is in doubt */
} Extents;

extern Extents *find_extents(Inventory *inventory, const Planning *planning);

/*
 * How many of the rows that pass the level's conditions are computed?  The answer may
 * rest on an assumption, so ask only if it matters.
 */
extern Extent level_extent(const Extents *extents, const QueryLevel *level);

/* The level of one of the level's subqueries. */
extern QueryLevel *child_level(const QueryLevel *level, const Query *query);

/* The level that computes the rows of a subquery or a non-recursive reader, or NULL. */
extern QueryLevel *source_level(const QueryLevel *level, const RangeTblEntry *rte);

/* The range table index of the query's only FROM item, or 0. */
extern Index sole_from_item(const Query *query);

/* Has it a LIMIT that may be zero? */
extern bool may_want_no_rows(const Query *query);

/* Has it a condition on none of its columns, which may keep it from reading any row? */
extern bool is_gated(Query *query);

/* Does core merge this query into the one that has it as a subquery? */
extern bool is_flat_query(const Query *query);

/* Is a tree of set operations, which may be NULL, free of INTERSECT and EXCEPT? */
extern bool only_unites(const Node *tree);

/* Has such a tree anything but UNION ALL? */
extern bool removes_duplicates(Node *tree);

/* Has it an IN or EXISTS condition, which core may turn into a join? */
extern bool has_sublink_join(const Query *query);

#endif /* SHARED_CTE_ANALYSIS_EXTENT_H */
