/*
 * join_sides.c
 *		Taking a finished join apart.
 */
#include "postgres.h"

#include "base/compat.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/planmain.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "analysis/equality.h"
#include "base/hashing.h"
#include "base/plan_walker.h"
#include "postplan/plan_tools.h"
#include "postplan/joins/join_sides.h"
#include "postplan/table_scans.h"

#define USES_DRIVER 1
#define USES_INPUT 2

OpExpr *
commuted(const OpExpr *clause)
{
	OpExpr *result = (OpExpr *) copyObjectImpl(clause);

	result->opno = get_commutator(clause->opno);
	if (!OidIsValid(result->opno))
		return NULL;
	result->opfuncid = get_opcode(result->opno);
	result->args = list_make2(lsecond(result->args), linitial(result->args));
	return result;
}

Plan *
whole_driver(const JoinSides *sides)
{
	return sides->flipped ? innerPlan(sides->original) : outerPlan(sides->original);
}

Plan *
whole_input(const JoinSides *sides)
{
	return sides->flipped ? outerPlan(sides->original) : innerPlan(sides->original);
}

List *
key_operands(const JoinSides *sides, bool of_input)
{
	List *operands = NIL;
	ListCell *cell;

	foreach(cell, sides->keys)
		operands = lappend(operands,
						   list_nth(lfirst_node(OpExpr, cell)->args, of_input ? 1 : 0));
	return operands;
}

Node *
swap_sides(Node *node, void *context)
{
	if (node == NULL)
		return NULL;
	if (IsA(node, Var))
	{
		Var *var = (Var *) copyObject(node);

		var->varno = var->varno == OUTER_VAR ? INNER_VAR : OUTER_VAR;
		return (Node *) var;
	}
	return expression_tree_mutator(node, swap_sides, context);
}

static List *
from_driver(const JoinSides *sides, List *expressions)
{
	return sides->flipped ? (List *) swap_sides((Node *) expressions, NULL)
						  : expressions;
}

static bool
note_sides(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, Var))
		*(int *) context |=
			((Var *) node)->varno == OUTER_VAR ? USES_DRIVER : USES_INPUT;
	return expression_tree_walker(node, note_sides, context);
}

static int
sides_used(Node *expression)
{
	int used = 0;

	note_sides(expression, &used);
	return used;
}

/* The clause as a key, or NULL. */
static OpExpr *
as_key(Node *clause)
{
	OpExpr *key = (OpExpr *) clause;
	int left;
	int right;

	if (!is_opclause(clause) || list_length(key->args) != 2 || contain_subplans(clause))
		return NULL;

	left = sides_used(linitial(key->args));
	right = sides_used(lsecond(key->args));
	if (left + right != USES_DRIVER + USES_INPUT || left == 0 || right == 0 ||
		!func_strict(key->opfuncid) ||
		!hash_agrees_with_equality(key->args, key->inputcollid) ||
		!(op_hashjoinable(key->opno, exprType(linitial(key->args))) ||
		  op_mergejoinable(key->opno, exprType(linitial(key->args)))))
		return NULL;
	return left == USES_DRIVER ? key : commuted(key);
}

/*
 * Sorts the conditions into keys and others.  Keys are tested first, so a later
 * condition can be one only if it needs no protection from those before it.
 * A key is computed for every row, so it must not rely on an earlier condition.
 *
 *		... ON r.kind = t.kind AND r.id = 100 / t.divisor
 */
static void
find_keys(JoinSides *sides, List *conditions)
{
	ListCell *cell;

	foreach(cell, conditions)
	{
		OpExpr *key = as_key(lfirst(cell));

		if (key != NULL && (foreach_current_index(cell) == 0 ||
							!expression_hazards((Node *) key, HAZARD_RAISES)))
			sides->keys = lappend(sides->keys, key);
		else
			sides->joinqual = lappend(sides->joinqual, lfirst(cell));
	}
}

