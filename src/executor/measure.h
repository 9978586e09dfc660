/*
 * measure.h
 *		How far a row of a recursion has come: its depth, cost or path length.
 */
#ifndef SHARED_CTE_EXECUTOR_MEASURE_H
#define SHARED_CTE_EXECUTOR_MEASURE_H

#include "executor/tuptable.h"
#include "utils/sortsupport.h"

/* Integers of any width are read as int8.  NULL is greater than any value. */
typedef struct Measure
{
	AttrNumber column;
	bool is_length; /* of the array in that column */
	Oid column_type;
	Oid type;
	int16 length;
	bool by_value;
	SortSupportData order;
} Measure;

extern void measure_init(Measure *measure, TupleDesc row, AttrNumber column,
						 bool is_length);

/* The value lasts as long as the row, and the current memory context. */
extern NullableDatum measure_read(const Measure *measure, TupleTableSlot *row);

/* Replaces *kept, which is NULL or a copy made here, by a copy of the value. */
extern void measure_keep(const Measure *measure, NullableDatum *kept,
						 NullableDatum value, MemoryContext memory);

static inline int
measure_compare(Measure *measure, NullableDatum a, NullableDatum b)
{
	return ApplySortComparator(a.value, a.isnull, b.value, b.isnull, &measure->order);
}

#define NO_MEASURE ((NullableDatum){.isnull = true})

#endif /* SHARED_CTE_EXECUTOR_MEASURE_H */
