/*
 * hashing.c
 *		Whether the values that an equality accepts are sure to hash alike.
 *
 * The hash of a name ignores its collation, although its equality and order do not.
 * So under a collation that is blind to case,
 *
 *		SELECT * FROM roles, logins WHERE roles.name = logins.name COLLATE blind
 *
 * finds 'Ann' for 'ann' in a nested loop, but not in a hash join.  We must hash no
 * such value where stock does not, nor stop hashing it where stock does.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "base/hashing.h"

static bool type_hashes_reliably(Oid type, Oid collation);

static bool
is_deterministic(Oid collation)
{
	return !OidIsValid(collation) || collation == DEFAULT_COLLATION_OID ||
		   collation == C_COLLATION_OID || get_collation_isdeterministic(collation);
}

static bool
fields_hash_reliably(Oid row_type)
{
	TupleDesc fields = lookup_rowtype_tupdesc(row_type, -1);
	bool reliably = true;

	for (int i = 0; i < fields->natts && reliably; i++)
	{
		Form_pg_attribute field = TupleDescAttr(fields, i);

		reliably = field->attisdropped ||
				   type_hashes_reliably(field->atttypid, field->attcollation);
	}
	ReleaseTupleDesc(fields);
	return reliably;
}

/* An array passes its collation on.  A record or a range has collations of its own. */
static bool
type_hashes_reliably(Oid type, Oid collation)
{
	Oid element;
	Oid function;

	if (type < FirstGenbkiObjectId && is_deterministic(collation))
		return true;

	check_stack_depth();
	switch (get_typtype(type))
	{
		case TYPTYPE_DOMAIN:
			return type_hashes_reliably(getBaseType(type), collation);
		case TYPTYPE_COMPOSITE:
			return fields_hash_reliably(type);
		case TYPTYPE_RANGE:
			return type_hashes_reliably(get_range_subtype(type),
										get_range_collation(type));
		case TYPTYPE_MULTIRANGE:
			return type_hashes_reliably(get_multirange_range(type), InvalidOid);
		default:
			break;
	}

	element = get_element_type(type);
	if (OidIsValid(element))
		return type_hashes_reliably(element, collation);
	if (is_deterministic(collation) || !type_is_collatable(type))
		return true;

	/* Nothing says that another extension's type does better than name. */
	function = lookup_type_cache(type, TYPECACHE_HASH_PROC)->hash_proc;
	return !OidIsValid(function) || function == F_HASHTEXT || function == F_HASHBPCHAR;
}

bool
hash_agrees_with_equality(const List *operands, Oid collation)
{
	ListCell *cell;

	foreach(cell, operands)
	{
		if (!type_hashes_reliably(exprType(lfirst(cell)), collation))
			return false;
	}
	return true;
}

/*
 * Core hashes the keys of joins and groups, the columns of set operations, and lists.
 */
static bool
find_unreliable_hash(Node *node, void *context)
{
	if (node == NULL)
		return false;

	switch (nodeTag(node))
	{
		case T_Query:
			return result_depends_on_hashing((Query *) node);
		case T_OpExpr:
			if (!hash_agrees_with_equality(((OpExpr *) node)->args,
										   ((OpExpr *) node)->inputcollid))
				return true;
			break;
		case T_ScalarArrayOpExpr:
			if (!hash_agrees_with_equality(((ScalarArrayOpExpr *) node)->args,
										   ((ScalarArrayOpExpr *) node)->inputcollid))
				return true;
			break;
		case T_TargetEntry:
			node = (Node *) ((TargetEntry *) node)->expr;
			return node != NULL &&
				   (!type_hashes_reliably(exprType(node), exprCollation(node)) ||
					find_unreliable_hash(node, context));
		default:
			break;
	}
	return expression_tree_walker(node, find_unreliable_hash, context);
}

bool
result_depends_on_hashing(Query *query)
{
	return query_tree_walker(query, find_unreliable_hash, NULL, QTW_IGNORE_JOINALIASES);
}
