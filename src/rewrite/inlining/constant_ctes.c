/*
 * constant_ctes.c
 *		Replacing a CTE of settings, which is one row of constants, with its values.
 *
 * Each reader becomes a subquery without FROM, which core dissolves.  We put the
 * values into conditions ourselves, for two reasons: core does not see through
 * "(SELECT since FROM settings)", and pushdown runs before core does.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"

#include "analysis/blame.h"
#include "analysis/constants.h"
#include "analysis/core_behavior.h"
#include "analysis/core_faults.h"
#include "analysis/query_shape.h"
#include "context/decision.h"
#include "rewrite/inlining/constant_ctes.h"
#include "rewrite/inlining/cte_inlining.h"

/* Settings that are derived from settings could otherwise double at each step. */
#define MAX_VALUE_NODES 100

/* In increasing order of doubt. */
typedef enum Folding
{
	FOLDED_NOTHING,
	FOLDED_IMMUTABLE, /* literals and parameters */
	FOLDED_STABLE,	  /* calls such as now(), whose results the statement may change */
} Folding;

typedef struct FoldingSite
{
	Site site;
	Folding most;
} FoldingSite;

typedef struct Folder
{
	Planning *planning;
	List **rows;   /* by Cte.index: the values of a CTE that is being folded */
	List *changed; /* the Queries that have been given values */
} Folder;

/* The values of the FROM items of one level, and of the levels around it. */
typedef struct Scope
{
	Folder *folder;
	const QueryLevel *level;
	List **rows; /* by range table index; NIL if not constant, or if it may be null */
	const struct Scope *outer;
} Scope;

static List *constant_row(Folder *folder, const QueryLevel *level);

static List *
item_row(Folder *folder, const QueryLevel *level, Index rtindex)
{
	RangeTblEntry *rte = rt_fetch(rtindex, level->query->rtable);
	QueryLevel *source = source_level(level, rte);

	if (source != NULL)
		return source->body_of ? folder->rows[source->body_of->index]
							   : constant_row(folder, source);
	if (rte->rtekind == RTE_VALUES && list_length(rte->values_lists) == 1 &&
		is_constant_expression(linitial(rte->values_lists)))
		return linitial(rte->values_lists);
	return NIL;
}

static Scope
empty_scope(Folder *folder, const QueryLevel *level, const Scope *outer)
{
	return (Scope){
		.folder = folder,
		.level = level,
		.rows = palloc0((list_length(level->query->rtable) + 1) * sizeof(List *)),
		.outer = outer,
	};
}

static Node *
var_value(const Var *var, const Scope *scope)
{
	List *row;

	for (Index up = 0; up < var->varlevelsup && scope != NULL; up++)
		scope = scope->outer;
	row = scope ? scope->rows[var->varno] : NIL;
	return row && var->varattno > 0 ? list_nth(row, var->varattno - 1) : NULL;
}

static Node *
sublink_value(const SubLink *sublink, const Scope *scope)
{
	QueryLevel *level = child_level(scope->level, castNode(Query, sublink->subselect));
	List *row;

	/* Only a CTE's own values count toward FOLDED_STABLE, and get its checks. */
	if (sublink->subLinkType != EXPR_SUBLINK || level->readers == NIL ||
		expression_hazards((Node *) level->query->targetList, HAZARD_STABLE))
		return NULL;
	row = constant_row(scope->folder, level);
	return row ? safe_constant(scope->folder->planning, linitial(row)) : NULL;
}

static Node *
substitute(Node *node, void *context)
{
	Node *value = NULL;

	if (node == NULL || IsA(node, Query))
		return node;
	if (IsA(node, Var))
		value = var_value((Var *) node, context);
	else if (IsA(node, SubLink))
		value = sublink_value((SubLink *) node, context);
	return value ? copyObject(value)
				 : expression_tree_mutator(node, substitute, context);
}

/* The values of a level that returns exactly one row of constants, or NIL. */
static List *
constant_row(Folder *folder, const QueryLevel *level)
{
	Query *query = level->query;
	Scope scope;
	List *row = NIL;
	ListCell *cell;

	if (!is_flat_query(query) || query->cteList != NIL ||
		query->jointree->quals != NULL)
		return NIL;

	check_stack_depth();
	scope = empty_scope(folder, level, NULL);
	foreach(cell, query->jointree->fromlist)
	{
		RangeTblRef *item = lfirst(cell);

		if (!IsA(item, RangeTblRef))
			return NIL;
		scope.rows[item->rtindex] = item_row(folder, level, item->rtindex);
		if (scope.rows[item->rtindex] == NIL)
			return NIL;
	}

	foreach(cell, query->targetList)
		row = lappend(
			row, substitute((Node *) lfirst_node(TargetEntry, cell)->expr, &scope));
	return is_constant_expression((Node *) row) ? row : NIL;
}

