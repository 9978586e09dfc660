/*
 * fingerprint.c
 *		A hash of all that a plan may assume about an object.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/relation.h"
#include "access/table.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_enum.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "foreign/foreign.h"
#include "nodes/execnodes.h"
#include "rewrite/prs2lock.h"
#include "rewrite/rowsecurity.h"
#include "utils/array.h"
#include "utils/catcache.h"
#include "utils/datum.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "base/compat.h"
#include "export/fingerprint.h"

static void
add_bytes(uint64 *hash, const void *bytes, size_t size)
{
	*hash = hash_bytes_extended(bytes, (int) size, *hash + size + 1);
}

static void
add_number(uint64 *hash, int64 number)
{
	add_bytes(hash, &number, sizeof(number));
}

static void
add_string(uint64 *hash, const char *string)
{
	add_bytes(hash, string, strlen(string));
}

static void
add_node(uint64 *hash, const void *node)
{
	add_string(hash, nodeToString(node));
}

/* Some columns of the catalog row that has this OID as its key, if there is one. */
#define add_catalog_row(hash, cache, oid, ...)                                         \
	add_columns_of_row(hash, cache, oid, (const AttrNumber[]){__VA_ARGS__, 0})

static void
add_columns_of_row(uint64 *hash, int cache, Oid oid, const AttrNumber *columns)
{
	HeapTuple tuple = SearchSysCache1(cache, ObjectIdGetDatum(oid));
	Relation catalog;
	TupleDesc descriptor;

	if (tuple == NULL)
		return;
	catalog = table_open(tuple->t_tableOid, AccessShareLock);
	descriptor = RelationGetDescr(catalog);
	for (; *columns != 0; columns++)
	{
		Form_pg_attribute column = TupleDescAttr(descriptor, *columns - 1);
		bool is_null;
		Datum value = heap_getattr(tuple, *columns, descriptor, &is_null);

		add_number(hash, is_null ? -1
								 : (int64) datum_image_hash(value, column->attbyval,
															column->attlen));
	}
	table_close(catalog, AccessShareLock);
	ReleaseSysCache(tuple);
}

static void
add_columns(uint64 *hash, TupleDesc descriptor)
{
	for (int i = 0; i < descriptor->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(descriptor, i);
		const uint32 facts[] = {column->atttypid,	  column->atttypmod,
								column->attcollation, column_nullability(descriptor, i),
								column->attisdropped, column->attgenerated};

		add_string(hash, NameStr(column->attname));
		add_bytes(hash, facts, sizeof(facts));
	}
}

/* The planner skips tables by their constraints, and expands virtual columns. */
static void
add_constraints(uint64 *hash, TupleDesc descriptor)
{
	const TupleConstr *constraints = descriptor->constr;

	for (int i = 0; constraints != NULL && i < constraints->num_check; i++)
	{
		add_string(hash, constraints->check[i].ccbin);
		add_number(hash, constraints->check[i].ccvalid);
		add_number(hash, constraints->check[i].ccnoinherit);
	}
	for (int i = 0; constraints != NULL && i < constraints->num_defval; i++)
	{
		if (TupleDescAttr(descriptor, constraints->defval[i].adnum - 1)->attgenerated)
			add_string(hash, constraints->defval[i].adbin);
	}
}

/* Even an index that is not scanned may prove that a join or a key is needless. */
static void
add_index(uint64 *hash, Oid index)
{
	add_catalog_row(hash, INDEXRELID, index, Anum_pg_index_indexrelid,
					Anum_pg_index_indrelid, Anum_pg_index_indisunique,
					Anum_pg_index_indimmediate, Anum_pg_index_indisvalid,
					Anum_pg_index_indkey, Anum_pg_index_indclass,
					Anum_pg_index_indexprs, Anum_pg_index_indpred);
}

/*
 * Each task pays for this, and to read thousands of bounds would take it longer
 * than all else.  But a partition's bound cannot change unless its row in
 * pg_inherits is replaced, and that row is the same on a physical replica.
 */
static void
add_children(uint64 *hash, Oid parent)
{
	Relation catalog = table_open(InheritsRelationId, AccessShareLock);
	uint64 sum = 0;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple tuple;

	ScanKeyInit(&key, Anum_pg_inherits_inhparent, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(parent));
	scan = systable_beginscan(catalog, InheritsParentIndexId, true, NULL, 1, &key);
	while ((tuple = systable_getnext(scan)) != NULL)
	{
		uint64 child = ((Form_pg_inherits) GETSTRUCT(tuple))->inhrelid;

		add_number(&child, HeapTupleHeaderGetRawXmin(tuple->t_data));
		add_bytes(&child, &tuple->t_self, sizeof(ItemPointerData));
		sum += child;
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);

	/* ANALYZE may clear the flag that says whether to look. */
	if (sum != 0)
		add_number(hash, (int64) sum);
}

static void
add_policies(uint64 *hash, Relation relation)
{
	ListCell *cell;

	add_number(hash, relation->rd_rel->relrowsecurity);
	add_number(hash, relation->rd_rel->relforcerowsecurity);
	if (relation->rd_rsdesc == NULL)
		return;

	add_number(hash, relation->rd_rel->relowner);
	foreach(cell, relation->rd_rsdesc->policies)
	{
		RowSecurityPolicy *policy = lfirst(cell);

		add_number(hash, policy->polcmd);
		add_number(hash, policy->permissive);
		add_number(hash, datum_image_hash(PointerGetDatum(policy->roles), false, -1));
		add_node(hash, policy->qual);
	}
}

