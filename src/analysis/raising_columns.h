/*
 * raising_columns.h
 *		Conditions into which core would copy a column that may raise an error.
 */
#ifndef SHARED_CTE_ANALYSIS_RAISING_COLUMNS_H
#define SHARED_CTE_ANALYSIS_RAISING_COLUMNS_H

#include "analysis/inventory.h"

/* What is known so far about a statement's columns. */
typedef struct RaisingColumns
{
	bool inlines;	   /* may we turn any CTE into subqueries? */
	Bitmapset **asked; /* by QueryLevel.index; resnos */
	Bitmapset **raising;
} RaisingColumns;

extern RaisingColumns *raising_columns_create(const Inventory *inventory, bool inlines);

/* Is it a producer that no condition above can enter, even after the change? */
extern bool is_fence(const RaisingColumns *columns, const QueryLevel *level);

/* Does the level have no join, once core has merged its subqueries into it? */
extern bool is_one_scan(const RaisingColumns *columns, const QueryLevel *level);

/* May the column raise an error, with all that core copies into it? */
extern bool column_raises(RaisingColumns *columns, const QueryLevel *level,
						  AttrNumber attno);

/* A condition or a lateral item of the level that uses such a column, or NULL. */
extern Node *raising_column_use(RaisingColumns *columns, const QueryLevel *level);

#endif /* SHARED_CTE_ANALYSIS_RAISING_COLUMNS_H */
