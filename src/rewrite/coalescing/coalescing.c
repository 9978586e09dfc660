/*
 * coalescing.c
 *		Making alike correlated subqueries the same, so that one plan can serve them.
 *
 * Each gets the columns of all the others, as junk after its own, and stays where it
 * stands.  So it still runs only where it did, and the statement is right as it is.
 * postplan/lookup/coalesced_subplans.c then finds the plans that are the same.
 *
 * What may raise an error in a member's column is moved out of the subquery:
 *
 *		(SELECT a / b FROM ...)
 *		CASE WHEN (SELECT true FROM ...) THEN (SELECT a FROM ...) / (SELECT b FROM ...)
 *END
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"

#include "base/settings.h"
#include "context/decision.h"
#include "rewrite/coalescing/coalescing.h"
#include "rewrite/coalescing/folding.h"
#include "rewrite/coalescing/groups.h"

typedef struct CoalescingSite
{
	Site site;
	Bitmapset *levels; /* those that may be members, by index */
} CoalescingSite;

/* One member, as it is being rewritten. */
typedef struct Coalescing
{
	Query *shared; /* its select list is all junk */
	Member *member;
	List *filter; /* the member's conditions that the group lacks */
} Coalescing;

static List *
common_conditions(const MemberGroup *group)
{
	List *common = ((Member *) linitial(group->members))->conditions;
	ListCell *cell;

	foreach(cell, group->members)
		common = list_difference(
			common, list_difference(common, ((Member *) lfirst(cell))->conditions));
	return common;
}

/* No row is read that every member rejects. */
static Node *
shared_condition(const MemberGroup *group, List *common)
{
	List *arms = NIL;
	ListCell *cell;

	foreach(cell, group->members)
	{
		List *own = list_difference(((Member *) lfirst(cell))->conditions, common);

		if (own == NIL)
			return common ? (Node *) make_ands_explicit(common) : NULL;
		arms = list_append_unique(arms, make_ands_explicit(own));
	}
	return (Node *) make_ands_explicit(lappend(list_copy(common), make_orclause(arms)));
}

/* AND would go on to the aggregate's own filter after a null. */
static bool
add_filter(Node *node, void *filter)
{
	Aggref *call = (Aggref *) node;
	BooleanTest *passes;

	if (node == NULL || filter == NIL)
		return false;
	if (!IsA(node, Aggref))
		return expression_tree_walker(node, add_filter, filter);

	passes = makeNode(BooleanTest);
	passes->arg = make_ands_explicit(copyObject((List *) filter));
	passes->booltesttype = IS_TRUE;
	passes->location = -1;
	call->aggfilter = (Expr *) make_and_qual((Node *) passes, (Node *) call->aggfilter);
	return false;
}

static Expr *
filtered_column(Node *column, List *filter)
{
	column = copyObject(column);
	add_filter(column, filter);
	return (Expr *) column;
}

static void
add_column(Query *query, Expr *column)
{
	if (tlist_member(column, query->targetList) == NULL)
		query->targetList =
			lappend(query->targetList, makeTargetEntry(column, 0, NULL, true));
}

/*
 * With an OFFSET, core neither simplifies an EXISTS nor hashes it.  The search adds the
 * permission checks on the other members' columns.
 */
static Query *
make_shared_query(const MemberGroup *group, List *common)
{
	Query *shared = copyObject(((Member *) linitial(group->members))->outline);
	ListCell *cell;
	ListCell *column;

	shared->jointree->quals = copyObject(shared_condition(group, common));
	if (shared->limitOffset == NULL)
		shared->limitOffset =
			(Node *) makeConst(INT8OID, -1, InvalidOid, sizeof(int64), Int64GetDatum(0),
							   false, FLOAT8PASSBYVAL);
	if (shared->limitCount == NULL)
		shared->limitOption = LIMIT_OPTION_COUNT;

	add_column(shared, (Expr *) makeBoolConst(true, false));
	foreach(cell, group->members)
	{
		Member *member = lfirst(cell);

		foreach(column, member->columns)
			add_column(shared,
					   filtered_column(lfirst(column),
									   list_difference(member->conditions, common)));
	}
	return shared;
}

