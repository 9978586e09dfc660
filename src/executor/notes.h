/*
 * notes.h
 *		A plan node that shows in EXPLAIN how the statement was rewritten.
 */
#ifndef SHARED_CTE_NOTES_H
#define SHARED_CTE_NOTES_H

#include "nodes/plannodes.h"

extern void notes_register(void);
extern void notes_attach(PlannedStmt *stmt, List *decisions);
extern void notes_detach(PlannedStmt *stmt);

#endif /* SHARED_CTE_NOTES_H */
