/*
 * dependencies.c
 *		The objects that must be unchanged for an exported plan to run.
 *
 * The plan cache is told of changes as they happen.  An exported plan is not, so
 * it carries a fingerprint of each object instead.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/relation.h"
#include "access/table.h"
#include "access/xlog.h"
#include "catalog/index.h"
#include "catalog/objectaddress.h"
#include "catalog/partition.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "optimizer/cost.h"
#include "storage/lmgr.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "export/dependencies.h"
#include "export/describe.h"
#include "export/file.h"
#include "export/fingerprint.h"
#include "export/intern.h"

struct Dependencies
{
	Dag *dag;
	HTAB *known;
};

typedef struct Catalog
{
	Oid relation;
	Oid oid_index;
	int cache;
	uint64 (*fingerprint)(Oid oid);
} Catalog;

static const Catalog catalogs[] = {
	[DAG(DEPENDENCY_KIND, RELATION)] = {RelationRelationId, ClassOidIndexId, RELOID,
										relation_fingerprint},
	[DAG(DEPENDENCY_KIND, INDEX)] = {RelationRelationId, ClassOidIndexId, RELOID,
									 relation_fingerprint},
	[DAG(DEPENDENCY_KIND, TYPE)] = {TypeRelationId, TypeOidIndexId, TYPEOID,
									type_fingerprint},
	[DAG(DEPENDENCY_KIND, FUNCTION)] = {ProcedureRelationId, ProcedureOidIndexId,
										PROCOID, function_fingerprint},
};

static bool
lock_if_exists(DagDependencyKind kind, Oid oid)
{
	if (catalogs[kind].relation == RelationRelationId)
		LockRelationOid(oid, AccessShareLock);
	return SearchSysCacheExists1(catalogs[kind].cache, ObjectIdGetDatum(oid));
}

static void
depend_on_parts_of_type(Dependencies *dependencies, Oid type)
{
	const Oid parts[] = {getBaseType(type), get_element_type(type),
						 get_range_subtype(type), get_multirange_range(type)};
	TupleDesc columns;

	for (size_t i = 0; i < lengthof(parts); i++)
		depend_on(dependencies, DAG(DEPENDENCY_KIND, TYPE), parts[i]);
	if (get_typtype(type) != TYPTYPE_COMPOSITE)
		return;

	columns = lookup_rowtype_tupdesc_copy(type, -1);
	for (int i = 0; i < columns->natts; i++)
		depend_on(dependencies, DAG(DEPENDENCY_KIND, TYPE),
				  TupleDescAttr(columns, i)->atttypid);
}

/* In a split, only the tasks that read this table will check the object. */
static Oid
owning_table(DagDependencyKind kind, Oid oid)
{
	switch (kind)
	{
		case DAG(DEPENDENCY_KIND, RELATION):
			return oid;
		case DAG(DEPENDENCY_KIND, INDEX):
			return IndexGetRelation(oid, false);
		case DAG(DEPENDENCY_KIND, TYPE):
			/* Any task may use a row type; a partition's changes with its parent. */
			oid = get_typ_typrelid(oid);
			return get_rel_relispartition(oid) ? oid : InvalidOid;
		default:
			return InvalidOid;
	}
}

void
depend_on(Dependencies *dependencies, DagDependencyKind kind, Oid oid)
{
	ObjectAddress address = {catalogs[kind].relation, oid};
	const uint32 key[] = {kind, oid};
	DagDependency *record;

	/* Built-in objects are as the catalog version says, but tables need their locks. */
	if (oid < FirstUnpinnedObjectId && address.classId != RelationRelationId)
		return;
	if ((*intern(dependencies->known, key, sizeof(key)))++ > 0)
		return;
	check_stack_depth();
	CHECK_FOR_INTERRUPTS();

	/* The planner takes any constant of type oid for a table. */
	if (!OidIsValid(oid) || !lock_if_exists(kind, oid))
		return;

	record = new_record(dependency);
	record->kind = kind;
	record->oid = oid;
	record->description =
		to_record_string(psprintf("%s %s", getObjectTypeDescription(&address, false),
								  getObjectIdentity(&address, false)));
	record->fingerprint = catalogs[kind].fingerprint(oid);
	record->table_oid = owning_table(kind, oid);
	record_append(dependencies->dag, dependencies, record);

	if (kind == DAG(DEPENDENCY_KIND, TYPE))
		depend_on_parts_of_type(dependencies, oid);

	/* The planner may then skip a partition by its bound, without naming its parent. */
	if (kind == DAG(DEPENDENCY_KIND, RELATION) &&
		constraint_exclusion == CONSTRAINT_EXCLUSION_ON && get_rel_relispartition(oid))
		depend_on(dependencies, kind, get_partition_parent(oid, true));
}

/*
 * A function or domain that was inlined or folded leaves no trace in the plan but
 * the hash value of its OID.
 */
