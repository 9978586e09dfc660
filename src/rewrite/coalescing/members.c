/*
 * members.c
 *		The correlated subqueries of one level, taken apart so that they can be
 *compared.
 */
#include "postgres.h"

#include "base/compat.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteManip.h"

#include "rewrite/coalescing/folding.h"
#include "rewrite/coalescing/members.h"
#include "rewrite/merging/subquery_matching.h"

#define HAZARDS_OF_EXTRA_CALLS (HAZARD_RAISES | HAZARD_GUARDS | HAZARD_RESTRICTED)

typedef struct MemberSearch
{
	QueryLevel *level;
	const Profile *profiles;
	List **members;

	/* Of the expression at hand */
	bool in_select_list;
	bool is_conditional;
	bool may_be_folded;
	SubLink *guard;
} MemberSearch;

/* The plans of two subqueries can be matched only if they have no subplans. */
static bool
has_subplans(const QueryLevel *level)
{
	ListCell *cell;

	foreach(cell, level->children)
	{
		if (((QueryLevel *) lfirst(cell))->rtindex == 0 || has_subplans(lfirst(cell)))
			return true;
	}
	return false;
}

/* The parser has cast it to bigint. */
static bool
is_positive_constant(Node *limit)
{
	Const *count = (Const *) strip_implicit_coercions(limit);

	return IsA(count, Const) && !count->constisnull && count->consttype == INT4OID &&
		   DatumGetInt32(count->constvalue) > 0;
}

bool
has_row_if_from_has(const Query *query)
{
	return !query->hasAggs && query->havingQual == NULL && query->limitOffset == NULL &&
		   (query->limitCount == NULL || is_positive_constant(query->limitCount));
}

static bool
has_plain_form(const QueryLevel *level, SubLinkType type)
{
	Query *query = level->query;

	if (type != EXPR_SUBLINK && (type != EXISTS_SUBLINK || !has_row_if_from_has(query)))
		return false;
	return query->setOperations == NULL && query->distinctClause == NIL &&
		   query->groupingSets == NIL && query->rowMarks == NIL &&
		   !query->hasWindowFuncs && !query->hasTargetSRFs &&
		   query->jointree->fromlist != NIL && !has_subplans(level) &&
		   contain_vars_of_level((Node *) query->jointree, 1) &&
		   !contain_aggs_of_level((Node *) query, 1);
}

/*
 * Gives the keys of a clause entries in the list, in the order in which they are met.
 */
static void
renumber_keys(List *clauses, List *old_entries, List **entries)
{
	ListCell *cell;
	ListCell *known;

	foreach(cell, clauses)
	{
		SortGroupClause *clause = lfirst(cell);
		Expr *key = (Expr *) get_sortgroupclause_expr(clause, old_entries);
		TargetEntry *entry = NULL;

		foreach(known, *entries)
		{
			if (equal(lfirst_node(TargetEntry, known)->expr, key))
				entry = lfirst(known);
		}
		if (entry == NULL)
		{
			entry = makeTargetEntry(key, (AttrNumber) (list_length(*entries) + 1), NULL,
									true);
			entry->ressortgroupref = entry->resno;
			*entries = lappend(*entries, entry);
		}
		clause->tleSortGroupRef = entry->ressortgroupref;
	}
}

static Query *
outline_of(const Query *query)
{
	Query *outline = copyObject(unconstify(Query *, query));
	List *entries = outline->targetList;

	outline->targetList = NIL;
	renumber_keys(outline->groupClause, entries, &outline->targetList);
	renumber_keys(outline->sortClause, entries, &outline->targetList);
	outline->jointree->quals = NULL;
	return outline;
}

static Query *
form_of(Query *outline, const Profile *profile)
{
	Query *form = copyObject(outline);
	ListCell *cell;

	foreach(cell, query_permissions(form))
		((RTEPermissionInfo *) lfirst(cell))->selectedCols = NULL;
	forget_names(form, profile);
	return form;
}

static List *
conjuncts_of(Node *condition)
{
	List *conjuncts = NIL;
	ListCell *cell;

	if (!is_andclause(condition))
		return condition ? list_make1(condition) : NIL;
	foreach(cell, ((BoolExpr *) condition)->args)
		conjuncts = list_concat(conjuncts, conjuncts_of(lfirst(cell)));
	return conjuncts;
}

static bool
has_placeholder(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, CaseExpr) && ((CaseExpr *) node)->arg != NULL)
		return has_placeholder((Node *) ((CaseExpr *) node)->arg, context);
	return IsA(node, CaseTestExpr) ||
		   expression_tree_walker(node, has_placeholder, context);
}

static bool
is_key(const Member *member, Node *expression)
{
	ListCell *cell;

	foreach(cell, member->outline->targetList)
	{
		if (equal(lfirst_node(TargetEntry, cell)->expr, expression))
			return true;
	}
	return false;
}

static bool
is_shared_column(const Member *member, Node *node)
{
	if (IsA(node, List) || IsA(node, CaseWhen) || IsA(node, NamedArgExpr) ||
		!uses_own_rows(node))
		return false;
	return IsA(node, Var) || IsA(node, Aggref) || IsA(node, GroupingFunc) ||
		   is_json_aggregate(node) || is_key(member, node) ||
		   (!has_placeholder(node, NULL) &&
			!find_hazards(member->level, node, HAZARDS_OF_EXTRA_CALLS, SKIP_AGGREGATES)
				 .hazards);
}

static bool
find_columns(Node *node, void *context)
{
	Member *member = context;

	if (node == NULL)
		return false;
	if (!is_shared_column(member, node))
		return expression_tree_walker(node, find_columns, context);

	member->may_raise |=
		!is_key(member, node) &&
		find_hazards(member->level, node, HAZARDS_OF_EXTRA_CALLS, 0).hazards;
	member->columns = list_append_unique(member->columns, node);
	return false;
}

