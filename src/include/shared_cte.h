/*
 * shared_cte.h
 *		The interface for extensions that choose what shared_cte shares, or whose
 *		scans are to be exported.
 *
 * Nothing here needs linking with shared_cte.  The two libraries may be loaded in
 * either order, and a policy is simply never called if shared_cte is not loaded.
 */
#ifndef SHARED_CTE_H
#define SHARED_CTE_H

#include "fmgr.h"
#include "lib/stringinfo.h"
#include "nodes/parsenodes.h"
#include "nodes/plannodes.h"
#include "utils/memutils.h"

/*
 * A later version only adds kinds, and fields at the end of the candidate.  Any other
 * change renames the hook's variable, so that no policy is called with a candidate
 * that it would misread.
 */
#define SHARED_CTE_API_VERSION 1
#define SHARED_CTE_POLICY_VARIABLE "shared_cte_policy_1"

typedef enum SharedCteKind
{
	SHARED_CTE_NAMED = 0,  /* a CTE that the statement was written with */
	SHARED_CTE_REUSE = 1,  /* a subquery or view that occurs several times */
	SHARED_CTE_FUSION = 2, /* the aggregates of several subqueries, in one query */
} SharedCteKind;

typedef enum SharedCteChoice
{
	SHARED_CTE_NO_OPINION = 0,
	SHARED_CTE_SHARE = 1,  /* compute it once for all readers */
	SHARED_CTE_INLINE = 2, /* have each reader compute its own */
} SharedCteChoice;

/* A policy must neither modify a candidate nor keep any part of it after the call. */
typedef struct SharedCteCandidate
{
	int version; /* shared_cte's SHARED_CTE_API_VERSION */
	SharedCteKind kind;
	const char *name;
	const Query *query;
	int readers;

	/*
	 * Estimates for computing all of it once, with the CTEs that it reads.  They are
	 * negative if it depends on an outer row or on a change to data.
	 */
	Cost cost;
	double rows;
	int width; /* of a row, in bytes */

	SharedCteChoice choice; /* what happens if no policy has an opinion */
} SharedCteCandidate;

/*
 * Called while a statement is planned.  An answer is ignored if following it could
 * change the statement's outcome.  A policy with no opinion of its own should return
 * the answer of the policy that it replaced, if there was one.
 */
typedef SharedCteChoice (*SharedCtePolicy)(const SharedCteCandidate *candidate);

/* The address of the hook, which holds NULL or the last policy to be installed. */
static inline SharedCtePolicy *
shared_cte_policy_hook(void)
{
	return (SharedCtePolicy *) find_rendezvous_variable(SHARED_CTE_POLICY_VARIABLE);
}

/*
 * A codec exports the private data of a scan.  It must be registered in the
 * connection that exports a plan, and in each that runs or splits it.  The variable
 * is renamed if these structures change.
 */
#define SHARED_CTE_CODECS_VARIABLE "shared_cte_codecs_1"

/* Valid during one call to a codec. */
typedef struct SharedCteEncoder
{
	/*
	 * Each adds something to the export, unless it is there already, and returns a
	 * reference for the codec to put in its blob.  A SubPlan is an expression.
	 */
	uint32 (*expression)(struct SharedCteEncoder *encoder, Expr *expression);
	uint32 (*plan)(struct SharedCteEncoder *encoder, Plan *plan);

	/* The number of the task whose part will hold the scan, or 0 if none will. */
	int task;

	/* The OIDs of the partitions that this task, or else the whole plan, scans. */
	const List *partitions;
} SharedCteEncoder;

typedef struct SharedCteDecoder
{
	/* Each returns the object that the rest of the plan uses too.  Do not change it. */
	Expr *(*expression)(struct SharedCteDecoder *decoder, uint32 reference);
	Plan *(*plan)(struct SharedCteDecoder *decoder, uint32 reference);
} SharedCteDecoder;

typedef struct SharedCteCodec
{
	/* T_CustomScan and its CustomName, or T_ForeignScan and the wrapper's name. */
	NodeTag scan_type;
	const char *name;

	/*
	 * Appends the scan's custom_private or fdw_private to the blob.  Equal data must
	 * give equal bytes.  The scan's other fields are exported without the codec.
	 */
	void (*encode)(SharedCteEncoder *encoder, const Scan *scan, StringInfo blob);

	/* Returns that list again.  The blob's cursor is 0, as pq_getmsgint expects. */
	List *(*decode)(SharedCteDecoder *decoder, StringInfo blob);
} SharedCteCodec;

/* Call this from _PG_init.  The codec is not copied. */
static inline void
shared_cte_register_codec(const SharedCteCodec *codec)
{
	void **codecs = find_rendezvous_variable(SHARED_CTE_CODECS_VARIABLE);
	MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);

	*codecs = lappend(*codecs, (void *) codec);
	MemoryContextSwitchTo(caller);
}

#endif /* SHARED_CTE_H */
