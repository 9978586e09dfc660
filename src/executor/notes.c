/*
 * notes.c
 *		A plan node that shows in EXPLAIN how the statement was rewritten.
 *
 * A rewrite may leave no node of ours behind, and before 18 there is no hook
 * for adding to a plan's description that auto_explain also honors.  So the
 * notes travel as an initplan that sets no parameter, and thus never runs.
 */
#include "postgres.h"

#include "compat.h"
#include "catalog/pg_type.h"
#include "nodes/extensible.h"
#include "utils/builtins.h"

#include "decision.h"
#include "executor/notes.h"
#include "plan_walk.h"

/* custom_private is a list of notes, each a list of Strings. */
typedef enum NoteField
{
	NOTE_CTE,
	NOTE_OPTIMIZATION,
	NOTE_DETAIL,
} NoteField;

static void
notes_begin(CustomScanState *node, EState *estate, int eflags)
{
}

static TupleTableSlot *
notes_exec(CustomScanState *node)
{
	return NULL;
}

static void
notes_do_nothing(CustomScanState *node)
{
}

static void
notes_explain(CustomScanState *node, List *ancestors, ExplainState *es)
{
	ListCell *cell;

	ExplainOpenGroup("Rewrites", "Rewrites", false, es);
	foreach(cell, castNode(CustomScan, node->ss.ps.plan)->custom_private)
	{
		const char *cte = strVal(list_nth(lfirst(cell), NOTE_CTE));
		const char *optimization = strVal(list_nth(lfirst(cell), NOTE_OPTIMIZATION));
		const char *detail = strVal(list_nth(lfirst(cell), NOTE_DETAIL));

		if (es->format == EXPLAIN_FORMAT_TEXT)
		{
			ExplainPropertyText(
				"Rewrite",
				psprintf("%s of %s: %s", optimization, quote_identifier(cte), detail),
				es);
			continue;
		}
		ExplainOpenGroup("Rewrite", NULL, true, es);
		ExplainPropertyText("CTE Name", cte, es);
		ExplainPropertyText("Optimization", optimization, es);
		ExplainPropertyText("Detail", detail, es);
		ExplainCloseGroup("Rewrite", NULL, true, es);
	}
	ExplainCloseGroup("Rewrites", "Rewrites", false, es);
}

static const CustomExecMethods notes_exec_methods = {
	.CustomName = "SharedCteNotes",
	.BeginCustomScan = notes_begin,
	.ExecCustomScan = notes_exec,
	.EndCustomScan = notes_do_nothing,
	.ReScanCustomScan = notes_do_nothing,
	.ExplainCustomScan = notes_explain,
};

Node *
notes_create_state(CustomScan *scan)
{
	CustomScanState *state = makeNode(CustomScanState);

	state->methods = &notes_exec_methods;
	return (Node *) state;
}

static const CustomScanMethods notes_methods = {
	.CustomName = "SharedCteNotes",
	.CreateCustomScanState = notes_create_state,
};

void
notes_register(void)
{
	RegisterCustomScanMethods(&notes_methods);
}

/* These optimizations show as plan nodes of their own. */
static bool
needs_note(const Decision *decision)
{
	return decision->applied && decision->optimization != OPT_SHARING &&
		   decision->optimization != OPT_LOOKUP &&
		   decision->optimization != OPT_MEMOIZE &&
		   decision->optimization != OPT_PARALLEL &&
		   decision->optimization != OPT_CACHING;
}

static bool
raise_to_node_id(Plan **link, void *context)
{
	int *highest = context;

	*highest = Max(*highest, (*link)->plan_node_id);
	return false;
}

void
notes_attach(PlannedStmt *stmt, List *decisions)
{
	List *notes = NIL;
	int highest_node_id = 0;
	CustomScan *node;
	SubPlan *initplan;
	ListCell *cell;

	foreach(cell, decisions)
	{
		Decision *decision = lfirst(cell);
		const char *optimization = optimization_name(decision->optimization);

		if (needs_note(decision))
			notes = lappend(notes, list_make3(makeString(pstrdup(decision->cte)),
											  makeString(pstrdup(optimization)),
											  makeString(pstrdup(decision->detail))));
	}
	if (notes == NIL)
		return;

	statement_visit_plans(stmt, raise_to_node_id, &highest_node_id);
	node = makeNode(CustomScan);
	node->scan.plan.plan_node_id = highest_node_id + 1;
	node->custom_private = notes;
	node->methods = &notes_methods;
	stmt->subplans = lappend(stmt->subplans, node);

	initplan = makeNode(SubPlan);
	initplan->subLinkType = CTE_SUBLINK;
	initplan->plan_id = list_length(stmt->subplans);
	initplan->plan_name = pstrdup("shared_cte");
	initplan->firstColType = VOIDOID;
	initplan->firstColTypmod = -1;
	stmt->planTree->initPlan = lappend(stmt->planTree->initPlan, initplan);
}

void
notes_detach(PlannedStmt *stmt)
{
	ListCell *cell;

	foreach(cell, stmt->planTree->initPlan)
	{
		Plan **link = subplan_link(stmt, lfirst_node(SubPlan, cell)->plan_id);

		if (*link != NULL && IsA(*link, CustomScan) &&
			((CustomScan *) *link)->methods == &notes_methods)
		{
			*link = NULL;
			stmt->planTree->initPlan =
				foreach_delete_current(stmt->planTree->initPlan, cell);
		}
	}
}
