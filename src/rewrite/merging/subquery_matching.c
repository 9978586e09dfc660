/*
 * subquery_matching.c
 *		Sorting subqueries into groups that are alike.
 *
 * The last word is equal()'s, which compares the bytes of constants, typmods,
 * collations, ONLY, frames, policies and the user whose privileges are checked.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"

#include "rewrite/merging/subquery_lifting.h"
#include "rewrite/merging/subquery_matching.h"

/* Bounds the comparisons among subqueries that differ in what the hash leaves out. */
#define MAX_FORMS_PER_HASH 16

typedef struct Likeness
{
	Node *form;
	Cte *last_input;
	List *members;
} Likeness;

static void
forget_entry_names(RangeTblEntry *rte)
{
	/* Before 16, a view's query lists the view, for the sake of its privileges. */
	if (rte->rtekind == RTE_RELATION && rte->relkind == RELKIND_VIEW)
		*rte = (RangeTblEntry){.type = T_RangeTblEntry, .rtekind = RTE_RESULT};
	rte->alias = rte->eref = rte->join_using_alias = NULL;
}

static bool
forget_node_names(Node *node, void *context)
{
	if (node == NULL)
		return false;
	switch (nodeTag(node))
	{
		case T_Query:
			((Query *) node)->stmt_len = 0;
			return query_tree_walker((Query *) node, forget_node_names, context,
									 QTW_EXAMINE_RTES_BEFORE);
		case T_RangeTblEntry:
			forget_entry_names((RangeTblEntry *) node);
			return false;
		case T_JoinExpr:
			((JoinExpr *) node)->alias = ((JoinExpr *) node)->join_using_alias = NULL;
			break;
		case T_TargetEntry:
			((TargetEntry *) node)->resname = NULL;
			break;
		default:
			break;
	}
	return expression_tree_walker(node, forget_node_names, context);
}

void
forget_names(Query *query, const Profile *profile)
{
	query->querySource = QSRC_ORIGINAL;
	query->canSetTag = true;
	if (!profile->exposes_aliases)
		forget_node_names((Node *) query, NULL);
}

static int
compare_specimens(const ListCell *a, const ListCell *b)
{
	const Specimen *left = lfirst(a);
	const Specimen *right = lfirst(b);

	if (left->hash != right->hash)
		return left->hash < right->hash ? -1 : 1;
	return left->level->index - right->level->index;
}

static List *
add_to_groups(List *groups, QueryLevel *level, const Profile *profile,
			  FormMaker make_form)
{
	Cte *input = last_input(level);
	Node *form = make_form(lifted_copy(level, input), profile);
	Likeness *group;
	ListCell *cell;

	foreach(cell, groups)
	{
		group = lfirst(cell);
		if (group->last_input == input && equal(group->form, form))
		{
			group->members = lappend(group->members, level);
			return groups;
		}
	}
	if (list_length(groups) == MAX_FORMS_PER_HASH)
		return groups;

	group = palloc(sizeof(Likeness));
	*group =
		(Likeness){.form = form, .last_input = input, .members = list_make1(level)};
	return lappend(groups, group);
}

static uint32
hash_at(List *specimens, int position)
{
	return ((Specimen *) list_nth(specimens, position))->hash;
}

List *
group_alike(const Profile *profiles, List *specimens, FormMaker make_form)
{
	int count = list_length(specimens);
	List *result = NIL;

	list_sort(specimens, compare_specimens);
	for (int start = 0, end = 0; start < count; start = end)
	{
		List *groups = NIL;
		ListCell *cell;

		while (end < count && hash_at(specimens, end) == hash_at(specimens, start))
			end++;

		for (int i = start; i < end && end - start > 1; i++)
		{
			QueryLevel *level = ((Specimen *) list_nth(specimens, i))->level;

			CHECK_FOR_INTERRUPTS();
			groups = add_to_groups(groups, level, &profiles[level->index], make_form);
		}
		foreach(cell, groups)
		{
			if (list_length(((Likeness *) lfirst(cell))->members) > 1)
				result = lappend(result, ((Likeness *) lfirst(cell))->members);
		}
	}
	return result;
}
