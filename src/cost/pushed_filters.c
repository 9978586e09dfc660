/*
 * pushed_filters.c
 *		Keeping core from counting a pushed-down filter twice.
 *
 * Core expects fewer rows from a producer that has been given a filter, and then
 * takes the same share off again for the reader's own copy.  The reader returns as
 * many rows as before, and would be joined by nested loops for no reason.
 */
#include "postgres.h"

#include "optimizer/optimizer.h"
#include "optimizer/paths.h"

#include "base/with_list.h"
#include "context/planning.h"
#include "cost/pushed_filters.h"

static set_rel_pathlist_hook_type next_pathlist_hook;

/* Two CTEs of one name may be confused, which can only spoil an estimate. */
static NarrowedCte *
find_narrowed(List *all, const char *name)
{
	ListCell *cell;

	foreach(cell, all)
	{
		if (strcmp(((NarrowedCte *) lfirst(cell))->name, name) == 0)
			return lfirst(cell);
	}
	return NULL;
}

static bool
tests_only(RestrictInfo *filter, List *columns, List *names)
{
	ListCell *cell;

	foreach(cell, pull_var_clause((Node *) filter->clause, PVC_RECURSE_PLACEHOLDERS))
	{
		AttrNumber column = lfirst_node(Var, cell)->varattno;

		if (column <= 0 || column > list_length(names) ||
			!list_member(columns, list_nth(names, column - 1)))
			return false;
	}
	return true;
}

/*
 * Dividing by the share would undo the double count, but the reader's statistics
 * may have allowed for the filter already.  So we go no higher than an even part
 * of the producer's rows, each of which some reader wants.
 */
static double
reader_rows(PlannerInfo *root, RelOptInfo *rel, List *names, int readers,
			NarrowedCte *narrowed)
{
	List *other_filters = NIL;
	double even_part;
	ListCell *cell;

	foreach(cell, rel->baserestrictinfo)
	{
		if (!tests_only(lfirst(cell), narrowed->columns, names))
			other_filters = lappend(other_filters, lfirst(cell));
	}
	even_part = rel->tuples / readers *
				clauselist_selectivity(root, other_filters, 0, JOIN_INNER, NULL);
	return clamp_row_est(Max(rel->rows, Min(rel->rows / narrowed->share, even_part)));
}

static double
corrected_rows(PlannerInfo *root, RelOptInfo *rel, RangeTblEntry *rte,
			   const Candidate *candidate)
{
	NarrowedCte *narrowed;

	if (rte->rtekind == RTE_CTE &&
		(narrowed = find_narrowed(candidate->narrowed, rte->ctename)) != NULL)
	{
		CommonTableExpr *cte = cte_read_by(root, rte).expr;

		return reader_rows(root, rel, cte->ctecolnames, cte->cterefcount, narrowed);
	}
	if (rte->rtekind == RTE_SUBQUERY && rte->subquery->hasWindowFuncs &&
		(narrowed = find_narrowed(candidate->narrowed_subqueries,
								  rte->eref->aliasname)) != NULL)
		return reader_rows(root, rel, rte->eref->colnames, 1, narrowed);
	return rel->rows;
}

static void
correct_reader(PlannerInfo *root, RelOptInfo *rel, Index rtindex, RangeTblEntry *rte)
{
	Planning *planning = current_planning();
	double rows = planning != NULL && rel->rows > 0
					  ? corrected_rows(root, rel, rte, planning->candidate)
					  : rel->rows;
	ListCell *cell;

	foreach(cell, rows != rel->rows ? rel->pathlist : NIL)
	{
		Path *path = lfirst(cell);

		if (path->param_info == NULL)
			path->rows = rows;
	}
	rel->rows = rows;
	if (next_pathlist_hook != NULL)
		next_pathlist_hook(root, rel, rtindex, rte);
}

void
narrowed_install_hook(void)
{
	next_pathlist_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = correct_reader;
}
