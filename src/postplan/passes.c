/*
 * passes.c
 *		The passes over a finished plan, in order.
 */
#include "postgres.h"

#include "postplan/changeover/changeovers.h"
#include "postplan/joins/keyed_joins.h"
#include "postplan/lookup/coalesced_subplans.h"
#include "postplan/lookup/loop_inputs.h"
#include "postplan/lookup/membership.h"
#include "postplan/lookup/memoization.h"
#include "postplan/lookup/nested_loops.h"
#include "postplan/lookup/repeated_probes.h"
#include "postplan/lookup/subquery_caching.h"
#include "postplan/parallel/parallel_readers.h"
#include "postplan/passes.h"
#include "postplan/plan_edit.h"
#include "postplan/producers.h"
#include "postplan/recost.h"
#include "postplan/recursion/graph_searches.h"
#include "postplan/recursion/steps.h"

void
improve_plan(Planning *planning, PlannedStmt *stmt)
{
	PlanEdit edit;

	plan_edit_begin(&edit, planning, stmt);

	plan_graph_searches(&edit);
	install_parallel_readers(&edit);
	add_changeovers(&edit, true);
	improve_recursions(&edit);
	add_keyed_joins(&edit);
	add_join_lookups(&edit);
	cache_subqueries(&edit);
	memoize_subqueries(&edit);
	cache_repeated_probes(&edit);
	add_membership_lookups(&edit);
	spool_loop_inputs(&edit);
	share_ctes(&edit);
	merge_coalesced_subplans(&edit);
	recost_plan(&edit);
	install_recursion_nodes(&edit);
}

void
improve_subqueries(Planning *planning, PlannedStmt *stmt)
{
	PlanEdit edit;

	plan_edit_begin(&edit, planning, stmt);

	add_changeovers(&edit, false);
	add_keyed_joins(&edit);
	cache_subqueries(&edit);
	merge_coalesced_subplans(&edit);
	recost_plan(&edit);
}

void
improve_only_recursive_unions(Planning *planning, PlannedStmt *stmt)
{
	PlanEdit edit;

	plan_edit_begin(&edit, planning, stmt);

	install_recursion_nodes(&edit);
}
