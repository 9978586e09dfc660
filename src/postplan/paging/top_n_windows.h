/*
 * top_n_windows.h
 *		A bound on row_number() or rank(), seen as a LIMIT.
 */
#ifndef SHARED_CTE_POSTPLAN_TOP_N_WINDOWS_H
#define SHARED_CTE_POSTPLAN_TOP_N_WINDOWS_H

#include "postplan/plan_edit.h"

/* Is it a WindowAgg whose result depends only on the first rows of its sorted input? */
extern bool is_top_n_window(const Plan *plan);

/* A Limit of such a node's input, which could be put between the two. */
extern Limit *make_window_limit(PlanEdit *edit, const WindowAgg *window);

#endif /* SHARED_CTE_POSTPLAN_TOP_N_WINDOWS_H */
