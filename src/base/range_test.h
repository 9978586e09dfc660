/*
 * range_test.h
 *		A condition that a sorted index over a spool can serve.
 */
#ifndef SHARED_CTE_BASE_RANGE_TEST_H
#define SHARED_CTE_BASE_RANGE_TEST_H

#include "nodes/primnodes.h"

typedef enum RangeTestKind
{
	RANGE_GATE,	 /* uses no column, so it passes all rows or none */
	RANGE_EQUAL, /* key = probe */
	RANGE_LIST,	 /* key = ANY (probe); of an array, key && probe or probe = ANY (key) */
	RANGE_CONTAINS,	 /* key @> probe */
	RANGE_CONTAINED, /* key <@ probe */
	RANGE_FROM,		 /* key > probe, or >= */
	RANGE_UP_TO,	 /* key < probe, or <= */
} RangeTestKind;

typedef struct RangeTest
{
	RangeTestKind kind;
	Expr *probe; /* the side that uses no column; all of a gate */

	/* For the other kinds */
	Expr *key;
	bool inclusive;
	Oid collation;
	Oid ordering;	/* the < operator for keys */
	Oid comparison; /* the btree function that compares a key with a probe */

	/*
	 * For a side that is taken element by element: arrays that together have its
	 * elements.  Unlike their concatenation, they cannot fail for their dimensions.
	 */
	List *key_parts;
	List *probe_parts;
	Oid key_type; /* of the key, or of its elements */
	Oid probe_type;

	/* For a bound on a row: a RangeTest for each later column, which breaks ties */
	List *tie_breakers;
} RangeTest;

/* Takes a clause apart, in which every Var is a column of the spool; or false. */
extern bool range_test_from_clause(Expr *clause, RangeTest *test);

/*
 * Likewise for "(a, b) <= (x, y)", and for "a < x OR a = x AND b <= y".  An index can
 * serve such a bound only if it is the last test, and the only bound.
 */
extern bool row_bound_from_clause(Expr *clause, RangeTest *test);

/* Does one order of the rows serve both? */
extern bool range_tests_share_key(const RangeTest *a, const RangeTest *b);

static inline bool
range_test_is_bound(const RangeTest *test)
{
	return test->kind == RANGE_FROM || test->kind == RANGE_UP_TO;
}

#endif /* SHARED_CTE_BASE_RANGE_TEST_H */
