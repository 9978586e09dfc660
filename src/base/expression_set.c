/*
 * expression_set.c
 *		Lists of expressions as sets, in time that is linear in their length.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/datum.h"

#include "base/expression_set.h"

/* Searching a list of up to this length is quicker than hashing. */
#define SHORT_LIST 16

/* The bytes as they stand, which is what equal() compares. */
static uint32
hash_constant(const Const *constant)
{
	Datum value = constant->constvalue;

	if (constant->constisnull)
		return 0;
	if (constant->constbyval)
		return hash_bytes((unsigned char *) &value, sizeof(Datum));
	return hash_bytes((unsigned char *) DatumGetPointer(value),
					  (int) datumGetSize(value, false, constant->constlen));
}

/* This need not tell all expressions apart, only those that come in long lists. */
static bool
add_to_hash(Node *node, void *context)
{
	uint32 *hash = context;

	if (node == NULL)
		return false;

	*hash = hash_combine(*hash, nodeTag(node));
	if (IsA(node, Const))
		*hash = hash_combine(*hash, hash_constant((Const *) node));
	else if (IsA(node, Param))
		*hash = hash_combine(*hash, ((Param *) node)->paramid);
	else if (IsA(node, Var))
		*hash = hash_combine(murmurhash32(*hash + ((Var *) node)->varno),
							 ((Var *) node)->varattno);
	else if (IsA(node, Query))
		return query_tree_walker((Query *) node, add_to_hash, hash,
								 QTW_IGNORE_JOINALIASES);
	return expression_tree_walker(node, add_to_hash, hash);
}

/* Chained, since simplehash fails if many different keys have one hash. */
typedef struct ExpressionSet
{
	uint32 bucket_count;
	List **buckets;
} ExpressionSet;

static ExpressionSet
make_set(int capacity)
{
	uint32 count = capacity > SHORT_LIST ? capacity : 1;

	return (ExpressionSet){count, palloc0(count * sizeof(List *))};
}

static List **
bucket_for(const ExpressionSet *set, Node *expression)
{
	uint32 hash = 0;

	CHECK_FOR_INTERRUPTS();
	if (set->bucket_count > 1)
		add_to_hash(expression, &hash);
	return &set->buckets[murmurhash32(hash) % set->bucket_count];
}

/* False if it was there already. */
static bool
add_to_set(ExpressionSet *set, Node *expression)
{
	List **bucket = bucket_for(set, expression);

	if (list_member(*bucket, expression))
		return false;
	*bucket = lappend(*bucket, expression);
	return true;
}

static void
free_set(ExpressionSet *set)
{
	for (uint32 i = 0; i < set->bucket_count; i++)
		list_free(set->buckets[i]);
	pfree(set->buckets);
}

List *
distinct_expressions(const List *expressions)
{
	ExpressionSet seen;
	List *result = NIL;
	ListCell *cell;

	if (list_length(expressions) <= 1)
		return list_copy(expressions);

	seen = make_set(list_length(expressions));
	foreach(cell, expressions)
	{
		if (add_to_set(&seen, lfirst(cell)))
			result = lappend(result, lfirst(cell));
	}
	free_set(&seen);
	return result;
}

static List *
select_expressions(const List *expressions, const List *others, bool are_among)
{
	ExpressionSet set = make_set(list_length(others));
	List *result = NIL;
	ListCell *cell;

	foreach(cell, others)
		add_to_set(&set, lfirst(cell));
	foreach(cell, expressions)
	{
		if (list_member(*bucket_for(&set, lfirst(cell)), lfirst(cell)) == are_among)
			result = lappend(result, lfirst(cell));
	}
	free_set(&set);
	return result;
}

static bool
are_few(const List *a, const List *b)
{
	CHECK_FOR_INTERRUPTS();
	return Min(list_length(a), list_length(b)) <= SHORT_LIST;
}

List *
expressions_among(const List *expressions, const List *others)
{
	return are_few(expressions, others) ? list_intersection(expressions, others)
										: select_expressions(expressions, others, true);
}

List *
expressions_except(const List *expressions, const List *others)
{
	return are_few(expressions, others)
			   ? list_difference(expressions, others)
			   : select_expressions(expressions, others, false);
}
