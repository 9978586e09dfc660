/*
 * tested_last.h
 *		Conditions that every plan tests on the same rows.
 */
#ifndef SHARED_CTE_ANALYSIS_TESTED_LAST_H
#define SHARED_CTE_ANALYSIS_TESTED_LAST_H

#include "analysis/raising_columns.h"

/* replaced has the indexes of the levels that are to become readers. */
extern bool is_always_tested_last(RaisingColumns *columns, const Bitmapset *replaced,
								  const QueryLevel *level, Node *condition);

#endif /* SHARED_CTE_ANALYSIS_TESTED_LAST_H */
