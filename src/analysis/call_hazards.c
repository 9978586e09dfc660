/*
 * call_hazards.c
 *		The hazards of the functions that one node of an expression calls.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_proc.h"
#include "miscadmin.h"
#include "nodes/execnodes.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "analysis/call_hazards.h"
#include "base/function_calls.h"

typedef struct Call
{
	Node *node;
	const CallSite *context;
	Hazards wanted;
	Hazards found;
} Call;

static Hazards
volatility_hazards(char volatility)
{
	if (volatility == PROVOLATILE_VOLATILE)
		return HAZARD_VOLATILE;
	return volatility == PROVOLATILE_STABLE ? HAZARD_STABLE : 0;
}

/* CREATE AGGREGATE calls every aggregate immutable, whatever it is made of. */
static Hazards
aggregate_support_hazards(Oid aggregate)
{
	HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(aggregate));
	Hazards hazards = 0;

	if (HeapTupleIsValid(tuple))
	{
		Form_pg_aggregate form = (Form_pg_aggregate) GETSTRUCT(tuple);
		const Oid support[] = {form->aggtransfn,	form->aggfinalfn,
							   form->aggcombinefn,	form->aggserialfn,
							   form->aggdeserialfn, form->aggmtransfn,
							   form->aggmfinalfn,	form->aggminvtransfn};

		for (size_t i = 0; i < lengthof(support); i++)
		{
			if (OidIsValid(support[i]))
				hazards |= volatility_hazards(func_volatile(support[i]));
		}
		ReleaseSysCache(tuple);
	}
	return hazards;
}

/* The planner has yet to fill in the arguments that a call leaves out. */
static Hazards
default_argument_hazards(const Call *call, HeapTuple function)
{
	List *arguments;
	bool isnull;
	Datum defaults;

	if (IsA(call->node, FuncExpr))
		arguments = ((FuncExpr *) call->node)->args;
	else if (IsA(call->node, WindowFunc))
		arguments = ((WindowFunc *) call->node)->args;
	else
		return 0;
	if (list_length(arguments) >= ((Form_pg_proc) GETSTRUCT(function))->pronargs)
		return 0;

	check_stack_depth();
	defaults = SysCacheGetAttr(PROCOID, function, Anum_pg_proc_proargdefaults, &isnull);
	return isnull ? 0
				  : expression_hazards(stringToNode(TextDatumGetCString(defaults)),
									   call->wanted);
}

static bool
add_function_hazards(Oid function, void *context)
{
	Call *call = context;
	HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
	Form_pg_proc form;
	Hazards hazards;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for function %u", function);
	form = (Form_pg_proc) GETSTRUCT(tuple);

	hazards = volatility_hazards(form->provolatile);
	if ((hazards & HAZARD_VOLATILE) &&
		(function >= FirstGenbkiObjectId || function == F_SET_CONFIG))
		hazards |= HAZARD_CONFIGURES;

	/* These are declared stable, but change with a statement's first write. */
	if (function == F_PG_CURRENT_XACT_ID_IF_ASSIGNED ||
		function == F_TXID_CURRENT_IF_ASSIGNED)
		hazards |= HAZARD_VOLATILE;
	if ((hazards & HAZARD_STABLE) && function >= FirstUnpinnedObjectId)
		hazards |= HAZARD_GUARDS;
	if (!form->proleakproof)
		hazards |= HAZARD_LEAKS;
	if (form->proretset && function != F_UNNEST_ANYARRAY &&
		call->node != call->context->finite_series)
		hazards |= HAZARD_ENDLESS;
	if (form->prokind == PROKIND_AGGREGATE && function >= FirstGenbkiObjectId)
		hazards |= aggregate_support_hazards(function);
	if ((call->wanted & HAZARD_RESTRICTED) &&
		!heap_attisnull(tuple, Anum_pg_proc_proacl, NULL) &&
		is_restricted_function(function))
		hazards |= HAZARD_RESTRICTED;
	if (form->pronargdefaults > 0)
		hazards |= default_argument_hazards(call, tuple);
	ReleaseSysCache(tuple);

	if ((call->wanted & HAZARD_RAISES) &&
		!call_is_infallible(function, call->node, call->context))
		hazards |= HAZARD_RAISES;
	call->found |= hazards;
	return false;
}

static Hazards
domain_check_hazards(Oid domain, Hazards wanted)
{
	DomainConstraintRef *constraints;
	Hazards hazards = 0;
	ListCell *cell;

	if (!(wanted &
		  (HAZARD_VOLATILE | HAZARD_STABLE | HAZARD_CONFIGURES | HAZARD_GUARDS)))
		return 0;

	/* This must last as long as the memory context, which will call back to it. */
	constraints = palloc(sizeof(DomainConstraintRef));
	InitDomainConstraintRef(domain, constraints, CurrentMemoryContext, false);
	foreach(cell, constraints->constraints)
		hazards |= expression_hazards(
			(Node *) lfirst_node(DomainConstraintState, cell)->check_expr, wanted);
	return hazards;
}

/* GREATEST and LEAST call their type's comparison function without naming it. */
static Hazards
implied_comparison_hazards(MinMaxExpr *expression)
{
	Oid type = expression->minmaxtype;
	Oid comparison = lookup_type_cache(type, TYPECACHE_CMP_PROC)->cmp_proc;

	if (!OidIsValid(comparison) ||
		(type_is_collatable(type) && !OidIsValid(expression->inputcollid)))
		return HAZARD_RAISES | HAZARD_LEAKS;
	if (comparison == F_NUMERIC_CMP)
		return HAZARD_LEAKS;
	return function_is_infallible(comparison) ? 0 : HAZARD_RAISES | HAZARD_LEAKS;
}

Hazards
call_hazards(Node *node, Hazards wanted, const CallSite *context)
{
	Call call = {.node = node, .context = context, .wanted = wanted};

	if (IsA(node, MinMaxExpr))
		return implied_comparison_hazards((MinMaxExpr *) node);
	if (IsA(node, CoerceToDomain))
		return domain_check_hazards(((CoerceToDomain *) node)->resulttype, wanted);
	check_functions_in_node(node, add_function_hazards, &call);
	return call.found;
}
