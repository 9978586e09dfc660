/*
 * remote_fetch.h
 *		Asking foreign servers what stock would not, and surviving their errors.
 *
 * Any such query may fail: at a row or key that an encoding cannot convert, in a view,
 * or by the server's own timeout.
 */
#ifndef SHARED_CTE_EXECUTOR_REMOTE_FETCH_H
#define SHARED_CTE_EXECUTOR_REMOTE_FETCH_H

#include "nodes/execnodes.h"

typedef struct RemoteFetch
{
	/* A SharedCteLookup over a foreign scan, or over an Append of them */
	PlanState *lookup;
	SubTransactionId subtransaction; /* in which the executor started */
	bool failed;
} RemoteFetch;

extern void remote_fetch_init(RemoteFetch *fetch, PlanState *lookup);

/* Computes the initplans whose values the scans send, as starting them would. */
extern void remote_fetch_compute_parameters(RemoteFetch *fetch);

/*
 * As spool_fill, for the lookup's spool.  Returns false, and does nothing, if it is
 * not safe just now.  Once it has failed, the spool is empty and it always does so.
 */
extern bool remote_fetch_advance(RemoteFetch *fetch, double rows);

#endif /* SHARED_CTE_EXECUTOR_REMOTE_FETCH_H */
