/*
 * policy.c
 *		Asking other extensions whether to share or to inline.
 *
 * A policy takes the place of the estimates and of the planning budget, and of
 * nothing else: its answer meets the same obstacles as our own choice would.
 */
#include "postgres.h"

#include "analysis/core_behavior.h"
#include "base/settings.h"
#include "rewrite/inlining/cte_inlining.h"
#include "rewrite/inlining/materialize_choice.h"
#include "rewrite/merging/standalone_subquery.h"
#include "search/policy.h"
#include "search/strategies.h"

static SharedCtePolicy
installed_policy(void)
{
	static SharedCtePolicy *hook;

	if (hook == NULL)
		hook = shared_cte_policy_hook();
	return *hook;
}

bool
policy_is_installed(void)
{
	return installed_policy() != NULL;
}

bool
policy_shares(const MergeAnalysis *analysis, Cte *cte, SharedCteKind kind, bool ours)
{
	Cost effort = analysis->planning->effort;
	Estimate estimate =
		estimate_query(analysis->planning, standalone_subquery(analysis, cte->body));
	SharedCteCandidate candidate = {
		.version = SHARED_CTE_API_VERSION,
		.kind = kind,
		.name = cte->expr->ctename,
		.query = cte->body->query,
		.readers = list_length(cte->readers),
		.cost = estimate.cost,
		.rows = estimate.rows,
		.width = estimate.width,
		.choice = ours ? SHARED_CTE_SHARE : SHARED_CTE_INLINE,
	};
	SharedCteChoice answer = installed_policy()(&candidate);

	/* A policy with no opinions must leave us the budget that we had without it. */
	analysis->planning->effort = effort;

	if (answer == SHARED_CTE_NO_OPINION)
		return ours;
	if (answer != SHARED_CTE_SHARE && answer != SHARED_CTE_INLINE)
		ereport(ERROR, errcode(ERRCODE_EXTERNAL_ROUTINE_INVOCATION_EXCEPTION),
				errmsg("shared_cte policy gave unrecognized answer %d for \"%s\"",
					   (int) answer, candidate.name));
	return answer == SHARED_CTE_SHARE;
}

static CteChoice *
choice_of(List *choices, const Cte *cte)
{
	ListCell *cell;

	foreach(cell, choices)
	{
		if (((CteChoice *) lfirst(cell))->cte == cte->index)
			return lfirst(cell);
	}
	return NULL;
}

/* It counts as shared while any reader is left to the spool. */
static bool
is_shared(const Cte *cte, const CteChoice *choice)
{
	if (choice == NULL || choice->kind == CHOOSE_FENCE)
		return !core_inlines(cte);
	return choice->kind == CHOOSE_SPOOL ||
		   bms_num_members(choice->readers) < choice->reader_count;
}

/* Why the CTE must have the fate that core gives it, or NULL. */
static const Reason *
overruling_obstacle(Properties *properties, Cte *cte)
{
	if (!settings.enable_inlining)
		return because_of(REASON_SETTING_OFF, "enable_inlining");
	if (!core_inlines(cte))
		return inlining_obstacle(properties, cte, &(bool){false});
	if (cte->expr->ctematerialized == CTEMaterializeNever)
		return because(REASON_DECLARED_NOT_MATERIALIZED);
	return spooling_obstacle(properties, cte);
}

static CteChoice *
overruling_choice(const Cte *cte)
{
	CteChoice *choice = palloc0(sizeof(CteChoice));

	choice->kind = core_inlines(cte) ? CHOOSE_SPOOL : CHOOSE_INLINE;
	choice->cte = cte->index;
	choice->reader_count = list_length(cte->readers);
	choice->readers = bms_add_range(NULL, 0, choice->reader_count - 1);
	return choice;
}

/* Returns whether the policy has changed the CTE's entry in *choices. */
static bool
consult(const MergeAnalysis *analysis, Cte *cte, List **choices)
{
	CteChoice *ours = choice_of(*choices, cte);
	bool shared = is_shared(cte, ours);
	const char *name = cte->expr->ctename;
	const Reason *obstacle;

	if (policy_shares(analysis, cte, SHARED_CTE_NAMED, shared) == shared)
		return false;

	if (shared != core_inlines(cte))
	{
		obstacle = overruling_obstacle(analysis->properties, cte);
		if (obstacle != NULL)
		{
			decision_refused(analysis->planning, name, OPT_INLINING,
							 prefaced("a policy is overruled, since ", NULL, obstacle));
			return false;
		}
		*choices = lappend(*choices, overruling_choice(cte));
	}
	else
		decision_refused(analysis->planning, name, OPT_INLINING,
						 because_of(REASON_POLICY, "prefers PostgreSQL's choice"));
	*choices = list_delete_ptr(*choices, ours);
	return true;
}

void
apply_policy(PlanSearch *search)
{
	Planning *planning = search->context.planning;
	MergeAnalysis *analysis =
		analyze_repeats(planning, candidate_properties(planning, search->context.base));
	List *choices = list_copy(search->choices);
	bool changed = false;
	ListCell *cell;

	Assert(search->rewrite == &materialize_choice);
	foreach(cell, analysis->inventory->ctes)
	{
		Cte *cte = lfirst(cell);

		if (cte->readers != NIL && !is_merged_cte(planning, cte->expr->ctename))
			changed |= consult(analysis, cte, &choices);
	}

	/* Only the first refusal about a CTE is shown, and these have the last word. */
	search->refusals = list_concat(refused_decisions(planning->candidate->decisions),
								   search->refusals);
	if (changed && try_sites_over_base(search, choices, BAR_IMPOSED))
		search->choices = choices;
}
