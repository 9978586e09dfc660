/*
 * join_methods.c
 *		Putting the sides of a join together by each method.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "base/plan_walker.h"
#include "postplan/plan_copy.h"
#include "postplan/plan_tools.h"
#include "postplan/joins/join_methods.h"

static void
fill_in_join(Join *join, const JoinSides *sides, Plan *driver, Plan *input)
{
	join->jointype = sides->jointype;
	join->inner_unique = sides->original->inner_unique && !sides->flipped;
	join->joinqual = copyObject(sides->joinqual);
	join->plan.qual = copyObject(sides->qual);
	join->plan.targetlist = copyObject(sides->targetlist);
	join->plan.lefttree = driver;
	join->plan.righttree = input;
	plan_add_params(&join->plan, sides->original->plan.allParam);
	plan_add_params(&join->plan, driver->extParam);
}

NestLoop *
make_nested_loop(PlanEdit *edit, const JoinSides *sides, Plan *driver, Plan *input)
{
	NestLoop *loop = makePlanLike(edit, NestLoop, &sides->original->plan);

	fill_in_join(&loop->join, sides, driver, input);
	loop->join.joinqual = list_concat(copyObject(sides->keys), loop->join.joinqual);
	return loop;
}

/* The operator for ranges claims to hash even if their bounds do not. */
static bool
is_hashable(const OpExpr *key)
{
	Oid type = exprType(linitial(key->args));

	return op_hashjoinable(key->opno, type) &&
		   OidIsValid(lookup_type_cache(type, TYPECACHE_HASH_PROC)->hash_proc);
}

Plan *
make_hash_join(PlanEdit *edit, const JoinSides *sides, Plan *driver, Plan *input)
{
	HashJoin *join = makePlanLike(edit, HashJoin, &sides->original->plan);
	Hash *hash = makePlanOver(edit, Hash, input);
	List *unhashable = NIL;
	ListCell *cell;

	fill_in_join(&join->join, sides, driver, &hash->plan);
	foreach(cell, copyObject(sides->keys))
	{
		OpExpr *key = lfirst_node(OpExpr, cell);

		if (!is_hashable(key))
		{
			unhashable = lappend(unhashable, key);
			continue;
		}
		join->hashclauses = lappend(join->hashclauses, key);
		join->hashoperators = lappend_oid(join->hashoperators, key->opno);
		join->hashcollations = lappend_oid(join->hashcollations, key->inputcollid);
		join->hashkeys = lappend(join->hashkeys, copyObject(linitial(key->args)));
		hash->hashkeys = lappend(hash->hashkeys, swap_sides(lsecond(key->args), NULL));
	}
	join->join.joinqual = list_concat(unhashable, join->join.joinqual);
	hash->plan.startup_cost = hash->plan.total_cost;
	plan_add_params(&join->join.plan, input->extParam);
	plan_add_params(&hash->plan, expression_params((Node *) hash->hashkeys));
	return join->hashclauses != NIL ? &join->join.plan : NULL;
}

static Plan *
copy_join_support(PlanEdit *edit, Plan *plan, const Plan *old_driver, Plan *new_driver)
{
	Plan *copy;

	if (plan == old_driver)
		return new_driver;

	copy = copy_plan_node(
		edit, plan, copy_join_support(edit, outerPlan(plan), old_driver, new_driver),
		NULL);
	plan_add_params(copy, new_driver->extParam);
	return copy;
}

Plan *
make_original_join(PlanEdit *edit, const JoinSides *sides, Plan *driver)
{
	Plan *original = &sides->original->plan;
	Plan *side = copy_join_support(
		edit, sides->flipped ? innerPlan(original) : outerPlan(original), sides->driver,
		driver);
	Plan *join;

	/* These methods go back in their inner side, which the new driver cannot do. */
	if (sides->flipped && side == driver &&
		!(IsA(original, MergeJoin) && ((MergeJoin *) original)->skip_mark_restore))
		side = (Plan *) makePlanOver(edit, Material, driver);

	if (sides->flipped)
		join = copy_plan_node(edit, original, outerPlan(original), side);
	else
		join = copy_plan_node(edit, original, side, innerPlan(original));
	plan_add_params(join, driver->extParam);
	return join;
}
