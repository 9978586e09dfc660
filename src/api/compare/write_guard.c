/*
 * write_guard.c
 *		Refusing whatever could write, however deep in functions it is.
 *
 * A read-only transaction is not enough.  It permits writing to temporary tables,
 * NOTIFY, SET, PREPARE, COPY to a file, advisory locks and dblink, and a rollback does
 * not undo all of those.  Nor can a function's label be trusted, since a stable one may
 * call a volatile one.
 *
 * But all that a function in a trusted language can do is to start a plan, run a
 * utility command or call another function, and core has a hook before each.  Functions
 * in C and in other untrusted languages are taken at their word, and so is whatever is
 * declared safe for a parallel worker.
 */
#include "postgres.h"

#include "access/transam.h"
#include "access/xact.h"
#include "base/compat.h"
#include "catalog/objectaccess.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "tcop/utility.h"
#include "utils/fmgroids.h"
#include "utils/plancache.h"
#include "utils/regproc.h"
#include "utils/syscache.h"

#include "api/compare/write_guard.h"

static bool is_guarding;
static MemoryContext guard_context;
static const char *refusal; /* the detail of the last one */

static ExecutorStart_hook_type next_executor_start;
static ProcessUtility_hook_type next_process_utility;
static object_access_hook_type next_object_access;

/* Core's volatile functions that only look, by how their names begin. */
static const char *const harmless_functions[] = {
	"array_sample",
	"array_shuffle",
	"clock_timestamp",
	"current_query",
	"currval",
	"gen_random_uuid",
	"lastval",
	"lo_get",
	"pg_blocking_pids",
	"pg_database_size",
	"pg_indexes_size",
	"pg_is_in_recovery",
	"pg_lock_status",
	"pg_partition_",
	"pg_relation_size",
	"pg_sequence_last_value",
	"pg_sleep",
	"pg_stat_get_",
	"pg_table_size",
	"pg_tablespace_size",
	"pg_total_relation_size",
	"random",
	"timeofday",
	"uuidv",
};

static void
refuse(const char *detail)
{
	refusal = MemoryContextStrdup(guard_context, detail);
	write_guard_check();
}

void
write_guard_check(void)
{
	if (refusal != NULL)
		ereport(ERROR, errcode(ERRCODE_READ_ONLY_SQL_TRANSACTION),
				errmsg("cannot compare a statement that could write"),
				errdetail_internal("%s", refusal));
}

static void
refuse_running(Node *statement)
{
	refuse(psprintf("It runs %s.", CreateCommandName(statement)));
}

void
refuse_command(Node *statement)
{
	Assert(is_guarding);
	if (GetCommandLogLevel(statement) <= LOGSTMT_MOD)
		refuse_running(statement);
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("cannot compare %s statements", CreateCommandName(statement)),
			errhint("Pass a SELECT statement."));
}

static void
check_plan(PlannedStmt *stmt)
{
	if (stmt->commandType != CMD_SELECT)
		refuse_running((Node *) stmt);
	if (stmt->hasModifyingCTE)
		refuse("It has a WITH query that modifies data.");
	if (stmt->rowMarks != NIL)
		refuse("It locks rows.");
}

static void
guard_executor_start(QueryDesc *query, int eflags)
{
	if (is_guarding)
		check_plan(query->plannedstmt);
	next_executor_start(query, eflags);
}

static void
guard_process_utility(PlannedStmt *stmt, const char *query_string, bool read_only_tree,
					  ProcessUtilityContext context, ParamListInfo parameters,
					  QueryEnvironment *environment, DestReceiver *receiver,
					  QueryCompletion *completion)
{
	if (is_guarding && !IsA(stmt->utilityStmt, CallStmt) &&
		!IsA(stmt->utilityStmt, VariableShowStmt))
		refuse_running(stmt->utilityStmt);
	next_process_utility(stmt, query_string, read_only_tree, context, parameters,
						 environment, receiver, completion);
}

static bool
is_trusted_language(Oid language)
{
	HeapTuple tuple = SearchSysCache1(LANGOID, ObjectIdGetDatum(language));
	bool is_trusted;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for language %u", language);
	is_trusted = ((Form_pg_language) GETSTRUCT(tuple))->lanpltrusted;
	ReleaseSysCache(tuple);
	return is_trusted;
}

static bool
is_known_harmless(Form_pg_proc function)
{
	if (function->oid >= FirstNormalObjectId)
		return false;
	for (size_t i = 0; i < lengthof(harmless_functions); i++)
	{
		const char *prefix = harmless_functions[i];

		if (strncmp(NameStr(function->proname), prefix, strlen(prefix)) == 0)
			return true;
	}
	return false;
}

/* Could it write without passing one of our hooks? */
static bool
may_write_unseen(Oid function_id)
{
	HeapTuple tuple;
	Form_pg_proc function;
	bool may_write;

	/* These are stable, yet give the caller's transaction an id. */
	if (function_id == F_TXID_CURRENT || function_id == F_PG_CURRENT_XACT_ID)
		return true;

	tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function_id));
	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for function %u", function_id);
	function = (Form_pg_proc) GETSTRUCT(tuple);
	may_write = function->provolatile == PROVOLATILE_VOLATILE &&
				!is_trusted_language(function->prolang) && !is_known_harmless(function);
	ReleaseSysCache(tuple);
	return may_write;
}

static void
guard_object_access(ObjectAccessType access, Oid catalog, Oid object, int column,
					void *argument)
{
	if (is_guarding && access == OAT_FUNCTION_EXECUTE && may_write_unseen(object))
		refuse(psprintf("It calls %s, which may have side effects.",
						format_procedure(object)));
	if (next_object_access != NULL)
		next_object_access(access, catalog, object, column, argument);
}

/* On first use, so that other sessions pay nothing. */
static void
install_hooks(void)
{
	next_executor_start =
		ExecutorStart_hook ? ExecutorStart_hook : standard_ExecutorStart;
	ExecutorStart_hook = guard_executor_start;
	next_process_utility =
		ProcessUtility_hook ? ProcessUtility_hook : standard_ProcessUtility;
	ProcessUtility_hook = guard_process_utility;
	next_object_access = object_access_hook;
	object_access_hook = guard_object_access;
}

void
write_guard_start(void)
{
	Assert(IsSubTransaction() && !is_guarding);
	if (next_executor_start == NULL)
		install_hooks();

	/*
	 * A call is announced when its expression is compiled, and PL/pgSQL keeps compiled
	 * expressions for as long as their plans are valid.
	 */
	ResetPlanCache();

	XactReadOnly = true;
	guard_context = CurrentMemoryContext;
	is_guarding = true;
}

void
write_guard_stop(void)
{
	is_guarding = false;
	refusal = NULL;
}
