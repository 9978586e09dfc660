/*
 * export_functions.c
 *		The SQL functions that export, show, split and run plans.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "storage/sinval.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"

#include "api/statement_text.h"
#include "base/compat.h"
#include "executor/notes.h"
#include "export/dependencies.h"
#include "export/describe.h"
#include "export/encode.h"
#include "export/execute.h"
#include "export/file.h"
#include "export/graph.h"
#include "export/join_part.h"
#include "export/listing.h"
#include "export/native.h"
#include "export/split.h"
#include "verify/verify.h"

SQL_FUNCTION(shared_cte_export);
SQL_FUNCTION(shared_cte_graph);
SQL_FUNCTION(shared_cte_nodes);
SQL_FUNCTION(shared_cte_execute);
SQL_FUNCTION(shared_cte_execute_using);
SQL_FUNCTION(shared_cte_split);

static List *
parameter_types_argument(ArrayType *array)
{
	List *types = NIL;
	Datum *values;
	bool *nulls;
	int count;

	deconstruct_array(array, REGTYPEOID, sizeof(Oid), true, TYPALIGN_INT, &values,
					  &nulls, &count);
	for (int i = 0; i < count; i++)
	{
		Oid type = nulls[i] ? InvalidOid : DatumGetObjectId(values[i]);

		if (!get_typisdefined(type) || get_typtype(type) == TYPTYPE_PSEUDO)
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("parameter $%d must have a concrete type", i + 1));
		types = lappend_oid(types, type);
	}
	return types;
}

static Dag *
plan_and_encode(const char *sql, List *parameter_types)
{
	EncodeRequest request = {.parameter_types = parameter_types};
	List *plans = plan_text_for_export(sql, parameter_types);

	if (list_length(plans) != 1)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot export a statement that rules turn into %d statements",
					   list_length(plans)));

	request.stmt = linitial(plans);
	notes_detach(request.stmt);
	request.findings = verify_plan(request.stmt, NIL);
	return dag_encode(&request);
}

/*
 * The planner's locks do not stop a function from being replaced, or a partition
 * from being attached, before its fingerprint is taken.  So if anything at all has
 * changed meanwhile, we plan again, until the fingerprints that were taken before
 * a plan are the same as those taken after it.
 */
static Dag *
encode_current_plan(const char *sql, List *parameter_types)
{
	Dag *previous = NULL;

	for (;;)
	{
		uint64 invalidations = SharedInvalidMessageCounter;
		Dag *dag = plan_and_encode(sql, parameter_types);

		AcceptInvalidationMessages();
		if (invalidations == SharedInvalidMessageCounter ||
			(previous != NULL && same_dependencies(previous, dag)))
			return dag;
		previous = dag;
	}
}

Datum
shared_cte_export(PG_FUNCTION_ARGS)
{
	char *sql = text_to_cstring(PG_GETARG_TEXT_PP(0));
	List *types =
		PG_NARGS() > 1 ? parameter_types_argument(PG_GETARG_ARRAYTYPE_P(1)) : NIL;

	PG_RETURN_BYTEA_P(dag_write(native_compress(encode_current_plan(sql, types))));
}

static Dag *
plan_argument(FunctionCallInfo fcinfo, int position)
{
	bytea *bytes;

	/* A small compressed value may stand for a huge one. */
	dag_check_size(toast_raw_datum_size(PG_GETARG_DATUM(position)) - VARHDRSZ);
	bytes = PG_GETARG_BYTEA_PP(position);
	return dag_read((const uint8 *) VARDATA_ANY(bytes), VARSIZE_ANY_EXHDR(bytes));
}

static GraphFormat
graph_format(const char *name)
{
	if (pg_strcasecmp(name, "dot") == 0)
		return GRAPH_DOT;
	if (pg_strcasecmp(name, "mermaid") == 0)
		return GRAPH_MERMAID;
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("unrecognized graph format \"%s\"", name),
			errhint("The formats are \"dot\" and \"mermaid\"."));
}

Datum
shared_cte_graph(PG_FUNCTION_ARGS)
{
	GraphFormat format = graph_format(text_to_cstring(PG_GETARG_TEXT_PP(1)));

	PG_RETURN_TEXT_P(cstring_to_text(
		from_record_string(dag_draw(plan_argument(fcinfo, 0), format))));
}

Datum
shared_cte_nodes(PG_FUNCTION_ARGS)
{
	InitMaterializedSRF(fcinfo, 0);
	dag_list_nodes(plan_argument(fcinfo, 0), (ReturnSetInfo *) fcinfo->resultinfo);
	return (Datum) 0;
}

/* A GRANT would hand out the right to read any table and to call any function. */
static void
require_superuser(const char *action)
{
	if (!superuser())
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("must be superuser to %s an exported plan", action),
				errdetail("A plan is trusted code."));
}

static Dag *
trusted_argument(FunctionCallInfo fcinfo, int position, SharedCte__Dag__Content content)
{
	static const char *const names[] = {
		[DAG(CONTENT, WHOLE)] = "a whole plan",
		[DAG(CONTENT, STAGE)] = "a stage",
		[DAG(CONTENT, PART)] = "a part",
	};
	Dag *dag = plan_argument(fcinfo, position);

	if (dag->content != content)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("argument %d must be %s, but is %s", position + 1,
					   names[content], names[dag->content]));

	/* Only a part says which task it is. */
	if (content != DAG(CONTENT, PART))
		dag->task = NULL;
	native_expand(dag);
	return dag;
}

static void
execute_arguments(FunctionCallInfo fcinfo, int plan_count, ArrayType *parameters)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	Dag *dag;

	require_superuser("run");
	if (get_call_result_type(fcinfo, NULL, NULL) != TYPEFUNC_COMPOSITE)
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg(
				"an exported plan must be run in FROM, with a column definition list"));
	InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);

	dag = trusted_argument(fcinfo, 0,
						   plan_count == 1 ? DAG(CONTENT, WHOLE) : DAG(CONTENT, STAGE));
	if (plan_count == 2)
		dag = join_part(dag, trusted_argument(fcinfo, 1, DAG(CONTENT, PART)));
	dag_execute(dag, parameters, result);
}

Datum
shared_cte_execute(PG_FUNCTION_ARGS)
{
	execute_arguments(fcinfo, PG_NARGS(), NULL);
	return (Datum) 0;
}

Datum
shared_cte_execute_using(PG_FUNCTION_ARGS)
{
	execute_arguments(fcinfo, PG_NARGS() - 1, PG_GETARG_ARRAYTYPE_P(PG_NARGS() - 1));
	return (Datum) 0;
}

Datum
shared_cte_split(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	int tasks = PG_GETARG_INT32(1);
	const char *reason;
	List *pieces;

	require_superuser("split");
	if (tasks < 1)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("number of tasks must be at least 1"));
	InitMaterializedSRF(fcinfo, 0);

	pieces =
		dag_split(trusted_argument(fcinfo, 0, DAG(CONTENT, WHOLE)), tasks, &reason);
	for (int task = 1; task < list_length(pieces); task++)
	{
		bool nulls[] = {false, false, false, reason == NULL};
		Datum values[] = {
			Int32GetDatum(task),
			PointerGetDatum(linitial(pieces)),
			PointerGetDatum(list_nth(pieces, task)),
			reason != NULL ? CStringGetTextDatum(reason) : (Datum) 0,
		};

		CHECK_FOR_INTERRUPTS();
		tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
	}
	return (Datum) 0;
}
