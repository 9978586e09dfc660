/*
 * measure.c
 *		How far a row of a recursion has come: its depth, cost or path length.
 */
#include "postgres.h"

#include "utils/array.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "base/integers.h"
#include "executor/measure.h"

void
measure_init(Measure *measure, TupleDesc row, AttrNumber column, bool is_length)
{
	TypeCacheEntry *type;

	*measure = (Measure){.column = column, .is_length = is_length};
	measure->column_type = getBaseType(TupleDescAttr(row, column - 1)->atttypid);
	measure->type = is_length ? INT8OID : widened_type(measure->column_type);

	type = lookup_type_cache(measure->type, TYPECACHE_LT_OPR);
	measure->length = type->typlen;
	measure->by_value = type->typbyval;
	measure->order.ssup_cxt = CurrentMemoryContext;
	PrepareSortSupportFromOrderingOp(type->lt_opr, &measure->order);
}

NullableDatum
measure_read(const Measure *measure, TupleTableSlot *row)
{
	NullableDatum result;
	AnyArrayType *path;

	result.value = slot_getattr(row, measure->column, &result.isnull);
	if (result.isnull)
		return result;
	if (!measure->is_length)
		return (NullableDatum){widened_value(measure->column_type, result.value)};

	path = DatumGetAnyArrayP(result.value);
	return (NullableDatum){
		Int64GetDatum(ArrayGetNItems(AARR_NDIM(path), AARR_DIMS(path)))};
}

void
measure_keep(const Measure *measure, NullableDatum *kept, NullableDatum value,
			 MemoryContext memory)
{
	if (!measure->by_value && !value.isnull)
	{
		MemoryContext caller = MemoryContextSwitchTo(memory);

		value.value = datumCopy(value.value, false, measure->length);
		MemoryContextSwitchTo(caller);
	}
	if (!measure->by_value && !kept->isnull)
		pfree(DatumGetPointer(kept->value));
	*kept = value;
}
