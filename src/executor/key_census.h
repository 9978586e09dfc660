/*
 * key_census.h
 *		Finding out whether fetching an input by key is cheaper than computing all of
 *it.
 *
 * No estimate decides that.  The census reads the join's driver ahead and counts its
 * distinct keys.  Then it counts the entries that the probes would find in their
 * indexes, and those that core's plan would read in its own.  An entry takes a fraction
 * of the time that its row does, and counting stops as soon as the answer is known.
 *
 * A gauge is an IndexScan whose entries are counted.  It is never asked for its rows.
 */
#ifndef SHARED_CTE_EXECUTOR_KEY_CENSUS_H
#define SHARED_CTE_EXECUTOR_KEY_CENSUS_H

#include "base/compat.h"

#include "executor/read_ahead.h"

/* What the planner has worked out.  Costs are in units of cpu_tuple_cost. */
typedef struct CensusPlan
{
	List *key_columns; /* of the driver; NIL if the join takes no census */
	List *key_params;  /* in which the gauges find their values */

	/*
	 * The first gauges are the probes', and run for each key.  The others are of core's
	 * plan, and run once, with the last key.
	 */
	List *entry_costs; /* for each gauge */
	int probe_gauges;

	int setup_cost;		   /* of fetching by key at all */
	int key_cost;		   /* of each key, apart from the gauges' entries */
	int expected_key_cost; /* with them */
	int sure_cost;		   /* of core's plan, likewise */
	int expected_cost;

	int margin_percent; /* by which core's cost must exceed ours */

	bool may_switch;   /* would both ways give a key the same rows? */
	bool ignore_costs; /* for testing */
} CensusPlan;

typedef enum CensusField
{
	CENSUS_KEY_COLUMNS,
	CENSUS_KEY_PARAMS,
	CENSUS_ENTRY_COSTS,
	CENSUS_NUMBERS,
} CensusField;

extern List *census_plan_store(const CensusPlan *plan);
extern CensusPlan census_plan_load(List *fields);

/* Are so many rows, with so many distinct keys, expected to be few enough? */
extern bool census_may_favor_keys(const CensusPlan *plan, double rows, double keys);

typedef struct KeyCensus KeyCensus;

extern KeyCensus *key_census_create(CensusPlan plan, List *gauges, ReadAhead *driver,
									int eflags);

/* Reads ahead from this row on, and returns whether to fetch by key. */
extern bool key_census_take(KeyCensus *census, TupleTableSlot *first);

/* Is that still so, now that the probes for this many rows have cost this much? */
extern bool key_census_holds(KeyCensus *census, int64 rows_done, double spent);

extern void key_census_explain(const KeyCensus *census, ExplainState *es);
extern void key_census_end(KeyCensus *census);

#endif /* SHARED_CTE_EXECUTOR_KEY_CENSUS_H */