static bool
exceeds_nodes(Node *node, void *allowance)
{
	return node != NULL && (--*(int *) allowance < 0 ||
							expression_tree_walker(node, exceeds_nodes, allowance));
}

/* Why the values cannot stand in for the CTE, or NULL; folds them as far as is safe. */
static const Reason *
folding_obstacle(Planning *planning, Cte *cte, List *row)
{
	Hazards hazards = expression_hazards((Node *) cte->body->query,
										 HAZARD_VOLATILE | HAZARD_RESTRICTED);
	ListCell *cell;

	if (cte->expr->ctematerialized == CTEMaterializeAlways)
		return because(REASON_DECLARED_MATERIALIZED);
	if (hazards != 0)
		return hazard_reason(hazards);

	foreach(cell, row)
	{
		int allowance = MAX_VALUE_NODES;
		Node *value = lfirst(cell);

		lfirst(cell) = safe_constant(planning, value);
		if (lfirst(cell) == NULL)
			return blame_in_level(because(REASON_COLUMN_MAY_RAISE), cte->body, value);
		if (exceeds_nodes(lfirst(cell), &allowance))
			return because_of(REASON_TOO_LARGE, "copies of a long value");
	}
	return NULL;
}

/* Enters the readers within a FROM item that no outer join can replace with nulls. */
static void
enter_readers(Scope *scope, Node *item)
{
	ListCell *cell;

	check_stack_depth();
	if (IsA(item, JoinExpr))
	{
		JoinExpr *join = (JoinExpr *) item;

		if (join->jointype == JOIN_INNER || join->jointype == JOIN_LEFT)
			enter_readers(scope, join->larg);
		if (join->jointype == JOIN_INNER || join->jointype == JOIN_RIGHT)
			enter_readers(scope, join->rarg);
	}
	else if (IsA(item, FromExpr))
	{
		foreach(cell, ((FromExpr *) item)->fromlist)
			enter_readers(scope, lfirst(cell));
	}
	else
	{
		foreach(cell, scope->level->readers)
		{
			CteReader *reader = lfirst(cell);

			if ((int) reader->rtindex == castNode(RangeTblRef, item)->rtindex)
				scope->rows[reader->rtindex] = scope->folder->rows[reader->cte->index];
		}
	}
}

static bool
has_full_join(const Query *query)
{
	ListCell *cell;

	foreach(cell, query->rtable)
	{
		RangeTblEntry *rte = lfirst(cell);

		if (rte->rtekind == RTE_JOIN && rte->jointype == JOIN_FULL)
			return true;
	}
	return false;
}

static void
substitute_in_conditions(Folder *folder, const QueryLevel *level, const Scope *outer)
{
	Scope scope = empty_scope(folder, level, outer);
	Query *query = level->query;
	ListCell *cell;

	/*
	 * Core cannot plan a full join whose condition has lost one of its sides.  And
	 * it has yet to build the join that may replace a MERGE's source with nulls.
	 */
	if (!has_full_join(query) && query->commandType != CMD_MERGE)
	{
		FromExpr *written = query->jointree;

		enter_readers(&scope, (Node *) written);
		query->jointree = (FromExpr *) substitute((Node *) written, &scope);
		if (!equal(query->jointree, written))
			folder->changed = lappend(folder->changed, query);
	}

	check_stack_depth();
	foreach(cell, level->children)
		substitute_in_conditions(folder, lfirst(cell), &scope);
}

static Query *
select_values(List *row, List *names)
{
	Query *query = makeNode(Query);
	ListCell *value;
	ListCell *name;

	query->commandType = CMD_SELECT;
	query->canSetTag = true;
	query->jointree = makeFromExpr(NIL, NULL);
	forboth(value, row, name, names)
		query->targetList =
			lappend(query->targetList,
					makeTargetEntry(copyObject(lfirst(value)),
									(AttrNumber) (foreach_current_index(value) + 1),
									strVal(lfirst(name)), false));
	return query;
}

static bool
has_one_row_cte(const Inventory *inventory)
{
	Folder folder = {.rows = palloc0(list_length(inventory->ctes) * sizeof(List *))};
	ListCell *cell;

	foreach(cell, inventory->ctes)
	{
		if (constant_row(&folder, ((Cte *) lfirst(cell))->body) != NIL)
			return true;
	}
	return false;
}

/*
 * Edits the statement in place, going no further than most; returns how far.  If that
 * is any way at all, it lists the Queries that it has changed.
 */
