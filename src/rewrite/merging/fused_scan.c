/*
 * fused_scan.c
 *		Computing the aggregates of several subqueries in one scan.
 *
 * The producer has the conditions that all branches share and the OR of the rest,
 * and gives each aggregate its branch's rest as a FILTER.  A branch keeps all that
 * follows aggregation: its HAVING, select list, ORDER BY and LIMIT.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/tlist.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"

#include "analysis/level_hazards.h"
#include "base/compat.h"
#include "base/expression_set.h"
#include "rewrite/merging/aggregate_branch.h"
#include "rewrite/merging/fused_scan.h"
#include "rewrite/merging/partial_aggregates.h"
#include "rewrite/merging/subquery_lifting.h"

typedef struct Branch
{
	QueryLevel *level;
	Query *query;	  /* a lifted copy, which becomes the reader */
	List *conditions; /* those that cannot raise, and that not all branches have */
	Node *raising;	  /* the condition that may raise, or NULL */
	Node *filter;	  /* all of those, or NULL */
	List *keys;
	Query *producer;
} Branch;

static Branch *
make_branch(QueryLevel *level, const Cte *input, Query *producer)
{
	Branch *branch = palloc0(sizeof(Branch));
	Query *query = lifted_copy(level, input);
	ListCell *original;
	ListCell *copy;

	branch->level = level;
	branch->query = query;
	branch->producer = producer;
	branch->keys = branch_keys(query);
	query->targetList = (List *) expand_group_keys(query, (Node *) query->targetList);
	query->havingQual = expand_group_keys(query, query->havingQual);

	/* Only the level's own subqueries are in the inventory, so we ask about those. */
	forboth(original, branch_conditions(level->query), copy, branch_conditions(query))
	{
		if (may_raise(level, lfirst(original)))
			branch->raising = make_and_qual(branch->raising, lfirst(copy));
		else
			branch->conditions = lappend(branch->conditions, lfirst(copy));
	}
	return branch;
}

static Node *
conjunction(List *conditions)
{
	return conditions ? (Node *) make_ands_explicit(conditions) : NULL;
}

/* Unlike AND, this does not go on to the second condition if the first is NULL. */
static Node *
guarded(Node *guard, Node *condition)
{
	CaseExpr *choice;
	CaseWhen *arm;

	if (guard == NULL || condition == NULL)
		return guard ? guard : condition;

	arm = makeNode(CaseWhen);
	arm->expr = (Expr *) guard;
	arm->result = (Expr *) condition;
	arm->location = -1;

	choice = makeNode(CaseExpr);
	choice->casetype = BOOLOID;
	choice->args = list_make1(arm);
	choice->defresult = (Expr *) makeBoolConst(false, false);
	choice->location = -1;
	return (Node *) choice;
}

/* Returns the producer's WHERE, and sets each branch's filter. */
static Node *
divide_conditions(List *branches)
{
	List *common = ((Branch *) linitial(branches))->conditions;
	List *alternatives = NIL;
	bool wants_all = false;
	ListCell *cell;

	foreach(cell, branches)
		common = expressions_among(common, ((Branch *) lfirst(cell))->conditions);

	foreach(cell, branches)
	{
		Branch *branch = lfirst(cell);
		Node *own = conjunction(expressions_except(branch->conditions, common));

		branch->filter = guarded(own, branch->raising);
		if (own == NULL)
			wants_all = true;
		else
			alternatives = lappend(alternatives, own);
	}

	if (!wants_all)
		common = lappend(common, make_orclause(distinct_expressions(alternatives)));
	return copyObject(conjunction(common));
}

/* The producer's column for an expression, which is added if need be. */
static Node *
column_for(Query *producer, Node *expression, const char *name)
{
	TargetEntry *entry = tlist_member((Expr *) expression, producer->targetList);

	if (entry == NULL)
	{
		AttrNumber position = (AttrNumber) (list_length(producer->targetList) + 1);

		entry = makeTargetEntry((Expr *) copyObject(expression), position,
								psprintf("%s_%d", name, position), false);
		producer->targetList = lappend(producer->targetList, entry);
	}
	return (Node *) makeVarFromTargetEntry(READER_RTINDEX, entry);
}

static Node *
refer_to_producer(Node *node, void *context)
{
	Branch *branch = context;
	ListCell *cell;

	if (node == NULL)
		return NULL;
	if (IsA(node, Aggref))
	{
		Aggref call = *(Aggref *) node;

		call.aggfilter = (Expr *) guarded(branch->filter, (Node *) call.aggfilter);
		return column_for(branch->producer, (Node *) &call,
						  get_func_name(call.aggfnoid));
	}

	foreach(cell, branch->keys)
	{
		if (equal(node, lfirst(cell)))
			return (Node *) makeVarFromTargetEntry(
				READER_RTINDEX,
				list_nth(branch->producer->targetList, foreach_current_index(cell)));
	}
	return expression_tree_mutator(node, refer_to_producer, branch);
}

/*
 * Has the group a row of this branch?  As a column, the test costs nothing, and so
 * comes before any that core may move next to it.
 */
static Node *
group_exists(Branch *branch)
{
	return column_for(branch->producer, make_row_exists_test(branch->filter), "exists");
}

/* Leaves the reader's condition in havingQual. */
static void
move_aggregates(Branch *branch)
{
	Query *query = branch->query;
	Bitmapset *referenced = referenced_columns(branch->level);
	ListCell *cell;

	foreach(cell, query->targetList)
	{
		TargetEntry *entry = lfirst(cell);

		if (bms_is_member(entry->resno, referenced) || entry->ressortgroupref != 0)
			entry->expr = (Expr *) refer_to_producer((Node *) entry->expr, branch);
		else
			blank_entry(entry);
	}

	query->havingQual = refer_to_producer(query->havingQual, branch);
	if (branch->keys != NIL && branch->filter != NULL)
		query->havingQual = make_and_qual(group_exists(branch), query->havingQual);
}

static void
install_reader(Branch *branch, const Cte *input, CommonTableExpr *producer)
{
	Query *query = branch->query;
	Node *condition = query->havingQual;
	Node *expressions = (Node *) list_make4(query->targetList, condition,
											query->limitCount, query->limitOffset);

	lower_to_level(expressions, branch->level, input);
	read_producer(query, branch->level, input, producer, condition);
	query->hasSubLinks = checkExprHasSubLink(expressions);
	query->hasAggs = false;
	query->havingQual = NULL;
	query->groupClause = NIL;
	forget_group_entry(query);
	*branch->level->query = *query;
}

void
fuse_subqueries(const char *name, List *members)
{
	QueryLevel *first = linitial(members);
	Cte *input = last_input(first);
	Query *body = lifted_copy(first, input);
	List *branches = NIL;
	CommonTableExpr *producer;
	ListCell *cell;

	reduce_to_source(body);
	foreach(cell, members)
	{
		branches = lappend(branches, make_branch(lfirst(cell), input, body));
		body->hasSubLinks |= ((QueryLevel *) lfirst(cell))->query->hasSubLinks;
	}

	body->jointree->quals = divide_conditions(branches);
	foreach(cell, branches)
		move_aggregates(lfirst(cell));

	producer = add_producer(first, input, name, body);
	foreach(cell, branches)
		install_reader(lfirst(cell), input, producer);
}
