/*
 * compare_function.c
 *		shared_cte_compare(): a statement's time and rows, without us and with us.
 */
#include "postgres.h"

#include <math.h>

#include "base/compat.h"
#include "funcapi.h"
#include "utils/builtins.h"

#include "api/compare/side.h"
#include "api/optimization_array.h"

SQL_FUNCTION(shared_cte_compare);

typedef enum ResultColumn
{
	COLUMN_STOCK_MS,
	COLUMN_OUR_MS,
	COLUMN_SAME_ROWS,
	COLUMN_APPLIED,
	COLUMN_STOPPED,
	COLUMN_NOTE,
	COLUMN_COUNT,
} ResultColumn;

static int
limit_in_milliseconds(Datum interval)
{
	double seconds = DatumGetFloat8(
		DirectFunctionCall2(interval_part, CStringGetTextDatum("epoch"), interval));

	if (seconds <= 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("time_limit must be greater than zero"),
				errhint("Pass NULL for no limit."));
	return (int) Min(ceil(seconds * 1000), PG_INT32_MAX);
}

/*
 * Each side runs twice, so that both meet warm caches.  One that was stopped is not
 * waited for again, unless it went first and the other did better after it.  Ours goes
 * first since it is the less likely to be stopped.
 */
static void
take_turns(Side *stock, Side *ours)
{
	run_side(ours);
	run_side(stock);
	if (ours->has_finished || stock->has_finished)
		run_side(ours);
	if (stock->has_finished)
		run_side(stock);
}

/* As with random(), or a LIMIT over workers.  A difference then proves nothing. */
static bool
stock_varies(const Side *stock)
{
	Side again = {.sql = stock->sql, .time_limit = stock->time_limit};
	const char *note;

	run_side(&again);
	return again.has_finished &&
		   !row_digests_agree(&stock->digest, &again.digest, &note);
}

static bool
have_same_rows(const Side *stock, const Side *ours, const char **note)
{
	if (row_digests_agree(&stock->digest, &ours->digest, note))
		return true;
	if (stock_varies(stock))
		*note = psprintf("%s, but stock's own rows vary from run to run", *note);
	return false;
}

static const char *
stopped_sides(const Side *stock, const Side *ours)
{
	if (stock->has_finished)
		return ours->has_finished ? NULL : "shared_cte";
	return ours->has_finished ? "stock" : "both";
}

static Datum
make_result(TupleDesc columns, const Side *stock, const Side *ours)
{
	const char *stopped = stopped_sides(stock, ours);
	const char *note = NULL;
	Datum values[COLUMN_COUNT] = {
		[COLUMN_STOCK_MS] = Float8GetDatum(rint(stock->milliseconds * 1000) / 1000),
		[COLUMN_OUR_MS] = Float8GetDatum(rint(ours->milliseconds * 1000) / 1000),
		[COLUMN_APPLIED] = optimization_array(ours->applied),
	};
	bool nulls[COLUMN_COUNT] = {
		[COLUMN_SAME_ROWS] = stopped != NULL,
		[COLUMN_STOPPED] = stopped == NULL,
	};

	if (stopped != NULL)
		values[COLUMN_STOPPED] = CStringGetTextDatum(stopped);
	else
		values[COLUMN_SAME_ROWS] = BoolGetDatum(have_same_rows(stock, ours, &note));
	if (note != NULL)
		values[COLUMN_NOTE] = CStringGetTextDatum(note);
	nulls[COLUMN_NOTE] = note == NULL;
	return HeapTupleGetDatum(heap_form_tuple(columns, values, nulls));
}

Datum
shared_cte_compare(PG_FUNCTION_ARGS)
{
	Side stock = {0};
	Side ours;
	TupleDesc columns;

	if (PG_ARGISNULL(0))
		PG_RETURN_NULL();
	if (get_call_result_type(fcinfo, NULL, &columns) != TYPEFUNC_COMPOSITE ||
		columns->natts != COLUMN_COUNT)
		elog(ERROR, "shared_cte_compare is declared with the wrong columns");

	stock.sql = text_to_cstring(PG_GETARG_TEXT_PP(0));
	if (!PG_ARGISNULL(1))
		stock.time_limit = limit_in_milliseconds(PG_GETARG_DATUM(1));
	ours = stock;
	ours.is_ours = true;

	take_turns(&stock, &ours);
	return make_result(columns, &stock, &ours);
}
