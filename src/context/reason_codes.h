/*
 * reason_codes.h
 *		Every reason for which an optimization is applied or refused.
 *
 * An entry has the symbol, the code that users' programs match on, and the English.
 * A code names a cause, whichever optimization it stands in the way of, and keeps its
 * name once it is released.  docs/explain.md lists the codes.
 *
 * because_of() fills in each %s, and said_of() replaces a leading "it".
 *
 * There is no include guard: define REASON() before each inclusion.
 */
/* clang-format off */

/* Applied */
REASON(REASON_SPOOLED, "spooled",
	   "it is computed once for %s")
REASON(REASON_STREAMED, "streamed",
	   "its rows go straight to its only reader, unless a cursor scrolls")
REASON(REASON_READER_LOOKUP, "reader_lookup",
	   "reader %s looks up rows by %s")
REASON(REASON_JOIN_LOOKUP, "join_lookup",
	   "a nested loop looks up its inner rows instead of filtering them all")
REASON(REASON_INNER_SPOOLED, "inner_spooled",
	   "a nested loop's inner side is spooled, in case of a second outer row")
REASON(REASON_COARSE_JOIN, "coarse_join",
	   "a join looks up its rows by its other conditions, once its keys prove coarse")
REASON(REASON_RUNNING_AGGREGATE, "running_aggregate",
	   "aggregates come from sorted rows, once they have read the same rows often")
REASON(REASON_JOIN_HOISTED, "join_hoisted",
	   "a subquery's join or grouping is computed once and filtered, once it has run often")
REASON(REASON_PART_SPOOLED, "part_spooled",
	   "a part of a subquery that ignores the outer row is computed once")
REASON(REASON_SUBQUERIES_COALESCED, "subqueries_coalesced",
	   "%s alike correlated subqueries run as one")
REASON(REASON_IN_LOOKUP, "in_lookup",
	   "IN looks up its value instead of comparing it with every row")
REASON(REASON_TABLE_LOOKUP, "table_lookup",
	   "%s is spooled and looked up by key, not read %s")
REASON(REASON_REMOTE_LOOKUP, "remote_lookup",
	   "%s is spooled once that is cheaper than querying it for every row")
REASON(REASON_FETCHED_BY_KEY, "fetched_by_key",
	   "only the groups that a join asks for are computed, if they turn out to be few")
REASON(REASON_FIRST_ROWS_BY_KEY, "first_rows_by_key",
	   "only the first rows of each key are read")
REASON(REASON_SUBQUERY_MEMOIZED, "subquery_memoized",
	   "a correlated subquery over it runs once for each distinct key")
REASON(REASON_PROBES_CACHED, "probes_cached",
	   "its index probes are cached if they outrun the estimate")
REASON(REASON_FILTERS_PUSHED, "filters_pushed",
	   "its readers' %s are applied to its %s")
REASON(REASON_ARMS_DROPPED, "arms_dropped",
	   "no reader wants the rows of %s arms")
REASON(REASON_RANK_BOUNDED, "rank_bounded",
	   "its window stops at the greatest rank that its readers want")
REASON(REASON_DEPTH_BOUNDED, "depth_bounded",
	   "it stops at the greatest depth that its readers want")
REASON(REASON_COLUMNS_PRUNED, "columns_pruned",
	   "no reader uses %s")
REASON(REASON_INLINED, "inlined",
	   "each of its %s readers has its own copy")
REASON(REASON_PARTLY_INLINED, "partly_inlined",
	   "%s readers left the spool for a copy")
REASON(REASON_CONSTANTS_FOLDED, "constants_folded",
	   "its one row became constants")
REASON(REASON_COLUMN_COMPUTED_ONCE, "column_computed_once",
	   "column \"%s\" is computed once for each row")
REASON(REASON_MATERIALIZED, "materialized",
	   "it is spooled for its one reader")
REASON(REASON_FLATTENED, "flattened",
	   "its WITH list no longer keeps it apart from the query that reads it")
REASON(REASON_PAGE_FIRST, "page_first",
	   "the page is chosen from its rows before they are joined")
REASON(REASON_COLUMNS_POSTPONED, "columns_postponed",
	   "expensive columns are computed only for the rows of the page")
REASON(REASON_WINDOW_INPUT_FILTERED, "window_input_filtered",
	   "its windows get only the wanted rows, and those in their frames")
REASON(REASON_COLUMN_STATISTICS, "column_statistics",
	   "its readers have statistics for its columns")
REASON(REASON_JOIN_STATISTICS, "join_statistics",
	   "the columns of a join key are estimated together")
REASON(REASON_DUPLICATES_DROPPED, "duplicates_dropped",
	   "duplicate rows are dropped, since its readers ignore them")
REASON(REASON_FIRST_VISIT_KEPT, "first_visit_kept",
	   "only the first row to reach each place is kept")
