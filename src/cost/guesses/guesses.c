/*
 * guesses.c
 *		What a finished plan would cost if the guesses behind its estimate were wrong.
 *
 * One pass from the leaves up works out all the scenarios.  The figures are rough, and
 * serve only to compare two plans of one statement in the same scenario.
 */
#include "postgres.h"

#include "cost/guesses/outlook.h"
#include "cost/guesses/scans.h"
#include "cost/parallel_cost.h"
#include "executor/reader.h"

typedef struct Walk
{
	PlannedStmt *stmt;
	Outlook **subplans; /* by plan_id */
	Bitmapset *fixed_params;
} Walk;

typedef struct Step
{
	Walk *walk;
	double processes; /* that share the node's work */
	Visit visit;
} Step;

static Outlook outlook_of(Walk *walk, Plan *plan, double share_read, double processes);

static bool
add_child(Plan **link, void *context)
{
	Step *step = context;
	Visit *visit = &step->visit;
	Plan *plan = visit->plan;
	Input *child = palloc(sizeof(Input));
	double share = streams(plan, *link) ? visit->share_read : 1;
	double processes = step->processes;

	if (IsA(plan, Limit) && ((Limit *) plan)->limitOffset == NULL)
		share *= ratio(plan->plan_rows, (*link)->plan_rows);
	else if (IsA(plan, Gather))
		processes = process_count(((Gather *) plan)->num_workers);
	else if (IsA(plan, GatherMerge))
		processes = process_count(((GatherMerge *) plan)->num_workers);

	*child = (Input){
		.plan = *link,
		.runs = is_repeated(plan, *link) ? outerPlan(plan)->plan_rows : 1,
		.outlook = outlook_of(step->walk, *link, share, Max(processes, 1)),
	};
	visit->children = lappend(visit->children, child);
	visit->inputs = lappend(visit->inputs, child);
	return false;
}

static const Outlook *
subplan_outlook(Walk *walk, int plan_id)
{
	if (walk->subplans[plan_id] == NULL)
	{
		Outlook outlook = outlook_of(walk, *subplan_link(walk->stmt, plan_id), 1, 1);

		walk->subplans[plan_id] = palloc(sizeof(Outlook));
		*walk->subplans[plan_id] = outlook;
	}
	return walk->subplans[plan_id];
}

static bool
add_subplan(SubPlan *call, void *context)
{
	Step *step = context;
	Walk *walk = step->walk;
	Input *subplan = palloc(sizeof(Input));
	ListCell *cell;

	foreach(cell, call->setParam)
		walk->fixed_params = bms_add_member(walk->fixed_params, lfirst_int(cell));

	*subplan = (Input){
		.plan = *subplan_link(walk->stmt, call->plan_id),
		.call = call,
		.runs = call->parParam != NIL ? step->visit.plan->plan_rows : 1,
		.outlook = *subplan_outlook(walk, call->plan_id),
	};
	step->visit.inputs = lappend(step->visit.inputs, subplan);
	return false;
}

static double
source_rows(const Visit *visit, double processes)
{
	Plan *plan = visit->plan;
	double rows = scanned_table_rows(visit->stmt, plan);

	if (rows > 0)
		return plan->parallel_aware ? rows / processes : rows;
	if (reader_producer_id(plan) != 0)
		return (*subplan_link(visit->stmt, reader_producer_id(plan)))->plan_rows;
	return visit->children != NIL ? first_child(visit)->plan->plan_rows
								  : plan->plan_rows;
}

static Outlook
outlook_of(Walk *walk, Plan *plan, double share_read, double processes)
{
	Step step = {walk, processes, {walk->stmt, plan, share_read}};
	Visit *visit = &step.visit;
	Outlook outlook;

	plan_visit_subplans(walk->stmt, plan, add_subplan, &step);
	plan_visit_children(plan, add_child, &step);
	if (reader_producer_id(plan) != 0)
		visit->producer = subplan_outlook(walk, reader_producer_id(plan));
	visit->source_rows = source_rows(visit, processes);
	visit->fixed_params = walk->fixed_params;

	weigh_late_rows(visit, &outlook);
	weigh_narrow_bounds(visit, &outlook);
	weigh_expressions(visit, &outlook);
	return outlook;
}

Guesses
weigh_guesses(PlannedStmt *stmt)
{
	Walk walk = {
		.stmt = stmt,
		.subplans = palloc0((list_length(stmt->subplans) + 1) * sizeof(Outlook *)),
	};

	return outlook_of(&walk, stmt->planTree, 1, 1).costs;
}
