/*
 * stand_in.c
 *		For the tests only: a planner that imitates other extensions.
 *
 * It is installed only if the library is preloaded, and each imitation has a setting.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "nodes/extensible.h"
#include "nodes/makefuncs.h"
#include "optimizer/planner.h"
#include "utils/guc.h"

#include "base/plan_walker.h"
#include "stand_in.h"

static planner_hook_type next_planner;

static bool announces;
static bool owns_all;
static bool owns_inlined;
static bool obeys_hints;
static bool has_hint_table;
static bool wraps_as_known;
static bool wraps_as_unknown;

static void
wrapper_begin(CustomScanState *node, EState *estate, int eflags)
{
	Plan *child = linitial(((CustomScan *) node->ss.ps.plan)->custom_plans);

	if (!IsA(child, SeqScan) && !IsA(child, ModifyTable))
		elog(ERROR, "the stand-in's node has lost its child");
	node->custom_ps = list_make1(ExecInitNode(child, estate, eflags));
}

static TupleTableSlot *
wrapper_exec(CustomScanState *node)
{
	TupleTableSlot *row = ExecProcNode(linitial(node->custom_ps));

	return TupIsNull(row) ? NULL : ExecCopySlot(node->ss.ps.ps_ResultTupleSlot, row);
}

static void
wrapper_rescan(CustomScanState *node)
{
	if (node->ss.ps.chgParam != NULL)
		UpdateChangedParamSet(linitial(node->custom_ps), node->ss.ps.chgParam);
	ExecReScan(linitial(node->custom_ps));
}

static void
wrapper_end(CustomScanState *node)
{
	ExecEndNode(linitial(node->custom_ps));
}

static Node *
wrapper_create_state(CustomScan *scan)
{
	static const CustomExecMethods methods = {
		.CustomName = "StandIn",
		.BeginCustomScan = wrapper_begin,
		.ExecCustomScan = wrapper_exec,
		.EndCustomScan = wrapper_end,
		.ReScanCustomScan = wrapper_rescan,
	};
	CustomScanState *state = makeNode(CustomScanState);

	state->methods = &methods;
	return (Node *) state;
}

/* Like TimescaleDB, puts nodes over scans and ModifyTables, and reuses their ids. */
static bool
wrap(Plan **link, void *context)
{
	static const CustomScanMethods known = {"ChunkAppend", wrapper_create_state};
	static const CustomScanMethods unknown = {"StandIn", wrapper_create_state};
	CustomScan *wrapper;
	ListCell *cell;

	if (!IsA(*link, SeqScan) && !IsA(*link, ModifyTable))
		return false;

	wrapper = makeNode(CustomScan);
	wrapper->scan.plan = (Plan){
		.type = T_CustomScan,
		.startup_cost = (*link)->startup_cost,
		.total_cost = (*link)->total_cost,
		.plan_rows = (*link)->plan_rows,
		.plan_node_id = (*link)->plan_node_id,
		.extParam = bms_copy((*link)->extParam),
		.allParam = bms_copy((*link)->extParam),
	};
	foreach(cell, (*link)->targetlist)
	{
		TargetEntry *entry = flatCopyTargetEntry(lfirst(cell));

		entry->expr = (Expr *) makeVarFromTargetEntry(INDEX_VAR, entry);
		wrapper->scan.plan.targetlist = lappend(wrapper->scan.plan.targetlist, entry);
	}
	wrapper->custom_scan_tlist = (*link)->targetlist;
	wrapper->custom_plans = list_make1(*link);
	wrapper->methods = wraps_as_known && IsA(*link, SeqScan) ? &known : &unknown;
	*link = &wrapper->scan.plan;
	return false;
}

/* Like pg_hint_plan, obeys a comment that begins with "+ Set(name value)". */
static void
apply_hint(const char *text)
{
	const char *hint = text != NULL ? strstr(text, "/*+") : NULL;
	char name[64];
	char value[64];

	if (hint != NULL && sscanf(hint, "/*+ Set(%63s %63[^)])", name, value) == 2)
		set_config_option(name, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE,
						  true, 0, false);
}

static PlannedStmt *
stand_in_planner(Query *query, const char *text, int options, ParamListInfo parameters)
{
	bool owns = owns_all || (owns_inlined && query->cteList == NIL);
	int nest_level = NewGUCNestLevel();
	PlannedStmt *stmt;

	if (announces)
		elog(WARNING, "the stand-in plans");
	if (obeys_hints)
		apply_hint(text);
	stmt = next_planner(query, text, options, parameters);
	AtEOXact_GUC(true, nest_level);

	if (wraps_as_known || wraps_as_unknown)
		statement_visit_plans(stmt, wrap, NULL);

	/* Like Citus, lets core plan the statement, and returns a plan of its own. */
	return owns ? copyObject(stmt) : stmt;
}

static void
define_switch(const char *name, bool *variable)
{
	DefineCustomBoolVariable(name, "For tests.", NULL, variable, false, PGC_USERSET, 0,
							 NULL, NULL, NULL);
}

void
stand_in_install(void)
{
	define_switch("stand_in.announces", &announces);
	define_switch("stand_in.owns_all", &owns_all);
	define_switch("stand_in.owns_inlined", &owns_inlined);
	define_switch("stand_in.wraps_as_known", &wraps_as_known);
	define_switch("stand_in.wraps_as_unknown", &wraps_as_unknown);
	define_switch("pg_hint_plan.enable_hint", &obeys_hints);
	define_switch("pg_hint_plan.enable_hint_table", &has_hint_table);

	next_planner = planner_hook ? planner_hook : standard_planner;
	planner_hook = stand_in_planner;
}
