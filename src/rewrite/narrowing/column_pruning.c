/*
 * column_pruning.c
 *		Removing the columns of a CTE that no reader uses.
 *
 * An unused entry of any select list becomes a NULL, since it may refer to a
 * column that is about to go.  A producer's unused columns are then removed, so
 * that its spool does not hold even the NULLs, and its readers are renumbered.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "utils/builtins.h"

#include "analysis/filter.h"
#include "base/settings.h"
#include "context/decision.h"
#include "rewrite/narrowing/column_pruning.h"
#include "rewrite/narrowing/column_usage.h"
#include "rewrite/narrowing/narrowing_safety.h"
#include "rewrite/narrowing/recursive_term.h"

static Node *
null_in_place_of(Node *expression)
{
	return (Node *) makeNullConst(exprType(expression), exprTypmod(expression),
								  exprCollation(expression));
}

static bool
refers_to_unused_column(LevelUsage *usage, QueryLevel *level, Node *expression)
{
	ListCell *cell;

	foreach(cell, filter_columns(expression))
	{
		Var *column = lfirst(cell);
		QueryLevel *source = source_of(level, column);

		if (source != NULL && source->query->commandType == CMD_SELECT &&
			column->varattno > 0 &&
			!bms_is_member(column->varattno, usage[source->index].outputs))
			return true;
	}
	return false;
}

typedef struct JoinAliasContext
{
	LevelUsage *usage;
	QueryLevel *level;
} JoinAliasContext;

static bool
add_references(Node *node, void *context)
{
	JoinAliasContext *cxt = context;
	QueryLevel *source;

	if (node == NULL)
		return false;
	if (IsA(node, Var) && (source = source_of(cxt->level, (Var *) node)) != NULL)
		cxt->usage[source->index].references =
			lappend(cxt->usage[source->index].references, node);
	return expression_tree_walker(node, add_references, cxt);
}

/* A join lists all the columns of its inputs, used or not. */
static void
clear_join_aliases(LevelUsage *usage, QueryLevel *level, List *aliases)
{
	JoinAliasContext cxt = {.usage = usage, .level = level};
	ListCell *cell;

	foreach(cell, aliases)
	{
		if (refers_to_unused_column(usage, level, lfirst(cell)))
			lfirst(cell) = null_in_place_of(lfirst(cell));
		add_references(lfirst(cell), &cxt);
	}
}

static void
clear_unused_entries(LevelUsage *usage, QueryLevel *level)
{
	Query *query = level->query;
	ListCell *cell;

	foreach(cell, query->rtable)
		clear_join_aliases(usage, level,
						   lfirst_node(RangeTblEntry, cell)->joinaliasvars);

	if (query->commandType != CMD_SELECT || query->setOperations != NULL)
		return;
	foreach(cell, query->targetList)
	{
		TargetEntry *entry = lfirst(cell);

		if (!bms_is_member(entry->resno, usage[level->index].computed))
			entry->expr = (Expr *) null_in_place_of((Node *) entry->expr);
	}
}

/* For a list, of any kind, that has one element for each of the leading columns. */
static List *
kept_elements(List *list, const Bitmapset *kept)
{
	list = list_copy(list);
	for (int column = list_length(list); column > 0; column--)
	{
		if (!bms_is_member(column, kept))
			list = list_delete_nth_cell(list, column - 1);
	}
	return list;
}

static Alias *
kept_names(Alias *alias, const Bitmapset *kept)
{
	return alias ? makeAlias(alias->aliasname, kept_elements(alias->colnames, kept))
				 : NULL;
}

static void
narrow_entry(RangeTblEntry *rte, const Bitmapset *kept)
{
	rte->alias = kept_names(rte->alias, kept);
	rte->eref = kept_names(rte->eref, kept);
	rte->coltypes = kept_elements(rte->coltypes, kept);
	rte->coltypmods = kept_elements(rte->coltypmods, kept);
	rte->colcollations = kept_elements(rte->colcollations, kept);
}

static void remove_outputs(Query *query, const Bitmapset *kept);

