/*
 * plan_work.h
 *		What a finished plan has to do if all of its pages are cached.
 */
#ifndef SHARED_CTE_COST_GUESSES_PLAN_WORK_H
#define SHARED_CTE_COST_GUESSES_PLAN_WORK_H

#include "cost/guesses/row_flow.h"

/* Rough, and only to compare two plans of one statement in the same scenario. */
extern Cost plan_work(PlannedStmt *stmt, Scenario scenario, List **samples);

#endif /* SHARED_CTE_COST_GUESSES_PLAN_WORK_H */
