/*
 * decision.c
 *		What was done to a CTE, or refused, and why.
 */
#include "postgres.h"

#include "context/culprit.h"
#include "context/decision.h"

/* Users' programs match on these names. */
static const char *const optimization_names[] = {
	[OPT_SHARING] = "sharing",
	[OPT_LOOKUP] = "lookup",
	[OPT_FETCH_BY_KEY] = "fetch_by_key",
	[OPT_FIRST_ROWS] = "first_rows",
	[OPT_RUNNING] = "running",
	[OPT_HOISTING] = "hoisting",
	[OPT_COALESCING] = "coalescing",
	[OPT_MEMOIZE] = "memoize",
	[OPT_PUSHDOWN] = "pushdown",
	[OPT_PRUNING] = "pruning",
	[OPT_INLINING] = "inlining",
	[OPT_FLATTENING] = "flattening",
	[OPT_PAGING] = "paging",
	[OPT_FRAMING] = "framing",
	[OPT_ESTIMATES] = "estimates",
	[OPT_RECURSION] = "recursion",
	[OPT_PARALLEL] = "parallel",
	[OPT_CACHING] = "caching",
	[OPT_REUSE] = "reuse",
	[OPT_FUSION] = "fusion",
};

const char *
optimization_name(Optimization optimization)
{
	return optimization_names[optimization];
}

static Decision *
make_decision(const char *cte, Optimization optimization, bool applied,
			  const Reason *reason)
{
	Decision *decision = palloc(sizeof(Decision));

	Assert(reason != NULL);

	/* Applied decisions are made for every statement, and must not deparse. */
	Assert(!applied || reason->culprit.expression == NULL);
	*decision = (Decision){
		.cte = cte ? pstrdup(cte) : NULL,
		.optimization = optimization,
		.applied = applied,
		.is_moot = reason->is_moot,
		.code = reason->code,
		.culprit = culprit_text(&reason->culprit),
		.detail = reason_text(reason),
	};
	return decision;
}

void
decision_applied(Planning *planning, const char *cte, Optimization optimization,
				 const Reason *reason)
{
	planning->candidate->decisions = lappend(
		planning->candidate->decisions, make_decision(cte, optimization, true, reason));
}

void
decision_applied_unexplained(Planning *planning, const char *cte,
							 Optimization optimization)
{
	Decision *decision = palloc(sizeof(Decision));

	Assert(!planning->wants_refusals);
	*decision = (Decision){.cte = cte, .optimization = optimization, .applied = true};
	planning->candidate->decisions = lappend(planning->candidate->decisions, decision);
}

void
decision_refused(Planning *planning, const char *cte, Optimization optimization,
				 const Reason *reason)
{
	if (planning->wants_refusals)
		planning->candidate->decisions =
			lappend(planning->candidate->decisions,
					make_decision(cte, optimization, false, reason));
}

static Decision *
decision_withdrawn(const Decision *decision, const Reason *reason)
{
	return make_decision(decision->cte, decision->optimization, false, reason);
}

void
hide_culprits(List *decisions)
{
	ListCell *cell;

	foreach(cell, decisions)
		((Decision *) lfirst(cell))->culprit = NULL;
}

void
withdraw_decisions(Planning *planning, const Reason *reason)
{
	ListCell *cell;

	foreach(cell, planning->wants_refusals ? planning->candidate->decisions : NIL)
	{
		Decision *decision = lfirst(cell);

		if (decision->applied)
			lfirst(cell) = decision_withdrawn(decision, reason);
	}
}

static List *
select_decisions(List *decisions, bool applied)
{
	List *selected = NIL;
	ListCell *cell;

	foreach(cell, decisions)
	{
		if (((Decision *) lfirst(cell))->applied == applied)
			selected = lappend(selected, lfirst(cell));
	}
	return selected;
}

List *
applied_decisions(List *decisions)
{
	return select_decisions(decisions, true);
}

List *
refused_decisions(List *decisions)
{
	return select_decisions(decisions, false);
}

static bool
is_decided(List *decisions, const Decision *question)
{
	ListCell *cell;

	foreach(cell, decisions)
	{
		Decision *decision = lfirst(cell);

		if (decision->optimization == question->optimization && decision->cte != NULL &&
			question->cte != NULL && strcmp(decision->cte, question->cte) == 0)
			return true;
	}
	return false;
}

List *
add_refusals(List *decisions, List *refusals)
{
	ListCell *cell;

	foreach(cell, refusals)
	{
		Assert(!((Decision *) lfirst(cell))->applied);
		if (!is_decided(decisions, lfirst(cell)))
			decisions = lappend(decisions, lfirst(cell));
	}
	return decisions;
}
