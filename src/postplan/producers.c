/*
 * producers.c
 *		Putting our producer and readers in the place of core's CTE scans.
 *
 * All readers of a CTE must use one spool, so either all are replaced or none.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "utils/builtins.h"

#include "base/plan_kinds.h"
#include "base/plan_walker.h"
#include "base/settings.h"
#include "context/decision.h"
#include "executor/lookup.h"
#include "executor/producer.h"
#include "executor/reader.h"
#include "postplan/display_names.h"
#include "postplan/lookup/lookup_keys.h"
#include "postplan/lookup/min_max.h"
#include "postplan/producers.h"
#include "postplan/recost.h"
#include "postplan/small_plans.h"
#include "postplan/streaming.h"

/* Above this, setting up a spool and its readers is too small a share to matter. */
#define SHORT_PLAN_COST 100

typedef struct ReaderLookup
{
	CteScan *reader;
	LookupPlan *lookup;
} ReaderLookup;

static LookupPlan *
find_lookup(const PlannedCte *cte, const CteScan *reader)
{
	ListCell *cell;

	foreach(cell, cte->lookups)
	{
		ReaderLookup *entry = lfirst(cell);

		if (entry->reader == reader)
			return entry->lookup;
	}
	return NULL;
}

void
reader_set_lookup(PlanEdit *edit, CteScan *reader, LookupPlan *lookup)
{
	PlannedCte *cte = plan_edit_find_cte(edit, reader->ctePlanId);
	ReaderLookup *entry = palloc(sizeof(ReaderLookup));

	Assert(find_lookup(cte, reader) == NULL);
	*entry = (ReaderLookup){reader, lookup};
	cte->lookups = lappend(cte->lookups, entry);
	note_lookup(edit, cte->name, lookup, reader);
}

bool
is_lookup(PlanEdit *edit, Plan *plan)
{
	CteScan *reader = (CteScan *) plan;

	if (IsA(plan, CteScan))
		return find_lookup(plan_edit_find_cte(edit, reader->ctePlanId), reader) != NULL;
	return is_custom(plan, &lookup_methods);
}

/* A reader in a correlated or LATERAL subquery has its keys among its own quals. */
static void
look_up_by_quals(PlanEdit *edit, PlannedCte *cte, CteScan *reader)
{
	Plan *plan = &reader->scan.plan;
	const Reason *obstacle = because(REASON_NO_KEY);
	LookupPlan *lookup = NULL;

	if (!bms_is_empty(plan->extParam))
		lookup = plan_lookup(edit, plan->qual, find_extreme(edit, plan), &cte->indexes,
							 &obstacle);
	else if (edit->planning->wants_refusals)
		obstacle = moot(obstacle);

	if (lookup != NULL)
	{
		reader_set_lookup(edit, reader, lookup);
		recost_note_cost(edit, plan, lookup_cost(lookup, plan->plan_rows));
	}
	else if (edit->planning->wants_refusals)
		decision_refused(edit->planning, cte->name, OPT_LOOKUP,
						 prefaced("reader %s scans: ",
								  quote_identifier(rt_fetch(reader->scan.scanrelid,
															edit->stmt->rtable)
													   ->eref->aliasname),
								  obstacle));
}

/*
 * An estimate will do here.  Without a lookup our readers are only somewhat quicker
 * than core's, so that little is lost if it is wrong.
 */
static bool
seems_short(PlanEdit *edit, const PlannedCte *cte)
{
	return !cte->recursive && edit->stmt->planTree->total_cost < SHORT_PLAN_COST &&
		   (*subplan_link(edit->stmt, cte->plan_id))->plan_rows <= FEW_ROWS &&
		   !edit->planning->for_export && !is_merged_cte(edit->planning, cte->name);
}

static bool
decide_sharing(PlanEdit *edit, PlannedCte *cte)
{
	int reader_count = list_length(cte->readers);
	ListCell *cell;

	if (cte->single_row && cte->lookups == NIL && !settings.debug_ignore_costs)
	{
		decision_refused(edit->planning, cte->name, OPT_SHARING,
						 because(REASON_SINGLE_ROW));
		return false;
	}

	foreach(cell, cte->readers)
	{
		if (find_lookup(cte, lfirst(cell)) == NULL)
			look_up_by_quals(edit, cte, lfirst(cell));
	}
	if (cte->lookups == NIL && seems_short(edit, cte) && !settings.debug_ignore_costs)
	{
		decision_refused(edit->planning, cte->name, OPT_SHARING,
						 because_of(REASON_FEW_ROWS, "it seems to have"));
		return false;
	}
	cte->streams = cte->lookups == NIL && can_stream(edit, cte);

	/* Such a CTE is a fence that its author put there, and keeps the plan they know. */
	if (reader_count == 1 && cte->lookups == NIL && !cte->streams &&
		bms_is_subset(((Plan *) linitial(cte->readers))->extParam,
					  edit->constant_params))
	{
		decision_refused(edit->planning, cte->name, OPT_SHARING,
						 because(REASON_SINGLE_READER));
		return false;
	}

	/* A stream keeps no rows for a second reader, or for an index. */
	Assert(!cte->streams || (reader_count == 1 && cte->lookups == NIL));

	if (cte->streams)
		decision_applied(edit->planning, cte->name, OPT_SHARING,
						 because(REASON_STREAMED));
	else
		decision_applied(
			edit->planning, cte->name, OPT_SHARING,
			because_of(REASON_SPOOLED, reader_count == 1
										   ? "1 reader"
										   : psprintf("%d readers", reader_count)));
	return true;
}

