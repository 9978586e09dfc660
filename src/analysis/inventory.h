/*
 * inventory.h
 *		An inventory of a statement's CTEs, at every level, and of their readers.
 *
 * An inventory points into the Query.  Take a new one after copying the Query,
 * or after adding, moving or removing a subquery or a reader.
 */
#ifndef SHARED_CTE_ANALYSIS_INVENTORY_H
#define SHARED_CTE_ANALYSIS_INVENTORY_H

#include "nodes/parsenodes.h"

#include "analysis/hazard.h"

typedef struct Cte Cte;

/* Private to guard_columns.c */
typedef struct Guards
{
	bool knows_row;
	bool is_row;
	bool knows_any;
	bool any;
	bool knows_columns;
	Bitmapset *columns;
} Guards;

/* A Query, and where it stands.  Below the top, one of the last three is set. */
struct QueryLevel
{
	Query *query;
	QueryLevel *parent; /* NULL for the statement itself */
	int depth;			/* number of ancestors */
	int index;			/* position in Inventory.levels */
	List *ctes;			/* the Ctes of its WITH list, in that order */
	List *readers;		/* the CteReaders in its range table */
	List *children;		/* the QueryLevels whose parent this is */

	bool in_select_list; /* of the parent */

	Guards guards;
	int row_count; /* private to row_count.c */

	Cte *body_of;	  /* it defines this CTE of the parent */
	SubLink *sublink; /* it is in an expression of the parent */
	Index rtindex;	  /* it is a subquery in the parent's range table */
};

struct Cte
{
	CommonTableExpr *expr;
	QueryLevel *owner; /* whose WITH list it is in */
	QueryLevel *body;
	int index;	   /* position in Inventory.ctes */
	List *readers; /* CteReaders, self-references included */
	List *inputs;  /* the CteReaders in its body whose CTEs are defined outside it */

	/* Private to cte_hazards() */
	Hazards hazards_sought;
	Hazards hazards_found;
};

typedef struct CteReader
{
	Cte *cte;
	QueryLevel *level; /* follow its parents to reach cte->owner */
	RangeTblEntry *rte;
	Index rtindex;

	/* Is a level between the owner and the reader of this kind? */
	bool in_sublink;
	bool in_lateral;
} CteReader;

typedef struct Inventory
{
	QueryLevel *top;
	List *levels; /* every QueryLevel, parents first */

	/*
	 * Each Cte comes after those that are nested in it and those that it reads,
	 * apart from self-references.  So in reverse, readers precede what they read.
	 */
	List *ctes;

	/* Private to changeable_values() */
	bool knows_effects;
	Hazards effects;
} Inventory;

extern Inventory *take_inventory(Query *statement);

/* Like expression_hazards(), but includes the CTEs that it reads, and is cached. */
extern Hazards cte_hazards(Cte *cte, Hazards wanted);

/* The hazards of the CTEs that are read at a level or below it. */
extern Hazards input_hazards(const QueryLevel *level, Hazards wanted);

/* The reader at this place in a level's range table, or NULL. */
extern CteReader *reader_at(const QueryLevel *level, Index rtindex);

/* The subquery at this place in a level's range table, a reader's CTE, or NULL. */
extern QueryLevel *source_at(const QueryLevel *level, Index rtindex);

/* Core does not even plan a SELECT that nobody reads. */
static inline bool
cte_is_unused(const Cte *cte)
{
	return cte->expr->cterefcount == 0 && cte->body->query->commandType == CMD_SELECT;
}

/* Does it read the work table of a recursion that it is nested in? */
extern bool reads_outer_work_table(const Cte *cte);

/*
 * The level of one of the level's subqueries.  The first is NULL for one added since.
 */
extern QueryLevel *find_child_level(const QueryLevel *level, const Query *query);
extern QueryLevel *child_level(const QueryLevel *level, const Query *query);

/* The level of a Query anywhere in the statement, or NULL. */
extern QueryLevel *level_of_query(const Inventory *inventory, const Query *query);

/* The level that computes the rows of a subquery or a non-recursive reader, or NULL. */
extern QueryLevel *source_level(const QueryLevel *level, const RangeTblEntry *rte);

static inline bool
is_recursion(const QueryLevel *level)
{
	return level->body_of != NULL && level->body_of->expr->cterecursive;
}

#endif /* SHARED_CTE_ANALYSIS_INVENTORY_H */
