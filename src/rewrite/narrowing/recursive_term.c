/*
 * recursive_term.c
 *		How a recursion's step makes new rows from those of the work table.
 *
 * The parser allows one self-reference, and none in a sublink or on the nullable
 * side of a join.  A WITH inside the step gets round all of that, so we follow
 * the work table's rows upward ourselves.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "parser/parsetree.h"

#include "analysis/conditions.h"
#include "analysis/query_shape.h"
#include "analysis/sums.h"
#include "base/compat.h"
#include "rewrite/narrowing/filter_translation.h"
#include "rewrite/narrowing/recursive_term.h"

/* An inner recursion, or a chain of CTEs with several arms, would have us go on. */
#define MAX_LEVELS_FOLLOWED 100

/* A place where the work table's rows, or rows made of them, come into a level. */
typedef struct WorkTableInput
{
	QueryLevel *level;
	Index rtindex;
} WorkTableInput;

struct RecursiveStep
{
	Cte *cte;
	CteReader *self_reference;
	List *inputs;
	bool merges_rows;
};

/* With an rtindex of 0, any input of the level will do. */
static WorkTableInput *
find_input(const RecursiveStep *step, QueryLevel *level, Index rtindex)
{
	ListCell *cell;

	foreach(cell, step->inputs)
	{
		WorkTableInput *input = lfirst(cell);

		if (input->level == level && (rtindex == 0 || input->rtindex == rtindex))
			return input;
	}
	return NULL;
}

/*
 * With any of these, a row's descendants depend on which other rows its step has.  So
 * no row may be left out, although no reader wants it or its own descendants:
 *
 *		SELECT root, rank() OVER (ORDER BY root) FROM r
 *		SELECT min(root), n + 1 FROM (TABLE r) w GROUP BY n
 *		SELECT DISTINCT ON (n) root, n + 1 FROM r
 *		WITH w AS (TABLE r) SELECT root, t.n FROM t LEFT JOIN w USING (n)
 */
static const Reason *
select_obstacle(Query *query, Index rtindex)
{
	if (query->hasWindowFuncs)
		return because_of(REASON_NONLINEAR_RECURSION, "calls a window function");
	if (is_grouped(query))
		return because_of(REASON_NONLINEAR_RECURSION, "groups rows");
	if (query->hasDistinctOn)
		return because_of(REASON_NONLINEAR_RECURSION, "has DISTINCT ON");
	if (is_on_nullable_side(query, rtindex))
		return because_of(REASON_NONLINEAR_RECURSION,
						  "has the work table on the nullable side of a join");
	return NULL;
}

/*
 * Follows the work table's rows up to the UNION.  These mix them too:
 *
 *		WITH w AS (TABLE r) SELECT x.root, y.n FROM w x JOIN w y ON x.n = y.root
 *		(SELECT root, n + 1 FROM r ORDER BY n LIMIT 5)
 *		WITH w AS (TABLE r) SELECT * FROM t WHERE parent IN (SELECT n FROM w)
 */
static const Reason *
follow_rows(RecursiveStep *step, QueryLevel *level, Index rtindex)
{
	Query *query = level->query;
	bool visited = find_input(step, level, 0) != NULL;
	WorkTableInput *input = palloc(sizeof(WorkTableInput));
	const Reason *obstacle = NULL;
	ListCell *cell;

	check_stack_depth();
	*input = (WorkTableInput){.level = level, .rtindex = rtindex};
	step->inputs = lappend(step->inputs, input);
	step->merges_rows |= query->distinctClause != NIL;

	if (visited)
		return query->setOperations ? NULL
									: because_of(REASON_NONLINEAR_RECURSION,
												 "joins the work table to itself");
	if (level == step->cte->body)
		return NULL;
	if (is_limited(query))
		return because_of(REASON_NONLINEAR_RECURSION, "has a LIMIT or OFFSET");
	if (query->setOperations == NULL &&
		(obstacle = select_obstacle(query, rtindex)) != NULL)
		return obstacle;

	if (level->rtindex != 0)
		return follow_rows(step, level->parent, level->rtindex);
	if (level->sublink != NULL || level->body_of->expr->cterecursive)
		return because_of(REASON_NONLINEAR_RECURSION,
						  "reads the work table in a subquery or another recursion");
	foreach(cell, level->body_of->readers)
	{
		CteReader *reader = lfirst(cell);

		if (obstacle == NULL)
			obstacle = follow_rows(step, reader->level, reader->rtindex);
	}
	return obstacle;
}

/*
 * An arm that does not read the work table adds its rows in every step, so they depend
 * on how many steps there are:
 *
 *		WITH w AS (TABLE r) (SELECT root, n + 1 FROM w UNION ALL TABLE extra)
 */
static const Reason *
set_operation_obstacle(RecursiveStep *step, QueryLevel *level, Node *tree)
{
	SetOperationStmt *operation = (SetOperationStmt *) tree;
	const Reason *obstacle;

	check_stack_depth();
	if (IsA(tree, RangeTblRef))
		return find_input(step, level, ((RangeTblRef *) tree)->rtindex)
				   ? NULL
				   : because_of(REASON_NONLINEAR_RECURSION,
								"has an arm that does not read the work table");
	if (operation->op != SETOP_UNION)
		return because_of(REASON_NONLINEAR_RECURSION, "uses INTERSECT or EXCEPT");

	step->merges_rows |= !operation->all;
	obstacle = set_operation_obstacle(step, level, operation->larg);
	return obstacle ? obstacle : set_operation_obstacle(step, level, operation->rarg);
}

