/*
 * column_use.h
 *		How often, and how surely, the column of an inlined CTE is computed.
 *
 * Core puts a copy of such a column's expression wherever the column is used.
 */
#ifndef SHARED_CTE_ANALYSIS_COLUMN_USE_H
#define SHARED_CTE_ANALYSIS_COLUMN_USE_H

#include "analysis/core_behavior.h"

/* Does the expression take far longer than passing its value on would? */
extern bool is_expensive(Node *expression);

/* Is it expensive in a way that core's costs do not show, such as parsing JSON? */
extern bool is_underpriced(Node *expression);

/* Likewise for one node, without its arguments. */
extern bool is_underpriced_call(Node *node);

/* The references to the column in an expression of its level. */
extern int count_references(Node *expression, ItemColumn column);

/* The copies that its level's output leads to, there and in the levels above. */
extern int count_output_uses(ItemColumn column);

/* Does each evaluation of this expression compute the column? */
extern bool always_uses(Node *node, ItemColumn column);

/* Does each row that passes the conditions of its level have the column computed? */
extern bool output_always_uses(ItemColumn column);

/* Do the levels above take every row of this one, and add no condition to it? */
extern bool is_read_unfiltered(const QueryLevel *level);

/* Would computing it for a row that does not need it cost little, and never fail? */
extern bool is_harmless_to_compute(ItemColumn column);

/* Core may replace a call of a SQL function with its body, CASE and all. */
extern bool takes_all_arguments(Oid function);

#endif /* SHARED_CTE_ANALYSIS_COLUMN_USE_H */
