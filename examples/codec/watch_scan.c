/*
 * watch_scan.c
 *		An example of a custom scan that has a codec for shared_cte.
 *
 * Once this is loaded, each scan whose filter uses a run-time parameter is wrapped
 * in a WatchScan, which reports the parameter's value whenever the scan starts.
 * So the plan has the parameter twice: bare in the filter, and in private data.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "libpq/pqformat.h"
#include "nodes/extensible.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "shared_cte.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

/* The items of custom_private.  Only a decoded scan has the last two. */
typedef enum WatchField
{
	WATCH_PARAMETER, /* Param */
	WATCH_ORIGIN,	 /* String: what the codec was told */
	WATCH_CHILD,	 /* Plan */
} WatchField;

typedef struct WatchState
{
	CustomScanState css;
	ExprState *parameter;
	bool has_reported;
} WatchState;

static set_rel_pathlist_hook_type next_hook;

/*
 * The codec.  It hands the parameter and the child to the active encoder, and so
 * gets back the very objects that the rest of the decoded plan uses.
 */

static void
watch_encode(SharedCteEncoder *encoder, const Scan *scan, StringInfo blob)
{
	const CustomScan *watch = (const CustomScan *) scan;
	ListCell *cell;

	pq_sendint32(blob, encoder->expression(encoder, linitial(watch->custom_private)));
	pq_sendint32(blob, encoder->plan(encoder, linitial(watch->custom_plans)));

	/* A real scan might keep only the data that these partitions need. */
	appendStringInfo(blob, "task %d", encoder->task);
	foreach(cell, encoder->partitions)
		appendStringInfo(blob, ", %s", get_rel_name(lfirst_oid(cell)));
}

static List *
watch_decode(SharedCteDecoder *decoder, StringInfo blob)
{
	Expr *parameter = decoder->expression(decoder, pq_getmsgint(blob, 4));
	Plan *child = decoder->plan(decoder, pq_getmsgint(blob, 4));

	return list_make3(parameter, makeString(blob->data + blob->cursor), child);
}

static const SharedCteCodec watch_codec = {
	.scan_type = T_CustomScan,
	.name = "WatchScan",
	.encode = watch_encode,
	.decode = watch_decode,
};

/* The rest is an ordinary custom scan. */

static bool
find_parameter(Node *node, void *found)
{
	if (node == NULL)
		return false;
	if (!IsA(node, Param))
		return expression_tree_walker(node, find_parameter, found);
	*(Node **) found = node;
	return true;
}

static bool
shares_with_plan(const CustomScan *scan)
{
	Plan *child = linitial(scan->custom_plans);
	Node *bare = NULL;

	find_parameter((Node *) child->qual, &bare);
	return bare == list_nth(scan->custom_private, WATCH_PARAMETER) &&
		   child == list_nth(scan->custom_private, WATCH_CHILD);
}

static void
report(WatchState *state)
{
	const CustomScan *scan = (CustomScan *) state->css.ss.ps.plan;
	bool is_null;
	Datum value =
		ExecEvalExpr(state->parameter, state->css.ss.ps.ps_ExprContext, &is_null);
	Oid output;
	bool is_varlena;
	const char *text;

	getTypeOutputInfo(exprType((Node *) state->parameter->expr), &output, &is_varlena);
	text = is_null ? "NULL" : OidOutputFunctionCall(output, value);

	if (list_length(scan->custom_private) <= WATCH_ORIGIN)
		ereport(NOTICE, errmsg("parameter is %s", text));
	else
		ereport(NOTICE, errmsg("parameter is %s, in %s; encoded for %s", text,
							   shares_with_plan(scan) ? "one object" : "a copy",
							   strVal(list_nth(scan->custom_private, WATCH_ORIGIN))));
	state->has_reported = true;
}

