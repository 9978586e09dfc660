/*
 * distribution.c
 *		Checking that running a stage in each participant equals running it once.
 *
 * Each node's output is classified from the bottom up.  A node that sees only
 * its share of the rows, and needs them all, is not at fault at once: it may be
 * the first half of an operation that is finished above the Gather.  Its output
 * carries that debt upward, until a node pays it or would depend on it.
 */
#include "postgres.h"

#include "base/compat.h"
#include "miscadmin.h"

#include "base/plan_walker.h"
#include "verify/check.h"
#include "verify/keys.h"
#include "verify/two_phase.h"

typedef struct Output
{
	Distribution distribution;
	List *keys; /* if it is partitioned, the DivisionKeys that it is partitioned on */
	int scheme;
	List *debtors; /* CheckedNodes whose work must be repeated or finished above */
} Output;

typedef struct Classification
{
	Check *check;
	const Division **divisions; /* by node id; NULL when the participants are workers */
	Output **subplans;			/* by plan_id, once classified */
} Classification;

/* many says whether more than one participant runs the node. */
static Output classify(Classification *state, Plan *plan, bool many);

static CheckedNode *
checked_node(const Classification *state, const Plan *plan)
{
	return state->check->nodes_by_id[plan->plan_node_id];
}

static Output
whole_output(bool many)
{
	return (Output){many ? DISTRIBUTION_REPLICATED : DISTRIBUTION_SINGLE};
}

/* Do the participants divide this node's work among them as they go? */
static bool
shares_work(const Classification *state, const Plan *plan, bool many)
{
	return many && plan->parallel_aware && state->divisions == NULL;
}

/* For output that is about to be used as if it were final. */
static Output
settled(Output output)
{
	ListCell *cell;

	foreach(cell, output.debtors)
	{
		CheckedNode *debtor = lfirst(cell);

		violate(debtor, is_partial_aggregate(debtor->finding.plan)
							? VIOLATION_UNFINISHED
							: VIOLATION_NEEDS_WHOLE_INPUT);
	}
	output.debtors = NIL;
	return output;
}

static Output
classify_subplan(Classification *state, int plan_id, bool many)
{
	if (state->subplans[plan_id] == NULL)
	{
		/* Filled in first, lest a producer that reads itself be entered twice. */
		state->subplans[plan_id] = palloc0(sizeof(Output));
		*state->subplans[plan_id] =
			settled(classify(state, *subplan_link(state->check->stmt, plan_id), many));
	}
	return *state->subplans[plan_id];
}

typedef struct InputSummary
{
	Classification *state;
	bool many;
	bool partitioned;
	bool unknown;
} InputSummary;

static bool
classify_input(Plan **link, void *context)
{
	InputSummary *walk = context;
	Output input = settled(classify(walk->state, *link, walk->many));

	walk->partitioned |= input.distribution == DISTRIBUTION_PARTITIONED;
	walk->unknown |= input.distribution == DISTRIBUTION_UNKNOWN;
	return false;
}

static Output
classify_whole(Classification *state, CheckedNode *node, bool many)
{
	InputSummary walk = {state, many};

	plan_visit_children(node->finding.plan, classify_input, &walk);
	if (walk.partitioned)
	{
		violate(node, VIOLATION_NEEDS_WHOLE_INPUT);
		return (Output){DISTRIBUTION_PARTITIONED};
	}
	return walk.unknown ? (Output){DISTRIBUTION_UNKNOWN} : whole_output(many);
}

static Output
classify_scan(Classification *state, CheckedNode *node, bool many)
{
	Output output = classify_whole(state, node, many);

	if (shares_work(state, node->finding.plan, many))
		output.distribution = DISTRIBUTION_PARTITIONED;
	return output;
}

/* Workers may share out the driver's rows, but a plan is not split into tasks here. */
static Output
classify_driven(Classification *state, CheckedNode *node, bool many)
{
	Plan *plan = node->finding.plan;
	InputSummary walk = {state, many};
	Output driver;
	ListCell *cell;

	if (state->divisions != NULL)
		return classify_whole(state, node, many);

	driver = settled(classify(state, plan->lefttree, many));
	if (plan->righttree != NULL)
		classify_input(&plan->righttree, &walk);
	foreach(cell, ((CustomScan *) plan)->custom_plans)
		classify_input((Plan **) &lfirst(cell), &walk);
	if (walk.partitioned)
		violate(node, VIOLATION_NEEDS_WHOLE_INPUT);
	return (Output){walk.unknown ? DISTRIBUTION_UNKNOWN : driver.distribution};
}

