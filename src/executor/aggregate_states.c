/*
 * aggregate_states.c
 *		Advancing and combining the states of aggregates, outside an Agg node.
 *
 * These are the states that parallel workers send to their leader, so an Agg above us
 * can finalize them.
 */
#include "postgres.h"

#include <math.h>

#include "access/htup_details.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/cash.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"

#include "base/aggregates.h"
#include "executor/aggregate_states.h"

#define MAX_ARGUMENTS 2

typedef struct Aggregate
{
	ExprState *filter;
	int argument_count;
	ExprState *arguments[MAX_ARGUMENTS];
	Oid summed_type; /* of the arguments, unless they are only compared or counted */
	Oid collation;

	FmgrInfo transition;
	FmgrInfo combine;
	FmgrInfo serialize; /* these two only for a state of type internal */
	FmgrInfo deserialize;

	int16 length;
	bool by_value;
	bool has_initial_value;
	Datum initial_value;
} Aggregate;

struct AggregateSet
{
	Aggregate *aggregates;
	int count;
	MemoryContext memory;

	/* Support functions ask their caller where a state belongs.  Only this is set. */
	WindowAggState *caller;

	double largest; /* of the values so far, as a share of what its type can sum */
};

static void
read_initial_value(Aggregate *aggregate, HeapTuple tuple, Oid type)
{
	bool isnull;
	Datum literal =
		SysCacheGetAttr(AGGFNOID, tuple, Anum_pg_aggregate_agginitval, &isnull);
	Oid input;
	Oid parameter;

	if (isnull)
		return;
	getTypeInputInfo(type, &input, &parameter);
	aggregate->has_initial_value = true;
	aggregate->initial_value =
		OidInputFunctionCall(input, TextDatumGetCString(literal), parameter, -1);
}

static void
init_aggregate(Aggregate *aggregate, Aggref *call)
{
	HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(call->aggfnoid));
	Form_pg_aggregate form;
	ListCell *cell;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for aggregate %u", call->aggfnoid);
	form = (Form_pg_aggregate) GETSTRUCT(tuple);
	fmgr_info(form->aggtransfn, &aggregate->transition);
	fmgr_info(form->aggcombinefn, &aggregate->combine);
	if (call->aggtranstype == INTERNALOID)
	{
		fmgr_info(form->aggserialfn, &aggregate->serialize);
		fmgr_info(form->aggdeserialfn, &aggregate->deserialize);
	}
	read_initial_value(aggregate, tuple, call->aggtranstype);
	ReleaseSysCache(tuple);

	get_typlenbyval(call->aggtranstype, &aggregate->length, &aggregate->by_value);
	aggregate->collation = call->inputcollid;
	if (call->aggfilter != NULL)
		aggregate->filter = ExecInitQual(list_make1(call->aggfilter), NULL);

	Assert(list_length(call->args) <= MAX_ARGUMENTS);
	foreach(cell, call->args)
		aggregate->arguments[aggregate->argument_count++] =
			ExecInitExpr(lfirst_node(TargetEntry, cell)->expr, NULL);
	if (call->args != NIL && call->aggtranstype != INT8OID &&
		!OidIsValid(extreme_aggregate_order(call->aggfnoid)))
		aggregate->summed_type = getBaseType(linitial_oid(call->aggargtypes));
}

AggregateSet *
aggregate_set_create(List *calls)
{
	AggregateSet *set = palloc0(sizeof(AggregateSet));

	set->count = list_length(calls);
	set->aggregates = palloc0(set->count * sizeof(Aggregate));
	set->memory = CurrentMemoryContext;
	set->caller = makeNode(WindowAggState);
	for (int i = 0; i < set->count; i++)
		init_aggregate(&set->aggregates[i], list_nth_node(Aggref, calls, i));
	return set;
}

static void
allocate_states(AggregateStates *states, AggregateSet *set)
{
	states->set = set;
	states->memory = AllocSetContextCreate(set->memory, "shared_cte aggregate states",
										   ALLOCSET_DEFAULT_SIZES);
	states->values = MemoryContextAlloc(set->memory, set->count * sizeof(Datum));
	states->partials = MemoryContextAlloc(set->memory, set->count * sizeof(Datum));
	states->nulls = MemoryContextAlloc(set->memory, set->count * sizeof(bool));
}

static void
set_state(AggregateStates *states, int number, Datum value)
{
	const Aggregate *aggregate = &states->set->aggregates[number];
	MemoryContext previous = MemoryContextSwitchTo(states->memory);
	Datum copy = datumCopy(value, aggregate->by_value, aggregate->length);

	if (!aggregate->by_value && !states->nulls[number])
		pfree(DatumGetPointer(states->values[number]));
	states->values[number] = copy;
	states->nulls[number] = false;
	MemoryContextSwitchTo(previous);
}

