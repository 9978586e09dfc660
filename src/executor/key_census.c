/*
 * key_census.c
 *		Finding out whether fetching an input by key is cheaper than computing all of
 *it.
 */
#include "postgres.h"

#include "access/genam.h"
#include "common/hashfn.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/datum.h"

#include "executor/key_census.h"

/* Reading a row ahead, and finding its key's rows in the cache. */
#define DRIVER_ROW_COST 3.0

/* The gauges see neither the joins above them, nor dead rows. */
#define TOLERATED_ERROR 2

#define COST_BETWEEN_CHECKS 300
#define ROWS_BEFORE_FORCED_SWITCH 5

/* Keys whose hash values collide count as one, which is near enough. */
typedef struct SeenKey
{
	uint32 hash;
	char status;
} SeenKey;

#define SH_PREFIX seen_keys
#define SH_ELEMENT_TYPE SeenKey
#define SH_KEY_TYPE uint32
#define SH_KEY hash
#define SH_HASH_KEY(table, key) murmurhash32(key)
#define SH_EQUAL(table, a, b) ((a) == (b))
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

typedef struct Gauge
{
	IndexScanState *scan;
	double entry_cost;
	bool has_ended;
} Gauge;

struct KeyCensus
{
	CensusPlan plan;
	ReadAhead *driver;
	Gauge *gauges;
	int gauge_count;

	seen_keys_hash *keys;
	int64 last_keyed_row; /* the number of rows up to the last that has no NULL key */
	TupleTableSlot *last_key;

	double forecast;   /* of fetching by key */
	double stock_cost; /* at least */
	int64 keys_counted;
	int64 entries_counted;
};

#define FOR_EACH_NUMBER(action)                                                        \
	action(probe_gauges);                                                              \
	action(setup_cost);                                                                \
	action(key_cost);                                                                  \
	action(expected_key_cost);                                                         \
	action(sure_cost);                                                                 \
	action(expected_cost);                                                             \
	action(margin_percent);                                                            \
	action(may_switch);                                                                \
	action(ignore_costs)

List *
census_plan_store(const CensusPlan *plan)
{
	List *numbers = NIL;

#define STORE(field) numbers = lappend_int(numbers, plan->field)
	FOR_EACH_NUMBER(STORE);
#undef STORE
	return list_make4(plan->key_columns, plan->key_params, plan->entry_costs, numbers);
}

CensusPlan
census_plan_load(List *fields)
{
	CensusPlan plan = {
		.key_columns = list_nth(fields, CENSUS_KEY_COLUMNS),
		.key_params = list_nth(fields, CENSUS_KEY_PARAMS),
		.entry_costs = list_nth(fields, CENSUS_ENTRY_COSTS),
	};
	int position = 0;

#define LOAD(field)                                                                    \
	plan.field = list_nth_int(list_nth(fields, CENSUS_NUMBERS), position++)
	FOR_EACH_NUMBER(LOAD);
#undef LOAD
	return plan;
}

static double
with_margin(const CensusPlan *plan, double cost)
{
	return plan->ignore_costs ? 0 : cost * plan->margin_percent / 100;
}

static double
cost_of_keys(const CensusPlan *plan, double rows, double keys, double key_cost)
{
	return plan->setup_cost + rows * DRIVER_ROW_COST + keys * key_cost;
}

bool
census_may_favor_keys(const CensusPlan *plan, double rows, double keys)
{
	return with_margin(plan, cost_of_keys(plan, rows, keys, plan->expected_key_cost)) <=
		   plan->expected_cost;
}

KeyCensus *
key_census_create(CensusPlan plan, List *gauges, ReadAhead *driver, int eflags)
{
	KeyCensus *census = palloc0(sizeof(KeyCensus));
	EState *estate = driver->source->state;
	ListCell *gauge;
	ListCell *cost;

	census->plan = plan;
	census->driver = driver;
	census->keys = seen_keys_create(CurrentMemoryContext, 32, NULL);
	census->last_key = ExecInitExtraTupleSlot(estate, driver->slot->tts_tupleDescriptor,
											  &TTSOpsVirtual);
	census->gauges = palloc(list_length(gauges) * sizeof(Gauge));
	forboth(gauge, gauges, cost, plan.entry_costs)
		census->gauges[census->gauge_count++] = (Gauge){
			castNode(IndexScanState, ExecInitNode(lfirst(gauge), estate, eflags)),
			lfirst_int(cost)};
	return census;
}

/* As the probes' cache does, this tells keys apart by their bytes. */
static uint32
hash_key(const KeyCensus *census, TupleTableSlot *row, bool *has_null)
{
	uint32 hash = 0;
	ListCell *cell;

	*has_null = false;
	foreach(cell, census->plan.key_columns)
	{
		Form_pg_attribute column =
			TupleDescAttr(row->tts_tupleDescriptor, lfirst_int(cell) - 1);
		bool isnull;
		Datum value = slot_getattr(row, lfirst_int(cell), &isnull);

		*has_null |= isnull;
		hash = hash_combine(
			hash,
			isnull ? 0 : datum_image_hash(value, column->attbyval, column->attlen));
	}
	return hash;
}

static void
pass_key(const KeyCensus *census, TupleTableSlot *row)
{
	ParamExecData *params = census->driver->source->state->es_param_exec_vals;
	ListCell *column;
	ListCell *id;

	forboth(column, census->plan.key_columns, id, census->plan.key_params)
	{
		ParamExecData *param = &params[lfirst_int(id)];

		param->value = slot_getattr(row, lfirst_int(column), &param->isnull);
	}
}