REASON(REASON_BEATEN_ROWS_DROPPED, "beaten_rows_dropped",
	   "a row is dropped if another at the same place has a lower %s")
REASON(REASON_ANSWER_BOUNDED, "answer_bounded",
	   "it goes no further than the least %s at which its reader has an answer")
REASON(REASON_BRANCH_WALKED, "branch_walked",
	   "it walks only to the nodes that its readers want, if those are few")
REASON(REASON_INPUT_SPOOLED, "input_spooled",
	   "%s is spooled, not read in every step")
REASON(REASON_INDEX_PROBED, "index_probed",
	   "%s is probed through an index until reading all of it is cheaper")
REASON(REASON_KEYS_BATCHED, "keys_batched",
	   "%s is queried for batches of keys until fetching all of it is cheaper")
REASON(REASON_GATHER_REMOVED, "gather_removed",
	   "the %s over %s is removed, since each step would launch it")
REASON(REASON_GATHER_IDLE, "gather_idle",
	   "the %s over %s gets no workers, since each step would launch them")
REASON(REASON_ROWS_SPLIT, "rows_split",
	   "workers split the rows of reader %s")
REASON(REASON_ROWS_REPLICATED, "rows_replicated",
	   "each worker gets all rows of reader %s")
REASON(REASON_SUBQUERIES_REUSED, "subqueries_reused",
	   "%s identical subqueries are computed once")
REASON(REASON_AGGREGATES_FUSED, "aggregates_fused",
	   "the aggregates of %s subqueries are computed in one scan")
REASON(REASON_PREAGGREGATED, "preaggregated",
	   "it is aggregated once for its %s readers")

/* Somebody else has the say */
REASON(REASON_SETTING_OFF, "setting_off",
	   "shared_cte.%s is off")
REASON(REASON_DECLARED_MATERIALIZED, "declared_materialized",
	   "it is declared MATERIALIZED")
REASON(REASON_DECLARED_NOT_MATERIALIZED, "declared_not_materialized",
	   "it is declared NOT MATERIALIZED, which PostgreSQL obeys")
REASON(REASON_HINTS, "hints",
	   "the statement may have planner hints")
REASON(REASON_METHOD_DISABLED, "method_disabled",
	   "index scans or nested loops are disabled")
REASON(REASON_POLICY, "policy",
	   "a policy %s")
REASON(REASON_OTHER_EXTENSION, "other_extension",
	   "another extension %s")

/* There is nothing to gain, or too little */
REASON(REASON_SINGLE_READER, "single_reader",
	   "its only reader is a plain scan")
REASON(REASON_SINGLE_ROW, "single_row",
	   "it has one row at most, which stock shares as quickly")
REASON(REASON_FEW_ROWS, "few_rows",
	   "%s so few rows that stock is as quick")
REASON(REASON_ALREADY_INLINED, "already_inlined",
	   "it has one reader, and PostgreSQL inlines it")
REASON(REASON_ALREADY_FILTERED, "already_filtered",
	   "its own conditions imply its readers' filters")
REASON(REASON_ALREADY_MEMOIZED, "already_memoized",
	   "its correlated subquery is memoized already")
REASON(REASON_ALL_ROWS_NEEDED, "all_rows_needed",
	   "every reader needs all of its rows")
REASON(REASON_ONE_READER_NEEDS_ALL, "one_reader_needs_all",
	   "one reader needs all of its rows, and the others cost little")
REASON(REASON_ALL_COLUMNS_NEEDED, "all_columns_needed",
	   "all its columns are needed")
REASON(REASON_NO_STATISTICS, "no_statistics",
	   "nothing is known about its columns that the plan could depend on")
REASON(REASON_NO_DUPLICATES, "no_duplicates",
	   "there are none, since %s")
REASON(REASON_UNSELECTIVE_FILTER, "unselective_filter",
	   "its readers' filters would remove few rows")
REASON(REASON_TOO_MANY_GROUPS, "too_many_groups",
	   "the columns that its readers use have too many distinct values")
REASON(REASON_TOO_MANY_KEYS, "too_many_keys",
	   "its join would ask for too much of it")
REASON(REASON_TOO_LITTLE_WORK, "too_little_work",
	   "it has too little work to repay that")
REASON(REASON_FEW_REPEATS, "few_repeats",
	   "it is cheap, or its keys seldom repeat")
REASON(REASON_GATHER_PAYS, "gather_pays",
	   "the %s over %s stays: each step is large enough to repay it")

/* It might be slower */
REASON(REASON_COSTS_MORE, "costs_more",
	   "its estimated cost would be %s")
REASON(REASON_RISKY_GUESS, "risky_guess",
	   "the statement would be slower if %s")
REASON(REASON_PLANNING_BUDGET, "planning_budget",
	   "the statement %s")
