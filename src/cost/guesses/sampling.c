/*
 * sampling.c
 *		Trying conditions that core only guesses at on a column's statistics.
 *
 * Core expects one row in 200 to pass "extract(year FROM paid) = 2023", and a copy of a
 * CTE may then be probed for each of a hundred times as many.  But ANALYZE has kept the
 * column's commonest values, and others at even steps, which together make a sample.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_statistic.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "utils/rls.h"
#include "utils/syscache.h"

#include "analysis/constants.h"
#include "analysis/filter.h"
#include "analysis/hazard.h"
#include "base/plan_walker.h"
#include "base/table_facts.h"
#include "cost/guesses/sampling.h"
#include "cost/selectivity.h"

/* Of each of the two lists.  Only a guess that is far out matters. */
#define MOST_VALUES 50

#define HAZARDS_OF_SAMPLING                                                            \
	(HAZARDS_OF_READING_AHEAD | HAZARD_SUBQUERY | HAZARD_RESTRICTED | HAZARD_GUARDS)

typedef struct Trial
{
	ExprState *conditions;
	ExprContext *econtext;
} Trial;

static bool
passes(const Trial *trial, Datum value, bool isnull)
{
	TupleTableSlot *slot = ExecClearTuple(trial->econtext->ecxt_scantuple);

	CHECK_FOR_INTERRUPTS();
	slot->tts_values[0] = value;
	slot->tts_isnull[0] = isnull;
	ExecStoreVirtualTuple(slot);
	return ExecQualAndReset(trial->conditions, trial->econtext);
}

/* Subtracts the share of the rows that have those values from the rest. */
static Selectivity
share_of_common_values(const Trial *trial, HeapTuple statistics, Selectivity *rest)
{
	AttStatsSlot common;
	Selectivity all = 0;
	Selectivity tried = 0;
	Selectivity passing = 0;

	if (!get_attstatsslot(&common, statistics, STATISTIC_KIND_MCV, InvalidOid,
						  ATTSTATSSLOT_VALUES | ATTSTATSSLOT_NUMBERS))
		return 0;
	for (int i = 0; i < common.nvalues; i++)
	{
		all += common.numbers[i];
		if (i >= MOST_VALUES)
			continue;
		tried += common.numbers[i];
		if (passes(trial, common.values[i], false))
			passing += common.numbers[i];
	}
	free_attstatsslot(&common);
	*rest -= all;
	return passing > 0 ? all * passing / tried : 0;
}

/* One value that passes may be the only one, as for "lower(name) = 'aaron'". */
static Selectivity
share_of_other_values(const Trial *trial, HeapTuple statistics)
{
	AttStatsSlot bounds;
	int tried = 0;
	int passing = 0;

	if (!get_attstatsslot(&bounds, statistics, STATISTIC_KIND_HISTOGRAM, InvalidOid,
						  ATTSTATSSLOT_VALUES))
		return 0;
	for (int i = 0; i < bounds.nvalues; i += Max(bounds.nvalues / MOST_VALUES, 1))
	{
		tried++;
		passing += passes(trial, bounds.values[i], false);
	}
	free_attstatsslot(&bounds);
	return passing > 1 ? (double) (passing - 1) / (tried - 1) : 0;
}

static Selectivity
measure(List *conditions, HeapTuple statistics)
{
	Selectivity nulls = ((Form_pg_statistic) GETSTRUCT(statistics))->stanullfrac;
	Selectivity rest = 1 - nulls;
	Trial trial = {ExecInitQual(conditions, NULL), CreateStandaloneExprContext()};
	Selectivity share;

	trial.econtext->ecxt_scantuple = MakeSingleTupleTableSlot(
		ExecTypeFromExprList(filter_columns((Node *) conditions)), &TTSOpsVirtual);

	share = share_of_common_values(&trial, statistics, &rest);
	share += Max(rest, 0) * share_of_other_values(&trial, statistics);
	if (nulls > 0 && passes(&trial, (Datum) 0, true))
		share += nulls;

	ExecDropSingleTupleTableSlot(trial.econtext->ecxt_scantuple);
	FreeExprContext(trial.econtext, true);
	return share;
}

/* The plan depends on the values, so they must be ones that pg_stats would show. */
static bool
may_see_statistics(Oid table, AttrNumber column)
{
	return (pg_class_aclcheck(table, GetUserId(), ACL_SELECT) == ACLCHECK_OK ||
			pg_attribute_aclcheck(table, column, GetUserId(), ACL_SELECT) ==
				ACLCHECK_OK) &&
		   check_enable_rls(table, InvalidOid, true) != RLS_ENABLED;
}

static void
take_sample(Sample *sample)
{
	Node *conditions = (Node *) sample->conditions;
	HeapTuple statistics;

	if (expression_params(conditions) != NULL || has_parameter(conditions, NULL) ||
		expression_hazards(conditions, HAZARDS_OF_SAMPLING) ||
		!may_see_statistics(sample->table, sample->column))
		return;

	statistics = search_statistics(sample->table, sample->column);
	if (!HeapTupleIsValid(statistics))
		return;
	sample->guessed = share_guessed(sample->conditions);
	sample->measured = measure(sample->conditions, statistics);
	ReleaseSysCache(statistics);
}

static Node *
as_only_column(Var *column, void *context)
{
	return (Node *) makeVar(FILTER_VARNO, 1, column->vartype, column->vartypmod,
							column->varcollid, 0);
}

const Sample *
sample_conditions(List **cache, Oid table, AttrNumber column, List *conditions)
{
	Sample *sample;
	ListCell *cell;

	conditions = (List *) replace_columns((Node *) conditions, as_only_column, NULL);
	foreach(cell, *cache)
	{
		sample = lfirst(cell);
		if (sample->table == table && sample->column == column &&
			equal(sample->conditions, conditions))
			return sample;
	}

	sample = palloc(sizeof(Sample));
	*sample = (Sample){table, column, conditions};
	take_sample(sample);
	*cache = lappend(*cache, sample);
	return sample;
}
