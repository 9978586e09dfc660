/*
 * other_extensions.c
 *		What we need to know about other extensions.
 *
 * We link to none of them, and rely only on what their users see too: settings,
 * tables and the names of plan nodes.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/transam.h"
#include "catalog/namespace.h"
#include "catalog/pg_am.h"
#include "catalog/pg_amop.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_type.h"
#include "nodes/extensible.h"
#include "nodes/nodeFuncs.h"
#include "tcop/tcopprot.h"
#include "utils/catcache.h"
#include "utils/fmgroids.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "base/other_extensions.h"
#include "base/plan_walker.h"

/* TimescaleDB's, which evaluate no volatile expression out of our sight. */
static const char *const reading_nodes[] = {
	"ChunkAppend",			 "ColumnarIndexScan", "ColumnarScan",
	"ConstraintAwareAppend", "SkipScan",		  "VectorAgg",
};

/* A B-tree that begins with the column, or InvalidOid. */
static Oid
index_on(Relation table, AttrNumber column)
{
	ListCell *cell;

	foreach(cell, RelationGetIndexList(table))
	{
		Relation index = index_open(lfirst_oid(cell), AccessShareLock);
		bool suits = index->rd_rel->relam == BTREE_AM_OID &&
					 index->rd_index->indisvalid &&
					 index->rd_index->indkey.values[0] == column &&
					 RelationGetIndexPredicate(index) == NIL;

		index_close(index, AccessShareLock);
		if (suits)
			return lfirst_oid(cell);
	}
	return InvalidOid;
}

/* Could the table have a row with this value?  Without the column, any row could. */
static bool
may_list(Oid relid, const char *name, Oid type, RegProcedure equality, Datum value)
{
	Relation table = try_table_open(relid, AccessShareLock);
	AttrNumber column = get_attnum(relid, name);
	bool has_column = column > 0 && get_atttype(relid, column) == type;
	Oid index;
	ScanKeyData key;
	SysScanDesc scan;
	bool found;

	if (table == NULL)
		return false;

	index = has_column ? index_on(table, column) : InvalidOid;
	ScanKeyInit(&key, column, BTEqualStrategyNumber, equality, value);
	scan = systable_beginscan(table, index, OidIsValid(index), NULL, has_column ? 1 : 0,
							  &key);
	found = HeapTupleIsValid(systable_getnext(scan));
	systable_endscan(scan);
	table_close(table, AccessShareLock);
	return found;
}

static bool
find_citus_table(Node *node, void *catalog)
{
	RangeTblEntry *rte = (RangeTblEntry *) node;

	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, find_citus_table, catalog,
								 QTW_EXAMINE_RTES_BEFORE | QTW_IGNORE_JOINALIASES);
	if (!IsA(node, RangeTblEntry))
		return expression_tree_walker(node, find_citus_table, catalog);

	return rte->rtekind == RTE_RELATION && rte->relid >= FirstNormalObjectId &&
		   may_list(*(Oid *) catalog, "logicalrelid", REGCLASSOID, F_OIDEQ,
					ObjectIdGetDatum(rte->relid));
}

bool
uses_citus_table(Query *statement)
{
	Oid catalog = get_relname_relid("pg_dist_partition", PG_CATALOG_NAMESPACE);

	return OidIsValid(catalog) && find_citus_table((Node *) statement, &catalog);
}

/* A placeholder has whatever text it was given, and no library behind it. */
static bool
setting_is_on(const char *name)
{
	const char *value = GetConfigOption(name, true, false);

	return value != NULL && strcmp(value, "on") == 0 &&
		   !(GetConfigOptionFlags(name, false) & GUC_CUSTOM_PLACEHOLDER);
}

static bool
has_hint_comment(const char *text)
{
	return text != NULL && strstr(text, "/*+") != NULL;
}

/* Before version 1.7 its key is the statement's normalized text, which we lack. */
static bool
may_be_in_hint_table(const Query *statement)
{
	Oid table = get_relname_relid("hints", get_namespace_oid("hint_plan", true));

	return OidIsValid(table) && get_rel_relkind(table) == RELKIND_RELATION &&
		   may_list(table, "query_id", INT8OID, F_INT8EQ,
					Int64GetDatum((int64) statement->queryId));
}

