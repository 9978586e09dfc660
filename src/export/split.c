/*
 * split.c
 *		Dividing a plan into tasks whose rows together are the plan's.
 *
 * We propose sets of Appends to divide, and the validator judges them.  Where
 * dividing the largest Append would break a join, the repairs are to divide its
 * other side along with it, or instead of it.  Neither changes the join.
 */
#include "postgres.h"

#include "lib/binaryheap.h"
#include "miscadmin.h"
#include "utils/guc.h"

#include "base/plan_walker.h"
#include "export/agreement.h"
#include "export/decode.h"
#include "export/intern.h"
#include "export/layout.h"
#include "export/node_fields.h"
#include "export/origin.h"
#include "export/parts.h"
#include "export/split.h"
#include "verify/verify.h"

/* Each proposal costs a pass over the plan, so only the largest Appends are tried. */
#define MAX_CANDIDATES 12

#define REPEATS_UNKNOWN_NODE                                                           \
	"every task would run a foreign scan or another extension's node"

typedef struct Candidate
{
	Plan *append;
	Cost size;
	Layout *layout; /* or NULL */
} Candidate;

typedef struct Proposal
{
	List *candidates;
	bool by_key; /* do all the arms of a partition, in each Append, stay together? */
	List *findings;
} Proposal;

/* Arms that go to one task. */
typedef struct Bundle
{
	int number;
	int arm_count;
	Cost size;
} Bundle;

static bool
is_inside_append(const Finding *finding)
{
	while ((finding = finding->parent) != NULL)
	{
		if (arms_address(finding->plan) != NULL)
			return true;
	}
	return false;
}

static int
larger_candidate_first(const ListCell *first, const ListCell *second)
{
	const Candidate *a = lfirst(first);
	const Candidate *b = lfirst(second);

	if (a->size != b->size)
		return a->size > b->size ? -1 : 1;
	return a->append->plan_node_id - b->append->plan_node_id;
}

static List *
find_candidates(PlannedStmt *stmt, List *findings)
{
	AppendRelInfo **parents = index_parents(stmt);
	List *candidates = NIL;
	ListCell *cell;
	ListCell *arm;

	foreach(cell, findings)
	{
		const Finding *finding = lfirst(cell);
		Candidate *candidate;

		if (arms_address(finding->plan) == NULL || is_inside_append(finding))
			continue;
		candidate = palloc0(sizeof(Candidate));
		candidate->append = finding->plan;
		foreach(arm, *arms_address(finding->plan))
			candidate->size += ((Plan *) lfirst(arm))->total_cost;
		candidates = lappend(candidates, candidate);
	}

	list_sort(candidates, larger_candidate_first);
	candidates = list_truncate(candidates, MAX_CANDIDATES);
	foreach(cell, candidates)
	{
		Candidate *candidate = lfirst(cell);

		candidate->layout = find_layout(stmt, parents, candidate->append);
	}
	return candidates;
}

static int
bundle_of_arm(const Proposal *proposal, const Candidate *candidate, int arm)
{
	return proposal->by_key ? candidate->layout->partitions[arm] : arm;
}

static Bundle *
make_bundles(const Proposal *proposal, int *count)
{
	const Candidate *first = linitial(proposal->candidates);
	Bundle *bundles;
	ListCell *cell;
	ListCell *arm;

	*count = proposal->by_key ? first->layout->partition_count
							  : list_length(*arms_address(first->append));
	bundles = palloc0(*count * sizeof(Bundle));

	foreach(cell, proposal->candidates)
	{
		const Candidate *candidate = lfirst(cell);

		foreach(arm, *arms_address(candidate->append))
		{
			int number = bundle_of_arm(proposal, candidate, foreach_current_index(arm));

			bundles[number].number = number;
			bundles[number].arm_count++;
			bundles[number].size += ((Plan *) lfirst(arm))->total_cost;
		}
	}
	return bundles;
}

static int
count_bundles_in_use(const Proposal *proposal)
{
	int count;
	const Bundle *bundles = make_bundles(proposal, &count);
	int used = 0;

	for (int i = 0; i < count; i++)
		used += bundles[i].arm_count > 0;
	return used;
}

static bool
has_subquery(SubPlan *subplan, void *context)
{
	return subplan->subLinkType != CTE_SUBLINK;
}

