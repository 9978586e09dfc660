/*
 * decision.c
 *		What was done to a CTE, or refused, and why.
 */
#include "postgres.h"

#include "context/decision.h"

/* Users' programs match on these names. */
static const char *const optimization_names[] = {
	[OPT_SHARING] = "sharing",	   [OPT_LOOKUP] = "lookup",
	[OPT_MEMOIZE] = "memoize",	   [OPT_PUSHDOWN] = "pushdown",
	[OPT_PRUNING] = "pruning",	   [OPT_INLINING] = "inlining",
	[OPT_ESTIMATES] = "estimates", [OPT_RECURSION] = "recursion",
	[OPT_PARALLEL] = "parallel",   [OPT_CACHING] = "caching",
	[OPT_REUSE] = "reuse",		   [OPT_FUSION] = "fusion",
};

const char *
optimization_name(Optimization optimization)
{
	return optimization_names[optimization];
}

static char *format_detail(const char *format, va_list args) pg_attribute_printf(1, 0);

static char *
format_detail(const char *format, va_list args)
{
	size_t size = 128;

	for (;;)
	{
		char *detail = palloc(size);
		size_t needed;
		va_list copy;

		va_copy(copy, args);
		needed = pvsnprintf(detail, size, format, copy);
		va_end(copy);
		if (needed < size)
			return detail;
		pfree(detail);
		size = needed;
	}
}

static void
record(Planning *planning, const char *cte, Optimization optimization, bool applied,
	   const char *detail)
{
	Decision *decision = palloc(sizeof(Decision));

	decision->cte = cte ? pstrdup(cte) : NULL;
	decision->optimization = optimization;
	decision->applied = applied;
	decision->detail = detail;
	planning->decisions = lappend(planning->decisions, decision);
}

void
decision_applied(Planning *planning, const char *cte, Optimization optimization,
				 const char *format, ...)
{
	va_list args;

	va_start(args, format);
	record(planning, cte, optimization, true, format_detail(format, args));
	va_end(args);
}

void
decision_refused(Planning *planning, const char *cte, Optimization optimization,
				 const char *format, ...)
{
	va_list args;

	if (!planning->wants_refusals)
		return;

	va_start(args, format);
	record(planning, cte, optimization, false, format_detail(format, args));
	va_end(args);
}

bool
any_applied(List *decisions)
{
	ListCell *cell;

	foreach(cell, decisions)
	{
		if (((Decision *) lfirst(cell))->applied)
			return true;
	}
	return false;
}
