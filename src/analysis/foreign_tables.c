/*
 * foreign_tables.c
 *		What can be known about a foreign table without asking its source.
 *
 * postgres_fdw reads under one remote snapshot, so its rows change only if our own
 * transaction changes them.  A file is taken to stay as it is for a statement.  Of
 * any other source, each scan may have an effect or a result of its own.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_class.h"
#include "catalog/pg_inherits.h"
#include "commands/defrem.h"
#include "foreign/fdwapi.h"
#include "foreign/foreign.h"
#include "utils/hsearch.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "analysis/foreign_tables.h"
#include "base/foreign_servers.h"
#include "context/planning.h"

/* A table can have thousands of partitions, and is asked about many times. */
typedef struct KnownTable
{
	Oid table;
	uint64 epoch;
	Hazards hazards;
} KnownTable;

static HTAB *known_tables;
static uint64 catalog_epoch;

static FormData_pg_class
class_of(Oid table)
{
	HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(table));
	FormData_pg_class class;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for relation %u", table);
	memcpy(&class, GETSTRUCT(tuple), CLASS_TUPLE_SIZE);
	ReleaseSysCache(tuple);
	return class;
}

double
foreign_table_rows(Oid table)
{
	return class_of(table).reltuples;
}

bool
foreign_size_is_known(Oid table)
{
	return foreign_table_rows(table) > 0 || uses_remote_estimates(table);
}

static Hazards
foreign_table_hazards(Oid table)
{
	Hazards hazards = HAZARD_FOREIGN | HAZARD_STABLE;
	FormData_pg_class class = class_of(table);

	/* ANALYZE finds pages in a table, and only rows in a view.  A shard is a table. */
	if (is_postgres_fdw_table(table) &&
		(class.relpages > 0 || (class.relispartition && class.reltuples <= 0)))
		return hazards;

	hazards |= HAZARD_OPAQUE | HAZARD_RAISES;
	if (is_postgres_fdw_table(table) ||
		(server_has_handler(GetForeignServerIdByRelId(table), "file_fdw_handler") &&
		 foreign_table_option(table, "program") == NULL))
		return hazards;
	return hazards | HAZARD_UNREPEATABLE | HAZARD_VOLATILE;
}

static List *
family_of(const RangeTblEntry *parent)
{
	/* A partition cannot be dropped while its parent is locked. */
	LOCKMODE lock =
		parent->relkind == RELKIND_PARTITIONED_TABLE ? NoLock : AccessShareLock;

	return parent->inh ? find_all_inheritors(parent->relid, lock, NULL)
					   : list_make1_oid(parent->relid);
}

static Hazards
family_hazards(const RangeTblEntry *parent)
{
	Hazards hazards = 0;
	ListCell *cell;

	foreach(cell, family_of(parent))
	{
		if (get_rel_relkind(lfirst_oid(cell)) == RELKIND_FOREIGN_TABLE)
			hazards |= foreign_table_hazards(lfirst_oid(cell));
	}
	return hazards;
}

static void
note_table_change(Datum argument, Oid table)
{
	catalog_epoch++;
}

static void
note_wrapper_change(Datum argument, int cache, uint32 hash)
{
	catalog_epoch++;
}

static void
create_cache(void)
{
	HASHCTL layout = {.keysize = sizeof(Oid), .entrysize = sizeof(KnownTable)};

	known_tables =
		hash_create("shared_cte table hazards", 16, &layout, HASH_ELEM | HASH_BLOBS);
	CacheRegisterRelcacheCallback(note_table_change, 0);
	CacheRegisterSyscacheCallback(FOREIGNDATAWRAPPEROID, note_wrapper_change, 0);
}

static Hazards
source_hazards(const RangeTblEntry *rte)
{
	KnownTable found = {.table = rte->relid, .epoch = catalog_epoch};
	KnownTable *known;

	if (rte->rtekind != RTE_RELATION)
		return 0;
	if (!rte->inh || !has_subclass(rte->relid))
		return rte->relkind == RELKIND_FOREIGN_TABLE ? foreign_table_hazards(rte->relid)
													 : 0;

	if (known_tables == NULL)
		create_cache();
	known = hash_search(known_tables, &found.table, HASH_FIND, NULL);
	if (known != NULL && known->epoch == catalog_epoch)
		return known->hazards;

	found.hazards = family_hazards(rte);
	known = hash_search(known_tables, &found.table, HASH_ENTER, NULL);
	*known = found;
	return found.hazards;
}

/* DECLARE and OPEN ask for a fast start, and PL/pgSQL's FOR loops for no workers. */
static bool
is_planning_cursor(void)
{
	Planning *planning = current_planning();

	return planning != NULL && ((planning->cursor_options & CURSOR_OPT_FAST_PLAN) ||
								!(planning->cursor_options & CURSOR_OPT_PARALLEL_OK));
}

/*
 * Between two fetches the session may change a foreign table, which only the remote
 * queries that begin later will see.  Or it may roll back to a savepoint, which closes
 * those that have begun since.  So a cursor must begin each just when stock does.
 */
Hazards
foreign_read_hazards(const RangeTblEntry *rte)
{
	Hazards hazards = source_hazards(rte);

	if (hazards != 0 && is_planning_cursor())
		hazards |= HAZARD_UNREPEATABLE | HAZARD_VOLATILE | HAZARD_RAISES;
	return hazards;
}

bool
is_wholly_remote(const RangeTblEntry *rte)
{
	ListCell *cell;

	if (foreign_read_hazards(rte) == 0)
		return false;
	foreach(cell, family_of(rte))
	{
		char kind = get_rel_relkind(lfirst_oid(cell));

		if (kind != RELKIND_PARTITIONED_TABLE &&
			(kind != RELKIND_FOREIGN_TABLE || !is_postgres_fdw_table(lfirst_oid(cell))))
			return false;
	}
	return true;
}