RecursiveStep *
analyze_step(Cte *cte, const Reason **obstacle)
{
	RecursiveStep *step = palloc0(sizeof(RecursiveStep));
	const Reason *found = NULL;
	ListCell *cell;

	Assert(cte->expr->cterecursive);
	step->cte = cte;
	foreach(cell, cte->readers)
	{
		CteReader *reader = lfirst(cell);

		if (reader->rte->self_reference && found == NULL)
		{
			step->self_reference = reader;
			found = follow_rows(step, reader->level, reader->rtindex);
		}
	}

	if (found == NULL)
		found = set_operation_obstacle(step, cte->body, recursive_union(cte)->rarg);
	foreach(cell, step->inputs)
	{
		QueryLevel *level = ((WorkTableInput *) lfirst(cell))->level;

		if (found == NULL && level != cte->body && level->query->setOperations != NULL)
			found = set_operation_obstacle(step, level, level->query->setOperations);
	}

	if (found == NULL)
		return step;
	*obstacle = found;
	return NULL;
}

static bool level_copies(const RecursiveStep *step, QueryLevel *level,
						 AttrNumber output, AttrNumber column);

static bool
tree_copies(const RecursiveStep *step, QueryLevel *level, Node *tree, AttrNumber output,
			AttrNumber column)
{
	SetOperationStmt *operation = (SetOperationStmt *) tree;

	check_stack_depth();
	if (IsA(tree, RangeTblRef))
		return level_copies(step, source_at(level, ((RangeTblRef *) tree)->rtindex),
							output, column);
	return list_nth_oid(operation->colTypes, output - 1) ==
			   list_nth_oid(recursive_union(step->cte)->colTypes, column - 1) &&
		   list_nth_oid(operation->colCollations, output - 1) ==
			   list_nth_oid(recursive_union(step->cte)->colCollations, column - 1) &&
		   tree_copies(step, level, operation->larg, output, column) &&
		   tree_copies(step, level, operation->rarg, output, column);
}

/* Is this output of the level that column of the work table? */
static bool
level_copies(const RecursiveStep *step, QueryLevel *level, AttrNumber output,
			 AttrNumber column)
{
	Query *query = level->query;
	Var *value;

	check_stack_depth();
	if (query->setOperations != NULL)
		return tree_copies(step, level, query->setOperations, output, column);

	value = (Var *) get_tle_by_resno(query->targetList, output)->expr;
	if (!IsA(value, Var) || value->varlevelsup != 0 || value->varattno <= 0 ||
		find_input(step, level, value->varno) == NULL)
		return false;
	if (reader_at(level, value->varno) == step->self_reference)
		return value->varattno == column;
	return level_copies(step, source_at(level, value->varno), value->varattno, column);
}

bool
step_copies_column(const RecursiveStep *step, AttrNumber column)
{
	return tree_copies(step, step->cte->body, recursive_union(step->cte)->rarg, column,
					   column);
}

bool
step_merges_rows(const RecursiveStep *step)
{
	return step->merges_rows;
}

CteReader *
step_self_reference(const RecursiveStep *step)
{
	return step->self_reference;
}

CteReader *
step_direct_reader(const RecursiveStep *step)
{
	return step->self_reference->level->parent == step->cte->body &&
				   list_length(step->inputs) == 2
			   ? step->self_reference
			   : NULL;
}

/* The search for where a value comes from, on its way down to the work table. */
typedef struct Increase
{
	Cte *cte;
	AttrNumber column;
	int levels_left;
} Increase;

static bool output_increases(Increase *increase, QueryLevel *level, AttrNumber output,
							 bool has_grown);

static bool
tree_increases(Increase *increase, QueryLevel *level, Node *tree, AttrNumber output,
			   bool has_grown)
{
	SetOperationStmt *operation = (SetOperationStmt *) tree;

	check_stack_depth();
	if (IsA(tree, RangeTblRef))
		return output_increases(increase,
								source_at(level, ((RangeTblRef *) tree)->rtindex),
								output, has_grown);
	return tree_increases(increase, level, operation->larg, output, has_grown) &&
		   tree_increases(increase, level, operation->rarg, output, has_grown);
}

/* An outer join or a grouping set may make it NULL, which sorts after any number. */
static bool
output_increases(Increase *increase, QueryLevel *level, AttrNumber output,
				 bool has_grown)
{
	Query *query = level->query;
	Node *value;
	Var *column;
	QueryLevel *source;

	check_stack_depth();
	if (--increase->levels_left < 0 || query->commandType != CMD_SELECT)
		return false;
	if (query->setOperations != NULL)
		return tree_increases(increase, level, query->setOperations, output, has_grown);

	value = expand_group_keys(
		query, (Node *) get_tle_by_resno(query->targetList, output)->expr);
	column = (Var *) incremented_operand(value);
	has_grown |= column != NULL;
	if (column == NULL)
		column = (Var *) value;
	if (!IsA(column, Var) || column->varattno <= 0)
		return false;

	for (Index up = 0; up < column->varlevelsup; up++)
		level = level->parent;
	source = source_at(level, column->varno);
	if (source == increase->cte->body)
		return has_grown && column->varattno == increase->column;
	return source != NULL &&
		   output_increases(increase, source, column->varattno, has_grown);
}

bool
term_increases(Cte *cte, AttrNumber column)
{
	Increase increase = {cte, column, MAX_LEVELS_FOLLOWED};

	return tree_increases(&increase, cte->body, recursive_union(cte)->rarg, column,
						  false);
}
