/*
 * edited_plans.c
 *		For the tests only: damages plans, and shows what the validator makes of them.
 *
 * The damaged plans are never run.
 */
#include "postgres.h"

#include "base/compat.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "nodes/extensible.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "tcop/tcopprot.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/typcache.h"

#include "base/plan_walker.h"
#include "verify/verify.h"

SQL_FUNCTION(edited_plan);
SQL_FUNCTION(last_join_type);

#define UNUSED_NODE_ID 1000

/* One edit to one node. */
typedef struct Edit
{
	PlannedStmt *stmt;
	Plan *node;
	int argument;
	List *divisions;
} Edit;

typedef struct Replacement
{
	Plan *old;
	Plan *new;
} Replacement;

static bool
replace_link(Plan **link, void *context)
{
	Replacement *replacement = context;

	if (*link != replacement->old)
		return false;
	*link = replacement->new;
	return true;
}

static void
replace(Edit *edit, Plan *old, Plan *new)
{
	statement_visit_plans(edit->stmt, replace_link, &(Replacement){old, new});
}

static void
wrap(Edit *edit, Plan *wrapper)
{
	replace(edit, edit->node, wrapper);
	wrapper->lefttree = edit->node;
	wrapper->plan_node_id = UNUSED_NODE_ID + edit->node->plan_node_id;
	wrapper->allParam = edit->node->allParam;
}

static void
remove_node(Edit *edit)
{
	replace(edit, edit->node, edit->node->lefttree);
}

static void
put_gather_above(Edit *edit)
{
	Gather *gather = makeNode(Gather);

	gather->num_workers = 2;
	gather->single_copy = edit->argument == 1;
	wrap(edit, &gather->plan);
}

static void
put_stranger_above(Edit *edit)
{
	static const CustomScanMethods methods = {.CustomName = "Stranger"};
	CustomScan *scan = makeNode(CustomScan);

	scan->methods = &methods;
	wrap(edit, &scan->scan.plan);
}

static void
put_limit_above(Edit *edit)
{
	Limit *limit = makeNode(Limit);

	limit->limitOption = LIMIT_OPTION_COUNT;
	limit->limitCount =
		(Node *) makeConst(INT8OID, -1, InvalidOid, sizeof(int64),
						   Int64GetDatum(edit->argument), false, FLOAT8PASSBYVAL);
	wrap(edit, &limit->plan);
}

static void
set_parallel_aware(Edit *edit)
{
	edit->node->parallel_aware = edit->argument != 0;
}

static void
set_parallel_safe(Edit *edit)
{
	edit->node->parallel_safe = edit->argument != 0;
}

static void
set_node_id(Edit *edit)
{
	edit->node->plan_node_id = edit->argument;
}

static void
set_join_type(Edit *edit)
{
	((Join *) edit->node)->jointype = (JoinType) edit->argument;
}

static void
forget_initplans(Edit *edit)
{
	edit->node->initPlan = NIL;
}

static void
forget_subplans(Edit *edit)
{
	edit->stmt->subplans = NIL;
}

static void
forget_parameters(Edit *edit)
{
	if (IsA(edit->node, NestLoop))
		((NestLoop *) edit->node)->nestParams = NIL;
	else if (IsA(edit->node, Gather))
		((Gather *) edit->node)->initParam = NULL;
	else
		edit->node->allParam = edit->node->extParam = NULL;
}

static void
keep_inner_input(Edit *edit)
{
	replace(edit, edit->node, edit->node->righttree);
}

static TargetEntry *
first_column_of_table(const Plan *plan)
{
	ListCell *cell;

	foreach(cell, plan->targetlist)
	{
		TargetEntry *entry = lfirst(cell);

		if (IsA(entry->expr, Var) && ((Var *) entry->expr)->varattnosyn == 1)
			return entry;
	}
	elog(ERROR, "node does not return its table's first column");
}