static void
watch_begin(CustomScanState *node, EState *estate, int eflags)
{
	const CustomScan *scan = (CustomScan *) node->ss.ps.plan;

	node->custom_ps =
		list_make1(ExecInitNode(linitial(scan->custom_plans), estate, eflags));
	((WatchState *) node)->parameter =
		ExecInitExpr(list_nth(scan->custom_private, WATCH_PARAMETER), &node->ss.ps);
}

static TupleTableSlot *
watch_next(ScanState *node)
{
	WatchState *state = (WatchState *) node;
	TupleTableSlot *row;

	if (!state->has_reported)
		report(state);
	row = ExecProcNode(linitial(state->css.custom_ps));
	return TupIsNull(row) ? NULL : ExecCopySlot(node->ss_ScanTupleSlot, row);
}

static bool
watch_recheck(ScanState *node, TupleTableSlot *slot)
{
	return true;
}

static TupleTableSlot *
watch_exec(CustomScanState *node)
{
	return ExecScan(&node->ss, watch_next, watch_recheck);
}

static void
watch_end(CustomScanState *node)
{
	ExecEndNode(linitial(node->custom_ps));
}

static void
watch_rescan(CustomScanState *node)
{
	PlanState *child = linitial(node->custom_ps);

	((WatchState *) node)->has_reported = false;
	UpdateChangedParamSet(child, node->ss.ps.chgParam);
	ExecReScan(child);
}

static const CustomExecMethods watch_exec_methods = {
	.CustomName = "WatchScan",
	.BeginCustomScan = watch_begin,
	.ExecCustomScan = watch_exec,
	.EndCustomScan = watch_end,
	.ReScanCustomScan = watch_rescan,
};

static Node *
watch_create_state(CustomScan *scan)
{
	WatchState *state = (WatchState *) newNode(sizeof(WatchState), T_CustomScanState);

	state->css.methods = &watch_exec_methods;
	return (Node *) state;
}

static const CustomScanMethods watch_scan_methods = {
	.CustomName = "WatchScan",
	.CreateCustomScanState = watch_create_state,
};

/* The child tests the clauses. */
static Plan *
watch_plan(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *target_list,
		   List *clauses, List *children)
{
	CustomScan *scan = makeNode(CustomScan);

	scan->scan.plan.targetlist = target_list;
	scan->custom_scan_tlist = list_copy_deep(((Plan *) linitial(children))->targetlist);
	scan->custom_plans = children;
	scan->custom_private = path->custom_private;
	scan->methods = &watch_scan_methods;
	return &scan->scan.plan;
}

static const CustomPathMethods watch_path_methods = {
	.CustomName = "WatchScan",
	.PlanCustomPath = watch_plan,
};

static void
watch_paths(PlannerInfo *root, RelOptInfo *rel, Index rti, RangeTblEntry *rte)
{
	Node *parameter = NULL;
	ListCell *cell;

	if (next_hook != NULL)
		next_hook(root, rel, rti, rte);
	if (root->parse->commandType != CMD_SELECT || root->rowMarks != NIL ||
		!find_parameter((Node *) extract_actual_clauses(rel->baserestrictinfo, false),
						&parameter))
		return;

	foreach(cell, rel->pathlist)
	{
		Path *child = lfirst(cell);
		CustomPath *path;

		if (child->pathtype != T_SeqScan)
			continue;
		path = makeNode(CustomPath);
		path->path = *child;
		path->path.type = T_CustomPath;
		path->path.pathtype = T_CustomScan;
		path->path.parallel_safe = false;
		path->custom_paths = list_make1(child);
		path->custom_private = list_make1(copyObject(parameter));
		path->methods = &watch_path_methods;
		lfirst(cell) = path;
	}
}

void
_PG_init(void)
{
	static bool register_codec = true;

	DefineCustomBoolVariable("watch_scan.register_codec",
							 "Turn this off before loading to see what a codec is for.",
							 NULL, &register_codec, true, PGC_USERSET, 0, NULL, NULL,
							 NULL);
	if (register_codec)
		shared_cte_register_codec(&watch_codec);

	RegisterCustomScanMethods(&watch_scan_methods);
	next_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = watch_paths;
}
