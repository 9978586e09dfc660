/*
 * optimization_array.h
 *		A set of optimizations as a value of SQL.
 */
#ifndef SHARED_CTE_API_OPTIMIZATION_ARRAY_H
#define SHARED_CTE_API_OPTIMIZATION_ARRAY_H

/* Their names as a text[], given a bit for each Optimization. */
extern Datum optimization_array(uint32 bits);

#endif /* SHARED_CTE_API_OPTIMIZATION_ARRAY_H */
