/*
 * policy.c
 *		Asking other extensions whether to share or to inline.
 *
 * A policy takes the place of the estimates and of the planning budget, and of
 * nothing else: its answer meets the same obstacles as our own choice would.
 */
#include "postgres.h"

#include "base/settings.h"
#include "rewrite/inlining/cte_inlining.h"
#include "rewrite/inlining/materialize_choice.h"
#include "search/policy.h"
#include "search/subquery_cost.h"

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
policy_shares(const Analysis *analysis, Cte *cte, SharedCteKind kind, bool ours)
{
	Cost effort = analysis->planning->effort;
	Estimate estimate = estimate_alone(analysis, cte->body);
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

static Treatment *
treatment_of(List *treatments, const Cte *cte)
{
	ListCell *cell;

	foreach(cell, treatments)
	{
		if (((Treatment *) lfirst(cell))->cte == cte->index)
			return lfirst(cell);
	}
	return NULL;
}

/* It counts as shared while any reader is left to the spool. */
static bool
is_shared(const Cte *cte, const Treatment *treatment)
{
	if (treatment == NULL || treatment->kind == TREAT_FENCE)
		return !core_inlines(cte);
	return treatment->kind == TREAT_SPOOL ||
		   bms_num_members(treatment->readers) < treatment->reader_count;
}

/* Why the CTE must have the fate that core gives it, or NULL. */
static const Reason *
overruling_obstacle(const Sensitivity *sensitivity, Cte *cte)
{
	if (!settings.enable_inlining)
		return because_of(REASON_SETTING_OFF, "enable_inlining");
	if (!core_inlines(cte))
		return inlining_obstacle(sensitivity, cte);
	if (cte->expr->ctematerialized == CTEMaterializeNever)
		return because(REASON_DECLARED_NOT_MATERIALIZED);
	return spooling_obstacle(sensitivity, cte);
}

static Treatment *
overruling_treatment(const Cte *cte)
{
	Treatment *treatment = palloc0(sizeof(Treatment));

	treatment->kind = core_inlines(cte) ? TREAT_SPOOL : TREAT_INLINE;
	treatment->cte = cte->index;
	treatment->reader_count = list_length(cte->readers);
	treatment->readers = bms_add_range(NULL, 0, treatment->reader_count - 1);
	return treatment;
}

/* Returns whether the policy has changed the CTE's entry in *treatments. */
static bool
consult(const Analysis *analysis, Cte *cte, List **treatments)
{
	Treatment *ours = treatment_of(*treatments, cte);
	bool shared = is_shared(cte, ours);
	const char *name = cte->expr->ctename;
	const Reason *obstacle;

	if (policy_shares(analysis, cte, SHARED_CTE_NAMED, shared) == shared)
		return false;

	if (shared != core_inlines(cte))
	{
		obstacle = overruling_obstacle(analysis->sensitivity, cte);
		if (obstacle != NULL)
		{
			decision_refused(analysis->planning, name, OPT_INLINING,
							 prefaced("a policy is overruled, since ", NULL, obstacle));
			return false;
		}
		*treatments = lappend(*treatments, overruling_treatment(cte));
	}
	else
		decision_refused(analysis->planning, name, OPT_INLINING,
						 because_of(REASON_POLICY, "prefers PostgreSQL's choice"));
	*treatments = list_delete_ptr(*treatments, ours);
	return true;
}

void
apply_policy(Search *search)
{
	Contest *contest = &search->contest;
	Planning *planning = contest->planning;
	Analysis *analysis = analyze_repeats(planning, search->source.sensitivity);
	List *treatments = list_copy(search->treatments);
	bool changed = false;
	Query *query;
	ListCell *cell;

	planning->decisions = NIL;
	foreach(cell, analysis->inventory->ctes)
	{
		Cte *cte = lfirst(cell);

		if (cte->readers != NIL && !is_merged_cte(planning, cte->expr->ctename))
			changed |= consult(analysis, cte, &treatments);
	}

	/* Only the first refusal about a CTE is shown, and these have the last word. */
	contest->refusals = list_concat(planning->decisions, contest->refusals);
	if (!changed)
		return;

	query = copy_source(planning, &search->source);
	apply_treatments(planning, query, treatments);
	if (enter_alternative(search, &search->source, query, true, BAR_IMPOSED))
		search->treatments = treatments;
}
