/*
 * integers.h
 *		Treating the three integer types as one.
 */
#ifndef SHARED_CTE_BASE_INTEGERS_H
#define SHARED_CTE_BASE_INTEGERS_H

#include "catalog/pg_type.h"

/* int8 for an integer type, and any other as it is. */
static inline Oid
widened_type(Oid type)
{
	return type == INT2OID || type == INT4OID ? INT8OID : type;
}

/* A value of the type, as one of widened_type(). */
static inline Datum
widened_value(Oid type, Datum value)
{
	if (type == INT4OID)
		return Int64GetDatum(DatumGetInt32(value));
	return type == INT2OID ? Int64GetDatum(DatumGetInt16(value)) : value;
}

#endif /* SHARED_CTE_BASE_INTEGERS_H */
