/*
 * anonymous_records.c
 *		Constants that only the connection that made them can read.
 *
 * An anonymous record's value holds a number that only this connection can map to
 * its columns.  So such a constant is exported as an expression that builds it.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/typcache.h"

#include "export/anonymous_records.h"

static Node *
row_from_constant(const Const *constant)
{
	HeapTupleHeader header = DatumGetHeapTupleHeader(constant->constvalue);
	HeapTupleData tuple = {.t_len = HeapTupleHeaderGetDatumLength(header),
						   .t_data = header};
	TupleDesc descriptor = lookup_rowtype_tupdesc_copy(
		HeapTupleHeaderGetTypeId(header), HeapTupleHeaderGetTypMod(header));
	RowExpr *row = makeNode(RowExpr);

	row->row_typeid = RECORDOID;
	row->row_format = COERCE_EXPLICIT_CALL;
	for (int i = 0; i < descriptor->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(descriptor, i);
		bool is_null;
		Datum value = heap_getattr(&tuple, i + 1, descriptor, &is_null);

		if (column->attisdropped)
			continue;
		row->colnames = lappend(row->colnames, makeString(NameStr(column->attname)));
		row->args = lappend(row->args, makeConst(column->atttypid, column->atttypmod,
												 column->attcollation, column->attlen,
												 value, is_null, column->attbyval));
	}
	return (Node *) row;
}

/* Takes the elements of one slice of the array from *values and *nulls. */
static Node *
array_from_elements(ArrayType *array, int dimension, Datum **values, bool **nulls)
{
	ArrayExpr *result = makeNode(ArrayExpr);

	check_stack_depth();
	if (ARR_LBOUND(array)[dimension] != 1)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot export a constant array of records whose subscripts do "
					   "not start at 1"));

	result->array_typeid = RECORDARRAYOID;
	result->element_typeid = RECORDOID;
	result->multidims = dimension + 1 < ARR_NDIM(array);
	for (int i = 0; i < ARR_DIMS(array)[dimension]; i++)
		result->elements = lappend(
			result->elements,
			result->multidims ? array_from_elements(array, dimension + 1, values, nulls)
							  : (Node *) makeConst(RECORDOID, -1, InvalidOid, -1,
												   *(*values)++, *(*nulls)++, false));
	return (Node *) result;
}

Node *
without_anonymous_record(Node *expression)
{
	Const *constant = (Const *) expression;
	ArrayType *array;
	Datum *values;
	bool *nulls;
	int count;

	if (!IsA(expression, Const) || constant->constisnull)
		return expression;
	if (constant->consttype == RECORDOID)
		return row_from_constant(constant);
	if (constant->consttype != RECORDARRAYOID)
		return expression;

	array = DatumGetArrayTypeP(constant->constvalue);
	deconstruct_array(array, RECORDOID, -1, false, TYPALIGN_DOUBLE, &values, &nulls,
					  &count);
	return count > 0 ? array_from_elements(array, 0, &values, &nulls) : expression;
}

static Node *
anonymous_record_mutator(Node *node, void *context)
{
	if (node == NULL)
		return NULL;
	return expression_tree_mutator(without_anonymous_record(node),
								   anonymous_record_mutator, context);
}

Node *
without_anonymous_records(Node *tree)
{
	return anonymous_record_mutator(tree, NULL);
}

PartitionPruneInfo *
pruning_without_anonymous_records(PartitionPruneInfo *original)
{
	PartitionPruneInfo *pruning = copyObject(original);
	ListCell *hierarchy;
	ListCell *cell;

	foreach(hierarchy, pruning->prune_infos)
	{
		foreach(cell, (List *) lfirst(hierarchy))
		{
			PartitionedRelPruneInfo *table = lfirst(cell);

			table->initial_pruning_steps = (List *) without_anonymous_records(
				(Node *) table->initial_pruning_steps);
			table->exec_pruning_steps =
				(List *) without_anonymous_records((Node *) table->exec_pruning_steps);
		}
	}
	return pruning;
}