REASON(REASON_TOO_LARGE, "too_large",
	   "%s would make the statement too large")
REASON(REASON_TEMP_SPACE, "temp_space",
	   "its spool might not fit within temp_file_limit, or on the disk")
REASON(REASON_MAY_STOP_EARLY, "may_stop_early",
	   "its rows may not all be needed")
REASON(REASON_MAY_BE_SKIPPED, "may_be_skipped",
	   "a condition may skip it")
REASON(REASON_EXPENSIVE_EXPRESSION, "expensive_expression",
	   "it would compute an expensive expression for rows that may not need it")

/* Side effects, and values that change */
REASON(REASON_MODIFIES_DATA, "modifies_data",
	   "it modifies data")
REASON(REASON_LOCKS_ROWS, "locks_rows",
	   "it locks rows")
REASON(REASON_VOLATILE, "volatile",
	   "it calls a volatile function or takes a random sample")
REASON(REASON_SAMPLE, "sample",
	   "it takes a sample")
REASON(REASON_STABLE, "stable",
	   "it calls a stable function, whose result the statement may change")
REASON(REASON_NOT_REPEATABLE, "not_repeatable",
	   "it has side effects, or may differ each time it runs")
REASON(REASON_HAS_SUBQUERY, "has_subquery",
	   "it contains a subquery")
REASON(REASON_MAY_NOT_END, "may_not_end",
	   "it may never end")

/* Errors that stock might not raise */
REASON(REASON_MAY_RAISE, "may_raise",
	   "it may raise an error")
REASON(REASON_CONDITION_MAY_RAISE, "condition_may_raise",
	   "it has a condition that may raise an error")
REASON(REASON_COLUMN_MAY_RAISE, "column_may_raise",
	   "it has a column that may raise an error in rows that need not be read")
REASON(REASON_CONDITION_ON_RAISING_COLUMN, "condition_on_raising_column",
	   "it has a condition on a column that may raise an error")
REASON(REASON_INPUT_MAY_RAISE, "input_may_raise",
	   "it has an input that may raise an error and need not be read")
REASON(REASON_AGGREGATE_MAY_RAISE, "aggregate_may_raise",
	   "it has an aggregate that may raise an error")
REASON(REASON_KEY_MAY_RAISE, "key_may_raise",
	   "a key may raise an error, and %s")

/* Permissions */
REASON(REASON_RESTRICTED_FUNCTION, "restricted_function",
	   "it calls a function that not every role may execute")
REASON(REASON_NOT_LEAKPROOF, "not_leakproof",
	   "it calls a function that is not leakproof")
REASON(REASON_GUARD_COLUMN, "guard_column",
	   "it has a column that may guard its data by raising an error")
REASON(REASON_PERMISSION_CHECK, "permission_check",
	   "that would %s")

/* The order of rows, and values that are equal yet differ */
REASON(REASON_ROW_ORDER_SHOWS, "row_order_shows",
	   "it has %s whose result depends on the order of rows")
REASON(REASON_WRITTEN_ORDER, "written_order",
	   "it relies on the order of a sort or a recursion, which another plan might not keep")
REASON(REASON_CUSTOMARY_ORDER, "customary_order",
	   "the CTE's rows have an order that the result may rely on")
REASON(REASON_EQUAL_VALUES_DIFFER, "equal_values_differ",
	   "it could tell apart values that it treats as equal, like 1.0 and 1.00")
REASON(REASON_DUPLICATES_MATTER, "duplicates_matter",
	   "a reader or a side effect can tell how many there are")
REASON(REASON_APPROXIMATE_DISTANCE, "approximate_distance",
	   "the statement computes a distance that an index may only approximate")
REASON(REASON_HASH_IGNORES_COLLATION, "hash_ignores_collation",
	   "the statement has a value whose hash function ignores its collation")
REASON(REASON_CURSOR, "cursor",
	   "a cursor could no longer %s")

/* The form of the query */
REASON(REASON_NO_KEY, "no_key",
	   "no equality or range ties its columns to a value that changes")
REASON(REASON_NO_INDEX_ON_KEY, "no_index_on_key",
	   "no index serves the keys of its join")
REASON(REASON_KEY_NOT_GROUPED, "key_not_grouped",
	   "its join's key is not one that it groups by, or has equal values that differ")
REASON(REASON_CANNOT_COPY, "cannot_copy",
	   "it prunes partitions as it runs, or has a subquery that cannot be shared")
REASON(REASON_UNHASHABLE_KEY, "unhashable_key",
	   "a key cannot be hashed: %s")
REASON(REASON_NOT_A_SPAN, "not_a_span",
	   "its conditions are not just equalities and bounds on one key")
REASON(REASON_AGGREGATE_NOT_RUNNING, "aggregate_not_running",
	   "an aggregate %s")
