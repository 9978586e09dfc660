/*
 * reader.h
 *		SharedCteReader: takes the place of a CteScan.
 */
#ifndef SHARED_CTE_EXECUTOR_READER_H
#define SHARED_CTE_EXECUTOR_READER_H

#include "nodes/extensible.h"

/*
 * The items of custom_private.  The node has no child, custom_relids is the
 * CteScan's scanrelid, and custom_scan_tlist has a Var for each column of the
 * CTE.  Only the bare Vars of the target list use INDEX_VAR; other expressions
 * are the CteScan's.
 */
typedef enum ReaderField
{
	READER_CTE_NAME,   /* String */
	READER_PLAN_ID,	   /* Integer: the producer's, in PlannedStmt.subplans */
	READER_PARAM_ID,   /* Integer: the parameter that points to the spool */
	READER_MAY_STREAM, /* Boolean: it is the only reader, and is read once */
	READER_LOOKUP,	   /* from lookup_plan_store */
} ReaderField;

extern const CustomScanMethods reader_methods;

/* The plan_id of the producer that a CteScan or reader reads; 0 for other nodes. */
static inline int
reader_producer_id(const Plan *plan)
{
	const CustomScan *reader = (const CustomScan *) plan;

	if (IsA(plan, CteScan))
		return ((const CteScan *) plan)->ctePlanId;
	if (IsA(plan, CustomScan) && reader->methods == &reader_methods)
		return intVal(list_nth(reader->custom_private, READER_PLAN_ID));
	return 0;
}

#endif /* SHARED_CTE_EXECUTOR_READER_H */
