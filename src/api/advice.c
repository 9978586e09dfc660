/*
 * advice.c
 *		The few decisions about a statement that are worth a user's attention.
 */
#include "postgres.h"

#include "lib/stringinfo.h"

#include "api/advice.h"
#include "api/stakes.h"
#include "api/statement_text.h"

/* Of what is applied, and as many of obstacles */
#define MAX_ROWS_OF_A_KIND 4

/* An obstacle is left out if it concerns less of the statement's cost than this. */
#define LEAST_SHARE 0.05

typedef struct Weighed
{
	const Decision *decision;
	Cost cost;
	Cost total; /* of the statement */
	int position;
} Weighed;

/* These come with almost any CTE, and seldom make the difference. */
static bool
is_routine(const Decision *decision)
{
	return decision->optimization == OPT_SHARING ||
		   decision->optimization == OPT_ESTIMATES ||
		   decision->optimization == OPT_PRUNING ||
		   decision->optimization == OPT_PARALLEL;
}

static bool
same_text(const char *a, const char *b)
{
	return a == NULL || b == NULL ? a == b : strcmp(a, b) == 0;
}

/* Is the CTE gone, or of our making?  The user could do nothing about either. */
static bool
is_not_as_written(const char *cte, List *decisions)
{
	ListCell *cell;

	foreach(cell, decisions)
	{
		const Decision *decision = lfirst(cell);
		ReasonCode code = decision->code;

		if (same_text(decision->cte, cte) &&
			(code == REASON_INLINED || code == REASON_CONSTANTS_FOLDED ||
			 code == REASON_MATERIALIZED || code == REASON_SUBQUERIES_REUSED ||
			 code == REASON_AGGREGATES_FUSED))
			return true;
	}
	return false;
}

static bool
can_be_helped(const Decision *refusal, List *decisions)
{
	return !refusal->is_moot && reason_code_advice(refusal->code) != NULL &&
		   !is_not_as_written(refusal->cte, decisions);
}

/* Appends a Weighed for each decision that matters. */
static List *
weigh_decisions(List *weighed, const PlannedQuery *planned)
{
	Stakes *stakes;
	ListCell *cell;

	if (planned->decisions == NIL)
		return weighed;
	stakes = find_stakes(planned->query, planned->stock);
	foreach(cell, planned->decisions)
	{
		const Decision *decision = lfirst(cell);
		Weighed *entry;

		if (!decision->applied && !can_be_helped(decision, planned->decisions))
			continue;
		entry = palloc(sizeof(Weighed));
		*entry = (Weighed){decision, cost_at_stake(stakes, decision),
						   planned->stock->planTree->total_cost, list_length(weighed)};
		if (decision->applied || entry->cost > 0)
			weighed = lappend(weighed, entry);
	}
	return weighed;
}

static int
weightiest_first(const ListCell *a, const ListCell *b)
{
	const Weighed *first = lfirst(a);
	const Weighed *second = lfirst(b);

	if (first->cost != second->cost)
		return first->cost > second->cost ? -1 : 1;
	if (is_routine(first->decision) != is_routine(second->decision))
		return is_routine(first->decision) ? 1 : -1;
	if (first->decision->applied != second->decision->applied)
		return first->decision->applied ? -1 : 1;
	return first->position - second->position;
}

/* One change removes an obstacle, whichever optimizations it stands in the way of. */
static bool
are_alike(const Decision *a, const Decision *b)
{
	if (a->applied != b->applied || a->code != b->code)
		return false;
	if (a->applied || a->code == REASON_SETTING_OFF)
		return a->optimization == b->optimization;
	return a->culprit == NULL || b->culprit == NULL ||
		   strcmp(a->culprit, b->culprit) == 0;
}

/* Weighed decisions that make one row. */
typedef struct Merged
{
	Weighed sum; /* must be first, for weightiest_first() */
	List *ctes;
	List *optimizations;
} Merged;

static List *
add_name(List *names, const char *name)
{
	return name == NULL || has_name(names, name) ? names
												 : lappend(names, pstrdup(name));
}

/* The weightiest come first, so a CTE counts with the most that is at stake in it. */
static List *
add_to_group(List *groups, const Weighed *entry)
{
	const Decision *decision = entry->decision;
	Merged *group = NULL;
	ListCell *cell;

	foreach(cell, groups)
	{
		if (group == NULL &&
			are_alike(((Merged *) lfirst(cell))->sum.decision, decision))
			group = lfirst(cell);
	}
	if (group == NULL)
	{
		group = palloc0(sizeof(Merged));
		group->sum = *entry;
		groups = lappend(groups, group);
	}
	else if (decision->cte != NULL && !has_name(group->ctes, decision->cte))
		group->sum.cost = Min(group->sum.cost + entry->cost, group->sum.total);

	if (group->sum.decision->culprit == NULL && decision->culprit != NULL)
		group->sum.decision = decision;
	group->ctes = add_name(group->ctes, decision->cte);
	group->optimizations =
		add_name(group->optimizations, optimization_name(decision->optimization));
	return groups;
}

static const char *
with_commas(List *names)
{
	StringInfoData text;
	ListCell *cell;

	initStringInfo(&text);
	foreach(cell, names)
		appendStringInfo(&text, "%s%s", text.len > 0 ? ", " : "",
						 (char *) lfirst(cell));
	return names != NIL ? text.data : NULL;
}

/* The weightiest few of a kind.  A routine one gets only a row that is left over. */
static List *
choose_groups(List *groups, bool applied)
{
	List *special = NIL;
	List *routine = NIL;
	ListCell *cell;

	foreach(cell, groups)
	{
		const Weighed *sum = &((Merged *) lfirst(cell))->sum;

		if (sum->decision->applied != applied ||
			(!applied && sum->cost < LEAST_SHARE * sum->total))
			continue;
		if (is_routine(sum->decision))
			routine = lappend(routine, lfirst(cell));
		else
			special = lappend(special, lfirst(cell));
	}
	return list_truncate(list_concat(special, routine), MAX_ROWS_OF_A_KIND);
}

List *
advise(const char *sql, Oid role)
{
	List *planned = plan_text_beside_stock(sql, role);
	List *weighed = NIL;
	List *groups = NIL;
	List *items = NIL;
	ListCell *cell;

	foreach(cell, planned)
		weighed = weigh_decisions(weighed, lfirst(cell));
	list_sort(weighed, weightiest_first);
	foreach(cell, weighed)
		groups = add_to_group(groups, lfirst(cell));
	list_sort(groups, weightiest_first);
	groups = list_concat(choose_groups(groups, true), choose_groups(groups, false));
	list_sort(groups, weightiest_first);

	foreach(cell, groups)
	{
		const Merged *group = lfirst(cell);
		Advice *advice = palloc(sizeof(Advice));

		*advice = (Advice){group->sum.decision, with_commas(group->ctes),
						   with_commas(group->optimizations), group->sum.cost};
		items = lappend(items, advice);
	}
	return items;
}