REASON(REASON_DEEP_CORRELATION, "deep_correlation",
	   "it uses the outer row elsewhere than in conditions that could be tested last")
REASON(REASON_COMPLEX_IN, "complex_in",
	   "IN compares several columns, or converts the subquery's column")
REASON(REASON_CORRELATED, "correlated",
	   "it is in a correlated or LATERAL subquery")
REASON(REASON_NO_FILTER, "no_filter",
	   "a reader has no filter that is safe to copy")
REASON(REASON_FILTER_COLUMN_COMPUTED, "filter_column_computed",
	   "a filtered column is computed %s")
REASON(REASON_FILTER_COLUMN_NOT_KEY, "filter_column_not_key",
	   "a filtered column is not in %s")
REASON(REASON_FILTER_SPANS_TABLES, "filter_spans_tables",
	   "a filter compares columns of different tables")
REASON(REASON_UNBOUNDED_FRAME, "unbounded_frame",
	   "a window function may need rows at any distance from the wanted ones")
REASON(REASON_LIMIT, "limit",
	   "it has a LIMIT or OFFSET")
REASON(REASON_GROUPING_SETS, "grouping_sets",
	   "it has grouping sets")
REASON(REASON_SET_OPERATION, "set_operation",
	   "it uses %s")
REASON(REASON_COMPARES_ALL_COLUMNS, "compares_all_columns",
	   "%s compares all its columns")
REASON(REASON_OUTER_JOIN, "outer_join",
	   "it has an outer join %s")
REASON(REASON_SELF_JOIN, "self_join",
	   "two of its readers are joined")
REASON(REASON_WHOLE_ROW, "whole_row",
	   "a reader uses a whole row, or a column that a join merges")
REASON(REASON_AGGREGATE_NOT_PARTIAL, "aggregate_not_partial",
	   "a reader's aggregate %s")
REASON(REASON_RECURSIVE, "recursive",
	   "it is recursive")
REASON(REASON_IN_RECURSION, "in_recursion",
	   "it is in the recursive term of a CTE")
REASON(REASON_NONLINEAR_RECURSION, "nonlinear_recursion",
	   "its recursive term %s")
REASON(REASON_NOT_ONLY_LEAST, "not_only_least",
	   "a reader or a later step may want another than the cheapest row at a place")
REASON(REASON_UNKNOWN_WEIGHTS, "unknown_weights",
	   "what a step adds to the cost may %s")
REASON(REASON_NO_WAY_UP, "no_way_up",
	   "its edges %s")
REASON(REASON_SEARCH_OR_CYCLE, "search_or_cycle",
	   "it has a SEARCH or CYCLE clause")
REASON(REASON_NO_WORKERS, "no_workers",
	   "the statement cannot use parallel workers")
REASON(REASON_SERIAL_IS_FASTER, "serial_is_faster",
	   "workers would keep its join from becoming a running aggregate")
REASON(REASON_NOT_PARALLEL_SAFE, "not_parallel_safe",
	   "its filter or columns cannot be computed in a worker")
REASON(REASON_NOT_PARTIAL, "not_partial",
	   "an arm of its UNION ALL cannot be split among workers")
REASON(REASON_IN_SQL_FUNCTION, "in_sql_function",
	   "it is in a SQL function")

/* Foreign tables */
REASON(REASON_FOREIGN_UNREPEATABLE, "foreign_unrepeatable",
	   "it reads a foreign table whose source may differ each time")
REASON(REASON_FOREIGN_OPAQUE, "foreign_opaque",
	   "it reads a foreign table that may be a view or a file")
REASON(REASON_FOREIGN_MAY_CHANGE, "foreign_may_change",
	   "it reads a foreign table whose rows may change meanwhile")
REASON(REASON_FOREIGN_COLLATION, "foreign_collation",
	   "it handles text in a way that may differ on a foreign server")
REASON(REASON_FOREIGN_ENCODING, "foreign_encoding",
	   "it has text that a foreign server's encoding may lack")
REASON(REASON_FOREIGN_CONVERSION, "foreign_conversion",
	   "that might fetch text that stock does not, and be unable to convert it")
REASON(REASON_FOREIGN_COST_UNKNOWN, "foreign_cost_unknown",
	   "it may be a view, which could take any time to compute in full")
REASON(REASON_FOREIGN_WRAPPER, "foreign_wrapper",
	   "its wrapper is not postgres_fdw")
REASON(REASON_FOREIGN_QUERY, "foreign_query",
	   "its server %s")
REASON(REASON_FOREIGN_PARTITIONS, "foreign_partitions",
	   "stock does not connect to the servers of some partitions")

/* Faults */
REASON(REASON_PLANNING_FAILED, "planning_failed",
	   "planning it that way raised an error")
REASON(REASON_VALIDATION_FAILED, "validation_failed",
	   "the changed plan failed validation")
