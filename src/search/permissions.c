/*
 * permissions.c
 *		Keeping the permission checks of what a rewrite removes.
 *
 * Core checks the tables of the subqueries that it plans, and skips those of a
 * subquery that it finds no use for.  Only stock's own plan says exactly which
 * those are, so that is where we take them from.
 */
#include "postgres.h"

#include "parser/parsetree.h"

#include "analysis/foreign_reads.h"
#include "base/compat.h"
#include "base/function_calls.h"
#include "postplan/remote/column_privileges.h"
#include "search/permissions.h"

static bool
covers(RTEPermissionInfo *present, RTEPermissionInfo *required)
{
	return present->relid == required->relid &&
		   present->checkAsUser == required->checkAsUser &&
		   present->requiredPerms == required->requiredPerms &&
		   bms_equal(present->selectedCols, required->selectedCols) &&
		   bms_equal(present->insertedCols, required->insertedCols) &&
		   bms_equal(present->updatedCols, required->updatedCols);
}

static bool
is_checked(PlannedStmt *stmt, RTEPermissionInfo *required)
{
	ListCell *cell;

	foreach(cell, plan_permissions(stmt))
	{
		if (covers(lfirst(cell), required))
			return true;
	}
	return false;
}

bool
adds_checks(PlannedStmt *chosen, PlannedStmt *stock)
{
	ListCell *cell;

	foreach(cell, chosen->rtable)
	{
		RTEPermissionInfo *required =
			permissions_of(lfirst(cell), plan_permissions(chosen));

		if (required != NULL && !is_checked(stock, required))
			return true;
	}
	return false;
}

void
keep_dependencies(PlannedStmt *chosen, const PlannedStmt *other)
{
	chosen->relationOids = list_concat(chosen->relationOids, other->relationOids);
	list_sort(chosen->relationOids, list_oid_cmp);
	list_deduplicate_oid(chosen->relationOids);
	chosen->invalItems = list_concat(chosen->invalItems, other->invalItems);
	chosen->dependsOnRole |= other->dependsOnRole;
	chosen->transientPlan |= other->transientPlan;
}

/* The executor checks each function of a plan as it starts, called or not. */
static bool
keep_function_checks(PlannedStmt *chosen, PlannedStmt *stock)
{
	List *ours = functions_in_plan(chosen);
	List *stocks = functions_in_plan(stock);
	List *differing = list_concat(list_difference_oid(stocks, ours),
								  list_difference_oid(ours, stocks));
	ListCell *cell;

	foreach(cell, differing)
	{
		if (is_restricted_function(lfirst_oid(cell)))
			return false;
	}
	depend_on_functions(chosen, differing);
	return true;
}

bool
keep_checks(PlannedStmt *chosen, PlannedStmt *stock)
{
	ListCell *cell;

	if (!keep_function_checks(chosen, stock))
		return false;

	foreach(cell, stock->rtable)
	{
		RangeTblEntry *rte = lfirst_node(RangeTblEntry, cell);
		RTEPermissionInfo *required = permissions_of(rte, plan_permissions(stock));

		if (required != NULL && !is_checked(chosen, required))
			append_range_entry(&chosen->rtable, &plan_permissions(chosen),
							   copyObject(rte), required);
	}

	keep_remote_column_checks(chosen, stock);
	keep_dependencies(chosen, stock);
	return true;
}
