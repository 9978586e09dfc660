/*
 * pages.h
 *		Doing less for the rows that a LIMIT or an OFFSET will discard.
 */
#ifndef SHARED_CTE_POSTPLAN_PAGES_H
#define SHARED_CTE_POSTPLAN_PAGES_H

#include "context/planning.h"

/* It revises the plan's estimates, on which the other edits then go. */
extern void improve_pages(Planning *planning, PlannedStmt *stmt);

#endif /* SHARED_CTE_POSTPLAN_PAGES_H */
