/*
 * sql_functions.c
 *		The extension's SQL functions.
 */
#include "postgres.h"

#include <math.h>

#include "access/xact.h"
#include "base/compat.h"
#include "commands/dbcommands.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/varlena.h"

#include "api/advice.h"
#include "api/statement_text.h"
#include "base/attempt.h"
#include "context/decision.h"

SQL_FUNCTION(shared_cte_decisions);
SQL_FUNCTION(shared_cte_reasons);
SQL_FUNCTION(shared_cte_advice);
SQL_FUNCTION(shared_cte_recorded_advice);
SQL_FUNCTION(shared_cte_welcome);

typedef struct Row
{
	int width;
	Datum values[8];
	bool nulls[8];
} Row;

static void
add_text(Row *row, const char *text)
{
	row->nulls[row->width] = text == NULL;
	row->values[row->width++] = text ? CStringGetTextDatum(text) : (Datum) 0;
}

static void
return_row(ReturnSetInfo *result, Row *row)
{
	Assert(row->width == result->setDesc->natts);
	tuplestore_putvalues(result->setResult, result->setDesc, row->values, row->nulls);
}

static void
return_decision(ReturnSetInfo *result, const Decision *decision, bool with_code)
{
	Row row = {0};

	add_text(&row, decision->cte);
	add_text(&row, optimization_name(decision->optimization));
	row.values[row.width++] = BoolGetDatum(decision->applied);
	if (with_code)
	{
		add_text(&row, reason_code_name(decision->code));
		add_text(&row, decision->culprit);
	}
	add_text(&row, decision->detail);
	return_row(result, &row);
}

static Datum
return_decisions(FunctionCallInfo fcinfo, bool with_codes)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	List *decisions;
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	plan_statement_text(text_to_cstring(PG_GETARG_TEXT_PP(0)), &decisions);
	foreach(cell, decisions)
		return_decision(result, lfirst(cell), with_codes);

	return (Datum) 0;
}

Datum
shared_cte_decisions(PG_FUNCTION_ARGS)
{
	return return_decisions(fcinfo, false);
}

Datum
shared_cte_reasons(PG_FUNCTION_ARGS)
{
	return return_decisions(fcinfo, true);
}

static Datum
return_advice(ReturnSetInfo *result, List *items)
{
	ListCell *cell;

	foreach(cell, items)
	{
		const Advice *advice = lfirst(cell);
		const Decision *decision = advice->decision;
		Row row = {0};

		add_text(&row, advice->ctes);
		add_text(&row, advice->optimizations);
		row.values[row.width++] = BoolGetDatum(decision->applied);
		add_text(&row, reason_code_name(decision->code));
		add_text(&row, decision->culprit);
		add_text(&row, decision->detail);
		add_text(&row, reason_code_advice(decision->code));
		row.values[row.width++] = Float8GetDatum(rint(advice->cost));
		return_row(result, &row);
	}
	return (Datum) 0;
}

Datum
shared_cte_advice(PG_FUNCTION_ARGS)
{
	InitMaterializedSRF(fcinfo, 0);
	return return_advice((ReturnSetInfo *) fcinfo->resultinfo,
						 advise(text_to_cstring(PG_GETARG_TEXT_PP(0)), InvalidOid));
}

static Datum
return_failure(ReturnSetInfo *result, const char *message)
{
	Row row = {0};

	add_text(&row, NULL);
	add_text(&row, NULL);
	row.nulls[row.width++] = true;
	add_text(&row, "cannot_plan");
	add_text(&row, NULL);
	add_text(&row, message);
	add_text(&row, NULL);
	row.nulls[row.width++] = true;
	return_row(result, &row);
	return (Datum) 0;
}

typedef struct RecordedText
{
	const char *sql;
	Oid role;
	List *advice;
} RecordedText;

static void
advise_on_recorded_text(void *argument)
{
	RecordedText *recorded = argument;

	/* This lasts only as long as the subtransaction. */
	XactReadOnly = true;
	recorded->advice = advise(recorded->sql, recorded->role);
}

/*
 * For the rows of pg_stat_statements, of which no single one may end the caller's
 * statement.  Nor may their locks add up.
 */
Datum
shared_cte_recorded_advice(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	RecordedText recorded = {.role = GetUserId()};
	ErrorData *error;

	InitMaterializedSRF(fcinfo, 0);
	if (PG_ARGISNULL(0))
		return return_failure(result, "its text is not known");
	recorded.sql = text_to_cstring(PG_GETARG_TEXT_PP(0));
	if (strcmp(recorded.sql, "<insufficient privilege>") == 0)
		return return_failure(result, "its text is hidden from this role");
	if (!PG_ARGISNULL(1) && PG_GETARG_OID(1) != MyDatabaseId)
		return return_failure(result, "it belongs to another database");
	if (!PG_ARGISNULL(2))
		recorded.role = PG_GETARG_OID(2);

	/* Planning it as the caller would lend the caller's rights to its functions. */
	if (!OidIsValid(recorded.role) || !member_can_set_role(GetUserId(), recorded.role))
		return return_failure(result,
							  "it belongs to a role that this one cannot become");

	error = attempt_and_undo(advise_on_recorded_text, &recorded);
	return error ? return_failure(result, error->message)
				 : return_advice(result, recorded.advice);
}

static List *
library_names(const char *setting)
{
	List *names;

	if (setting == NULL || !SplitDirectoriesString(pstrdup(setting), ',', &names))
		return NIL;
	return names;
}

static bool
preloads_us(const char *setting)
{
	ListCell *cell;

	foreach(cell, library_names(setting))
	{
		const char *name = lfirst(cell);
		const char *separator = last_dir_separator(name);

		if (separator != NULL)
			name = separator + 1;
		if (strcmp(name, "shared_cte") == 0 || strcmp(name, "shared_cte" DLSUFFIX) == 0)
			return true;
	}
	return false;
}

/*
 * Called by CREATE EXTENSION, which thereby loads the library.  Later
 * connections will not, so tell the user how to arrange that.
 */
Datum
shared_cte_welcome(PG_FUNCTION_ARGS)
{
	StringInfoData libraries;
	ListCell *cell;

	if (preloads_us(shared_preload_libraries_string) ||
		preloads_us(session_preload_libraries_string))
		PG_RETURN_VOID();

	/* The statement must not drop the libraries that are preloaded already. */
	initStringInfo(&libraries);
	foreach(cell, library_names(session_preload_libraries_string))
		appendStringInfo(&libraries, "%s, ", quote_literal_cstr(lfirst(cell)));

	/* An extension's script hides anything below WARNING, except INFO. */
	ereport(
		INFO, errmsg("shared_cte is active in this connection only"),
		errhint(
			"For later connections, run: ALTER DATABASE %s SET session_preload_libraries = %s'shared_cte';",
			quote_identifier(get_database_name(MyDatabaseId)), libraries.data));
	PG_RETURN_VOID();
}
