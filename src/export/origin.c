/*
 * origin.c
 *		Where, and under which settings, a plan was exported.
 */
#include "postgres.h"

#include "access/xlog.h"
#include "catalog/catversion.h"
#include "commands/dbcommands.h"
#include "miscadmin.h"
#include "utils/guc.h"

#include "export/describe.h"
#include "export/native.h"
#include "export/origin.h"

/* What the built-in functions and types read as they run.  Any user may set these. */
static const char *const result_settings[] = {
	"DateStyle",
	"IntervalStyle",
	"TimeZone",
	"array_nulls",
	"bytea_output",
	"default_text_search_config",
	"extra_float_digits",
	"gin_fuzzy_search_limit",
	"lc_monetary",
	"lc_numeric",
	"lc_time",
	"quote_all_identifiers",
	"search_path",
	"timezone_abbreviations",
	"xmlbinary",
	"xmloption",
};

DagOrigin *
current_origin(void)
{
	DagOrigin *origin = new_record(origin);

	origin->major_version = PG_MAJORVERSION_NUM;
	origin->catalog_version = CATALOG_VERSION_NO;
	origin->native_version = NATIVE_VERSION;
	origin->system_identifier = GetSystemIdentifier();
	origin->database_oid = MyDatabaseId;
	origin->database = to_record_string(get_database_name(MyDatabaseId));

	for (size_t i = 0; i < lengthof(result_settings); i++)
	{
		char *value = pstrdup(GetConfigOption(result_settings[i], false, false));

		record_append(origin, settings, make_property(result_settings[i], value));
	}
	return origin;
}

#define refuse(...)                                                                    \
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE), __VA_ARGS__,     \
			errhint("Export the query again here."))

void
require_same_origin(const DagOrigin *origin)
{
	if (origin->major_version != PG_MAJORVERSION_NUM)
		refuse(errmsg("plan was exported by another major version, PostgreSQL %u",
					  origin->major_version));
	if (origin->catalog_version != CATALOG_VERSION_NO)
		refuse(errmsg("plan was exported by a server with catalog version %u",
					  origin->catalog_version));
	if (origin->system_identifier != GetSystemIdentifier())
		refuse(errmsg("plan was exported from database \"%s\" of another cluster",
					  from_record_string(origin->database)));
	if (origin->database_oid != MyDatabaseId)
		refuse(errmsg("plan was exported from another database, \"%s\"",
					  from_record_string(origin->database)));
	if (origin->native_version != NATIVE_VERSION)
		refuse(errmsg("plan was exported by another release of shared_cte"));
}

static const char *
exported_setting(const DagOrigin *origin, const char *name)
{
	for (size_t i = 0; i < origin->n_settings; i++)
	{
		if (strcmp(origin->settings[i]->name, name) == 0)
			return from_record_string(origin->settings[i]->value);
	}
	return NULL;
}

int
adopt_settings(const DagOrigin *origin)
{
	int level = NewGUCNestLevel();

	for (size_t i = 0; i < lengthof(result_settings); i++)
	{
		const char *name = result_settings[i];
		const char *value = exported_setting(origin, name);

		if (value != NULL && strcmp(value, GetConfigOption(name, false, false)) != 0)
			set_config_option(name, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE,
							  true, ERROR, false);
	}
	return level;
}