static Output
classify_row_by_row(Classification *state, Plan *plan, bool many)
{
	Output output;

	if (scanned_input(plan) == NULL)
		return whole_output(many);

	output = classify(state, scanned_input(plan), many);
	if (plan->qual != NIL || IsA(plan, ProjectSet))
		output = settled(output);
	output.keys = project_sole_input_keys(plan, output.keys);
	return output;
}

static Output
classify_reader(Classification *state, Plan *plan, bool many)
{
	/* Workers share the leader's producer, but each task has its own. */
	bool in_tasks = state->divisions != NULL;
	Output output = classify_subplan(state, producer_read_by(plan), in_tasks);

	if (!in_tasks)
		return whole_output(many);
	output.keys = project_sole_input_keys(plan, output.keys);
	return output;
}

static Output
classify_parallel_reader(Classification *state, Plan *plan, bool many)
{
	if (state->divisions != NULL)
		return classify_row_by_row(state, plan, many);

	settled(classify(state, plan->lefttree, false));
	if (shares_work(state, plan, many) && parallel_reader_is_partial(plan))
		return (Output){DISTRIBUTION_PARTITIONED};
	return whole_output(many);
}

static bool
classify_opaque_input(Plan **link, void *context)
{
	InputSummary *walk = context;

	/* For all we know, the node pays its inputs' debts. */
	classify(walk->state, *link, walk->many);
	return false;
}

static Output
classify_unknown(Classification *state, Plan *plan, bool many)
{
	InputSummary walk = {state, many};

	plan_visit_children(plan, classify_opaque_input, &walk);
	return (Output){DISTRIBUTION_UNKNOWN};
}

static Output
classify_gather(Classification *state, CheckedNode *node, bool many)
{
	Plan *plan = node->finding.plan;
	Output input;

	if (state->divisions != NULL)
		return classify_row_by_row(state, plan, many);

	input = classify(state, plan->lefttree, gather_has_many_participants(plan));
	if (input.distribution == DISTRIBUTION_REPLICATED)
		violate(node, VIOLATION_REPEATED_ROWS);
	input.distribution = whole_output(many).distribution;
	return input;
}

static Output
classify_append(Classification *state, CheckedNode *node, bool many)
{
	Plan *plan = node->finding.plan;
	const Division *division =
		state->divisions ? state->divisions[plan->plan_node_id] : NULL;
	int first_partial = 0;
	bool seen[DISTRIBUTION_UNKNOWN + 1] = {0};
	Output output = whole_output(many);
	ListCell *cell;

	/* Each of the children before this one is run by just one participant. */
	if (IsA(plan, Append) && shares_work(state, plan, many))
		first_partial = ((Append *) plan)->first_partial_plan;

	foreach(cell, IsA(plan, Append) ? ((Append *) plan)->appendplans
									: ((MergeAppend *) plan)->mergeplans)
	{
		bool runs_once = foreach_current_index(cell) < first_partial;
		Output input = classify(state, lfirst(cell), many && !runs_once);

		seen[runs_once ? DISTRIBUTION_PARTITIONED : input.distribution] = true;
		output.debtors = list_concat(output.debtors, input.debtors);
	}

	if (division != NULL)
	{
		output.distribution = DISTRIBUTION_PARTITIONED;
		output.keys = division->keys;
		output.scheme = division->scheme;
	}
	else if (seen[DISTRIBUTION_REPLICATED] &&
			 (seen[DISTRIBUTION_PARTITIONED] || shares_work(state, plan, many)))
	{
		violate(node, VIOLATION_MIXED_APPEND);
		output.distribution = DISTRIBUTION_PARTITIONED;
	}
	else if (seen[DISTRIBUTION_UNKNOWN])
		output.distribution = DISTRIBUTION_UNKNOWN;
	else if (seen[DISTRIBUTION_PARTITIONED])
		output.distribution = DISTRIBUTION_PARTITIONED;
	return output;
}

static Output
classify_hash(Classification *state, CheckedNode *node, bool many)
{
	Output output = settled(classify_row_by_row(state, node->finding.plan, many));

	if (!shares_work(state, node->finding.plan, many))
		return output;

	/* Each participant adds its rows to the one table, and then sees them all. */
	if (output.distribution == DISTRIBUTION_REPLICATED)
		violate(node, VIOLATION_REPEATED_ROWS);
	return whole_output(many);
}

