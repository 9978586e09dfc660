/*
 * notes.c
 *		A plan node that shows in EXPLAIN how the statement was rewritten.
 *
 * A rewrite may leave no node of ours behind, and before 18 there is no hook
 * for adding to a plan's description that auto_explain also honors.  So the
 * notes travel as an initplan that sets no parameter, and thus never runs.
 */
#include "postgres.h"

#include "base/compat.h"
#include "catalog/pg_type.h"
#include "nodes/extensible.h"
#include "utils/builtins.h"

#include "base/plan_kinds.h"
#include "base/plan_walker.h"
#include "executor/explain_keys.h"
#include "executor/notes.h"

/* custom_private is a list of notes, each a list of three Strings and a Boolean. */
typedef enum NoteField
{
	NOTE_CTE,
	NOTE_OPTIMIZATION,
	NOTE_DETAIL,
	NOTE_IS_MINOR,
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

static List *
notes_to_show(CustomScanState *node, const ExplainState *es)
{
	List *notes = NIL;
	ListCell *cell;

	foreach(cell, castNode(CustomScan, node->ss.ps.plan)->custom_private)
	{
		if (!explain_is_terse(es) || !boolVal(list_nth(lfirst(cell), NOTE_IS_MINOR)))
			notes = lappend(notes, lfirst(cell));
	}
	return notes;
}

/*
 * Core has printed a line with the initplan's name and one with the node's before it
 * calls us, and there is no earlier moment at which to tell it not to.
 */
static void
erase_heading(StringInfo text)
{
	for (int line = 0; line < 2; line++)
	{
		Assert(text->len > 0 && text->data[text->len - 1] == '\n');
		do
			text->len--;
		while (text->len > 0 && text->data[text->len - 1] != '\n');
	}
	text->data[text->len] = '\0';
}

static void
notes_explain(CustomScanState *node, List *ancestors, ExplainState *es)
{
	List *notes = notes_to_show(node, es);
	ListCell *cell;

	if (notes == NIL && explain_is_terse(es))
		erase_heading(es->str);

	ExplainOpenGroup("Rewrites", "Rewrites", false, es);
	foreach(cell, notes)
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

const CustomScanMethods notes_methods = {
	.CustomName = "SharedCteNotes",
	.CreateCustomScanState = notes_create_state,
};

void
notes_register(void)
{
	RegisterCustomScanMethods(&notes_methods);
}

void
notes_detach(PlannedStmt *stmt)
{
	ListCell *cell;

	foreach(cell, stmt->planTree->initPlan)
	{
		Plan **link = subplan_link(stmt, lfirst_node(SubPlan, cell)->plan_id);

		if (*link != NULL && is_custom(*link, &notes_methods))
		{
			*link = NULL;
			stmt->planTree->initPlan =
				foreach_delete_current(stmt->planTree->initPlan, cell);
		}
	}
}
