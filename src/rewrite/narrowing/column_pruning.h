/*
 * column_pruning.h
 *		Removing the columns of a CTE that no reader uses.
 */
#ifndef SHARED_CTE_REWRITE_COLUMN_PRUNING_H
#define SHARED_CTE_REWRITE_COLUMN_PRUNING_H

#include "rewrite/narrowing/narrowing_state.h"

/* Says whether it changed the statement. */
extern bool prune_columns(Narrowing *narrowing);

/* Replaces each unused entry of a select list with a NULL, and removes no column. */
extern void blank_unused_entries(Narrowing *narrowing);

#endif /* SHARED_CTE_REWRITE_COLUMN_PRUNING_H */
