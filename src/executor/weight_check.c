/*
 * weight_check.c
 *		Finding out whether any edge has a weight that would mislead a graph search.
 *
 * It would not do to look at the edges that the search takes.  A path test may hide a
 * negative edge from the cheapest row at its node, and not from a row that was dropped
 * long before.  So we read the tables themselves, and drop nothing until we are done.
 */
#include "postgres.h"

#include <math.h>

#include "access/table.h"
#include "access/tableam.h"
#include "utils/builtins.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"
#include "utils/rel.h"
#include "utils/timestamp.h"

#include "base/integers.h"
#include "executor/weight_check.h"

/* Reading this many weights takes about as long as making one row of a recursion. */
#define WEIGHTS_PER_ROW 8

struct WeightCheck
{
	EState *estate;
	const CostPlan *plan;
	int suspected; /* the flaws that the plan has not ruled out */
	int found;
	double greatest;
	int64 checked;

	List *tables; /* open from the start, so that none changes under a cursor */

	/* The table in hand; the scan is NULL between tables */
	int position;
	TableScanDesc scan;
	TupleTableSlot *slot;
	AttrNumber column;
	Oid type;
};

bool
is_weight_type(Oid type)
{
	return widened_type(type) == INT8OID || type == NUMERICOID || type == FLOAT4OID ||
		   type == FLOAT8OID || type == INTERVALOID;
}

static double
interval_seconds(Datum value)
{
	const Interval *span = DatumGetIntervalP(value);

	if (!DatumGetBool(DirectFunctionCall1(interval_finite, value)))
		return span->time < 0 ? -INFINITY : INFINITY;

	/* A mix of signs counts as negative, which is on the safe side. */
	if (span->month < 0 || span->day < 0 || span->time < 0)
		return -1;
	return ((double) span->month * DAYS_PER_MONTH + span->day) * SECS_PER_DAY +
		   (double) span->time / USECS_PER_SEC;
}

/* A numeric that is too close to zero for a double keeps its sign. */
static double
approximate(Oid type, Datum value)
{
	switch (type)
	{
		case FLOAT4OID:
			return DatumGetFloat4(value);
		case FLOAT8OID:
			return DatumGetFloat8(value);
		case INTERVALOID:
			return interval_seconds(value);
		case NUMERICOID:
			if (DatumGetBool(DirectFunctionCall2(numeric_lt, value,
												 NumericGetDatum(int64_to_numeric(0)))))
				return numeric_is_inf(DatumGetNumeric(value)) ? -INFINITY : -1;
			return DatumGetFloat8(
				DirectFunctionCall1(numeric_float8_no_overflow, value));
		default:
			return (double) DatumGetInt64(widened_value(type, value));
	}
}

static int
flaws_of(double weight)
{
	return (weight < 0 ? WEIGHT_NEGATIVE : 0) |
		   (isfinite(weight) ? 0 : WEIGHT_NOT_FINITE);
}

int
weight_flaws(Oid type, NullableDatum weight)
{
	Assert(is_weight_type(type));
	return flaws_of(weight.isnull ? NAN : approximate(type, weight.value));
}

WeightCheck *
weight_check_create(EState *estate, const CostPlan *plan)
{
	WeightCheck *check = palloc0(sizeof(WeightCheck));
	ListCell *cell;

	check->estate = estate;
	check->plan = plan;
	foreach(cell, plan->flaws)
		check->suspected |= lfirst_int(cell);
	foreach(cell, plan->tables)
		check->tables =
			lappend(check->tables, table_open(lfirst_oid(cell), AccessShareLock));
	return check;
}

static void
begin_table(WeightCheck *check)
{
	MemoryContext caller = MemoryContextSwitchTo(check->estate->es_query_cxt);
	Relation table = list_nth(check->tables, check->position);

	/* We must not move the point at which the statement's own scans start. */
	check->scan =
		table_beginscan_strat(table, check->estate->es_snapshot, 0, NULL, true, false);
	check->slot = table_slot_create(table, NULL);
	check->column = (AttrNumber) list_nth_int(check->plan->columns, check->position);
	check->type = getBaseType(
		TupleDescAttr(RelationGetDescr(table), check->column - 1)->atttypid);
	MemoryContextSwitchTo(caller);
}

static void
end_table(WeightCheck *check)
{
	ExecDropSingleTupleTableSlot(check->slot);
	table_endscan(check->scan);
	check->scan = NULL;
}

static void
check_next_weight(WeightCheck *check)
{
	MemoryContext caller = MemoryContextSwitchTo(check->estate->es_query_cxt);
	bool has_row =
		table_scan_getnextslot(check->scan, ForwardScanDirection, check->slot);
	bool isnull;
	Datum value;
	double weight;

	MemoryContextSwitchTo(caller);
	if (!has_row)
	{
		end_table(check);
		check->position++;
		return;
	}

	value = slot_getattr(check->slot, check->column, &isnull);
	weight = isnull ? NAN : approximate(check->type, value);
	check->found |= flaws_of(weight);
	check->greatest = fmax(check->greatest, fabs(weight));
	check->checked++;
}

bool
weights_are_free_of(WeightCheck *check, int flaws)
{
	if (!(check->suspected & flaws))
		return true;

	for (int i = 0; i < WEIGHTS_PER_ROW && !(check->found & flaws); i++)
	{
		if (check->position == list_length(check->plan->tables))
			return true;
		if (check->scan == NULL)
			begin_table(check);
		check_next_weight(check);
	}
	return false;
}

double
greatest_weight(const WeightCheck *check)
{
	return check->greatest;
}

int64
weights_checked(const WeightCheck *check)
{
	return check->checked;
}

void
weight_check_end(WeightCheck *check)
{
	ListCell *cell;

	if (check->scan != NULL)
		end_table(check);
	foreach(cell, check->tables)
		table_close(lfirst(cell), NoLock);
}
