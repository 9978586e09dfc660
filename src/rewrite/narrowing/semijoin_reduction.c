/*
 * semijoin_reduction.c
 *		Filters made of the keys that a reader is joined to.
 *
 * A reader that is joined to some rows of a table can use only the rows with
 * their keys.  The producer gets those keys from a second scan of the table, so
 * it still runs once for all keys and all readers, and core chooses whether to
 * probe an index for each key or to hash them.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "analysis/conditions.h"
#include "analysis/core_behavior.h"
#include "analysis/equality.h"
#include "analysis/filter.h"
#include "analysis/key_tests.h"
#include "base/compat.h"
#include "cost/selectivity.h"
#include "rewrite/narrowing/filter_translation.h"
#include "rewrite/narrowing/implied_filters.h"
#include "rewrite/narrowing/semijoin_reduction.h"

/* Keys may come from a table that is itself restricted only by a join. */
#define MAX_JOINS_TO_KEY 2

/* SELECT key FROM the key's entry, or NULL if that cannot stand by itself. */
static Query *
select_key(QueryLevel *level, Var *key)
{
	RangeTblEntry *original = rt_fetch(key->varno, level->query->rtable);
	CteReader *reader = reader_at(level, key->varno);
	RangeTblRef *reference = makeNode(RangeTblRef);
	Query *query = makeNode(Query);
	RangeTblEntry *rte;

	if (reader != NULL && core_inlines(reader->cte))
	{
		rte = makeNode(RangeTblEntry);
		rte->rtekind = RTE_SUBQUERY;
		rte->subquery = reader->cte->body->query;
		rte->eref = original->eref;
	}
	else if (original->rtekind == RTE_RELATION || original->rtekind == RTE_SUBQUERY ||
			 original->rtekind == RTE_FUNCTION)
		rte = original;
	else
		return NULL;

	/*
	 * A row that is written or locked may be newer than any that a second scan sees,
	 * and have another key:
	 *
	 *		UPDATE t SET n = c.n FROM c WHERE c.k = t.k AND t.id = 1
	 */
	if (key->varno == level->query->resultRelation || level->query->rowMarks != NIL ||
		!is_in_from(level->query, key->varno))
		return NULL;

	/*
	 * A subquery's Vars one level up would be mistaken for those of our query:
	 *
	 *		... FROM t, LATERAL unnest(t.keys) k JOIN c ON c.k = k
	 */
	if (rte->subquery != NULL
			? !may_be_copied(rte->subquery)
			: filter_columns((Node *) rte->functions) != NIL ||
				  expression_hazards((Node *) rte->functions, HAZARD_SUBQUERY))
		return NULL;

	query->commandType = CMD_SELECT;
	query->canSetTag = true;
	rte = copyObject(rte);
	append_range_entry(&query->rtable, &query_permissions(query), rte,
					   permissions_of(original, query_permissions(level->query)));
	Assert(list_length(query->rtable) == FILTER_VARNO);
	reference->rtindex = FILTER_VARNO;
	query->jointree = makeFromExpr(list_make1(reference), NULL);
	query->targetList = list_make1(
		makeTargetEntry((Expr *) makeVar(FILTER_VARNO, key->varattno, key->vartype,
										 key->vartypmod, key->varcollid, 0),
						1, pstrdup("key"), false));
	return may_be_copied(query) ? query : NULL;
}

static Node *
make_key_test(Var *column, Var *key, Query *keys)
{
	TypeCacheEntry *type = lookup_type_cache(column->vartype, TYPECACHE_BTREE_OPFAMILY);
	Oid family = type->btree_opf;
	Oid left = type->btree_opintype;
	Oid right =
		lookup_type_cache(key->vartype, TYPECACHE_BTREE_OPFAMILY)->btree_opintype;
	SubLink *test = makeNode(SubLink);
	Param *output = makeNode(Param);

	output->paramkind = PARAM_SUBLINK;
	output->paramid = 1;
	output->paramtype = key->vartype;
	output->paramtypmod = key->vartypmod;
	output->paramcollid = key->varcollid;
	output->location = -1;

	test->subLinkType = ANY_SUBLINK;
	test->testexpr = (Node *) make_opclause(
		get_opfamily_member(family, left, right, BTEqualStrategyNumber), BOOLOID, false,
		canonicalize_ec_expression((Expr *) column, left, column->varcollid),
		canonicalize_ec_expression((Expr *) output, right, key->varcollid), InvalidOid,
		column->varcollid);
	test->subselect = (Node *) keys;
	test->location = -1;
	set_opfuncid((OpExpr *) test->testexpr);
	return expression_hazards(test->testexpr, HAZARDS_OF_COPYING) ? NULL
																  : (Node *) test;
}

