/*
 * stats_functions.c
 *		The functions behind shared_cte_stats and shared_cte_stats_info.
 */
#include "postgres.h"

#include "base/compat.h"
#include "catalog/pg_authid.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "api/optimization_array.h"
#include "stats/table.h"

SQL_FUNCTION(shared_cte_stats);
SQL_FUNCTION(shared_cte_stats_info);
SQL_FUNCTION(shared_cte_stats_reset);

#define QUERY_ID_COLUMN 2

static void
return_row(ReturnSetInfo *result, const StatsRow *row, bool shows_id)
{
	const Counters *counters = &row->counters;
	Datum values[] = {
		ObjectIdGetDatum(row->key.user),
		ObjectIdGetDatum(row->key.database),
		[QUERY_ID_COLUMN] = Int64GetDatum(row->key.query_id),
		Int64GetDatum(counters->plans_changed),
		Int64GetDatum(counters->plans_unchanged),
		Int64GetDatum(counters->plans_observed),
		Int64GetDatum(counters->invalid_plans),
		Float8GetDatum(counters->planning_ms),
		optimization_array(counters->optimizations),
		Int64GetDatum(counters->executions),
		Int64GetDatum(counters->switches),
		Int64GetDatum(counters->fallbacks),
		optimization_array(counters->would_apply),
		Int64GetDatum(counters->observed_executions),
	};
	bool nulls[lengthof(values)] = {0};

	Assert(result->setDesc->natts == lengthof(values));
	nulls[QUERY_ID_COLUMN] = !shows_id || row->key.query_id == 0;
	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
}

/* As in pg_stat_statements, anyone sees the counts, but not whose statement is which.
 */
Datum
shared_cte_stats(PG_FUNCTION_ARGS)
{
	bool sees_all = has_privs_of_role(GetUserId(), ROLE_PG_READ_ALL_STATS);
	int count;
	StatsRow *rows = stats_table_rows(&count);

	InitMaterializedSRF(fcinfo, 0);
	for (int i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		return_row((ReturnSetInfo *) fcinfo->resultinfo, &rows[i],
				   sees_all || rows[i].key.user == GetUserId());
	}
	return (Datum) 0;
}

Datum
shared_cte_stats_info(PG_FUNCTION_ARGS)
{
	StatsInfo info = stats_table_info();
	Datum values[] = {
		CStringGetTextDatum(info.is_shared ? "server" : "session"),
		BoolGetDatum(IsQueryIdEnabled()),
		Int64GetDatum(info.evictions),
		TimestampTzGetDatum(info.reset_time),
	};
	bool nulls[lengthof(values)] = {0};
	TupleDesc columns;

	if (get_call_result_type(fcinfo, NULL, &columns) != TYPEFUNC_COMPOSITE)
		elog(ERROR, "shared_cte_stats_info is not declared to return a row");
	Assert(columns->natts == lengthof(values));
	return HeapTupleGetDatum(heap_form_tuple(columns, values, nulls));
}

Datum
shared_cte_stats_reset(PG_FUNCTION_ARGS)
{
	stats_table_reset(
		(StatsKey){PG_GETARG_OID(0), PG_GETARG_OID(1), PG_GETARG_INT64(2)});
	PG_RETURN_VOID();
}