static void
remove_from_set_operation(Query *query, Node *tree, const Bitmapset *kept)
{
	SetOperationStmt *operation = (SetOperationStmt *) tree;

	check_stack_depth();
	if (IsA(tree, RangeTblRef))
	{
		RangeTblEntry *rte = rt_fetch(((RangeTblRef *) tree)->rtindex, query->rtable);

		narrow_entry(rte, kept);
		remove_outputs(rte->subquery, kept);
		return;
	}

	Assert(operation->groupClauses == NIL);
	operation->colTypes = kept_elements(operation->colTypes, kept);
	operation->colTypmods = kept_elements(operation->colTypmods, kept);
	operation->colCollations = kept_elements(operation->colCollations, kept);
	remove_from_set_operation(query, operation->larg, kept);
	remove_from_set_operation(query, operation->rarg, kept);
}

static void
remove_outputs(Query *query, const Bitmapset *kept)
{
	List *outputs = NIL;
	List *keys = NIL;
	ListCell *cell;

	foreach(cell, query->targetList)
	{
		TargetEntry *entry = lfirst(cell);

		if (!entry->resjunk && bms_is_member(entry->resno, kept))
			outputs = lappend(outputs, entry);
		else if (entry->resjunk || entry->ressortgroupref != 0)
		{
			entry->resjunk = true;
			keys = lappend(keys, entry);
		}
	}

	query->targetList = list_concat(outputs, keys);
	foreach(cell, query->targetList)
	{
		TargetEntry *entry = lfirst(cell);

		entry->resno = (AttrNumber) (foreach_current_index(cell) + 1);
		if (query->setOperations != NULL)
		{
			Var *column = castNode(Var, entry->expr);

			column->varattno = column->varattnosyn = entry->resno;
		}
	}
	if (query->setOperations != NULL)
		remove_from_set_operation(query, query->setOperations, kept);
}

/* A Var may be listed twice, so no number is changed until all have been read. */
static void
renumber(List *references, const Bitmapset *kept)
{
	List *numbers = NIL;
	ListCell *reference;
	ListCell *number;

	foreach(reference, references)
	{
		AttrNumber column = lfirst_node(Var, reference)->varattno;

		Assert(bms_is_member(column, kept));

		numbers = lappend_int(
			numbers, bms_member_index(unconstify(Bitmapset *, kept), column) + 1);
	}
	forboth(reference, references, number, numbers)
	{
		Var *column = lfirst(reference);

		column->varnosyn = column->varno;
		column->varattno = column->varattnosyn = (AttrNumber) lfirst_int(number);
	}
}

static void
record_removal(Planning *planning, CommonTableExpr *cte, const Bitmapset *kept)
{
	StringInfoData names;
	ListCell *cell;

	planning->candidate->pruned_ctes =
		lappend(planning->candidate->pruned_ctes, cte->ctename);

	/* Readers do use the columns that a summary has replaced by their aggregates. */
	if (has_name(planning->candidate->aggregated_ctes, cte->ctename))
		return;

	initStringInfo(&names);
	foreach(cell, cte->ctecolnames)
	{
		if (!bms_is_member(foreach_current_index(cell) + 1, kept))
			appendStringInfo(&names, "%s%s", names.len > 0 ? ", " : "",
							 quote_identifier(strVal(lfirst(cell))));
	}
	decision_applied(planning, cte->ctename, OPT_PRUNING,
					 because_of(REASON_COLUMNS_PRUNED, names.data));
}

static void
remove_columns(Cte *cte, LevelUsage *usage)
{
	CommonTableExpr *expr = cte->expr;
	const Bitmapset *kept = usage->outputs;
	ListCell *cell;

	Assert(cte->body->query->commandType == CMD_SELECT);
	remove_outputs(cte->body->query, kept);
	expr->aliascolnames = kept_elements(expr->aliascolnames, kept);
	expr->ctecolnames = kept_elements(expr->ctecolnames, kept);
	expr->ctecoltypes = kept_elements(expr->ctecoltypes, kept);
	expr->ctecoltypmods = kept_elements(expr->ctecoltypmods, kept);
	expr->ctecolcollations = kept_elements(expr->ctecolcollations, kept);

	Assert(list_length(expr->ctecoltypes) ==
		   ExecCleanTargetListLength(cte->body->query->targetList));

	foreach(cell, cte->readers)
		narrow_entry(((CteReader *) lfirst(cell))->rte, kept);
	renumber(usage->references, kept);
}