static Node *
make_sublink(const Coalescing *coalescing, SubLinkType type, Expr *column)
{
	SubLink *sublink = makeNode(SubLink);
	Query *query = copyObject(coalescing->shared);
	ListCell *cell;

	query->targetList =
		lcons(makeTargetEntry(column, 1, NULL, false), query->targetList);
	foreach(cell, query->targetList)
		lfirst_node(TargetEntry, cell)->resno =
			(AttrNumber) (foreach_current_index(cell) + 1);

	sublink->subLinkType = type;
	sublink->subselect = (Node *) query;
	sublink->location = -1;
	return (Node *) sublink;
}

static Node *
make_row_test(const Coalescing *coalescing, SubLinkType type)
{
	return make_sublink(coalescing, type, (Expr *) makeBoolConst(true, false));
}

/* Restates the member's column for the level above. */
static Node *
move_out(Node *node, void *context)
{
	Coalescing *coalescing = context;

	if (node == NULL)
		return NULL;
	if (list_member(coalescing->member->columns, node))
		return make_sublink(coalescing, EXPR_SUBLINK,
							filtered_column(node, coalescing->filter));
	if (!IsA(node, Var) && !IsA(node, Aggref) && !IsA(node, GroupingFunc))
		return expression_tree_mutator(node, move_out, context);

	Assert(!uses_own_rows(node));
	node = copyObject(node);
	IncrementVarSublevelsUp(node, -1, 1);
	return node;
}

static bool
always_has_one_row(const Query *query)
{
	return query->hasAggs && query->groupClause == NIL && query->havingQual == NULL &&
		   query->limitCount == NULL && query->limitOffset == NULL;
}

static Node *
rewrite_member(Coalescing *coalescing)
{
	Member *member = coalescing->member;
	Node *column;
	CaseExpr *choice;
	CaseWhen *when;

	if (is_exists(member))
		return make_row_test(coalescing, EXISTS_SUBLINK);

	column =
		(Node *) linitial_node(TargetEntry, member->level->query->targetList)->expr;
	if (list_member(member->columns, column) || always_has_one_row(member->outline))
		return move_out(column, coalescing);

	when = makeNode(CaseWhen);
	when->expr = (Expr *) make_row_test(coalescing, EXPR_SUBLINK);
	when->result = (Expr *) move_out(column, coalescing);
	when->location = -1;

	choice = makeNode(CaseExpr);
	choice->casetype = exprType(column);
	choice->casecollid = exprCollation(column);
	choice->args = list_make1(when);
	choice->defresult = (Expr *) makeNullConst(choice->casetype, exprTypmod(column),
											   choice->casecollid);
	choice->location = -1;
	return (Node *) choice;
}

static const char *
subject_of(const Member *member)
{
	ListCell *cell;

	foreach(cell, member->level->query->rtable)
	{
		RangeTblEntry *rte = lfirst(cell);

		if (rte->rtekind == RTE_CTE)
			return rte->ctename;
		if (rte->rtekind == RTE_RELATION)
			return get_rel_name(rte->relid);
	}
	return NULL;
}

static void
rewrite_group(Planning *planning, const MemberGroup *group)
{
	List *common = common_conditions(group);
	Coalescing coalescing = {.shared = make_shared_query(group, common)};
	ListCell *cell;

	foreach(cell, group->members)
	{
		coalescing.member = lfirst(cell);
		coalescing.filter = list_difference(coalescing.member->conditions, common);
		coalescing.member->replacement = rewrite_member(&coalescing);
	}
	decision_applied(planning, subject_of(coalescing.member), OPT_COALESCING,
					 because_of(REASON_SUBQUERIES_COALESCED,
								psprintf("%d", list_length(group->members))));
}

/*
 * A mutator that leaves other subqueries the same nodes, for the sake of the inventory.
 */
static Node *
replace_members(Node *node, void *members)
{
	ListCell *cell;

	if (node == NULL || IsA(node, Query))
		return node;
	foreach(cell, IsA(node, SubLink) ? (List *) members : NIL)
	{
		Member *member = lfirst(cell);

		if ((Node *) member->sublink == node && member->replacement != NULL)
			return member->replacement;
	}
	return expression_tree_mutator(node, replace_members, members);
}

