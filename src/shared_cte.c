/*
 * shared_cte.c
 *		Loading the library.
 */
#include "postgres.h"

#include "base/compat.h"
#include "fmgr.h"

#include "api/planner_hook.h"
#include "base/settings.h"
#include "cost/estimates.h"
#include "cost/planning_effort.h"
#include "cost/pushed_filters.h"
#include "executor/adaptive_join.h"
#include "executor/changeover.h"
#include "executor/column_picker.h"
#include "executor/cutoff.h"
#include "executor/lookup.h"
#include "executor/memoize.h"
#include "executor/notes.h"
#include "executor/parallel_reader.h"
#include "executor/producer.h"
#include "executor/reader.h"
#include "executor/recursion.h"
#include "executor/remote_lookup.h"
#include "paths/dummy_relations.h"
#include "paths/late_starts.h"
#include "paths/parallel_paths.h"
#include "rewrite/narrowing/duplicate_elimination.h"
#include "search/fallback.h"
#include "stats/table.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

void
_PG_init(void)
{
	settings_define();

	/* Plan nodes are found by name when a plan is read back from text. */
	notes_register();
	RegisterCustomScanMethods(&producer_methods);
	RegisterCustomScanMethods(&reader_methods);
	RegisterCustomScanMethods(&lookup_methods);
	RegisterCustomScanMethods(&remote_lookup_methods);
	RegisterCustomScanMethods(&memoize_methods);
	RegisterCustomScanMethods(&column_picker_methods);
	RegisterCustomScanMethods(&parallel_reader_methods);
	RegisterCustomScanMethods(&cutoff_methods);
	changeover_register();
	recursion_register();
	adaptive_join_register();

	stats_table_install_hooks();
	planner_install_hook();
	fallback_install_hooks();
	duplicates_install_hook();
	narrowed_install_hook();
	effort_install_hooks();
	dead_parts_install_hooks();
	estimates_install_hooks();
	late_starts_install_hook();
	parallel_paths_install_hook();
}
