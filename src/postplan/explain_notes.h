/*
 * explain_notes.h
 *		Attaching to a plan the notes that say how its statement was rewritten.
 */
#ifndef SHARED_CTE_POSTPLAN_EXPLAIN_NOTES_H
#define SHARED_CTE_POSTPLAN_EXPLAIN_NOTES_H

#include "nodes/plannodes.h"

extern void notes_attach(PlannedStmt *stmt, List *decisions);

#endif /* SHARED_CTE_POSTPLAN_EXPLAIN_NOTES_H */
