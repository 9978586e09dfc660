/*
 * execute.c
 *		Running an exported plan.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_type.h"
#include "executor/tstoreReceiver.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"

#include "base/compat.h"
#include "export/decode.h"
#include "export/execute.h"
#include "export/origin.h"

static ParamListInfo
bind_parameters(List *types, ArrayType *array)
{
	Datum *texts = NULL;
	bool *nulls = NULL;
	int count = 0;
	ParamListInfo parameters;

	if (array != NULL)
		deconstruct_array(array, TEXTOID, -1, false, TYPALIGN_INT, &texts, &nulls,
						  &count);
	if (count != list_length(types))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("wrong number of parameters for the exported plan"),
				errdetail("It takes %d, and was given %d.", list_length(types), count),
				array == NULL ? errhint("Pass them to shared_cte_execute_using.") : 0);

	parameters = makeParamList(count);
	for (int i = 0; i < count; i++)
	{
		ParamExternData *parameter = &parameters->params[i];
		Oid input;
		Oid input_argument;

		parameter->ptype = list_nth_oid(types, i);
		parameter->pflags = PARAM_FLAG_CONST;
		parameter->isnull = nulls[i];
		getTypeInputInfo(parameter->ptype, &input, &input_argument);
		parameter->value = OidInputFunctionCall(
			input, nulls[i] ? NULL : TextDatumGetCString(texts[i]), input_argument, -1);
	}
	return parameters;
}

static char *
column_definitions(TupleDesc columns)
{
	StringInfoData text;

	initStringInfo(&text);
	for (int i = 0; i < columns->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(columns, i);

		appendStringInfo(&text, "%s%s %s", i > 0 ? ", " : "",
						 quote_identifier(NameStr(column->attname)),
						 format_type_with_typemod(column->atttypid, column->atttypmod));
	}
	return text.data;
}

static bool
columns_match(TupleDesc actual, TupleDesc declared)
{
	for (int i = 0; i < Min(actual->natts, declared->natts); i++)
	{
		Form_pg_attribute have = TupleDescAttr(actual, i);
		Form_pg_attribute want = TupleDescAttr(declared, i);

		if (have->atttypid != want->atttypid ||
			(want->atttypmod >= 0 && have->atttypmod != want->atttypmod))
			return false;
	}
	return actual->natts == declared->natts;
}

static void
run_plan(PlannedStmt *stmt, ParamListInfo parameters, ReturnSetInfo *result)
{
	DestReceiver *receiver = CreateDestReceiver(DestTuplestore);
	QueryDesc *query;

	SetTuplestoreDestReceiverParams(receiver, result->setResult,
									result->econtext->ecxt_per_query_memory, false,
									NULL, NULL);

	/* As for a query in any volatile function, the snapshot comes after the locks. */
	CommandCounterIncrement();
	PushCopiedSnapshot(GetTransactionSnapshot());
	UpdateActiveSnapshotCommandId();

	query = CreateQueryDesc(stmt, "<exported plan>", GetActiveSnapshot(),
							InvalidSnapshot, receiver, parameters, NULL, 0);
	ExecutorStart(query, 0);
	if (!columns_match(query->tupDesc, result->setDesc))
		ereport(
			ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
			errmsg("column definition list does not match the exported plan"),
			errdetail("The plan returns (%s).", column_definitions(query->tupDesc)));
	run_executor_once(query);
	ExecutorFinish(query);
	ExecutorEnd(query);
	FreeQueryDesc(query);

	PopActiveSnapshot();
	receiver->rDestroy(receiver);
}

void
dag_execute(const Dag *dag, ArrayType *parameters, ReturnSetInfo *result)
{
	PlannedStmt *stmt = dag_decode(dag);
	int settings_level = adopt_settings(dag->origin);

	run_plan(stmt, bind_parameters(dag_parameter_types(dag), parameters), result);
	AtEOXact_GUC(true, settings_level);
}