static const char *
explain_violation(PlannedStmt *stmt, const Finding *fault)
{
	const char *subject = finding_node_name(fault);

	if (fault->violation == VIOLATION_REPLICATED_SIDE &&
		((Join *) fault->plan)->jointype == JOIN_FULL)
		return "a full join would return its replicated side's unmatched rows in every task";
	if (fault->violation == VIOLATION_REPLICATED_SIDE)
		return "a join would decide in each task which rows of its replicated side have a match";
	if (fault->violation != VIOLATION_NEEDS_WHOLE_INPUT)
		return psprintf("%s breaks rule \"%s\": %s", subject,
						violation_rule(fault->violation),
						violation_detail(fault->violation));

	if (plan_visit_subplans(stmt, fault->plan, has_subquery, NULL))
		subject = psprintf("%s, or a subquery in it,", subject);
	return psprintf("%s needs all the rows of the input that would be divided",
					subject);
}

static bool
mark_arm_nodes(Plan **link, void *context)
{
	*intern(context, link, sizeof(Plan *)) = true;
	return plan_visit_children(*link, mark_arm_nodes, context);
}

/* What the validator leaves to us: that each task sees the same replicated rows. */
static const char *
disagreement(PlannedStmt *stmt, const Proposal *proposal)
{
	HTAB *in_arm = intern_table_create();
	ListCell *cell;

	foreach(cell, proposal->candidates)
		plan_visit_children(((Candidate *) lfirst(cell))->append, mark_arm_nodes,
							in_arm);

	foreach(cell, proposal->findings)
	{
		const Finding *finding = lfirst(cell);
		bool runs_once = *intern(in_arm, &finding->plan, sizeof(Plan *));
		const char *obstacle = task_dependence(stmt, finding->plan);

		CHECK_FOR_INTERRUPTS();
		if (obstacle != NULL)
			return psprintf("tasks could disagree, because the plan %s", obstacle);
		if (runs_once && finding->distribution == DISTRIBUTION_PARTITIONED)
			return "an arm that one task would run needs the rows of all tasks";
		if (runs_once || finding->distribution == DISTRIBUTION_PARTITIONED)
			continue;

		/* The top does not show such a node if only the arms use its producer. */
		if (finding->distribution == DISTRIBUTION_UNKNOWN)
			return REPEATS_UNKNOWN_NODE;
		obstacle = repetition_obstacle(stmt, finding->plan);
		if (obstacle != NULL)
			return psprintf("tasks could disagree, because work that each repeats %s",
							obstacle);
	}
	return NULL;
}

/*
 * Why the proposal's tasks would not add up to the plan, or NULL.  Sets its
 * findings.
 */
static const char *
split_obstacle(PlannedStmt *stmt, Proposal *proposal)
{
	List *divisions = NIL;
	Distribution top;
	ListCell *cell;

	if (count_bundles_in_use(proposal) < 2)
		return "only one partition is left to divide";

	foreach(cell, proposal->candidates)
	{
		const Candidate *candidate = lfirst(cell);
		Division *division = palloc0(sizeof(Division));

		division->plan_node_id = candidate->append->plan_node_id;
		division->keys = proposal->by_key ? candidate->layout->keys : NIL;
		divisions = lappend(divisions, division);
	}
	proposal->findings = verify_plan(stmt, divisions);

	foreach(cell, proposal->findings)
	{
		if (((Finding *) lfirst(cell))->violation != VIOLATION_NONE)
			return explain_violation(stmt, lfirst(cell));
	}
	top = ((Finding *) linitial(proposal->findings))->distribution;
	if (top == DISTRIBUTION_UNKNOWN)
		return REPEATS_UNKNOWN_NODE;
	if (top != DISTRIBUTION_PARTITIONED)
		return "every task would return all the rows";
	return disagreement(stmt, proposal);
}

static List *
propose(List *proposals, List *candidates, bool by_key)
{
	Proposal *proposal = palloc(sizeof(Proposal));

	*proposal = (Proposal){candidates, by_key};
	return lappend(proposals, proposal);
}

/* The best first.  Pairing spares each task from reading all of the other side. */
static List *
proposals_around(Candidate *candidate, List *candidates)
{
	List *proposals = NIL;
	List *partners = NIL;
	ListCell *cell;

	foreach(cell, candidate->layout != NULL ? candidates : NIL)
	{
		Candidate *other = lfirst(cell);

		if (other != candidate && other->layout != NULL &&
			layouts_match(candidate->layout, other->layout))
			partners = lappend(partners, other);
	}

	if (list_length(partners) > 1)
		proposals = propose(proposals, lcons(candidate, list_copy(partners)), true);
	foreach(cell, partners)
		proposals = propose(proposals, list_make2(candidate, lfirst(cell)), true);
	proposals = propose(proposals, list_make1(candidate), false);
	if (candidate->layout != NULL)
		proposals = propose(proposals, list_make1(candidate), true);
	return proposals;
}

