/*
 * prune.h
 *		Removing the columns of a CTE that no reader uses.
 */
#ifndef SHARED_CTE_PRUNE_H
#define SHARED_CTE_PRUNE_H

#include "rewrite/narrowing.h"

/* Says whether it changed the statement. */
extern bool prune_columns(Narrowing *narrowing);

#endif /* SHARED_CTE_PRUNE_H */