static Folding
fold_one_row_ctes(Planning *planning, Query *statement, Folding most, List **changed)
{
	Inventory *inventory = take_inventory(statement);
	Folder folder = {
		.planning = planning,
		.rows = palloc0(list_length(inventory->ctes) * sizeof(List *)),
	};
	Folding folded = FOLDED_NOTHING;
	ListCell *cell;

	foreach(cell, inventory->ctes)
	{
		Cte *cte = lfirst(cell);
		List *row = cte_is_unused(cte) ? NIL : constant_row(&folder, cte->body);
		const Reason *obstacle = row ? folding_obstacle(planning, cte, row) : NULL;
		Folding folding;

		if (obstacle != NULL)
			decision_refused(planning, cte->expr->ctename, OPT_INLINING, obstacle);
		if (row == NIL || obstacle != NULL)
			continue;

		folding = expression_hazards((Node *) row, HAZARD_STABLE) ? FOLDED_STABLE
																  : FOLDED_IMMUTABLE;
		if (folding <= most)
		{
			folder.rows[cte->index] = row;
			folded = Max(folded, folding);
		}
	}
	if (folded == FOLDED_NOTHING)
		return folded;

	substitute_in_conditions(&folder, inventory->top, NULL);

	foreach(cell, inventory->ctes)
	{
		Cte *cte = lfirst(cell);
		List *row = folder.rows[cte->index];
		ListCell *reader;

		if (row == NIL)
			continue;
		foreach(reader, cte->readers)
		{
			folder.changed =
				lappend(folder.changed, ((CteReader *) lfirst(reader))->level->query);
			replace_reader(lfirst(reader), select_values(row, cte->expr->ctecolnames));
		}
		remove_cte(cte);
		decision_applied(planning, cte->expr->ctename, OPT_INLINING,
						 because(REASON_CONSTANTS_FOLDED));
	}
	*changed = folder.changed;
	return folded;
}

/* It is the folded form that counts, in which more is known not to raise. */
static const Reason *
folded_form_obstacle(Properties *properties, List *changed)
{
	const Reason *obstacle = NULL;
	ListCell *cell;

	foreach(cell, properties->inventory->levels)
	{
		QueryLevel *level = lfirst(cell);

		if (obstacle == NULL && list_member_ptr(changed, level->query) &&
			(obstacle = replanning_obstacle(properties, level)) == NULL)
			obstacle = unveiling_obstacle(level);
	}
	return obstacle;
}

static FoldingSite *
make_folding_site(Folding most, Bar bar)
{
	FoldingSite *site = palloc(sizeof(FoldingSite));

	*site = (FoldingSite){.site.bar = bar, .most = most};
	return site;
}

static List *
find_foldings(RewriteContext *context)
{
	Inventory *inventory = candidate_inventory(context->planning, context->base);
	List *sites;
	ListCell *cell;

	if (!settings.enable_inlining || !has_one_row_cte(inventory))
		return NIL;

	sites = list_make1(make_folding_site(FOLDED_IMMUTABLE, BAR_NONE));
	foreach(cell, inventory->ctes)
	{
		if (expression_hazards((Node *) ((Cte *) lfirst(cell))->body->query,
							   HAZARD_STABLE))
			return lcons(make_folding_site(FOLDED_STABLE, BAR_CHEAPER), sites);
	}
	return sites;
}

static Candidate *
apply_folding(RewriteContext *context, List *sites)
{
	Planning *planning = context->planning;
	Folding most = ((FoldingSite *) linitial(sites))->most;
	Candidate *candidate = copy_candidate(planning, context->base);
	Properties *properties;
	const Reason *obstacle;
	List *changed = NIL;

	Assert(list_length(sites) == 1);
	if (fold_one_row_ctes(planning, candidate->query, most, &changed) != most)
		return NULL;

	properties = candidate_properties(planning, candidate);
	obstacle = folded_form_obstacle(properties, changed);
	if (obstacle != NULL)
	{
		withdraw_decisions(planning, said_of("the statement", obstacle));
		return NULL;
	}

	/*
	 * With "WITH s AS (SELECT current_setting('a.b') AS v)", each row of "SELECT
	 * set_config('a.b', ...) FROM t, s WHERE t.x = v" would change the next one's v.
	 */
	if (most == FOLDED_STABLE &&
		(changeable_values(properties->inventory) & HAZARD_STABLE))
		return NULL;
	return candidate;
}

const Rewrite constant_cte_folding = {
	.find_sites = find_foldings,
	.apply = apply_folding,
	.reveals_values = true,
};
