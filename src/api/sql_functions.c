/*
 * sql_functions.c
 *		The extension's SQL functions.
 */
#include "postgres.h"

#include "base/compat.h"
#include "commands/dbcommands.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/varlena.h"

#include "api/statement_text.h"
#include "base/settings.h"
#include "context/decision.h"

SQL_FUNCTION(shared_cte_decisions);
SQL_FUNCTION(shared_cte_reasons);
SQL_FUNCTION(shared_cte_welcome);

typedef struct Row
{
	int width;
	Datum values[6];
	bool nulls[6];
} Row;

static void
add_text(Row *row, const char *text)
{
	row->nulls[row->width] = text == NULL;
	row->values[row->width++] = text ? CStringGetTextDatum(text) : (Datum) 0;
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
	Assert(row.width == result->setDesc->natts);
	tuplestore_putvalues(result->setResult, result->setDesc, row.values, row.nulls);
}

static Datum
return_decisions(FunctionCallInfo fcinfo, bool with_codes)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	List *decisions;
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	plan_statement_text(text_to_cstring(PG_GETARG_TEXT_PP(0)), &decisions);

	if (!settings.enabled)
	{
		const Reason *reason = because_of(REASON_SETTING_OFF, "enabled");

		return_decision(result,
						&(Decision){.optimization = OPT_SHARING,
									.code = reason->code,
									.detail = reason_text(reason)},
						with_codes);
	}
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
