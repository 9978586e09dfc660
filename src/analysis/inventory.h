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
typedef struct QueryLevel QueryLevel;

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
} Inventory;

extern Inventory *take_inventory(Query *statement);

/* That of planning->original, which is taken once. */
struct Planning;
extern Inventory *statement_inventory(struct Planning *planning);

/* Like expression_hazards(), but includes the CTEs that it reads, and is cached. */
extern Hazards cte_hazards(Cte *cte, Hazards wanted);

/* The hazards of the CTEs that are read at a level or below it. */
extern Hazards input_hazards(QueryLevel *level, Hazards wanted);

/* The reader at this place in a level's range table, or NULL. */
extern CteReader *reader_at(QueryLevel *level, Index rtindex);

/* The subquery at this place in a level's range table, a reader's CTE, or NULL. */
extern QueryLevel *source_at(QueryLevel *level, Index rtindex);

/* Will core turn each reader into a subquery, if we leave the CTE as it is? */
extern bool core_inlines(const Cte *cte);

/* Core does not even plan a SELECT that nobody reads. */
static inline bool
cte_is_unused(const Cte *cte)
{
	return cte->expr->cterefcount == 0 && cte->body->query->commandType == CMD_SELECT;
}

/* Does it read the work table of a recursion that it is nested in? */
extern bool reads_outer_work_table(const Cte *cte);

#endif /* SHARED_CTE_ANALYSIS_INVENTORY_H */