/*
 * A correlated subquery runs for every outer row that passes the conditions on its own
 * entry, and might raise an error if it then found no rows.  So u does not narrow the
 * keys of t here:
 *
 *		SELECT * FROM t JOIN u USING (id)
 *		WHERE u.n = 1 AND 1 / (SELECT count(*) FROM c WHERE c.k = t.k) = 1
 */
static List *
own_conditions(Query *query, Index rtindex)
{
	List *conditions = NIL;
	ListCell *cell;

	foreach(cell, conditions_on(query, rtindex, NIL))
	{
		if (sole_relation(lfirst(cell)) == rtindex &&
			!expression_hazards(lfirst(cell), HAZARD_SUBQUERY))
			conditions = lappend(conditions, lfirst(cell));
	}
	return conditions;
}

static Node *semijoin_tests(Narrowing *narrowing, QueryLevel *level, Index rtindex,
							List *conditions, List *path);

/* The filter on the key's own entry, which select_key() has made FILTER_VARNO. */
static Node *
filter_on_keys(Narrowing *narrowing, QueryLevel *level, Var *key, List *conditions,
			   List *path)
{
	Node *filter;

	if (key->varlevelsup > 0)
		conditions = own_conditions(level->query, key->varno);
	filter = implied_filter(narrowing, key->varno, conditions);
	if (key->varlevelsup > 0 || list_length(path) >= MAX_JOINS_TO_KEY || filter != NULL)
		return filter;
	return semijoin_tests(narrowing, level, key->varno, conditions, path);
}

/* If so, implied_filter() has put the same filter on the column it is joined to. */
static bool
tests_only_key(Node *filter, Var *key)
{
	List *columns = filter_columns(filter);

	return key->varlevelsup == 0 && list_length(columns) == 1 &&
		   linitial_node(Var, columns)->varattno == key->varattno;
}

/* path lists the entries of this level whose keys are being sought already. */
static Node *
semijoin_tests(Narrowing *narrowing, QueryLevel *level, Index rtindex, List *conditions,
			   List *path)
{
	List *tests = NIL;
	ListCell *cell;

	path = lappend_int(list_copy(path), rtindex);
	foreach(cell, equal_columns(rtindex, conditions))
	{
		EqualColumn *pair = lfirst(cell);
		Var *key = pair->other;
		QueryLevel *key_level = level;
		Query *keys;
		Node *test;

		if (key->varlevelsup == 0 ? list_member_int(path, key->varno)
								  : list_length(path) > 1)
			continue;
		for (Index up = 0; up < key->varlevelsup; up++)
			key_level = key_level->parent;

		keys = select_key(key_level, key);
		if (keys == NULL)
			continue;
		keys->jointree->quals =
			filter_on_keys(narrowing, key_level, key, conditions, path);
		if (tests_only_key(keys->jointree->quals, key))
			continue;
		keys->hasSubLinks =
			expression_hazards(keys->jointree->quals, HAZARD_SUBQUERY) != 0;
		test = make_key_test(pair->own, key, keys);
		if (test != NULL && is_selective(level, test))
			tests = lappend(tests, as_column_test(test));
	}
	return filter_and(tests);
}

Node *
semijoin_filter(Narrowing *narrowing, QueryLevel *level, Index rtindex,
				List *conditions)
{
	return semijoin_tests(narrowing, level, rtindex, conditions, NIL);
}