static void
depend_on_hashed(Dependencies *dependencies, DagDependencyKind kind, List *items)
{
	const Catalog *catalog = &catalogs[kind];
	List *hashes = NIL;
	ListCell *cell;
	Relation relation;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple tuple;

	foreach(cell, items)
	{
		PlanInvalItem *item = lfirst_node(PlanInvalItem, cell);

		if (item->cacheId == catalog->cache)
			hashes = list_append_unique_int(hashes, (int) item->hashValue);
	}
	if (hashes == NIL)
		return;

	/* Each of these catalogs has the OID as its first column. */
	ScanKeyInit(&key, 1, BTGreaterEqualStrategyNumber, F_OIDGE,
				ObjectIdGetDatum(FirstUnpinnedObjectId));
	relation = table_open(catalog->relation, AccessShareLock);
	scan = systable_beginscan(relation, catalog->oid_index, true, NULL, 1, &key);
	while ((tuple = systable_getnext(scan)) != NULL)
	{
		Oid oid = *(Oid *) GETSTRUCT(tuple);

		if (list_member_int(hashes, (int) GetSysCacheHashValue1(catalog->cache,
																ObjectIdGetDatum(oid))))
			depend_on(dependencies, kind, oid);
	}
	systable_endscan(scan);
	table_close(relation, AccessShareLock);
}

Dependencies *
dependencies_of_statement(Dag *dag, PlannedStmt *stmt)
{
	Dependencies *dependencies = palloc(sizeof(Dependencies));
	ListCell *cell;

	*dependencies = (Dependencies){dag, intern_table_create()};

	/* The range table goes first, so that locks are taken in the parser's order. */
	foreach(cell, stmt->rtable)
		depend_on(dependencies, DAG(DEPENDENCY_KIND, RELATION),
				  lfirst_node(RangeTblEntry, cell)->relid);
	foreach(cell, stmt->relationOids)
		depend_on(dependencies, DAG(DEPENDENCY_KIND, RELATION), lfirst_oid(cell));
	depend_on_hashed(dependencies, DAG(DEPENDENCY_KIND, FUNCTION), stmt->invalItems);
	depend_on_hashed(dependencies, DAG(DEPENDENCY_KIND, TYPE), stmt->invalItems);
	return dependencies;
}

bool
same_dependencies(const Dag *a, const Dag *b)
{
	for (size_t i = 0; i < Min(a->n_dependencies, b->n_dependencies); i++)
	{
		if (a->dependencies[i]->oid != b->dependencies[i]->oid ||
			a->dependencies[i]->fingerprint != b->dependencies[i]->fingerprint)
			return false;
	}
	return a->n_dependencies == b->n_dependencies;
}

#define refuse(dependency, message)                                                    \
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),                  \
			errmsg(message, from_record_string((dependency)->description)))

/* The planner would have refused these, and the executor does not look. */
static void
require_readable(const DagDependency *dependency)
{
	Relation relation = relation_open(dependency->oid, NoLock);

	if (RELATION_IS_OTHER_TEMP(relation))
		refuse(dependency, "exported plan reads %s of another session");
	if (!RelationIsPermanent(relation) && RecoveryInProgress())
		refuse(dependency, "exported plan reads %s, which is not replicated");
	if (dependency->kind == DAG(DEPENDENCY_KIND, INDEX) && relation->rd_index != NULL &&
		relation->rd_index->indcheckxmin &&
		!TransactionIdPrecedes(HeapTupleHeaderGetXmin(relation->rd_indextuple->t_data),
							   TransactionXmin))
		refuse(dependency,
			   "exported plan uses %s, which is too new for this transaction");
	relation_close(relation, NoLock);
}

void
lock_and_check_dependencies(const Dag *dag)
{
	/* An index that is dropped changes its table too, but is the better one to name. */
	for (size_t i = 0; i < dag->n_dependencies; i++)
	{
		const DagDependency *dependency = dag->dependencies[i];

		CHECK_FOR_INTERRUPTS();
		if ((uint32) dependency->kind >= lengthof(catalogs) ||
			catalogs[dependency->kind].fingerprint == NULL)
			dag_invalid("It has a dependency of an unknown kind.");
		if (!lock_if_exists(dependency->kind, dependency->oid))
			refuse(dependency, "exported plan is out of date: %s has been dropped");
	}

	for (size_t i = 0; i < dag->n_dependencies; i++)
	{
		const DagDependency *dependency = dag->dependencies[i];
		const Catalog *catalog = &catalogs[dependency->kind];

		CHECK_FOR_INTERRUPTS();
		if (catalog->relation == RelationRelationId)
			require_readable(dependency);
		if (catalog->fingerprint(dependency->oid) != dependency->fingerprint)
			refuse(dependency, "exported plan is out of date: %s has changed");
	}
}