static bool
find_join_type(JoinSides *sides)
{
	JoinType type = sides->original->jointype;

	if (!sides->flipped || type == JOIN_INNER)
		sides->jointype = type;
	else if (type == JOIN_RIGHT)
		sides->jointype = JOIN_LEFT;
	else if (is_right_anti_join(type))
		sides->jointype = JOIN_ANTI;
	else if (is_right_semi_join(type))
		sides->jointype = JOIN_SEMI;
	else
		return false;

	return sides->jointype == JOIN_INNER || sides->jointype == JOIN_LEFT ||
		   sides->jointype == JOIN_SEMI || sides->jointype == JOIN_ANTI;
}

static bool
is_merged_by(const MergeJoin *join, bool of_inner, AttrNumber column)
{
	ListCell *cell;

	foreach(cell, join->mergeclauses)
	{
		Node *operand =
			without_relabeling(list_nth(lfirst_node(OpExpr, cell)->args, of_inner));

		if (IsA(operand, Var) && ((Var *) operand)->varattno == column)
			return true;
	}
	return false;
}

/*
 * A subquery's own Sort may serve a merge join, and more besides:
 *
 *		SELECT * FROM (SELECT ... ORDER BY k, n) s JOIN t USING (k) ORDER BY k, n
 */
static bool
only_serves_merging(const Join *join, bool of_inner, const Sort *sort)
{
	if (!IsA(join, MergeJoin))
		return false;
	for (int i = 0; i < sort->numCols; i++)
	{
		if (!is_merged_by((const MergeJoin *) join, of_inner, sort->sortColIdx[i]))
			return false;
	}
	return true;
}

static Plan *
without_join_support(Join *join, bool of_inner, bool keep_order)
{
	Plan *side = of_inner ? innerPlan(join) : outerPlan(join);

	while (side->initPlan == NIL &&
		   (IsA(side, Hash) || IsA(side, Material) || IsA(side, Memoize) ||
			(IsA(side, Sort) && !keep_order &&
			 only_serves_merging(join, of_inner, (Sort *) side))))
		side = outerPlan(side);
	return side;
}

static Node *
params_to_columns(Node *node, void *context)
{
	ListCell *cell;

	if (node == NULL)
		return NULL;
	if (!IsA(node, Param) || ((Param *) node)->paramkind != PARAM_EXEC)
		return expression_tree_mutator(node, params_to_columns, context);

	foreach(cell, (List *) context)
	{
		NestLoopParam *param = lfirst_node(NestLoopParam, cell);

		if (param->paramno == ((Param *) node)->paramid)
			return (Node *) copyObject(param->paramval);
	}
	return node;
}

/* Moves the conditions that a nested loop hands down to a table back into the join. */
static bool
take_probe_apart(PlanEdit *edit, NestLoop *loop, JoinSides *sides)
{
	Bitmapset *fixed = bms_copy(sides->input->extParam);
	SplitScan split;
	ListCell *cell;

	foreach(cell, loop->nestParams)
		fixed = bms_del_member(fixed, lfirst_node(NestLoopParam, cell)->paramno);

	if (sides->flipped || IsA(sides->input, SeqScan) ||
		!split_table_scan(edit, sides->input, fixed, &split) ||
		!bms_is_subset(expression_params((Node *) split.targetlist), fixed))
		return false;

	/* Below an outer join, an expression is null for a row that has no match. */
	foreach(cell, sides->jointype != JOIN_INNER ? split.targetlist : NIL)
	{
		if (!IsA(lfirst_node(TargetEntry, cell)->expr, Var))
			return false;
	}

#define RESTATE(list)                                                                  \
	((List *) substitute_columns((Node *) (list), INNER_VAR, split.targetlist))
	sides->input = split.scan;
	find_keys(sides,
			  (List *) params_to_columns((Node *) split.conditions, loop->nestParams));
	sides->joinqual = list_concat(sides->joinqual, RESTATE(loop->join.joinqual));
	sides->qual = RESTATE(sides->qual);
	sides->targetlist = RESTATE(sides->targetlist);
#undef RESTATE
	narrow_input(sides);
	sides->input->plan_width = output_width(sides->input);

	/* Substitution may have repeated the scan's expressions, or left them out. */
	return !expression_hazards((Node *) split.targetlist, HAZARDS_OF_REPEATING);
}

