/*
 * subquery_lifting.c
 *		Moving a subquery into a WITH list, and reading it from where it was.
 *
 * A subquery is overwritten with one that reads the producer.  Whatever held it is
 * left alone, so a view keeps its row type, its privileges and its security barrier.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"

#include "base/compat.h"
#include "rewrite/merging/subquery_lifting.h"

/* Merging arms takes core quadratic time, which the planning budget does not see. */
#define MAX_MERGED_ARMS 100

typedef struct References
{
	const QueryLevel *level;
	Index depth; /* below the level's parent */
	Bitmapset *columns;
} References;

static Cte *
last_input_below(QueryLevel *level, int depth, Cte *last)
{
	ListCell *cell;

	check_stack_depth();
	foreach(cell, level->readers)
	{
		Cte *cte = ((CteReader *) lfirst(cell))->cte;

		if (cte->owner->depth < depth &&
			(last == NULL || cte->owner->depth > last->owner->depth ||
			 (cte->owner == last->owner && cte->index > last->index)))
			last = cte;
	}
	foreach(cell, level->children)
		last = last_input_below(lfirst(cell), depth, last);
	return last;
}

Cte *
last_input(QueryLevel *level)
{
	return last_input_below(level, level->depth, NULL);
}

/* How many levels lie between this one and the WITH list of its producer. */
static int
distance_to_producer(const QueryLevel *level, const Cte *input)
{
	return level->depth - (input ? input->owner->depth : 0);
}

Query *
lifted_copy(const QueryLevel *level, const Cte *input)
{
	Query *copy = copyObject(level->query);

	if (input != NULL)
		IncrementVarSublevelsUp((Node *) copy, 1 - distance_to_producer(level, input),
								1);
	return copy;
}

void
lower_to_level(Node *node, const QueryLevel *level, const Cte *input)
{
	if (input != NULL)
		IncrementVarSublevelsUp(node, distance_to_producer(level, input) - 1, 1);
}

static int
position_after(List *ctes, const Cte *input)
{
	ListCell *cell;

	foreach(cell, input ? ctes : NIL)
	{
		if (lfirst(cell) == input->expr)
			return foreach_current_index(cell) + 1;
	}
	return 0;
}

void
declare_cte_column(CommonTableExpr *cte, const TargetEntry *entry)
{
	Node *value = (Node *) entry->expr;

	cte->ctecolnames =
		lappend(cte->ctecolnames,
				makeString(pstrdup(entry->resname ? entry->resname : "?column?")));
	cte->ctecoltypes = lappend_oid(cte->ctecoltypes, exprType(value));
	cte->ctecoltypmods = lappend_int(cte->ctecoltypmods, exprTypmod(value));
	cte->ctecolcollations = lappend_oid(cte->ctecolcollations, exprCollation(value));
}

CommonTableExpr *
add_producer(QueryLevel *level, const Cte *input, const char *name, Query *body)
{
	CommonTableExpr *cte = makeNode(CommonTableExpr);
	ListCell *cell;

	cte->ctename = pstrdup(name);
	cte->ctequery = (Node *) body;
	cte->location = -1;
	foreach(cell, body->targetList)
	{
		if (!lfirst_node(TargetEntry, cell)->resjunk)
			declare_cte_column(cte, lfirst(cell));
	}

	/* Core plans a WITH list in order, and all our readers come after the input. */
	for (int up = distance_to_producer(level, input); up > 0; up--)
		level = level->parent;
	level->query->cteList = list_insert_nth(
		level->query->cteList, position_after(level->query->cteList, input), cte);
	return cte;
}

