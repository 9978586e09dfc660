/*
 * hashing.h
 *		Whether the values that an equality accepts are sure to hash alike.
 */
#ifndef SHARED_CTE_BASE_HASHING_H
#define SHARED_CTE_BASE_HASHING_H

#include "nodes/parsenodes.h"

/* For the two operands of an operator that is marked as hashing. */
extern bool hash_agrees_with_equality(const List *operands, Oid collation);

/* Might core compare some value in one way if it hashes it, and in another if not? */
extern bool result_depends_on_hashing(Query *query);

#endif /* SHARED_CTE_BASE_HASHING_H */
