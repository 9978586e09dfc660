/*
 * subquery_profile.c
 *		What one pass over a statement learns about each of its subqueries.
 *
 * A level's hash is made from those of its subqueries, so no node is read twice.
 * Equal hashes only say which levels are worth comparing.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_class.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/datum.h"

#include "analysis/query_shape.h"
#include "base/compat.h"
#include "rewrite/merging/subquery_profile.h"

typedef struct ProfileContext
{
	Profile *profiles;
	QueryLevel *level;
	Profile *profile;
	int next_child; /* children are mostly met in the order in which they are listed */

	uint32 hash;
	Node *guard;
	AttrNumber entry;
} ProfileContext;

static void profile_level(Profile *profiles, QueryLevel *level);
static bool visit(Node *node, void *context);

static void
mix(ProfileContext *walk, uint32 value)
{
	walk->hash = murmurhash32(hash_combine(walk->hash, value));
}

static void
note_reference(ProfileContext *walk, Index levels_up)
{
	walk->profile->outermost_row =
		Min(walk->profile->outermost_row, walk->level->depth - (int) levels_up);
}

static void
visit_subquery(ProfileContext *walk, Query *query)
{
	List *children = walk->level->children;
	QueryLevel *child = NULL;
	Profile *profile;

	for (int tries = 0; child == NULL || child->query != query; tries++)
	{
		if (tries == list_length(children))
			elog(ERROR, "could not find subquery in the inventory");
		child = list_nth(children, walk->next_child++ % list_length(children));
	}

	profile = &walk->profiles[child->index];
	profile->guard = walk->guard;
	profile->entry = walk->entry;
	profile_level(walk->profiles, child);

	mix(walk, profile->hash);
	walk->profile->size += profile->size;
	walk->profile->outermost_row =
		Min(walk->profile->outermost_row, profile->outermost_row);
	walk->profile->samples |= profile->samples;
	walk->profile->exposes_aliases |= profile->exposes_aliases;
}

static void
visit_guarded(ProfileContext *walk, Node *node)
{
	Node *outer_guard = walk->guard;

	walk->guard = node;
	visit(node, walk);
	walk->guard = outer_guard;
}

/* Only the first of these is sure to be evaluated. */
static void
visit_alternatives(ProfileContext *walk, List *expressions)
{
	ListCell *cell;

	foreach(cell, expressions)
	{
		if (cell == list_head(expressions))
			visit(lfirst(cell), walk);
		else
			visit_guarded(walk, lfirst(cell));
	}
}

static void
visit_case(ProfileContext *walk, CaseExpr *choice)
{
	List *parts = NIL;
	ListCell *cell;

	foreach(cell, choice->args)
	{
		parts = lappend(parts, lfirst_node(CaseWhen, cell)->expr);
		parts = lappend(parts, lfirst_node(CaseWhen, cell)->result);
	}
	visit((Node *) choice->arg, walk);
	visit_alternatives(walk, lappend(parts, choice->defresult));
}

/* Core may replace a user's function with its body, which may be a CASE. */
static void
visit_call(ProfileContext *walk, Oid callee, List *arguments)
{
	mix(walk, callee);
	if (callee >= FirstNormalObjectId)
		visit_guarded(walk, (Node *) arguments);
	else
		visit((Node *) arguments, walk);
}

/* Such a node need not evaluate its arguments once for each row of the result. */
static void
visit_unknown(ProfileContext *walk, Node *node)
{
	AttrNumber entry = walk->entry;

	walk->entry = InvalidAttrNumber;
	expression_tree_walker(node, visit, walk);
	walk->entry = entry;
}

static void
visit_constant(ProfileContext *walk, const Const *constant)
{
	if (!constant->constisnull)
		mix(walk, datum_image_hash(constant->constvalue, constant->constbyval,
								   constant->constlen));
}

static void
visit_entry(ProfileContext *walk, const RangeTblEntry *rte)
{
	if (rte->rtekind == RTE_RELATION && rte->relkind != RELKIND_VIEW)
		mix(walk, rte->relid);
	else if (rte->rtekind == RTE_CTE)
		mix(walk,
			hash_bytes((unsigned char *) rte->ctename, (int) strlen(rte->ctename)));
	walk->profile->samples |= rte->tablesample != NULL;
}