/* If there is none, the reason is that for the largest Append by itself. */
static Proposal *
choose_proposal(PlannedStmt *stmt, List *findings, const char **reason)
{
	List *candidates = find_candidates(stmt, findings);
	ListCell *candidate;
	ListCell *cell;

	*reason = "the plan has no partitions or UNION ALL arms to divide";
	foreach(candidate, candidates)
	{
		foreach(cell, proposals_around(lfirst(candidate), candidates))
		{
			const char *obstacle = split_obstacle(stmt, lfirst(cell));

			if (obstacle == NULL || foreach_current_index(candidate) == 0)
				*reason = obstacle;
			if (obstacle == NULL)
				return lfirst(cell);
		}
	}
	return NULL;
}

static int
larger_bundle_first(const void *first, const void *second)
{
	const Bundle *a = first;
	const Bundle *b = second;

	if (a->size != b->size)
		return a->size > b->size ? -1 : 1;
	return a->number - b->number;
}

/* The heap's top is its greatest item.  Arms that cost nothing are spread too. */
static int
lighter_task_first(Datum first, Datum second, void *context)
{
	const Bundle *a = (Bundle *) DatumGetPointer(first);
	const Bundle *b = (Bundle *) DatumGetPointer(second);

	if (a->size != b->size)
		return a->size < b->size ? 1 : -1;
	if (a->arm_count != b->arm_count)
		return b->arm_count - a->arm_count;
	return b->number - a->number;
}

/* Gives each bundle, the largest first, to the task that has the least so far. */
static int *
balance(const Proposal *proposal, int task_count)
{
	int count;
	Bundle *bundles = make_bundles(proposal, &count);
	int *tasks = palloc0(count * sizeof(int));
	Bundle *loads = palloc0(task_count * sizeof(Bundle));
	binaryheap *heap = binaryheap_allocate(task_count, lighter_task_first, NULL);

	for (int i = 0; i < task_count; i++)
	{
		loads[i].number = i + 1;
		binaryheap_add(heap, PointerGetDatum(&loads[i]));
	}
	qsort(bundles, count, sizeof(Bundle), larger_bundle_first);

	for (int i = 0; i < count; i++)
	{
		Bundle *load = (Bundle *) DatumGetPointer(binaryheap_first(heap));

		if (bundles[i].arm_count == 0)
			continue;
		tasks[bundles[i].number] = load->number;
		load->size += bundles[i].size;
		load->arm_count += bundles[i].arm_count;
		binaryheap_replace_first(heap, PointerGetDatum(load));
	}
	return tasks;
}

static List *
make_deals(const Proposal *proposal, int task_count)
{
	const int *tasks = balance(proposal, task_count);
	List *deals = NIL;
	ListCell *cell;

	foreach(cell, proposal->candidates)
	{
		const Candidate *candidate = lfirst(cell);
		int arm_count = list_length(*arms_address(candidate->append));
		Deal *deal = palloc0(sizeof(Deal));

		deal->append = candidate->append;
		deal->tasks = palloc(arm_count * sizeof(int));
		for (int arm = 0; arm < arm_count; arm++)
			deal->tasks[arm] = tasks[bundle_of_arm(proposal, candidate, arm)];
		deals = lappend(deals, deal);
	}
	return deals;
}

List *
dag_split(const Dag *dag, int max_tasks, const char **reason)
{
	PlannedStmt *stmt = dag_decode(dag);
	EncodeRequest request = {
		.stmt = stmt,
		.parameter_types = dag_parameter_types(dag),
		.findings = verify_plan(stmt, NIL),
		.task_count = 1,
		.source = dag,
	};
	Proposal *proposal = NULL;
	int settings_level;
	Dag *whole;

	*reason = NULL;
	if (max_tasks > 1)
		proposal = choose_proposal(stmt, request.findings, reason);
	if (proposal != NULL)
	{
		int bundles = count_bundles_in_use(proposal);

		request.task_count = Min(max_tasks, bundles);
		request.deals = make_deals(proposal, request.task_count);
		request.findings = proposal->findings;
	}

	/* The text of constants and names must not depend on who splits the plan. */
	settings_level = adopt_settings(dag->origin);
	whole = dag_encode(&request);
	AtEOXact_GUC(true, settings_level);

	return cut_into_parts(whole, request.deals, request.task_count);
}
