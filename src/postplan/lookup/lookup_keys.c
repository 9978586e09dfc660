/*
 * lookup_keys.c
 *		Choosing the keys and indexes of a lookup.
 *
 * A lookup skips the rows whose keys do not match, and computes keys for rows
 * that an earlier condition might have rejected.  The first must hide no side
 * effect, and the second must raise no error.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/builtins.h"

#include "analysis/hazard.h"
#include "base/lookup_key.h"
#include "base/settings.h"
#include "context/decision.h"
#include "postplan/lookup/key_expressions.h"
#include "postplan/lookup/lookup_keys.h"

/* Bounds the search for an index to share, which would else be quadratic. */
#define MAX_SHARED_INDEXES 32

static bool
forget_varno(Node *node, void *context)
{
	if (node == NULL)
		return false;

	/* A whole row carries the column names that its own reader gives it. */
	if (IsA(node, Var) && ((Var *) node)->varattno != InvalidAttrNumber)
		((Var *) node)->varno = INDEX_VAR;
	return expression_tree_walker(node, forget_varno, context);
}

/* The number of the index with these keys and this filter. */
static int
index_number(List **indexes, List *keys, List *filter)
{
	List *expressions = NIL;
	List *hashing = NIL;
	List *description;
	ListCell *cell;

	foreach(cell, keys)
	{
		LookupKey *key = lfirst(cell);

		expressions = lappend(expressions, key->key);
		hashing = lappend(
			hashing, list_make3_oid(key->key_hash, key->collation, key->nulls_match));
	}
	expressions = copyObject(list_make2(expressions, filter));
	forget_varno((Node *) expressions, NULL);
	description = list_make2(expressions, hashing);

	for (int i = 0; i < Min(list_length(*indexes), MAX_SHARED_INDEXES); i++)
	{
		if (equal(list_nth(*indexes, i), description))
			return i;
	}
	*indexes = lappend(*indexes, description);
	return list_length(*indexes) - 1;
}

static int
sort_position(const LookupKey *key)
{
	return IsA(key->key, Var) ? ((Var *) key->key)->varattno : PG_INT16_MAX;
}

/* Keeps the keys in column order, so that readers agree on the index. */
static void
add_key(List **keys, LookupPlan *lookup, const LookupKey *key, Expr *clause)
{
	int position = list_length(*keys);

	while (position > 0 &&
		   sort_position(list_nth(*keys, position - 1)) > sort_position(key))
		position--;

	*keys = list_insert_nth(*keys, position,
							memcpy(palloc(sizeof(LookupKey)), key, sizeof(LookupKey)));
	lookup->clauses = list_insert_nth(lookup->clauses, position, clause);
}

/*
 * In the first of these, no row may be skipped.  In the second, the division is no
 * key, since the condition before it changes with t and may be what guards it.
 *
 *		SELECT (SELECT count(*) FROM c WHERE nextval('s') > 0 AND c.k = t.k) FROM t
 *		SELECT (SELECT count(*) FROM c WHERE c.d > t.d AND 60 / c.d = t.k) FROM t
 */