bool
take_join_apart(PlanEdit *edit, Join *join, bool from_inner, bool keep_order,
				JoinSides *sides)
{
	List *clauses;
	ListCell *cell;

	*sides = (JoinSides){.original = join, .flipped = from_inner};
	if (!find_join_type(sides))
		return false;

	sides->driver = without_join_support(join, from_inner, keep_order);
	sides->input = without_join_support(join, !from_inner, false);
	sides->qual = from_driver(sides, join->plan.qual);
	sides->targetlist = from_driver(sides, join->plan.targetlist);

	if (IsA(join, NestLoop))
	{
		if (((NestLoop *) join)->nestParams == NIL)
			find_keys(sides, from_driver(sides, join->joinqual));
		else if (!take_probe_apart(edit, (NestLoop *) join, sides))
			return false;
		return sides->keys != NIL;
	}

	/* These methods compute all keys of each row that they read. */
	clauses = IsA(join, HashJoin) ? ((HashJoin *) join)->hashclauses
								  : ((MergeJoin *) join)->mergeclauses;
	foreach(cell, from_driver(sides, clauses))
	{
		OpExpr *key = as_key(lfirst(cell));

		if (key == NULL)
			return false;
		sides->keys = lappend(sides->keys, key);
	}
	sides->joinqual = from_driver(sides, join->joinqual);
	return sides->keys != NIL;
}

bool
mirror_sides(JoinSides *sides)
{
	ListCell *cell;

	if (sides->jointype != JOIN_INNER && sides->jointype != JOIN_LEFT)
		return false;

	*sides = (JoinSides){
		.original = sides->original,
		.flipped = !sides->flipped,
		.driver = sides->input,
		.input = sides->driver,
		.jointype = sides->jointype == JOIN_LEFT ? JOIN_RIGHT : JOIN_INNER,
		.keys = (List *) swap_sides((Node *) sides->keys, NULL),
		.joinqual = (List *) swap_sides((Node *) sides->joinqual, NULL),
		.qual = (List *) swap_sides((Node *) sides->qual, NULL),
		.targetlist = (List *) swap_sides((Node *) sides->targetlist, NULL),
	};
	foreach(cell, sides->keys)
	{
		lfirst(cell) = commuted(lfirst(cell));
		if (lfirst(cell) == NULL)
			return false;
	}
	return true;
}

typedef struct KeptColumns
{
	List *columns;
	List *kept;
	AttrNumber *positions; /* in kept, by resno in columns; zero for none */
} KeptColumns;

static AttrNumber
keep_column(KeptColumns *narrowing, AttrNumber resno)
{
	if (narrowing->positions[resno] == 0)
	{
		TargetEntry *entry =
			flatCopyTargetEntry(get_tle_by_resno(narrowing->columns, resno));

		entry->resno = narrowing->positions[resno] = list_length(narrowing->kept) + 1;
		narrowing->kept = lappend(narrowing->kept, entry);
	}
	return narrowing->positions[resno];
}

static Node *
renumber_input_columns(Node *node, void *context)
{
	if (node == NULL)
		return NULL;
	if (IsA(node, Var) && ((Var *) node)->varno == INNER_VAR)
	{
		Var *var = (Var *) copyObject(node);

		var->varattno = keep_column(context, var->varattno);
		return (Node *) var;
	}
	return expression_tree_mutator(node, renumber_input_columns, context);
}

void
narrow_input(JoinSides *sides)
{
	KeptColumns narrowing = {.columns = sides->input->targetlist};
	List **expressions[] = {&sides->keys, &sides->joinqual, &sides->qual,
							&sides->targetlist};

	/* Core has a scan return whole rows unless it knows that they will be stored. */
	if (!IsA(sides->input, SeqScan) && !IsA(sides->input, IndexScan) &&
		!IsA(sides->input, IndexOnlyScan) && !IsA(sides->input, BitmapHeapScan) &&
		!IsA(sides->input, SubqueryScan) && !IsA(sides->input, CteScan))
		return;

	narrowing.positions =
		palloc0((list_length(narrowing.columns) + 1) * sizeof(AttrNumber));
	for (size_t i = 0; i < lengthof(expressions); i++)
		*expressions[i] =
			(List *) renumber_input_columns((Node *) *expressions[i], &narrowing);

	sides->input->targetlist = narrowing.kept;
}
