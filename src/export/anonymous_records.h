/*
 * anonymous_records.h
 *		Constants that only the connection that made them can read.
 */
#ifndef SHARED_CTE_EXPORT_ANONYMOUS_RECORDS_H
#define SHARED_CTE_EXPORT_ANONYMOUS_RECORDS_H

#include "nodes/plannodes.h"

/* The expression itself or, if it is such a constant, one that builds its value. */
extern Node *without_anonymous_record(Node *expression);

/* Copies in which that has been done at every depth. */
extern Node *without_anonymous_records(Node *tree);
extern PartitionPruneInfo *pruning_without_anonymous_records(
	PartitionPruneInfo *original);

#endif /* SHARED_CTE_EXPORT_ANONYMOUS_RECORDS_H */
