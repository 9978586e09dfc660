/*
 * remote_arrays.h
 *		When "column = ANY (keys)" is a quick way to ask a server for rows.
 */
#ifndef SHARED_CTE_ANALYSIS_REMOTE_ARRAYS_H
#define SHARED_CTE_ANALYSIS_REMOTE_ARRAYS_H

#include "nodes/primnodes.h"

/* Can a server put the keys of this equality in a hash table? */
extern bool server_hashes_keys(Oid equality);

/* For a filter on one foreign table.  A subquery in it must be uncorrelated. */
extern bool is_sure_to_be_sent(Node *filter);

#endif /* SHARED_CTE_ANALYSIS_REMOTE_ARRAYS_H */