/* Does the fate of an outer row depend on its matches among all the inner rows? */
static bool
judges_outer_rows(JoinType type)
{
	return type == JOIN_LEFT || type == JOIN_FULL || type == JOIN_SEMI ||
		   type == JOIN_ANTI;
}

static bool
judges_inner_rows(JoinType type)
{
	return type == JOIN_FULL || (type != JOIN_INNER && !judges_outer_rows(type));
}

static Violation
join_violation(const Classification *state, const Join *join, const Output *outer,
			   const Output *inner, bool many)
{
	bool shared = shares_work(state, &join->plan, many);
	bool outer_divided = outer->distribution == DISTRIBUTION_PARTITIONED;
	bool inner_divided = inner->distribution == DISTRIBUTION_PARTITIONED;

	if (IsA(join, HashJoin) && shared != shares_work(state, innerPlan(join), many))
		return VIOLATION_SHARED_HASH;
	if (outer->distribution == DISTRIBUTION_UNKNOWN ||
		inner->distribution == DISTRIBUTION_UNKNOWN)
		return VIOLATION_NONE;

	/* The participants of a parallel hash join pool their outer rows too. */
	if (shared && !outer_divided)
		return VIOLATION_REPEATED_ROWS;

	/* Workers take their shares as they come, so a second scan gets other rows. */
	if (inner_divided && IsA(join, NestLoop) && state->divisions == NULL)
		return VIOLATION_RESCANNED_SHARE;

	if (outer_divided && inner_divided)
		return outer->scheme == inner->scheme &&
					   joins_on_keys(join, outer->keys, inner->keys)
				   ? VIOLATION_NONE
				   : VIOLATION_UNPAIRED_SIDES;
	if (outer_divided && judges_inner_rows(join->jointype) &&
		!(shared && parallel_hash_finds_unmatched_rows(join->jointype)))
		return VIOLATION_REPLICATED_SIDE;
	if (inner_divided && judges_outer_rows(join->jointype))
		return VIOLATION_REPLICATED_SIDE;
	return VIOLATION_NONE;
}

/* The first rows of a left join come from the first rows of its outer side. */
static Output
settled_for_outer_side(const Classification *state, const Join *join, Output outer)
{
	ListCell *cell;

	if (state->divisions != NULL || join->jointype != JOIN_LEFT ||
		join->plan.qual != NIL)
		return settled(outer);
	foreach(cell, outer.debtors)
	{
		if (!IsA(((Finding *) lfirst(cell))->plan, Limit))
			return settled(outer);
	}
	return outer;
}

static Output
classify_join(Classification *state, CheckedNode *node, bool many)
{
	Join *join = (Join *) node->finding.plan;
	Output outer =
		settled_for_outer_side(state, join, classify(state, outerPlan(join), many));
	Output inner = settled(classify(state, innerPlan(join), many));
	Output output = {DISTRIBUTION_PARTITIONED, .debtors = outer.debtors};

	violate(node, join_violation(state, join, &outer, &inner, many));

	if (outer.distribution == DISTRIBUTION_UNKNOWN ||
		inner.distribution == DISTRIBUTION_UNKNOWN)
		return (Output){DISTRIBUTION_UNKNOWN};
	if (outer.distribution != DISTRIBUTION_PARTITIONED &&
		inner.distribution != DISTRIBUTION_PARTITIONED)
		return whole_output(many);

	/* Any task may put nulls in place of the keys of a side that it can extend. */
	if (!judges_inner_rows(join->jointype))
	{
		output.keys = project_keys(&join->plan, OUTER_VAR, outer.keys);
		output.scheme = outer.scheme;
	}
	if (output.keys == NIL && !judges_outer_rows(join->jointype))
	{
		output.keys = project_keys(&join->plan, INNER_VAR, inner.keys);
		output.scheme = inner.scheme;
	}
	return output;
}

/*
 * The debts that are left once a node has run.  A node that sees only a share of
 * the rows passes on those that it repeats, and incurs one of its own.
 */
