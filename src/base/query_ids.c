/*
 * query_ids.c
 *		The ids by which a DBA knows statements, and shared_cte.skip_queries.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "base/compat.h"
#include "common/hashfn.h"
#include "lib/qunique.h"
#include "tcop/pquery.h"
#include "tcop/tcopprot.h"
#include "utils/backend_status.h"
#include "utils/plancache.h"
#include "utils/varlena.h"

#include "base/query_ids.h"

/* Sorted, and without duplicates. */
typedef struct IdSet
{
	size_t count;
	int64 ids[FLEXIBLE_ARRAY_MEMBER];
} IdSet;

/* NULL if the list is empty. */
static const IdSet *skipped;

/*
 * The query within CREATE TABLE AS, COPY, DECLARE or REFRESH is known by the id of that
 * command.  If it has one of its own, pg_stat_statements does not track it by default.
 */
static int64
enclosing_command_id(const char *query_string)
{
	return query_string == debug_query_string ? (int64) pgstat_get_my_query_id() : 0;
}

int64
statement_id(const Query *query, const char *query_string)
{
	bool is_within_command =
		ActivePortal != NULL && ActivePortal->commandTag != CMDTAG_EXPLAIN;
	int64 id = is_within_command || query->queryId == 0
				   ? enclosing_command_id(query_string)
				   : 0;

	return id != 0 ? id : (int64) query->queryId;
}

static int
compare_ids(const void *a, const void *b)
{
	int64 x = *(const int64 *) a;
	int64 y = *(const int64 *) b;

	return (x > y) - (x < y);
}

static bool
is_listed(int64 id)
{
	return bsearch(&id, skipped->ids, skipped->count, sizeof(id), compare_ids) != NULL;
}

bool
statement_is_skipped(const Query *query, const char *query_string)
{
	return skipped != NULL && (is_listed((int64) query->queryId) ||
							   is_listed(enclosing_command_id(query_string)));
}

static bool
parse_id(const char *word, int64 *id)
{
	char *end;

	errno = 0;
	*id = strtoi64(word, &end, 10);
	if (end == word || *end != '\0')
		GUC_check_errdetail("\"%s\" is not an integer.", word);
	else if (errno != 0)
		GUC_check_errdetail("%s is out of range for type bigint.", word);
	else if (*id == 0)
		GUC_check_errdetail("No statement has the query id 0.");
	else
		return true;
	return false;
}

/* Returns NULL if a word is no id. */
static IdSet *
parse_ids(List *words)
{
	IdSet *set =
		guc_malloc(LOG, offsetof(IdSet, ids) + list_length(words) * sizeof(int64));
	ListCell *cell;

	if (set == NULL)
		return NULL;
	foreach(cell, words)
	{
		if (!parse_id(lfirst(cell), &set->ids[foreach_current_index(cell)]))
		{
			guc_free(set);
			return NULL;
		}
	}
	qsort(set->ids, list_length(words), sizeof(int64), compare_ids);
	set->count = qunique(set->ids, list_length(words), sizeof(int64), compare_ids);
	return set;
}

bool
check_skip_queries(char **value, void **extra, GucSource source)
{
	char *text = pstrdup(*value);
	List *words;
	bool is_valid = SplitGUCList(text, ',', &words);

	if (!is_valid)
		GUC_check_errdetail("The value is not a list with commas between its items.");
	else if (words != NIL)
		is_valid = (*extra = parse_ids(words)) != NULL;
	list_free(words);
	pfree(text);

	if (!is_valid)
		GUC_check_errhint("List query ids as pg_stat_statements shows them.");
	else if (*extra != NULL && compute_query_id == COMPUTE_QUERY_ID_OFF &&
			 source >= PGC_S_INTERACTIVE && !IsParallelWorker())
		ereport(WARNING, errmsg("statements have no query ids to be skipped by"),
				errhint("Set compute_query_id to \"auto\" or \"on\"."));
	return is_valid;
}

/*
 * Cached plans are made again if the list has changed.  Their statements are then
 * analyzed again too, and so get ids.  The old list may have been freed by now.
 */
void
assign_skip_queries(const char *value, void *extra)
{
	static uint64 old_hash;
	uint64 hash = 0;

	skipped = extra;
	if (skipped != NULL)
	{
		EnableQueryId();
		hash = hash_bytes_extended((const unsigned char *) skipped->ids,
								   (int) (skipped->count * sizeof(int64)), 0);
	}
	if (hash != old_hash)
		ResetPlanCache();
	old_hash = hash;
}
