/*
 * notes.h
 *		A plan node that shows in EXPLAIN how the statement was rewritten.
 */
#ifndef SHARED_CTE_NOTES_H
#define SHARED_CTE_NOTES_H

#include "nodes/plannodes.h"

extern void notes_register(void);

/* The state of a node that never runs. */
extern Node *notes_create_state(CustomScan *scan);

extern void notes_attach(PlannedStmt *stmt, List *decisions);
extern void notes_detach(PlannedStmt *stmt);

#endif /* SHARED_CTE_NOTES_H */