/* A statement in PL/pgSQL can inherit the hints of the client's statement. */
bool
may_have_hints(const Query *statement, const char *query_string)
{
	if (!setting_is_on("pg_hint_plan.enable_hint"))
		return false;
	return has_hint_comment(query_string) || has_hint_comment(debug_query_string) ||
		   (setting_is_on("pg_hint_plan.enable_hint_table") &&
			may_be_in_hint_table(statement));
}

/* Core's index methods return every row, in the right order.  pgvector's do not. */
static bool
is_approximate_distance(Oid operator)
{
	CatCList *uses = SearchSysCacheList1(AMOPOPID, ObjectIdGetDatum(operator));
	bool found = false;

	for (int i = 0; i < uses->n_members; i++)
	{
		Form_pg_amop use = (Form_pg_amop) GETSTRUCT(&uses->members[i]->tuple);

		found |=
			use->amoppurpose == AMOP_ORDER && use->amopmethod >= FirstNormalObjectId;
	}
	ReleaseSysCacheList(uses);
	return found;
}

/* Sort keys and aggregates' arguments are TargetEntries too; entry is the nearest. */
static bool
find_distance(Node *node, void *entry)
{
	if (node == NULL || IsA(node, Var))
		return false;
	if (IsA(node, Query))
		return may_order_approximately((Query *) node);
	if (entry != NULL && IsA(node, OpExpr) &&
		((OpExpr *) node)->opno >= FirstNormalObjectId &&
		is_approximate_distance(((OpExpr *) node)->opno))
		return true;
	return expression_tree_walker(node, find_distance,
								  IsA(node, TargetEntry) ? node : entry);
}

/* It need not be sorted by at its own level: core may merge that into another. */
bool
may_order_approximately(Query *query)
{
	return query_tree_walker(query, find_distance, NULL, QTW_IGNORE_JOINALIASES);
}

bool
is_neighbor_node(const Plan *plan)
{
	return IsA(plan, CustomScan) && !is_our_node(plan);
}

bool
neighbor_only_reads(const CustomScan *node)
{
	for (size_t i = 0; i < lengthof(reading_nodes); i++)
	{
		if (strcmp(node->methods->CustomName, reading_nodes[i]) == 0)
			return true;
	}
	return false;
}

static bool
is_modify_table(Plan **link, void *context)
{
	return IsA(*link, ModifyTable);
}

bool
neighbor_modifies_for_cte(const PlannedStmt *stmt)
{
	ListCell *cell;

	foreach(cell, stmt->hasModifyingCTE ? stmt->subplans : NIL)
	{
		Plan *plan = lfirst(cell);

		if (plan != NULL && is_neighbor_node(plan) &&
			plan_visit_children(plan, is_modify_table, NULL))
			return true;
	}
	return false;
}

typedef struct Numbering
{
	Bitmapset *ids; /* in use */
	List *neighbors;
} Numbering;

static bool
collect_id(Plan **link, void *context)
{
	Numbering *numbering = context;

	if (is_neighbor_node(*link))
		numbering->neighbors = lappend(numbering->neighbors, *link);
	else
		numbering->ids = bms_add_member(numbering->ids, (*link)->plan_node_id);
	return false;
}

/* TimescaleDB splits an Agg of a finished plan into two nodes with one id. */
void
renumber_neighbor_nodes(PlannedStmt *stmt)
{
	Numbering numbering = {0};
	List *duplicates = NIL;
	int highest;
	ListCell *cell;

	statement_visit_plans(stmt, collect_id, &numbering);
	foreach(cell, numbering.neighbors)
	{
		Plan *plan = lfirst(cell);

		if (bms_is_member(plan->plan_node_id, numbering.ids))
			duplicates = lappend(duplicates, plan);
		numbering.ids = bms_add_member(numbering.ids, plan->plan_node_id);
	}

	highest = bms_prev_member(numbering.ids, -1);
	foreach(cell, duplicates)
		((Plan *) lfirst(cell))->plan_node_id = ++highest;
}
