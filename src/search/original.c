/*
 * original.c
 *		Keeping a statement as it was before core's planner scribbled on it.
 *
 * Most statements never need the copy, and a whole one would add a twentieth to a
 * small statement's time.  But core plans, inlines or pulls up a copy of its own of a
 * CTE or of a subquery in FROM, and never changes the names of an entry's columns.
 */
#include "postgres.h"

#include "search/original.h"
#include "search/plan_once.h"

static bool
core_may_inline(const CommonTableExpr *cte)
{
	return !cte->cterecursive &&
		   (cte->ctematerialized == CTEMaterializeNever ||
			(cte->ctematerialized == CTEMaterializeDefault && cte->cterefcount == 1));
}

/* Core may renumber what a LATERAL subquery refers to. */
static RangeTblEntry *
copy_entry(const RangeTblEntry *rte, bool subquery_is_edited)
{
	RangeTblEntry outline = *rte;
	RangeTblEntry *copy;

	outline.alias = outline.eref = NULL;
	outline.joinaliasvars = outline.coltypes = outline.coltypmods = NIL;
	outline.colcollations = NIL;
	outline.subquery = NULL;

	copy = copyObject(&outline);
	copy->alias = rte->alias;
	copy->eref = rte->eref;
	copy->joinaliasvars = rte->joinaliasvars;
	copy->coltypes = rte->coltypes;
	copy->coltypmods = rte->coltypmods;
	copy->colcollations = rte->colcollations;
	copy->subquery =
		subquery_is_edited || rte->lateral ? copyObject(rte->subquery) : rte->subquery;
	return copy;
}

/*
 * Core inlines a CTE by editing whatever comes after it, and plans the arms of a set
 * operation in place.
 */
static Query *
copy_what_core_edits(const Query *query)
{
	Query outline = *query;
	Query *copy;
	bool inlines = false;
	ListCell *cell;

	outline.cteList = outline.rtable = NIL;
	copy = copyObject(&outline);

	foreach(cell, query->cteList)
	{
		CommonTableExpr *cte = lfirst(cell);

		copy->cteList = lappend(copy->cteList, inlines ? copyObject(cte) : cte);
		inlines |= core_may_inline(cte);
	}
	foreach(cell, query->rtable)
		copy->rtable =
			lappend(copy->rtable,
					copy_entry(lfirst(cell), inlines || query->setOperations != NULL));
	return copy;
}

void
keep_original(Planning *planning, Query *query)
{
	/* There is no telling what another extension's planner edits. */
	planning->original =
		has_planner_below() ? copyObject(query) : copy_what_core_edits(query);
	if (planning->as_written == NULL)
		planning->as_written = planning->original;
}

void
detach_original(Planning *planning)
{
	Assert(planning->original == planning->as_written);
	planning->original = planning->as_written = copyObject(planning->original);
}