static Output
repeat_or_finish(CheckedNode *node, Output input)
{
	Plan *plan = node->finding.plan;
	Output unpaid = {0};
	Output output = input;
	ListCell *cell;

	foreach(cell, input.debtors)
	{
		if (!finishes_work_of(plan, ((Finding *) lfirst(cell))->plan))
			unpaid.debtors = lappend(unpaid.debtors, lfirst(cell));
	}
	settled(unpaid);

	output.debtors = NIL;
	output.keys = NIL;
	if (groups_by_keys(plan, input.keys))
		output.keys = project_sole_input_keys(plan, input.keys);
	else if (input.distribution == DISTRIBUTION_PARTITIONED)
		output.debtors = list_make1(node);

	if (is_partial_aggregate(plan))
		output.debtors = list_make1(node);
	return output;
}

static Output
classify_output(Classification *state, CheckedNode *node, bool many)
{
	Plan *plan = node->finding.plan;

	switch (node->kind->role)
	{
		case ROLE_SCAN:
			return classify_scan(state, node, many);
		case ROLE_ROW_BY_ROW:
			return classify_row_by_row(state, plan, many);
		case ROLE_APPEND:
			return classify_append(state, node, many);
		case ROLE_JOIN:
			return classify_join(state, node, many);
		case ROLE_DRIVEN:
			return classify_driven(state, node, many);
		case ROLE_HASH:
			return classify_hash(state, node, many);
		case ROLE_GROUP:
		case ROLE_WINDOW:
		case ROLE_LIMIT:
			return repeat_or_finish(node, classify(state, plan->lefttree, many));
		case ROLE_WHOLE:
		case ROLE_RECURSION:
		case ROLE_WORK_TABLE:
			return classify_whole(state, node, many);
		case ROLE_GATHER:
			return classify_gather(state, node, many);
		case ROLE_READER:
			return classify_reader(state, plan, many);
		case ROLE_PARALLEL_READER:
			return classify_parallel_reader(state, plan, many);
		case ROLE_UNKNOWN:
			break;
	}
	return classify_unknown(state, plan, many);
}

static Output
classify(Classification *state, Plan *plan, bool many)
{
	CheckedNode *node = checked_node(state, plan);
	Output output;
	ListCell *cell;

	check_stack_depth();
	output = classify_output(state, node, many);

	foreach(cell, node->subplans)
	{
		Output subplan = classify_subplan(state, lfirst_int(cell), many);

		if (subplan.distribution == DISTRIBUTION_PARTITIONED)
			violate(node, VIOLATION_NEEDS_WHOLE_INPUT);
		else if (subplan.distribution == DISTRIBUTION_UNKNOWN && state->divisions)
			output.distribution = DISTRIBUTION_UNKNOWN;
	}

	/* A node that runs once is single, whatever another extension does below it. */
	node->finding.distribution = output.distribution;
	if (!many)
	{
		output.distribution = DISTRIBUTION_SINGLE;
		if (node->kind->role != ROLE_UNKNOWN)
			node->finding.distribution = DISTRIBUTION_SINGLE;
	}
	return output;
}

static const Division **
index_divisions(const Check *check, List *divisions)
{
	const Division **by_id = palloc0(check->id_limit * sizeof(Division *));
	ListCell *cell;

	foreach(cell, divisions)
	{
		const Division *division = lfirst(cell);
		int id = division->plan_node_id;

		if (id < 0 || id >= check->id_limit || check->nodes_by_id[id] == NULL ||
			check->nodes_by_id[id]->kind->role != ROLE_APPEND)
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("plan node %d cannot be divided among tasks", id),
					errdetail("Only an Append or a Merge Append can be."));
		by_id[id] = division;
	}
	return by_id;
}

void
check_distribution(Check *check, List *divisions)
{
	PlannedStmt *stmt = check->stmt;
	bool in_tasks = divisions != NIL;
	Classification state = {
		.check = check,
		.divisions = in_tasks ? index_divisions(check, divisions) : NULL,
		.subplans = palloc0((list_length(stmt->subplans) + 1) * sizeof(Output *)),
	};
	ListCell *cell;

	settled(classify(&state, stmt->planTree, in_tasks));

	/* A producer need not have a reader. */
	foreach(cell, stmt->subplans)
	{
		Plan *subplan = lfirst(cell);

		if (subplan != NULL && subplan->plan_node_id < check->id_limit &&
			checked_node(&state, subplan) != NULL &&
			checked_node(&state, subplan)->finding.plan == subplan)
			classify_subplan(&state, foreach_current_index(cell) + 1, in_tasks);
	}
}