LookupPlan *
plan_lookup(PlanEdit *edit, List *conditions, const Extreme *extreme, List **indexes,
			const Reason **obstacle)
{
	LookupPlan lookup = {.index = NO_INDEX,
						 .filtered_index = NO_INDEX,
						 .eager = settings.debug_ignore_costs};
	List *keys = NIL;
	bool needs_filter = false;
	int changing = 0;
	ListCell *cell;

	/* While this holds, the filter passes just the rows that get this far on stock. */
	bool only_filter_so_far = true;

	foreach(cell, conditions)
	{
		Expr *condition = lfirst(cell);
		const char *flaw = NULL;
		LookupKey key;

		if (plan_expression_hazards(edit->stmt, (Node *) condition,
									HAZARDS_OF_REPEATING))
		{
			*obstacle = blame_in_plan(said_of("a condition", because(REASON_VOLATILE)),
									  edit->stmt, NULL, (Node *) condition);
			conditions =
				list_truncate(list_copy(conditions), foreach_current_index(cell));
			extreme = NULL;
			break;
		}

		if (is_fixed(edit, condition))
		{
			if (only_filter_so_far || is_harmless(edit, condition))
				lookup.filter = lappend(lookup.filter, condition);
			continue;
		}

		if (lookup_key_from_clause(condition, &key, &flaw) && is_fixed(edit, key.key) &&
			can_be_probe(edit, key.probe))
		{
			bool harmless = is_harmless(edit, key.key) && is_harmless(edit, key.probe);

			if (harmless || only_filter_so_far)
			{
				add_key(&keys, &lookup, &key, condition);
				needs_filter |= !harmless && lookup.filter != NIL;
			}
			else
				*obstacle = blame_in_plan(
					because_of(REASON_KEY_MAY_RAISE, "an earlier condition guards it"),
					edit->stmt, NULL, (Node *) condition);
		}
		else if (flaw != NULL)
			*obstacle = blame_in_plan(because_of(REASON_UNHASHABLE_KEY, flaw),
									  edit->stmt, NULL, (Node *) condition);
		only_filter_so_far = false;
		changing++;
	}

	if (changing > list_length(keys))
		lookup.ranges = plan_ranges(edit, conditions, keys != NIL, extreme);
	if (keys == NIL && lookup.ranges.arms == NIL)
		return NULL;
	if (!settings.enable_lookup)
	{
		*obstacle = because_of(REASON_SETTING_OFF, "enable_lookup");
		return NULL;
	}

	if (keys == NIL)
		lookup.filter = NIL;
	else if (!needs_filter)
		lookup.index = index_number(indexes, keys, NIL);
	if (lookup.filter != NIL)
		lookup.filtered_index = index_number(indexes, keys, lookup.filter);
	return memcpy(palloc(sizeof(LookupPlan)), &lookup, sizeof(LookupPlan));
}

Plan *
make_lookup_node(PlanEdit *edit, Plan *input, const LookupPlan *lookup,
				 LookupPurpose purpose, int trial_rows)
{
	CustomScan *node;

	if (IsA(input, Material) && input->initPlan == NIL)
		input = outerPlan(input);

	node = plan_edit_wrap(edit, input, &lookup_methods);
	node->custom_private = list_make3(makeInteger(purpose), makeInteger(trial_rows),
									  lookup_plan_store(lookup, node));
	return &node->scan.plan;
}

static const char *
key_name(RangeTblEntry *reader, Expr *clause)
{
	const char *flaw;
	LookupKey key;
	Node *column;

	lookup_key_from_clause(clause, &key, &flaw);
	column = strip_implicit_coercions((Node *) key.key);
	if (!IsA(column, Var))
		return "an expression";
	return quote_identifier(get_rte_attribute_name(reader, ((Var *) column)->varattno));
}

static const char *
range_phrase(const RangePlan *ranges)
{
	if (list_length(ranges->arms) > 1)
		return "the arms of an OR";
	return ranges->extreme != 0 ? "their nearness to a bound"
								: "a range or list of values";
}

void
note_lookup(PlanEdit *edit, const char *cte, const LookupPlan *lookup,
			const CteScan *reader)
{
	RangeTblEntry *rte;
	StringInfoData names;
	ListCell *cell;

	/* EXPLAIN has the node to show; only shared_cte_decisions reads the words. */
	if (!edit->planning->wants_refusals)
	{
		decision_applied_unexplained(edit->planning, cte, OPT_LOOKUP);
		return;
	}

	if (reader == NULL)
	{
		decision_applied(edit->planning, cte, OPT_LOOKUP, because(REASON_JOIN_LOOKUP));
		return;
	}

	rte = rt_fetch(reader->scan.scanrelid, edit->stmt->rtable);
	initStringInfo(&names);
	foreach(cell, lookup->clauses)
		appendStringInfo(&names, "%s%s", names.len ? ", " : "",
						 key_name(rte, lfirst(cell)));
	if (lookup->ranges.arms != NIL)
		appendStringInfo(&names, "%s%s", names.len ? " and " : "",
						 range_phrase(&lookup->ranges));
	decision_applied(edit->planning, cte, OPT_LOOKUP,
					 because_of_both(REASON_READER_LOOKUP,
									 quote_identifier(rte->eref->aliasname),
									 names.data));
}

Cost
lookup_cost(const LookupPlan *lookup, double rows)
{
	int keys = list_length(lookup->clauses) + list_length(lookup->ranges.arms);

	return 2 * cpu_tuple_cost + keys * cpu_operator_cost +
		   rows * (cpu_tuple_cost +
				   (keys + list_length(lookup->filter)) * cpu_operator_cost);
}