/* An aggregate that is split off stays, even if core would drop it from the whole. */
static void
split_column(Member *member)
{
	Node *column =
		(Node *) linitial_node(TargetEntry, member->level->query->targetList)->expr;

	find_columns(column, member);
	if (member->may_raise && !list_member(member->columns, column))
		member->may_be_folded |= may_lose_a_part(column, member->level);
}

static void
add_member(const MemberSearch *search, SubLink *sublink)
{
	QueryLevel *level = child_level(search->level, castNode(Query, sublink->subselect));
	Query *query = level->query;
	Member *member;

	if (!has_plain_form(level, sublink->subLinkType))
		return;

	member = palloc(sizeof(Member));
	*member = (Member){
		.sublink = sublink,
		.level = level,
		.in_select_list = search->in_select_list,
		.always_runs = search->in_select_list && !search->is_conditional,
		.may_be_folded = search->may_be_folded,
		.guard = search->guard,
		.outline = outline_of(query),
		.conditions = conjuncts_of(query->jointree->quals),
	};
	member->form = form_of(member->outline, &search->profiles[level->index]);
	if (!is_exists(member))
		split_column(member);
	*search->members = lappend(*search->members, member);
}

static bool search_expression(Node *node, void *context);

static void
search_case(MemberSearch search, CaseExpr *choice)
{
	ListCell *cell;

	search_expression((Node *) choice->arg, &search);
	foreach(cell, choice->args)
	{
		CaseWhen *when = lfirst(cell);
		MemberSearch branch;

		search_expression((Node *) when->expr, &search);
		search.is_conditional = true;
		search.guard = NULL;

		branch = search;
		branch.guard = IsA(when->expr, SubLink) ? (SubLink *) when->expr : NULL;
		search_expression((Node *) when->result, &branch);
	}
	search_expression((Node *) choice->defresult, &search);
}

static bool
evaluates_all_arguments(const Node *node)
{
	if (IsA(node, FuncExpr) || IsA(node, OpExpr))
		return !may_be_expanded(node);
	return IsA(node, List) || IsA(node, NullTest) || IsA(node, RelabelType) ||
		   IsA(node, CoerceViaIO) || IsA(node, RowExpr) || IsA(node, ArrayExpr) ||
		   is_notclause(node);
}

static bool
search_expression(Node *node, void *context)
{
	MemberSearch search = *(MemberSearch *) context;

	if (node == NULL || IsA(node, Query))
		return false;
	if (IsA(node, SubLink))
		add_member(&search, (SubLink *) node);
	if (IsA(node, CaseExpr))
	{
		search_case(search, (CaseExpr *) node);
		return false;
	}
	if (IsA(node, CoalesceExpr) &&
		IsA(linitial(((CoalesceExpr *) node)->args), SubLink))
	{
		search_expression(linitial(((CoalesceExpr *) node)->args), &search);
		node = (Node *) list_copy_tail(((CoalesceExpr *) node)->args, 1);
		search.is_conditional = true;
		search.guard = NULL;
	}
	if (node != NULL && !evaluates_all_arguments(node))
	{
		search.is_conditional = true;
		search.guard = NULL;
		search.in_select_list &= !IsA(node, Aggref) && !IsA(node, WindowFunc);
	}
	else if (node != NULL && !search.is_conditional && !search.may_be_folded)
		search.may_be_folded = may_become_null(node, search.level);
	return expression_tree_walker(node, search_expression, &search);
}

/* Core makes a join of an EXISTS that a whole condition consists of. */
static void
search_condition(MemberSearch *search, Node *condition)
{
	ListCell *cell;

	foreach(cell, conjuncts_of(condition))
	{
		Node *test = lfirst(cell);

		if (is_notclause(test))
			test = (Node *) get_notclausearg(test);
		if (!IsA(test, SubLink) || ((SubLink *) test)->subLinkType == EXPR_SUBLINK)
			search_expression(test, search);
	}
}

static void
search_joins(MemberSearch *search, Node *node)
{
	ListCell *cell;

	if (IsA(node, JoinExpr))
	{
		search_joins(search, ((JoinExpr *) node)->larg);
		search_joins(search, ((JoinExpr *) node)->rarg);
		search_condition(search, ((JoinExpr *) node)->quals);
	}
	else if (IsA(node, FromExpr))
	{
		foreach(cell, ((FromExpr *) node)->fromlist)
			search_joins(search, lfirst(cell));
		search_condition(search, ((FromExpr *) node)->quals);
	}
}

/*
 * A key of the level's sort or grouping is computed for rows that the rest may not be.
 */
List *
find_members(QueryLevel *level, const Profile *profiles)
{
	Query *query = level->query;
	List *members = NIL;
	MemberSearch search = {level, profiles, &members};
	ListCell *cell;

	if (!query->hasSubLinks || query->groupingSets != NIL || query->jointree == NULL)
		return NIL;

	for (int keys = 0; keys <= 1; keys++)
	{
		search.in_select_list = !keys && !query->hasTargetSRFs;
		foreach(cell, query->targetList)
		{
			TargetEntry *entry = lfirst(cell);

			if ((entry->ressortgroupref != 0) == keys &&
				get_sortgroupref_clause_noerr(entry->ressortgroupref,
											  query->groupClause) == NULL)
				search_expression((Node *) entry->expr, &search);
		}
	}
	search_joins(&search, (Node *) query->jointree);
	search_condition(&search, query->havingQual);
	return members;
}
