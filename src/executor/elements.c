/*
 * elements.c
 *		The elements of an array that is given in parts.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/lsyscache.h"

#include "executor/elements.h"

struct Elements
{
	List *parts; /* ExprStates */
	int16 length;
	bool by_value;
	char alignment;
};

Elements *
elements_create(List *parts, Oid type)
{
	Elements *elements = palloc(sizeof(Elements));

	elements->parts = ExecInitExprList(parts, NULL);
	get_typlenbyvalalign(type, &elements->length, &elements->by_value,
						 &elements->alignment);
	return elements;
}

static Datum *
append_array(const Elements *elements, ArrayType *array, Datum *found, int *count)
{
	Datum *values;
	bool *nulls;
	int length;

	deconstruct_array(array, ARR_ELEMTYPE(array), elements->length, elements->by_value,
					  elements->alignment, &values, &nulls, &length);
	found =
		found ? repalloc_huge(found, ((Size) *count + length) * sizeof(Datum)) : values;
	for (int i = 0; i < length; i++)
	{
		if (!nulls[i])
			found[(*count)++] = values[i];
	}
	return found;
}

Datum *
elements_evaluate(const Elements *elements, ExprContext *econtext, int *count)
{
	Datum *found = NULL;
	ListCell *cell;

	*count = 0;
	foreach(cell, elements->parts)
	{
		bool isnull;
		Datum part = ExecEvalExpr(lfirst(cell), econtext, &isnull);

		if (!isnull)
			found = append_array(elements, DatumGetArrayTypeP(part), found, count);
	}
	return found;
}