/* The node begins its index's scan only when it is asked for a row. */
static double
start_gauge(Gauge *gauge)
{
	TupleTableSlot *first;

	ExecReScan(&gauge->scan->ss.ps);
	first = ExecProcNode(&gauge->scan->ss.ps);
	gauge->has_ended = TupIsNull(first);
	return gauge->has_ended ? 0 : gauge->entry_cost;
}

/* Counts on until the entries cost this much, and returns what they do. */
static double
advance_gauge(KeyCensus *census, Gauge *gauge, double enough)
{
	ScanDirection direction = ((IndexScan *) gauge->scan->ss.ps.plan)->indexorderdir;
	double cost = 0;

	while (cost < enough && !gauge->has_ended)
	{
		CHECK_FOR_INTERRUPTS();
		gauge->has_ended =
			index_getnext_tid(gauge->scan->iss_ScanDesc, direction) == NULL;
		if (!gauge->has_ended)
		{
			cost += gauge->entry_cost;
			census->entries_counted++;
		}
	}
	return cost;
}

static bool
beats_stock(KeyCensus *census, double cost)
{
	double needed = with_margin(&census->plan, cost);

	for (int i = census->plan.probe_gauges; i < census->gauge_count; i++)
		census->stock_cost +=
			advance_gauge(census, &census->gauges[i], needed - census->stock_cost);
	return needed <= census->stock_cost;
}

/* Returns false if there are too many to go on. */
static bool
count_keys(KeyCensus *census, TupleTableSlot *row)
{
	for (; row != NULL; row = read_ahead_fetch(census->driver))
	{
		/* Up to this size the rows need no file, which stock might do without. */
		bool has_room = read_ahead_keep(census->driver, row,
										census->keys->size * sizeof(SeenKey)) &&
						census->driver->claim.bytes <= (size_t) work_mem * 1024 / 2;
		bool has_null;
		bool is_seen;

		seen_keys_insert(census->keys, hash_key(census, row, &has_null), &is_seen);
		census->keys_counted += !is_seen;
		if (!has_null)
			census->last_keyed_row = census->driver->rows->rows;
		if (!has_room ||
			!census_may_favor_keys(&census->plan, (double) census->driver->rows->rows,
								   (double) census->keys_counted))
			return false;
	}
	return true;
}

/* Core's merge join reads no further than the last key of its sorted driver. */
static void
start_stock_gauges(KeyCensus *census)
{
	census->stock_cost = census->plan.sure_cost;
	if (census->gauge_count == census->plan.probe_gauges || census->last_keyed_row == 0)
	{
		for (int i = census->plan.probe_gauges; i < census->gauge_count; i++)
			census->gauges[i].has_ended = true;
		return;
	}

	for (int64 row = 0; row < census->last_keyed_row; row++)
		read_ahead_next(census->driver);
	pass_key(census, ExecCopySlot(census->last_key, census->driver->slot));
	frontier_rewind(census->driver->rows);

	for (int i = census->plan.probe_gauges; i < census->gauge_count; i++)
		census->stock_cost += start_gauge(&census->gauges[i]);
}

/* Returns false once the probes would cost too much. */
static bool
count_entries_of_key(KeyCensus *census, TupleTableSlot *row)
{
	pass_key(census, row);
	for (int i = 0; i < census->plan.probe_gauges; i++)
	{
		Gauge *gauge = &census->gauges[i];

		census->forecast += start_gauge(gauge);
		while (!gauge->has_ended)
		{
			census->forecast += advance_gauge(census, gauge, COST_BETWEEN_CHECKS);
			if (!beats_stock(census, census->forecast))
				return false;
		}
	}
	return true;
}

/* A few keys may have most of the rows. */
static bool
count_entries(KeyCensus *census)
{
	bool is_cheaper = beats_stock(census, census->forecast);
	TupleTableSlot *row;
	bool has_null;

	while (is_cheaper && census->plan.probe_gauges > 0 &&
		   (row = read_ahead_next(census->driver)) != NULL)
	{
		if (seen_keys_delete(census->keys, hash_key(census, row, &has_null)))
			is_cheaper = count_entries_of_key(census, row);
	}
	frontier_rewind(census->driver->rows);
	return is_cheaper;
}

bool
key_census_take(KeyCensus *census, TupleTableSlot *first)
{
	seen_keys_reset(census->keys);
	census->keys_counted = census->last_keyed_row = 0;
	if (!count_keys(census, first))
		return false;

	census->forecast =
		cost_of_keys(&census->plan, (double) census->driver->rows->rows,
					 (double) census->keys_counted, census->plan.key_cost);
	start_stock_gauges(census);
	return count_entries(census);
}

bool
key_census_holds(KeyCensus *census, int64 rows_done, double spent)
{
	int64 rows_left = census->driver->rows->rows - rows_done;

	if (!census->plan.may_switch)
		return true;
	if (census->plan.ignore_costs)
		return rows_done < ROWS_BEFORE_FORCED_SWITCH;
	return spent <= TOLERATED_ERROR * census->forecast ||
		   beats_stock(census, spent / (double) rows_done * (double) rows_left);
}

void
key_census_explain(const KeyCensus *census, ExplainState *es)
{
	if (!es->analyze)
		return;
	ExplainPropertyInteger("Keys Counted", NULL, census->keys_counted, es);
	ExplainPropertyInteger("Index Entries Counted", NULL, census->entries_counted, es);
}

void
key_census_end(KeyCensus *census)
{
	for (int i = 0; i < census->gauge_count; i++)
		ExecEndNode(&census->gauges[i].scan->ss.ps);
}