void
read_producer(Query *query, const QueryLevel *level, const Cte *input,
			  CommonTableExpr *producer, Node *condition)
{
	RangeTblEntry *rte = makeNode(RangeTblEntry);
	RangeTblRef *item = makeNode(RangeTblRef);

	rte->rtekind = RTE_CTE;
	rte->ctename = pstrdup(producer->ctename);
	rte->ctelevelsup = distance_to_producer(level, input);
	rte->coltypes = list_copy(producer->ctecoltypes);
	rte->coltypmods = list_copy(producer->ctecoltypmods);
	rte->colcollations = list_copy(producer->ctecolcollations);
	rte->eref = makeAlias(producer->ctename, copyObject(producer->ctecolnames));
	rte->inFromCl = true;
	producer->cterefcount++;

	/* Core does not merge an arm that has a WHERE into its UNION ALL. */
	if (condition == NULL && level->parent->query->setOperations != NULL &&
		list_length(level->parent->query->rtable) > MAX_MERGED_ARMS)
		condition = makeBoolConst(true, false);

	item->rtindex = READER_RTINDEX;
	query_permissions(query) = NIL;
	query->rtable = list_make1(rte);
	query->jointree = makeFromExpr(list_make1(item), condition);
}

static bool
find_references(Node *node, void *context)
{
	References *references = context;
	Var *var = (Var *) node;

	check_stack_depth();
	if (node == NULL)
		return false;
	if (IsA(node, Query))
	{
		references->depth++;
		query_tree_walker((Query *) node, find_references, references, 0);
		references->depth--;
	}
	else if (!IsA(node, Var))
		expression_tree_walker(node, find_references, references);
	else if (var->varlevelsup == references->depth)
	{
		RangeTblEntry *rte =
			rt_fetch(var->varno, references->level->parent->query->rtable);

		/* A join's columns are defined in terms of its inputs' columns. */
		if (rte->rtekind == RTE_JOIN)
		{
			Index depth = references->depth;

			references->depth = 0;
			find_references(var->varattno == InvalidAttrNumber
								? (Node *) rte->joinaliasvars
								: list_nth(rte->joinaliasvars, var->varattno - 1),
							references);
			references->depth = depth;
		}
		else if ((Index) var->varno == references->level->rtindex)
			references->columns =
				bms_add_member(references->columns, Max(var->varattno, 0));
	}
	return false;
}

Bitmapset *
referenced_columns(const QueryLevel *level)
{
	References references = {.level = level};

	if (level->rtindex != 0 && level->parent->query->setOperations == NULL)
	{
		query_tree_walker(level->parent->query, find_references, &references,
						  QTW_IGNORE_JOINALIASES | QTW_IGNORE_CTE_SUBQUERIES);
		if (!bms_is_member(InvalidAttrNumber, references.columns))
			return references.columns;
	}
	return bms_add_range(NULL, 1, ExecCleanTargetListLength(level->query->targetList));
}

void
blank_entry(TargetEntry *entry)
{
	Node *value = (Node *) entry->expr;

	entry->expr = (Expr *) makeNullConst(exprType(value), exprTypmod(value),
										 exprCollation(value));
}

char *
view_name(const QueryLevel *level)
{
	RangeTblEntry *rte;

	if (level->rtindex == 0)
		return NULL;

	/* Before 16, a view is named not by its entry but by the first of its query. */
	rte = rt_fetch(level->rtindex, level->parent->query->rtable);
	if (!OidIsValid(rte->relid) && level->query->rtable != NIL &&
		linitial_node(RangeTblEntry, level->query->rtable)->rtekind == RTE_RELATION)
		rte = linitial(level->query->rtable);
	return OidIsValid(rte->relid) && get_rel_relkind(rte->relid) == RELKIND_VIEW
			   ? get_rel_name(rte->relid)
			   : NULL;
}

char *
source_name(const QueryLevel *level)
{
	ListCell *cell;

	check_stack_depth();
	foreach(cell, level->query->rtable)
	{
		RangeTblEntry *rte = lfirst(cell);

		if (rte->rtekind == RTE_RELATION && rte->relkind != RELKIND_VIEW)
			return get_rel_name(rte->relid);
		if (rte->rtekind == RTE_CTE)
			return rte->ctename;
		if (rte->rtekind == RTE_SUBQUERY)
		{
			QueryLevel *source = source_at(unconstify(QueryLevel *, level),
										   foreach_current_index(cell) + 1);
			char *view = view_name(source);

			return view ? view : source_name(source);
		}
	}
	return "subquery";
}
