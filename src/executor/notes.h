/*
 * notes.h
 *		A plan node that shows in EXPLAIN how the statement was rewritten.
 */
#ifndef SHARED_CTE_EXECUTOR_NOTES_H
#define SHARED_CTE_EXECUTOR_NOTES_H

#include "nodes/extensible.h"

extern const CustomScanMethods notes_methods;

extern void notes_register(void);

/* The state of a node that never runs. */
extern Node *notes_create_state(CustomScan *scan);

extern void notes_detach(PlannedStmt *stmt);

#endif /* SHARED_CTE_EXECUTOR_NOTES_H */