static bool
reads_every_column(const Cte *cte, const LevelUsage *usage)
{
	Bitmapset *columns = NULL;
	ListCell *cell;

	foreach(cell, usage[cte->body->index].references)
		columns = bms_add_member(columns, lfirst_node(Var, cell)->varattno);
	return bms_num_members(columns) == list_length(cte->expr->ctecolnames);
}

static void
refuse_pruning(Narrowing *narrowing, Cte *cte, const LevelUsage *usage)
{
	const Reason *obstacle = list_member_ptr(narrowing->unprunable, cte->expr)
								 ? side_effect_of_narrowing(narrowing, cte)
								 : pruning_obstacle(narrowing, cte);

	/* A recursion's UNION may be all that ends it, or be of our own making. */
	if (reads_every_column(cte, usage) ||
		(cte->expr->cterecursive && !recursive_union(cte)->all))
		obstacle = moot(obstacle);
	if (!has_name(narrowing->planning->candidate->pruned_ctes, cte->expr->ctename))
		decision_refused(narrowing->planning, cte->expr->ctename, OPT_PRUNING,
						 obstacle ? obstacle : because(REASON_ALL_COLUMNS_NEEDED));
}

static List *
prunable_ctes(Narrowing *narrowing, const LevelUsage *usage)
{
	List *ctes = NIL;
	ListCell *cell;

	foreach(cell, narrowing->inventory->ctes)
	{
		if (has_unused_columns(narrowing, lfirst(cell), usage))
			ctes = lappend(ctes, lfirst(cell));
	}
	return ctes;
}

static void
clear_all_unused_entries(Narrowing *narrowing, LevelUsage *usage)
{
	ListCell *cell;

	foreach(cell, narrowing->inventory->levels)
	{
		if (usage[((QueryLevel *) lfirst(cell))->index].reached)
			clear_unused_entries(usage, lfirst(cell));
	}
}

/*
 * Core computes the unused columns of a UNION ALL that it does not flatten, so another
 * plan could meet a row on which one raises:
 *
 *		SELECT a FROM (SELECT a, 1 / b FROM t UNION ALL SELECT a, 0.5 FROM u) s
 */
void
blank_unused_entries(Narrowing *narrowing)
{
	clear_all_unused_entries(narrowing, find_usage(narrowing));
}

bool
prune_columns(Narrowing *narrowing)
{
	LevelUsage *usage;
	List *prunable;
	ListCell *cell;

	if (!settings.enable_pruning)
		return false;

	/* The verdicts are dearer to find, and may make more columns count as used. */
	usage = find_usage(narrowing);
	prunable = prunable_ctes(narrowing, usage);
	if (prunable != NIL && narrowing->verdicts == NULL)
	{
		find_narrowing_verdicts(narrowing);
		if (narrowing->unprunable != NIL)
			return prune_columns(narrowing);
	}

	foreach(cell,
			narrowing->planning->wants_refusals ? narrowing->inventory->ctes : NIL)
	{
		Cte *cte = lfirst(cell);

		if (is_narrowing_candidate(narrowing, cte) && usage[cte->body->index].reached &&
			!has_unused_columns(narrowing, cte, usage))
			refuse_pruning(narrowing, cte, usage);
	}
	if (prunable == NIL)
		return false;

	clear_all_unused_entries(narrowing, usage);
	foreach(cell, prunable)
	{
		Cte *cte = lfirst(cell);

		record_removal(narrowing->planning, cte->expr, usage[cte->body->index].outputs);
		remove_columns(cte, &usage[cte->body->index]);
	}
	return true;
}
