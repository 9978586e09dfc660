/*
 * groups.c
 *		Which correlated subqueries can run as one.
 *
 * Whichever member of a group is called first does the work of all.  So that must be
 * work which it would do anyway, or which stock does for the same row.
 */
#include "postgres.h"

#include "base/compat.h"
#include "optimizer/optimizer.h"

#include "rewrite/coalescing/groups.h"

/* Bounds the comparisons, which are quadratic. */
#define MAX_GROUPS 32

static bool
is_subset(List *conditions, List *others)
{
	return list_difference(conditions, others) == NIL;
}

static bool
has_same_conditions(const Member *a, const Member *b)
{
	return equal(a->conditions, b->conditions);
}

/* Only the select list of the statement itself is sure to be computed. */
static bool
surely_runs(const Member *member)
{
	return member->always_runs && !member->may_be_folded &&
		   member->level->parent->parent == NULL;
}

bool
has_harmless_rows(const Member *member)
{
	return !expression_hazards((Node *) list_make2(member->outline, member->conditions),
							   HAZARD_RAISES | HAZARD_GUARDS | HAZARD_ENDLESS) &&
		   !input_hazards(member->level, HAZARDS_OF_READING_AHEAD);
}

/*
 * EXISTS stops at the first row, where the group may sort all of them.
 *
 *		SELECT EXISTS (SELECT FROM k WHERE k.t = t.id),
 *			   CASE WHEN false THEN (SELECT 1 FROM k WHERE k.t = t.id ORDER BY 1 / n
 *LIMIT 1) END
 */
static bool
may_admit_exists(const MemberGroup *group, const Member *member)
{
	const Member *leader = linitial(group->members);
	ListCell *cell;

	if (!has_row_if_from_has(leader->outline) || !has_same_conditions(leader, member) ||
		!equal(leader->form->rtable, member->form->rtable) ||
		!equal(leader->form->jointree, member->form->jointree) ||
		!equal(query_permissions(leader->form), query_permissions(member->form)))
		return false;

	foreach(cell, group->members)
	{
		const Member *other = lfirst(cell);

		if (other->guard == member->sublink && !is_exists(other) && !group->is_widened)
			return true;
	}
	return member->in_select_list && leader->always_runs &&
		   (surely_runs(leader) || has_harmless_rows(leader));
}

static List *
correlation_of(const Member *member)
{
	List *conditions = NIL;
	ListCell *cell;

	foreach(cell, member->conditions)
	{
		if (contain_vars_of_level(lfirst(cell), 1))
			conditions = lappend(conditions, lfirst(cell));
	}
	return conditions;
}

/*
 * The conditions in which two differ become filters of their aggregates.  Then none of
 * them guards another.
 *
 *		(SELECT count(*) FROM k WHERE k.t = t.id AND n > 0 AND 1 / n > 0)
 */
static bool
may_differ_in_filters(const Member *leader, const Member *member)
{
	const Query *query = leader->outline;

	return query->hasAggs && query->targetList == NIL && query->havingQual == NULL &&
		   is_subset(correlation_of(leader), correlation_of(member)) &&
		   is_subset(correlation_of(member), correlation_of(leader)) &&
		   has_harmless_rows(leader) && has_harmless_rows(member);
}

/* Those that always run come first, so a group is widened before the others ask. */
static bool
admit(MemberGroup *group, Member *member)
{
	const Member *leader = linitial(group->members);
	bool widens =
		member->may_raise || !is_subset(leader->conditions, member->conditions);

	if (is_exists(member))
		return may_admit_exists(group, member);
	if (!equal(leader->form, member->form) || (!has_same_conditions(leader, member) &&
											   !may_differ_in_filters(leader, member)))
		return false;

	/* One with a narrower filter would do the work of a leader that may not run. */
	if ((widens || group->is_widened || !has_same_conditions(leader, member)) &&
		!(leader->always_runs && member->in_select_list))
		return false;
	if (widens && !member->always_runs)
		return false;
	group->is_widened |= widens;
	return true;
}

static void
add_to_groups(List **groups, Member *member)
{
	MemberGroup *group;
	ListCell *cell;

	/* An aggregate that may raise an error must not be computed for another's sake. */
	if (member->may_raise && !surely_runs(member))
		return;

	foreach(cell, *groups)
	{
		group = lfirst(cell);
		if (admit(group, member))
		{
			group->members = lappend(group->members, member);
			return;
		}
	}
	if (is_exists(member) || list_length(*groups) == MAX_GROUPS)
		return;

	group = palloc(sizeof(MemberGroup));
	*group =
		(MemberGroup){.members = list_make1(member), .is_widened = member->may_raise};
	*groups = lappend(*groups, group);
}

/* The order in which members ask to join a group. */
static int
rank_of(const Member *member)
{
	if (is_exists(member))
		return 2;
	return member->always_runs ? 0 : 1;
}

List *
group_members(List *members)
{
	List *groups = NIL;
	ListCell *cell;

	for (int rank = 0; rank <= 2; rank++)
	{
		foreach(cell, members)
		{
			if (rank_of(lfirst(cell)) == rank)
				add_to_groups(&groups, lfirst(cell));
		}
	}
	foreach(cell, groups)
	{
		if (list_length(((MemberGroup *) lfirst(cell))->members) < 2)
			groups = foreach_delete_current(groups, cell);
	}
	return groups;
}