void
states_reset(AggregateStates *states, AggregateSet *set)
{
	if (states->set == NULL)
		allocate_states(states, set);
	MemoryContextReset(states->memory);

	for (int i = 0; i < set->count; i++)
	{
		states->nulls[i] = true;
		if (set->aggregates[i].has_initial_value)
			set_state(states, i, set->aggregates[i].initial_value);
	}
}

/* The second argument is a dummy that a function which deserializes must have. */
static Datum
convert_state(AggregateStates *states, FmgrInfo *function, Datum state)
{
	LOCAL_FCINFO(call, 2);

	states->set->caller->curaggcontext = states->memory;
	InitFunctionCallInfoData(*call, function, function->fn_nargs, InvalidOid,
							 (Node *) states->set->caller, NULL);
	call->args[0] = (NullableDatum){.value = state};
	call->args[1] = (NullableDatum){0};
	return FunctionCallInvoke(call);
}

/* Calls a transition or combine function.  None that is built in loses its state. */
static void
advance_state(AggregateStates *states, int number, FmgrInfo *function,
			  const NullableDatum *arguments, int count)
{
	LOCAL_FCINFO(call, MAX_ARGUMENTS + 1);
	Datum result;

	for (int i = 0; i < count; i++)
	{
		if (arguments[i].isnull && function->fn_strict)
			return;
		call->args[i + 1] = arguments[i];
	}
	if (states->nulls[number] && function->fn_strict)
	{
		set_state(states, number, arguments[0].value);
		return;
	}

	states->set->caller->curaggcontext = states->memory;
	InitFunctionCallInfoData(*call, function, count + 1,
							 states->set->aggregates[number].collation,
							 (Node *) states->set->caller, NULL);
	call->args[0] = (NullableDatum){states->values[number], states->nulls[number]};
	result = FunctionCallInvoke(call);

	Assert(!call->isnull || states->nulls[number]);
	if (!call->isnull && (states->nulls[number] || result != states->values[number]))
		set_state(states, number, result);
}

static void
note_magnitude(AggregateSet *set, double value, double limit)
{
	if (isfinite(value))
		set->largest = Max(set->largest, fabs(value) / limit);
}

/* The limit for a float8 leaves room for the squares that avg and variance sum. */
static void
note_summand(AggregateSet *set, Oid type, Datum value)
{
	switch (type)
	{
		case FLOAT4OID:
			note_magnitude(set, DatumGetFloat4(value), 1e37);
			break;
		case FLOAT8OID:
			note_magnitude(set, DatumGetFloat8(value), 1e140);
			break;
		case MONEYOID:
			note_magnitude(set, (double) DatumGetCash(value), 9e18);
			break;
		case INTERVALOID:
			note_magnitude(set, (double) DatumGetIntervalP(value)->time, 9e18);
			note_magnitude(set, DatumGetIntervalP(value)->day, 2e9);
			note_magnitude(set, DatumGetIntervalP(value)->month, 2e9);
			break;
		default:
			break;
	}
}

bool
states_add_row(AggregateStates *states, ExprContext *econtext, Span which,
			   int64 reordered_rows)
{
	AggregateSet *set = states->set;

	for (int number = (int) which.start; number < which.end; number++)
	{
		Aggregate *aggregate = &set->aggregates[number];
		NullableDatum arguments[MAX_ARGUMENTS] = {0};

		if (aggregate->filter != NULL && !ExecQual(aggregate->filter, econtext))
			continue;
		for (int i = 0; i < aggregate->argument_count; i++)
		{
			arguments[i].value =
				ExecEvalExpr(aggregate->arguments[i], econtext, &arguments[i].isnull);
			if (!arguments[i].isnull)
				note_summand(set, aggregate->summed_type, arguments[i].value);
		}
		if (set->largest * (double) reordered_rows >= 1)
			return false;
		advance_state(states, number, &aggregate->transition, arguments,
					  aggregate->argument_count);
	}
	return true;
}

void
states_add_partial(AggregateStates *states, int number, Datum partial)
{
	Aggregate *aggregate = &states->set->aggregates[number];

	if (OidIsValid(aggregate->deserialize.fn_oid))
		partial = convert_state(states, &aggregate->deserialize, partial);
	advance_state(states, number, &aggregate->combine,
				  &(NullableDatum){.value = partial}, 1);
}

void
states_compute_partials(AggregateStates *states)
{
	for (int i = 0; i < states->set->count; i++)
	{
		FmgrInfo *serialize = &states->set->aggregates[i].serialize;

		states->partials[i] = states->values[i];
		if (!states->nulls[i] && OidIsValid(serialize->fn_oid))
			states->partials[i] = convert_state(states, serialize, states->values[i]);
	}
}