static List *
allowed_members(QueryLevel *level, const Profile *profiles, const Bitmapset *allowed)
{
	List *members = find_members(level, profiles);
	ListCell *cell;

	foreach(cell, members)
	{
		if (!bms_is_member(((Member *) lfirst(cell))->level->index, allowed))
			members = foreach_delete_current(members, cell);
	}
	return members;
}

static Candidate *
coalesce_subqueries(RewriteContext *context, List *sites)
{
	Candidate *candidate = copy_candidate(context->planning, context->base);
	Inventory *inventory = take_inventory(candidate->query);
	Profile *profiles = profile_levels(inventory);
	const CoalescingSite *site = linitial(sites);
	List *members = NIL;
	Bitmapset *parents = NULL;
	ListCell *cell;
	ListCell *group;

	foreach(cell, inventory->levels)
	{
		List *own = allowed_members(lfirst(cell), profiles, site->levels);

		foreach(group, group_members(own))
		{
			rewrite_group(context->planning, lfirst(group));
			parents = bms_add_member(parents, foreach_current_index(cell));
		}
		members = list_concat(members, own);
	}
	for (int index = -1; (index = bms_next_member(parents, index)) >= 0;)
	{
		Query *query = ((QueryLevel *) list_nth(inventory->levels, index))->query;

		query->targetList =
			(List *) replace_members((Node *) query->targetList, members);
		query->jointree =
			(FromExpr *) replace_members((Node *) query->jointree, members);
		query->havingQual = replace_members(query->havingQual, members);
	}
	candidate->has_coalesced = true;
	return parents != NULL ? candidate : NULL;
}

/*
 * Each call of these has a result of its own.
 *
 *		SELECT (SELECT a FROM k WHERE k.t = t.id ORDER BY random() LIMIT 1), (SELECT b
 *...
 */
static const Reason *
coalescing_obstacle(Properties *properties, Verdicts *verdicts, const Member *member)
{
	Hazards hazards =
		expression_hazards((Node *) member->level->query, HAZARDS_OF_REPEATING);
	const Reason *obstacle;

	if (!settings.enable_coalescing)
		return because_of(REASON_SETTING_OFF, "enable_coalescing");
	if (hazards != 0)
		return hazard_reason(hazards);
	if (!has_harmless_rows(member))
		return replanning_obstacle(properties, member->level);

	/* Its column is computed for no other rows, whatever its plan. */
	obstacle = replacement_obstacle(verdicts, member->level);
	return obstacle ? obstacle : order_obstacle_within(verdicts, member->level);
}

static void
allow_members(RewriteContext *context, const MemberGroup *group, CoalescingSite *site)
{
	Properties *properties = candidate_properties(context->planning, context->base);
	List *levels = NIL;
	Verdicts *verdicts;
	ListCell *cell;

	foreach(cell, group->members)
		levels = lappend(levels, ((Member *) lfirst(cell))->level);
	verdicts = replacement_verdicts(properties, levels);

	foreach(cell, group->members)
	{
		Member *member = lfirst(cell);
		const Reason *obstacle = coalescing_obstacle(properties, verdicts, member);

		if (obstacle == NULL)
			site->levels = bms_add_member(site->levels, member->level->index);
		else if (context->planning->wants_refusals)
			decision_refused(context->planning, subject_of(member), OPT_COALESCING,
							 obstacle);
	}
}

static bool
has_two_sublinks(const QueryLevel *level)
{
	int count = 0;
	ListCell *cell;

	foreach(cell, level->children)
		count += ((QueryLevel *) lfirst(cell))->sublink != NULL;
	return count > 1;
}

static List *
find_alike_subqueries(RewriteContext *context)
{
	Inventory *inventory = candidate_inventory(context->planning, context->base);
	CoalescingSite *site = palloc0(sizeof(CoalescingSite));
	Profile *profiles = NULL;
	ListCell *cell;
	ListCell *group;

	site->site.bar = BAR_CHEAPER;
	foreach(cell, inventory->levels)
	{
		if (!has_two_sublinks(lfirst(cell)))
			continue;
		if (profiles == NULL)
			profiles = profile_levels(inventory);
		foreach(group, group_members(find_members(lfirst(cell), profiles)))
			allow_members(context, lfirst(group), site);
	}
	return site->levels != NULL ? list_make1(site) : NIL;
}

const Rewrite subquery_coalescing = {
	.find_sites = find_alike_subqueries,
	.apply = coalesce_subqueries,
};
