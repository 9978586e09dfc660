/*
 * probe.h
 *		What the files that build probes have in common.
 *
 * A probe of a plan returns just those of its rows that pass some conditions of the
 * form "expression over the plan's output = value", and finds them through indexes.  It
 * evaluates the plan's own expressions on some of the rows that the whole plan does,
 * and on no others.
 */
#ifndef SHARED_CTE_POSTPLAN_PROBE_H
#define SHARED_CTE_POSTPLAN_PROBE_H

#include "postplan/plan_edit.h"
#include "postplan/sort_keys.h"

/* What a join learns of its probe, besides the plan. */
typedef struct ProbeFindings
{
	List *open_scans;  /* IndexScans by its keys, which may find any number of rows */
	bool has_grouping; /* does it compute only some of a node's groups or partitions? */
	bool is_cut_short; /* does it read only the first rows of each? */
	Plan *single_row;  /* the last node made that is sure to return one row at most */
	List *producers;   /* the Plans of the shared CTEs whose work it repeats */

	Cost setup_cost; /* of what it reads in full, once */
	int readers;	 /* of the most shared of those, or 0 */

	/* Of all attempts, those that failed too */
	int steps_left;
	const Reason *obstacle; /* other than the want of an index, or NULL */
} ProbeFindings;

/* In the expressions, OUTER_VAR is the plan that is to be probed. */
typedef struct ProbeRequest
{
	PlanEdit *edit;
	List *conditions;
	bool keeps_order; /* must the rows come in the plan's order? */

	/* Without these, a probe goes only through scans and plain joins. */
	ProbeFindings *findings;
	bool is_secondary; /* do its values come from another probe's rows? */

	/* Hints for the scan of a table, which end at any node that moves or drops rows */
	double rows_wanted; /* zero for all */
	List *sort_keys;
	int *presorted; /* set to the number of those keys that the scan is ordered by */
} ProbeRequest;

/* Each of these returns NULL if there can be no probe. */

/* In probe.c */
extern Plan *make_probe(Plan *plan, ProbeRequest request);

/* An Append of a probe of each child. */
extern Plan *probe_each(Plan *plan, List *children, ProbeRequest request);

/* Makes it a request for the node's input, or returns false. */
extern bool restate_request(ProbeRequest *request, const Plan *plan);

/* A serial copy of the node alone, over a probe of its input. */
extern Plan *copy_over_probe(PlanEdit *edit, Plan *plan, Plan *probe);

/* In table_probes.c */
extern Plan *probe_table(Plan *plan, ProbeRequest request);

/* In grouped_probes.c: for an Agg, Group, Unique or WindowAgg */
extern Plan *probe_groups(Plan *plan, ProbeRequest request);

/* Has an expression over the node's input one value in each group that it may form? */
extern bool is_same_throughout_groups(PlannedStmt *stmt, const Plan *plan,
									  Node *expression);

/* In sorted_probes.c: for a Sort, IncrementalSort or MergeAppend */
extern Plan *probe_sorted(Plan *plan, ProbeRequest request);

/* Sorts a probe whose rows are in the order of its first presorted keys already. */
extern Plan *sort_probe(const ProbeRequest *request, Plan *probe, List *keys,
						int presorted);

/*
 * The first key of a Sort or of a scan's index, or NULL.  Restates an expression over
 * the node's output in the same terms.
 */
extern SortKey *first_sort_key(PlanEdit *edit, Plan *plan, Node **value);

/* Do the conditions leave the expression only one value? */
extern bool is_pinned(List *conditions, Node *expression);

/* Forgets what an attempt has found since then, but not its cost or its obstacle. */
static inline void
discard_findings(ProbeFindings *findings, ProbeFindings before)
{
	before.steps_left = findings->steps_left;
	before.obstacle = findings->obstacle;
	*findings = before;
}

static inline ProbeRequest
without_hints(ProbeRequest request)
{
	request.rows_wanted = 0;
	request.sort_keys = NIL;
	request.presorted = NULL;
	return request;
}

#endif /* SHARED_CTE_POSTPLAN_PROBE_H */
