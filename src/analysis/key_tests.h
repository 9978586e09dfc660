/*
 * key_tests.h
 *		Tests of the form "column IN (SELECT key FROM ...)" that are safe to copy.
 */
#ifndef SHARED_CTE_ANALYSIS_KEY_TESTS_H
#define SHARED_CTE_ANALYSIS_KEY_TESTS_H

#include "nodes/parsenodes.h"

#include "analysis/hazard.h"

/* A second copy of a query with none of these cannot be noticed. */
#define HAZARDS_OF_COPYING                                                             \
	(HAZARDS_OF_READING_AHEAD | HAZARD_RESTRICTED | HAZARD_FOREIGN)

/* May a copy of the subquery be run anywhere in the statement? */
extern bool may_be_copied(Query *query);

/* Is it such a test, and may a copy of it be evaluated anywhere in the statement? */
extern bool is_harmless_key_test(SubLink *test);

#endif /* SHARED_CTE_ANALYSIS_KEY_TESTS_H */
