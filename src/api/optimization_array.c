/*
 * optimization_array.c
 *		A set of optimizations as a value of SQL.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/builtins.h"

#include "api/optimization_array.h"
#include "context/decision.h"

Datum
optimization_array(uint32 bits)
{
	Datum names[sizeof(bits) * BITS_PER_BYTE];
	int count = 0;

	for (int i = 0; bits != 0; i++, bits >>= 1)
	{
		if (bits & 1)
			names[count++] = CStringGetTextDatum(optimization_name(i));
	}
	return PointerGetDatum(
		construct_array(names, count, TEXTOID, -1, false, TYPALIGN_INT));
}