/* The argument is the scheme, or 0 if there is no key. */
static void
divide(Edit *edit)
{
	TargetEntry *entry = first_column_of_table(edit->node);
	Node *column = (Node *) entry->expr;
	Division *division = palloc(sizeof(Division));
	DivisionKey *key = palloc(sizeof(DivisionKey));

	key->column = entry->resno;
	key->equality = lookup_type_cache(exprType(column), TYPECACHE_EQ_OPR)->eq_opr;
	key->collation = exprCollation(column);
	division->plan_node_id = edit->node->plan_node_id;
	division->keys = edit->argument != 0 ? list_make1(key) : NIL;
	division->scheme = edit->argument;
	edit->divisions = lappend(edit->divisions, division);
}

static const struct
{
	const char *name;
	void (*apply)(Edit *edit);
} actions[] = {
	{"divide", divide},
	{"forget initplans", forget_initplans},
	{"forget parameters", forget_parameters},
	{"forget subplans", forget_subplans},
	{"gather above", put_gather_above},
	{"id", set_node_id},
	{"join type", set_join_type},
	{"keep inner", keep_inner_input},
	{"limit above", put_limit_above},
	{"parallel aware", set_parallel_aware},
	{"parallel safe", set_parallel_safe},
	{"remove", remove_node},
	{"stranger above", put_stranger_above},
};

/* "Seq Scan" is the first such node, parents first, and "Seq Scan#2" the second. */
static Plan *
find_node(PlannedStmt *stmt, char *name)
{
	char *mark = strchr(name, '#');
	int remaining = mark ? pg_strtoint32(mark + 1) : 1;
	ListCell *cell;

	if (mark != NULL)
		*mark = '\0';
	foreach(cell, verify_plan(stmt, NIL))
	{
		Finding *finding = lfirst(cell);

		if (strcmp(finding_node_name(finding), name) == 0 && --remaining == 0)
			return finding->plan;
	}
	elog(ERROR, "plan has too few \"%s\" nodes", name);
}

/* The form is "node: action" or "node: action=number". */
static void
apply_edit(Edit *edit, char *description)
{
	char *action = strstr(description, ": ");
	char *equals = strchr(description, '=');

	if (action == NULL)
		elog(ERROR, "edit \"%s\" has no action", description);
	*action = '\0';
	action += strlen(": ");
	edit->argument = equals ? pg_strtoint32(equals + 1) : 0;
	if (equals != NULL)
		*equals = '\0';
	edit->node = find_node(edit->stmt, description);

	for (size_t i = 0; i < lengthof(actions); i++)
	{
		if (strcmp(action, actions[i].name) == 0)
		{
			actions[i].apply(edit);
			return;
		}
	}
	elog(ERROR, "unrecognized action \"%s\"", action);
}

/* edited_plan(query text, edits text[], OUT node, OUT distribution, OUT broken_rule) */
Datum
edited_plan(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	char *sql = text_to_cstring(PG_GETARG_TEXT_PP(0));
	ArrayIterator edits = array_create_iterator(PG_GETARG_ARRAYTYPE_P(1), 0, NULL);
	List *queries = pg_analyze_and_rewrite_fixedparams(linitial(pg_parse_query(sql)),
													   sql, NULL, 0, NULL);
	Edit edit = {pg_plan_query(linitial(queries), sql, CURSOR_OPT_PARALLEL_OK, NULL)};
	Datum description;
	bool isnull;
	ListCell *cell;

	while (array_iterate(edits, &description, &isnull) && !isnull)
		apply_edit(&edit, TextDatumGetCString(description));

	InitMaterializedSRF(fcinfo, 0);
	foreach(cell, verify_plan(edit.stmt, edit.divisions))
	{
		Finding *finding = lfirst(cell);
		bool valid = finding->violation == VIOLATION_NONE;
		bool nulls[3] = {false, false, valid};
		Datum values[3] = {
			CStringGetTextDatum(finding_node_name(finding)),
			CStringGetTextDatum(distribution_name(finding->distribution)),
			valid ? (Datum) 0 : CStringGetTextDatum(violation_rule(finding->violation)),
		};

		tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
	}
	return (Datum) 0;
}

/* The types after this one are for the planner's own use. */
Datum
last_join_type(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT32(JOIN_UNIQUE_OUTER - 1);
}