static bool
visit(Node *node, void *context)
{
	ProfileContext *walk = context;

	check_stack_depth();
	if (node == NULL)
		return false;

	walk->profile->size++;
	mix(walk, nodeTag(node));
	switch (nodeTag(node))
	{
		case T_Var:
			mix(walk, ((Var *) node)->varno);
			mix(walk, ((Var *) node)->varattno);
			note_reference(walk, ((Var *) node)->varlevelsup);
			walk->profile->exposes_aliases |=
				((Var *) node)->varattno == InvalidAttrNumber &&
				((Var *) node)->vartype == RECORDOID;
			return false;
		case T_Const:
			visit_constant(walk, (Const *) node);
			return false;
		case T_Param:
			mix(walk, ((Param *) node)->paramid);
			return false;
		case T_Query:
			visit_subquery(walk, (Query *) node);
			return false;
		case T_RangeTblEntry:
			visit_entry(walk, (RangeTblEntry *) node);
			return false;
		case T_FuncExpr:
			visit_call(walk, ((FuncExpr *) node)->funcid, ((FuncExpr *) node)->args);
			return false;
		case T_OpExpr:
			visit_call(walk, ((OpExpr *) node)->opno, ((OpExpr *) node)->args);
			return false;
		case T_BoolExpr:
			visit_alternatives(walk, ((BoolExpr *) node)->args);
			return false;
		case T_CoalesceExpr:
			visit_alternatives(walk, ((CoalesceExpr *) node)->args);
			return false;
		case T_CaseExpr:
			visit_case(walk, (CaseExpr *) node);
			return false;
		case T_Aggref:
			mix(walk, ((Aggref *) node)->aggfnoid);
			note_reference(walk, ((Aggref *) node)->agglevelsup);
			break;
		case T_GroupingFunc:
			note_reference(walk, ((GroupingFunc *) node)->agglevelsup);
			break;
		case T_ArrayExpr:
		case T_CoerceViaIO:
		case T_DistinctExpr:
		case T_List:
		case T_NullIfExpr:
		case T_NullTest:
		case T_RelabelType:
		case T_RowExpr:
		case T_SubLink:
			return expression_tree_walker(node, visit, walk);
		default:
			break;
	}

	visit_unknown(walk, node);
	return false;
}

static void
profile_level(Profile *profiles, QueryLevel *level)
{
	Profile *profile = &profiles[level->index];
	ProfileContext walk = {.profiles = profiles,
						   .level = level,
						   .profile = profile,
						   .guard = profile->guard};
	Query clauses = *level->query;
	ListCell *cell;

	check_stack_depth();
	profile->outermost_row = level->depth;
	profile->only_unites = only_unites(clauses.setOperations);
	profile->entry_hashes = palloc(list_length(clauses.targetList) * sizeof(uint32));

	range_table_walker(clauses.rtable, visit, &walk,
					   QTW_EXAMINE_RTES_BEFORE | QTW_IGNORE_JOINALIASES);
	profile->from_hash = walk.hash;

	foreach(cell, clauses.targetList)
	{
		walk.hash = 0;
		walk.entry = lfirst_node(TargetEntry, cell)->resno;
		visit((Node *) lfirst_node(TargetEntry, cell)->expr, &walk);
		profile->entry_hashes[foreach_current_index(cell)] = walk.hash;
		profile->hash += walk.hash;
	}

	walk.hash = profile->from_hash;
	walk.entry = InvalidAttrNumber;
	clauses.targetList = NIL;
	query_tree_walker(&clauses, visit, &walk, QTW_IGNORE_RANGE_TABLE);
	mix(&walk, profile->hash);
	profile->hash = walk.hash;
}

Profile *
profile_levels(Inventory *inventory)
{
	Profile *profiles = palloc0(list_length(inventory->levels) * sizeof(Profile));

	profile_level(profiles, inventory->top);
	return profiles;
}
