/*
 * encode.h
 *		From a PlannedStmt to records.
 */
#ifndef SHARED_CTE_EXPORT_ENCODE_H
#define SHARED_CTE_EXPORT_ENCODE_H

#include "nodes/plannodes.h"

#include "export/records.h"

/* An Append or MergeAppend whose arms are dealt out to tasks. */
typedef struct Deal
{
	Plan *append;
	int *tasks;		/* for each arm, from 1 */
	uint32 node_id; /* set by dag_encode */
} Deal;

typedef struct EncodeRequest
{
	PlannedStmt *stmt;
	List *parameter_types; /* OIDs */
	List *findings;		   /* the validator's, for the distributions */

	/* For a split, so that codecs can be told about their task */
	List *deals;
	int task_count;

	/* If the plan was decoded, its records, whose origin and dependencies still hold */
	const Dag *source;
} EncodeRequest;

/* The result is a whole plan, whose native fields are text. */
extern Dag *dag_encode(const EncodeRequest *request);

#endif /* SHARED_CTE_EXPORT_ENCODE_H */