/* The producer's columns as Vars of the reader, less those it has only to sort by. */
static List *
reader_columns(const Plan *producer, Index relid)
{
	List *columns = NIL;
	ListCell *cell;

	foreach(cell, producer->targetlist)
	{
		TargetEntry *entry = lfirst_node(TargetEntry, cell);

		if (!entry->resjunk)
			columns = lappend(
				columns,
				makeTargetEntry((Expr *) makeVarFromTargetEntry((int) relid, entry),
								entry->resno, entry->resname, false));
	}
	return columns;
}

/*
 * Any varno but a join's means the scan tuple, so expressions can stay as they
 * are.  But core asserts that a bare Var in a CustomScan's output is INDEX_VAR,
 * and EXPLAIN cannot show a whole row that is.
 */
static List *
reader_target_list(List *target_list)
{
	List *result = NIL;
	ListCell *cell;

	foreach(cell, target_list)
	{
		TargetEntry *entry = flatCopyTargetEntry(lfirst_node(TargetEntry, cell));
		Var *var = (Var *) entry->expr;

		if (IsA(var, Var) && var->varattno == InvalidAttrNumber)
			entry->expr =
				(Expr *) makeRelabelType(entry->expr, var->vartype, var->vartypmod,
										 var->varcollid, COERCE_IMPLICIT_CAST);
		else if (IsA(var, Var))
			entry->expr = (Expr *) makeVar(INDEX_VAR, var->varattno, var->vartype,
										   var->vartypmod, var->varcollid, 0);
		result = lappend(result, entry);
	}
	return result;
}

/* EXPLAIN must find an anonymous record's fields through custom_scan_tlist. */
static bool
redirect_records(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, Var) && ((Var *) node)->vartype == RECORDOID &&
		((Var *) node)->varattno > 0)
		((Var *) node)->varno = INDEX_VAR;
	return expression_tree_walker(node, redirect_records, context);
}

static Plan *
make_reader(PlanEdit *edit, const PlannedCte *cte, CteScan *scan)
{
	CustomScan *reader = makeNode(CustomScan);
	Index relid = scan->scan.scanrelid;

	reader->scan.plan = scan->scan.plan;
	NodeSetTag(reader, T_CustomScan);
	reader->scan.plan.targetlist = reader_target_list(scan->scan.plan.targetlist);
	reader->flags = CUSTOMPATH_SUPPORT_BACKWARD_SCAN;
	reader->custom_scan_tlist = name_record_fields(
		edit, reader_columns(*subplan_link(edit->stmt, cte->plan_id), relid));
	reader->custom_relids = bms_make_singleton((int) relid);
	reader->custom_private =
		list_make5(makeString(pstrdup(cte->name)), makeInteger(cte->plan_id),
				   makeInteger(cte->param_id), makeBoolean(cte->streams),
				   lookup_plan_store(find_lookup(cte, scan), reader));
	reader->methods = &reader_methods;
	plan_visit_expressions(edit->stmt, &reader->scan.plan, redirect_records, NULL);
	return &reader->scan.plan;
}

static bool
replace_scan(Plan **link, void *context)
{
	PlanEdit *edit = context;

	if (IsA(*link, CteScan))
	{
		CteScan *scan = (CteScan *) *link;
		PlannedCte *cte = plan_edit_find_cte(edit, scan->ctePlanId);

		if (cte->shared)
			*link = make_reader(edit, cte, scan);
	}
	return false;
}

static void
wrap_producer(PlanEdit *edit, const PlannedCte *cte)
{
	Plan **link = subplan_link(edit->stmt, cte->plan_id);
	CustomScan *producer = plan_edit_wrap(edit, *link, &producer_methods);

	producer->custom_private =
		list_make3(makeString(pstrdup(cte->name)), makeInteger(cte->param_id),
				   makeBoolean(is_merged_cte(edit->planning, cte->name)));

	/*
	 * Only the leader runs it.  A Gather would write it out as text for the workers,
	 * which for a long VALUES list takes longer than the statement.
	 */
	if (edit->stmt->parallelModeNeeded)
		producer->scan.plan.parallel_safe = false;
	*link = &producer->scan.plan;
}

void
share_ctes(PlanEdit *edit)
{
	bool any = false;
	ListCell *cell;

	foreach(cell, edit->ctes)
	{
		PlannedCte *cte = lfirst(cell);

		cte->shared = decide_sharing(edit, cte);
		cte->readers = NIL;
		if (cte->shared)
			wrap_producer(edit, cte);
		any |= cte->shared;
	}
	if (any)
		statement_visit_plans(edit->stmt, replace_scan, edit);
}