static void
add_view(uint64 *hash, Relation relation)
{
	add_number(hash, relation->rd_rel->relowner);
	add_number(hash, RelationIsSecurityView(relation));
	add_number(hash, RelationHasSecurityInvoker(relation));
	for (int i = 0; relation->rd_rules != NULL && i < relation->rd_rules->numLocks; i++)
	{
		if (relation->rd_rules->rules[i]->event == CMD_SELECT)
			add_node(hash, relation->rd_rules->rules[i]->actions);
	}
}

/* A wrapper may have built its options into the query that it will send. */
static void
add_foreign_table(uint64 *hash, Relation relation)
{
	ForeignTable *table = GetForeignTable(RelationGetRelid(relation));

	add_number(hash, table->serverid);
	add_node(hash, table->options);
	add_node(hash, GetForeignServer(table->serverid)->options);
	for (int column = 1; column <= RelationGetNumberOfAttributes(relation); column++)
		add_node(hash, GetForeignColumnOptions(table->relid, column));
}

uint64
relation_fingerprint(Oid relation_id)
{
	Relation relation = relation_open(relation_id, NoLock);
	char kind = relation->rd_rel->relkind;
	uint64 hash = 0;
	ListCell *cell;

	add_string(&hash, RelationGetRelationName(relation));
	add_number(&hash, RelationGetNamespace(relation));
	add_number(&hash, kind);
	add_number(&hash, relation->rd_rel->relam);
	add_columns(&hash, RelationGetDescr(relation));
	add_constraints(&hash, RelationGetDescr(relation));
	add_policies(&hash, relation);

	if (kind == RELKIND_INDEX)
		add_index(&hash, relation_id);
	foreach(cell, relation->rd_rel->relhasindex ? RelationGetIndexList(relation) : NIL)
		add_index(&hash, lfirst_oid(cell));

	if (relation->rd_rel->relhassubclass)
		add_children(&hash, relation_id);
	if (kind == RELKIND_VIEW)
		add_view(&hash, relation);
	if (kind == RELKIND_FOREIGN_TABLE)
		add_foreign_table(&hash, relation);

	relation_close(relation, NoLock);
	return hash;
}

static void
add_enum_labels(uint64 *hash, Oid type)
{
	CatCList *labels = SearchSysCacheList1(ENUMTYPOIDNAME, ObjectIdGetDatum(type));
	uint64 sum = 0;

	/* The list need not be in any order. */
	for (int i = 0; i < labels->n_members; i++)
	{
		Form_pg_enum label = (Form_pg_enum) GETSTRUCT(&labels->members[i]->tuple);
		uint64 one = label->oid;

		add_string(&one, NameStr(label->enumlabel));
		sum += one;
	}
	ReleaseSysCacheList(labels);
	add_number(hash, (int64) sum);
}

static void
add_domain_constraints(uint64 *hash, Oid type)
{
	/* The memory context keeps a pointer to this, and lets go of the constraints. */
	DomainConstraintRef *reference = palloc(sizeof(DomainConstraintRef));
	ListCell *cell;

	InitDomainConstraintRef(type, reference, CurrentMemoryContext, false);
	foreach(cell, reference->constraints)
		add_node(hash, lfirst_node(DomainConstraintState, cell)->check_expr);
}

uint64
type_fingerprint(Oid type)
{
	uint64 hash = 0;

	add_catalog_row(&hash, TYPEOID, type, Anum_pg_type_typname,
					Anum_pg_type_typnamespace, Anum_pg_type_typlen,
					Anum_pg_type_typbyval, Anum_pg_type_typtype, Anum_pg_type_typelem,
					Anum_pg_type_typbasetype, Anum_pg_type_typtypmod,
					Anum_pg_type_typcollation);

	switch (get_typtype(type))
	{
		case TYPTYPE_COMPOSITE:
			add_columns(&hash, lookup_rowtype_tupdesc_copy(type, -1));
			break;
		case TYPTYPE_DOMAIN:
			add_domain_constraints(&hash, type);
			break;
		case TYPTYPE_ENUM:
			add_enum_labels(&hash, type);
			break;
		default:
			break;
	}
	return hash;
}

uint64
function_fingerprint(Oid function)
{
	uint64 hash = 0;

	add_catalog_row(
		&hash, PROCOID, function, Anum_pg_proc_proname, Anum_pg_proc_pronamespace,
		Anum_pg_proc_prolang, Anum_pg_proc_prosupport, Anum_pg_proc_prokind,
		Anum_pg_proc_prosecdef, Anum_pg_proc_proleakproof, Anum_pg_proc_proisstrict,
		Anum_pg_proc_proretset, Anum_pg_proc_provolatile, Anum_pg_proc_proparallel,
		Anum_pg_proc_prorettype, Anum_pg_proc_proargtypes, Anum_pg_proc_proallargtypes,
		Anum_pg_proc_proargdefaults, Anum_pg_proc_prosrc, Anum_pg_proc_probin,
		Anum_pg_proc_prosqlbody, Anum_pg_proc_proconfig);
	add_catalog_row(&hash, AGGFNOID, function, Anum_pg_aggregate_aggtransfn,
					Anum_pg_aggregate_aggfinalfn, Anum_pg_aggregate_aggcombinefn,
					Anum_pg_aggregate_aggserialfn, Anum_pg_aggregate_aggdeserialfn,
					Anum_pg_aggregate_aggsortop, Anum_pg_aggregate_aggtranstype,
					Anum_pg_aggregate_agginitval);
	return hash;
}
