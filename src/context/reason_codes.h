/*
 * reason_codes.h
 *		Every reason for which an optimization is applied or refused.
 *
 * An entry has the symbol, the code that users' programs match on, the English, and
 * what the user could change.  The last is NULL for what is applied, and for a refusal
 * that costs nothing or that nobody should work around; shared_cte_advice omits those.
 *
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
	   "it is computed once for %s", NULL)
REASON(REASON_STREAMED, "streamed",
	   "its rows go straight to its only reader, unless a cursor scrolls", NULL)
REASON(REASON_READER_LOOKUP, "reader_lookup",
	   "reader %s looks up rows by %s", NULL)
REASON(REASON_JOIN_LOOKUP, "join_lookup",
	   "a nested loop looks up its inner rows instead of filtering them all", NULL)
REASON(REASON_INNER_SPOOLED, "inner_spooled",
	   "a nested loop's inner side is spooled, in case of a second outer row", NULL)
REASON(REASON_COARSE_JOIN, "coarse_join",
	   "a join looks up its rows by its other conditions, once its keys prove coarse",
	   NULL)
REASON(REASON_RUNNING_AGGREGATE, "running_aggregate",
	   "aggregates come from sorted rows, once they have read the same rows often",
	   NULL)
REASON(REASON_JOIN_HOISTED, "join_hoisted",
	   "a subquery's join or grouping is computed once and filtered, once it has run often",
	   NULL)
REASON(REASON_PART_SPOOLED, "part_spooled",
	   "a part of a subquery that ignores the outer row is computed once", NULL)
REASON(REASON_SUBQUERIES_COALESCED, "subqueries_coalesced",
	   "%s alike correlated subqueries run as one", NULL)
REASON(REASON_IN_LOOKUP, "in_lookup",
	   "IN looks up its value instead of comparing it with every row", NULL)
REASON(REASON_TABLE_LOOKUP, "table_lookup",
	   "%s is spooled and looked up by key, not read %s", NULL)
REASON(REASON_REMOTE_LOOKUP, "remote_lookup",
	   "%s is spooled once that is cheaper than querying it for every row", NULL)
REASON(REASON_FETCHED_BY_KEY, "fetched_by_key",
	   "only the groups that a join asks for are computed, if they turn out to be few",
	   NULL)
REASON(REASON_FIRST_ROWS_BY_KEY, "first_rows_by_key",
	   "only the first rows of each key are read", NULL)
REASON(REASON_SUBQUERY_MEMOIZED, "subquery_memoized",
	   "a correlated subquery over it runs once for each distinct key", NULL)
REASON(REASON_PROBES_CACHED, "probes_cached",
	   "its index probes are cached if they outrun the estimate", NULL)
REASON(REASON_FILTERS_PUSHED, "filters_pushed",
	   "its readers' %s are applied to its %s", NULL)
REASON(REASON_ARMS_DROPPED, "arms_dropped",
	   "no reader wants the rows of %s arms", NULL)
REASON(REASON_RANK_BOUNDED, "rank_bounded",
	   "its window stops at the greatest rank that its readers want", NULL)
REASON(REASON_DEPTH_BOUNDED, "depth_bounded",
	   "it stops at the greatest depth that its readers want", NULL)
REASON(REASON_COLUMNS_PRUNED, "columns_pruned",
	   "no reader uses %s", NULL)
REASON(REASON_INLINED, "inlined",
	   "each of its %s readers has its own copy", NULL)
REASON(REASON_PARTLY_INLINED, "partly_inlined",
	   "%s readers left the spool for a copy", NULL)
REASON(REASON_CONSTANTS_FOLDED, "constants_folded",
	   "its one row became constants", NULL)
REASON(REASON_COLUMN_COMPUTED_ONCE, "column_computed_once",
	   "column \"%s\" is computed once for each row", NULL)
REASON(REASON_MATERIALIZED, "materialized",
	   "it is spooled for its one reader", NULL)
REASON(REASON_FLATTENED, "flattened",
	   "its WITH list no longer keeps it apart from the query that reads it", NULL)
REASON(REASON_PAGE_FIRST, "page_first",
	   "the page is chosen from its rows before they are joined", NULL)
REASON(REASON_COLUMNS_POSTPONED, "columns_postponed",
	   "expensive columns are computed only for the rows of the page", NULL)
REASON(REASON_WINDOW_INPUT_FILTERED, "window_input_filtered",
	   "its windows get only the wanted rows, and those in their frames", NULL)
REASON(REASON_COLUMN_STATISTICS, "column_statistics",
	   "its readers have statistics for its columns", NULL)
REASON(REASON_JOIN_STATISTICS, "join_statistics",
	   "the columns of a join key are estimated together", NULL)
REASON(REASON_DUPLICATES_DROPPED, "duplicates_dropped",
	   "duplicate rows are dropped, since its readers ignore them", NULL)
REASON(REASON_FIRST_VISIT_KEPT, "first_visit_kept",
	   "only the first row to reach each place is kept", NULL)
REASON(REASON_BEATEN_ROWS_DROPPED, "beaten_rows_dropped",
	   "a row is dropped if another at the same place has a lower %s", NULL)
REASON(REASON_ANSWER_BOUNDED, "answer_bounded",
	   "it goes no further than the least %s at which its reader has an answer", NULL)
REASON(REASON_BRANCH_WALKED, "branch_walked",
	   "it walks only to the nodes that its readers want, if those are few", NULL)
REASON(REASON_INPUT_SPOOLED, "input_spooled",
	   "%s is spooled, not read in every step", NULL)
REASON(REASON_INDEX_PROBED, "index_probed",
	   "%s is probed through an index until reading all of it is cheaper", NULL)
REASON(REASON_KEYS_BATCHED, "keys_batched",
	   "%s is queried for batches of keys until fetching all of it is cheaper", NULL)
REASON(REASON_GATHER_REMOVED, "gather_removed",
	   "the %s over %s is removed, since each step would launch it", NULL)
REASON(REASON_GATHER_IDLE, "gather_idle",
	   "the %s over %s gets no workers, since each step would launch them", NULL)
REASON(REASON_ROWS_SPLIT, "rows_split",
	   "workers split the rows of reader %s", NULL)
REASON(REASON_ROWS_REPLICATED, "rows_replicated",
	   "each worker gets all rows of reader %s", NULL)
REASON(REASON_SUBQUERIES_REUSED, "subqueries_reused",
	   "%s identical subqueries are computed once", NULL)
REASON(REASON_AGGREGATES_FUSED, "aggregates_fused",
	   "the aggregates of %s subqueries are computed in one scan", NULL)
REASON(REASON_PREAGGREGATED, "preaggregated",
	   "it is aggregated once for its %s readers", NULL)

/* Somebody else has the say */
REASON(REASON_SETTING_OFF, "setting_off",
	   "shared_cte.%s is off",
	   "Turn that setting on.")
REASON(REASON_OBSERVE_ONLY, "observe_only",
	   "shared_cte.observe_only is on, so what would be applied is only recorded",
	   NULL)
REASON(REASON_QUERY_SKIPPED, "query_skipped",
	   "shared_cte.skip_queries lists the statement's query id",
	   "Take the id off that list.")
REASON(REASON_DECLARED_MATERIALIZED, "declared_materialized",
	   "it is declared MATERIALIZED",
	   "Remove MATERIALIZED, unless it is there to keep conditions away from the "
	   "CTE's rows.")
REASON(REASON_DECLARED_NOT_MATERIALIZED, "declared_not_materialized",
	   "it is declared NOT MATERIALIZED, which PostgreSQL obeys",
	   "Remove NOT MATERIALIZED, so that it may be computed once.")
REASON(REASON_HINTS, "hints",
	   "the statement may have planner hints",
	   "Try the statement without its hints.")
REASON(REASON_METHOD_DISABLED, "method_disabled",
	   "index scans or nested loops are disabled",
	   "Turn enable_indexscan and enable_nestloop on.")
REASON(REASON_POLICY, "policy",
	   "a policy %s",
	   "Change the policy, or do not load the library that installs it.")
REASON(REASON_OTHER_EXTENSION, "other_extension",
	   "another extension %s",
	   "Move the part that does not need the other extension into a statement of its "
	   "own.")

/* There is nothing to gain, or too little */
REASON(REASON_SINGLE_READER, "single_reader",
	   "its only reader is a plain scan", NULL)
REASON(REASON_SINGLE_ROW, "single_row",
	   "it has one row at most, which stock shares as quickly", NULL)
REASON(REASON_FEW_ROWS, "few_rows",
	   "%s so few rows that stock is as quick", NULL)
REASON(REASON_ALREADY_INLINED, "already_inlined",
	   "it has one reader, and PostgreSQL inlines it", NULL)
REASON(REASON_ALREADY_FILTERED, "already_filtered",
	   "its own conditions imply its readers' filters", NULL)
REASON(REASON_ALREADY_MEMOIZED, "already_memoized",
	   "its correlated subquery is memoized already", NULL)
REASON(REASON_ALL_ROWS_NEEDED, "all_rows_needed",
	   "every reader needs all of its rows", NULL)
REASON(REASON_ONE_READER_NEEDS_ALL, "one_reader_needs_all",
	   "one reader needs all of its rows, and the others cost little", NULL)
REASON(REASON_ALL_COLUMNS_NEEDED, "all_columns_needed",
	   "all its columns are needed", NULL)
REASON(REASON_NO_STATISTICS, "no_statistics",
	   "nothing is known about its columns that the plan could depend on", NULL)
REASON(REASON_NO_DUPLICATES, "no_duplicates",
	   "there are none, since %s", NULL)
REASON(REASON_UNSELECTIVE_FILTER, "unselective_filter",
	   "its readers' filters would remove few rows", NULL)
REASON(REASON_TOO_MANY_GROUPS, "too_many_groups",
	   "the columns that its readers use have too many distinct values", NULL)
REASON(REASON_TOO_MANY_KEYS, "too_many_keys",
	   "its join would ask for too much of it", NULL)
REASON(REASON_TOO_LITTLE_WORK, "too_little_work",
	   "it has too little work to repay that", NULL)
REASON(REASON_FEW_REPEATS, "few_repeats",
	   "it is cheap, or its keys seldom repeat", NULL)
REASON(REASON_GATHER_PAYS, "gather_pays",
	   "the %s over %s stays: each step is large enough to repay it", NULL)

/* It might be slower */
REASON(REASON_COSTS_MORE, "costs_more",
	   "its estimated cost would be %s", NULL)
REASON(REASON_RISKY_GUESS, "risky_guess",
	   "the statement would be slower if %s",
	   "Give the planner something to go by: compare plain columns with constants, "
	   "and use ANALYZE, or CREATE STATISTICS for an expression.")
REASON(REASON_PLANNING_BUDGET, "planning_budget",
	   "the statement %s", NULL)
REASON(REASON_TOO_LARGE, "too_large",
	   "%s would make the statement too large",
	   "Write each reader's conditions into the CTE, or split the statement.")
REASON(REASON_TEMP_SPACE, "temp_space",
	   "its spool might not fit within temp_file_limit, or on the disk",
	   "Raise temp_file_limit or work_mem, or free space for temporary files.")
REASON(REASON_MAY_STOP_EARLY, "may_stop_early",
	   "its rows may not all be needed",
	   "If all rows are wanted, read them without a LIMIT or a cursor.")
REASON(REASON_MAY_BE_SKIPPED, "may_be_skipped",
	   "a condition may skip it",
	   "If it is always needed, take it out of the CASE or the condition around it.")
REASON(REASON_EXPENSIVE_EXPRESSION, "expensive_expression",
	   "it would compute an expensive expression for rows that may not need it",
	   "Compute that expression in the query that reads the rows, after its "
	   "conditions.")

/* Side effects, and values that change */
REASON(REASON_MODIFIES_DATA, "modifies_data",
	   "it modifies data",
	   "Read the data in a CTE or a statement that does not modify it.")
REASON(REASON_LOCKS_ROWS, "locks_rows",
	   "it locks rows",
	   "Find the rows without FOR UPDATE or FOR SHARE, and lock only those that are "
	   "left.")
REASON(REASON_VOLATILE, "volatile",
	   "it calls a volatile function or takes a random sample",
	   "Declare the function STABLE or IMMUTABLE if it is; otherwise call it in the "
	   "outermost select list.")
REASON(REASON_SAMPLE, "sample",
	   "it takes a sample",
	   "Put the sample into a temporary table, and read that.")
REASON(REASON_STABLE, "stable",
	   "it calls a stable function, whose result the statement may change",
	   "Change settings in a statement of their own, or declare the function "
	   "IMMUTABLE if it is.")
REASON(REASON_NOT_REPEATABLE, "not_repeatable",
	   "it has side effects, or may differ each time it runs",
	   "Declare its functions STABLE or IMMUTABLE if they are, and make changes in a "
	   "statement of their own.")
REASON(REASON_HAS_SUBQUERY, "has_subquery",
	   "it contains a subquery",
	   "Write the subquery as a join, or move it to the outermost query.")
REASON(REASON_MAY_NOT_END, "may_not_end",
	   "it may never end",
	   "Put the rows of the recursion or the function into a temporary table, and "
	   "read that.")

/* Errors that stock might not raise */
REASON(REASON_MAY_RAISE, "may_raise",
	   "it may raise an error",
	   "Keep what can fail out of it: guard a numeric divisor with NULLIF, or compute "
	   "the value in the outermost select list.")
REASON(REASON_CONDITION_MAY_RAISE, "condition_may_raise",
	   "it has a condition that may raise an error",
	   "Write the condition without what can fail, such as a division or a cast from "
	   "text, or store its value in a column.")
REASON(REASON_COLUMN_MAY_RAISE, "column_may_raise",
	   "it has a column that may raise an error in rows that need not be read",
	   "Compute that column in the outermost select list, or guard a numeric divisor "
	   "with NULLIF.")
REASON(REASON_CONDITION_ON_RAISING_COLUMN, "condition_on_raising_column",
	   "it has a condition on a column that may raise an error",
	   "Put the condition on the columns that the value is computed from, or guard a "
	   "numeric divisor with NULLIF.")
REASON(REASON_INPUT_MAY_RAISE, "input_may_raise",
	   "it has an input that may raise an error and need not be read",
	   "Keep what can fail out of it: guard a numeric divisor with NULLIF, or compute "
	   "the value in the outermost select list.")
REASON(REASON_AGGREGATE_MAY_RAISE, "aggregate_may_raise",
	   "it has an aggregate that may raise an error",
	   "Aggregate plain columns, and divide or cast the result.")
REASON(REASON_KEY_MAY_RAISE, "key_may_raise",
	   "a key may raise an error, and %s",
	   "Compare plain columns: store the key in a column, or compute it in a "
	   "MATERIALIZED CTE.")

/* Permissions */
REASON(REASON_RESTRICTED_FUNCTION, "restricted_function",
	   "it calls a function that not every role may execute",
	   "Grant EXECUTE on the function to PUBLIC if that is acceptable, or call it in "
	   "the outermost select list.")
REASON(REASON_NOT_LEAKPROOF, "not_leakproof",
	   "it calls a function that is not leakproof",
	   "Compare plain columns with leakproof operators, or have a superuser declare "
	   "the function LEAKPROOF if it is.")
REASON(REASON_GUARD_COLUMN, "guard_column",
	   "it has a column that may guard its data by raising an error",
	   "Declare the function IMMUTABLE if it is, or leave the column out.")
REASON(REASON_PERMISSION_CHECK, "permission_check",
	   "that would %s",
	   "Remove the parts of the statement that are never used.")

/* The order of rows, and values that are equal yet differ */
REASON(REASON_ROW_ORDER_SHOWS, "row_order_shows",
	   "it has %s whose result depends on the order of rows",
	   "Give the aggregate, window, LIMIT or DISTINCT ON an ORDER BY that includes a "
	   "unique key.")
REASON(REASON_WRITTEN_ORDER, "written_order",
	   "it relies on the order of a sort or a recursion, which another plan might not keep",
	   "Repeat the ORDER BY where the order matters, or remove it if it does not.")
REASON(REASON_CUSTOMARY_ORDER, "customary_order",
	   "the CTE's rows have an order that the result may rely on",
	   "Give the outermost query an ORDER BY that includes a unique key.")
REASON(REASON_EQUAL_VALUES_DIFFER, "equal_values_differ",
	   "it could tell apart values that it treats as equal, like 1.0 and 1.00",
	   "Use types whose equal values are identical: text in place of char(n), a "
	   "numeric with a scale in place of a float or a plain numeric, and a "
	   "deterministic collation.")
REASON(REASON_DUPLICATES_MATTER, "duplicates_matter",
	   "a reader or a side effect can tell how many there are",
	   "If duplicates are not wanted, write UNION in place of UNION ALL, or read the "
	   "CTE with DISTINCT.")
REASON(REASON_APPROXIMATE_DISTANCE, "approximate_distance",
	   "the statement computes a distance that an index may only approximate",
	   "Put the nearest rows into a temporary table, and read that.")
REASON(REASON_HASH_IGNORES_COLLATION, "hash_ignores_collation",
	   "the statement has a value whose hash function ignores its collation",
	   "Cast the value from name to text.")
REASON(REASON_CURSOR, "cursor",
	   "a cursor could no longer %s",
	   "Declare the cursor NO SCROLL, and FOR UPDATE if rows are updated through it.")

/* The form of the query */
REASON(REASON_NO_KEY, "no_key",
	   "no equality or range ties its columns to a value that changes",
	   "Compare one of its columns with the outer row by =, <, > or BETWEEN, in a "
	   "condition that is joined to the rest by AND.")
REASON(REASON_NO_INDEX_ON_KEY, "no_index_on_key",
	   "no index serves the keys of its join",
	   "Create an index on the columns that it is joined by.")
REASON(REASON_KEY_NOT_GROUPED, "key_not_grouped",
	   "its join's key is not one that it groups by, or has equal values that differ",
	   "Join it by plain columns of its GROUP BY, PARTITION BY or DISTINCT ON.")
REASON(REASON_CANNOT_COPY, "cannot_copy",
	   "it prunes partitions as it runs, or has a subquery that cannot be shared",
	   "Compare partition keys with constants, and write its subqueries as joins.")
REASON(REASON_UNHASHABLE_KEY, "unhashable_key",
	   "a key cannot be hashed: %s",
	   "Compare values of one type, whose equality supports hashing.")
REASON(REASON_NOT_A_SPAN, "not_a_span",
	   "its conditions are not just equalities and bounds on one key",
	   "Tie it to the outer row only by equalities, and by bounds on one column.")
REASON(REASON_AGGREGATE_NOT_RUNNING, "aggregate_not_running",
	   "an aggregate %s",
	   "Use plain aggregates of the inner rows, such as count, sum, min and max, or "
	   "write a window function.")
REASON(REASON_DEEP_CORRELATION, "deep_correlation",
	   "it uses the outer row elsewhere than in conditions that could be tested last",
	   "Use the outer row only in the subquery's outermost WHERE clause.")
REASON(REASON_COMPLEX_IN, "complex_in",
	   "IN compares several columns, or converts the subquery's column",
	   "Write the IN as EXISTS, with an equality for each column.")
REASON(REASON_CORRELATED, "correlated",
	   "it is in a correlated or LATERAL subquery",
	   "Define it in the outermost WITH list, without references to an outer row, and "
	   "put those conditions on its readers.")
REASON(REASON_NO_FILTER, "no_filter",
	   "a reader has no filter that is safe to copy",
	   "Give each reader a condition that compares a plain column with a constant, "
	   "without a cast, a division or a function of yours.")
REASON(REASON_FILTER_COLUMN_COMPUTED, "filter_column_computed",
	   "a filtered column is computed %s",
	   "If the condition can be stated on a column that comes straight from a table, "
	   "add that condition too.")
REASON(REASON_FILTER_COLUMN_NOT_KEY, "filter_column_not_key",
	   "a filtered column is not in %s",
	   "Add the filtered column to that clause, if the result stays the same.")
REASON(REASON_FILTER_SPANS_TABLES, "filter_spans_tables",
	   "a filter compares columns of different tables",
	   "Add conditions that each use the columns of one table.")
REASON(REASON_UNBOUNDED_FRAME, "unbounded_frame",
	   "a window function may need rows at any distance from the wanted ones",
	   "If nearby rows are enough, give the window a frame such as RANGE BETWEEN 7 "
	   "PRECEDING AND CURRENT ROW.")
REASON(REASON_LIMIT, "limit",
	   "it has a LIMIT or OFFSET",
	   "If the limit is meant for the filtered rows, move it to the query that reads "
	   "them.")
REASON(REASON_GROUPING_SETS, "grouping_sets",
	   "it has grouping sets",
	   "Write the conditions into its WHERE clause, if no total needs the other rows.")
REASON(REASON_SET_OPERATION, "set_operation",
	   "it uses %s",
	   "Write the conditions into each arm, or use NOT EXISTS.")
REASON(REASON_COMPARES_ALL_COLUMNS, "compares_all_columns",
	   "%s compares all its columns",
	   "Leave out the columns that no reader uses, or use UNION ALL if there are no "
	   "duplicates.")
REASON(REASON_OUTER_JOIN, "outer_join",
	   "it has an outer join %s",
	   "Use an inner join, if unmatched rows are not wanted.")
REASON(REASON_SELF_JOIN, "self_join",
	   "two of its readers are joined",
	   "Aggregate each reader in a subquery of its own, and join the results.")
REASON(REASON_WHOLE_ROW, "whole_row",
	   "a reader uses a whole row, or a column that a join merges",
	   "Name the columns that are needed, and join with ON in place of USING.")
REASON(REASON_AGGREGATE_NOT_PARTIAL, "aggregate_not_partial",
	   "a reader's aggregate %s",
	   "Use count, sum, min or max of its columns, without DISTINCT or ORDER BY.")
REASON(REASON_RECURSIVE, "recursive",
	   "it is recursive", NULL)
REASON(REASON_IN_RECURSION, "in_recursion",
	   "it is in the recursive term of a CTE", NULL)
REASON(REASON_NONLINEAR_RECURSION, "nonlinear_recursion",
	   "its recursive term %s",
	   "Let the recursive term only join the previous step's rows to tables, and "
	   "group, rank or limit afterwards.")
REASON(REASON_NOT_ONLY_LEAST, "not_only_least",
	   "a reader or a later step may want another than the cheapest row at a place",
	   "If only the cheapest route is wanted, read just min() of the cost for each "
	   "node.")
REASON(REASON_UNKNOWN_WEIGHTS, "unknown_weights",
	   "what a step adds to the cost may %s",
	   "Add a NOT NULL integer column that is never negative, or a positive constant.")
REASON(REASON_NO_WAY_UP, "no_way_up",
	   "its edges %s",
	   "Join the previous step's rows straight to one table of edges, and index its "
	   "child column.")
REASON(REASON_SEARCH_OR_CYCLE, "search_or_cycle",
	   "it has a SEARCH or CYCLE clause",
	   "If only the nodes that are reached matter, write UNION without SEARCH, CYCLE "
	   "or a path.")
REASON(REASON_NO_WORKERS, "no_workers",
	   "the statement cannot use parallel workers", NULL)
REASON(REASON_SERIAL_IS_FASTER, "serial_is_faster",
	   "workers would keep its join from becoming a running aggregate", NULL)
REASON(REASON_NOT_PARALLEL_SAFE, "not_parallel_safe",
	   "its filter or columns cannot be computed in a worker",
	   "Declare its functions PARALLEL SAFE if they are.")
REASON(REASON_NOT_PARTIAL, "not_partial",
	   "an arm of its UNION ALL cannot be split among workers", NULL)
REASON(REASON_IN_SQL_FUNCTION, "in_sql_function",
	   "it is in a SQL function",
	   "Run the query as a statement of its own, or from PL/pgSQL.")

/* Foreign tables */
REASON(REASON_FOREIGN_UNREPEATABLE, "foreign_unrepeatable",
	   "it reads a foreign table whose source may differ each time",
	   "Copy the foreign rows into a temporary table, and read that.")
REASON(REASON_FOREIGN_OPAQUE, "foreign_opaque",
	   "it reads a foreign table that may be a view or a file",
	   "ANALYZE the foreign table, if it is a table on its server.")
REASON(REASON_FOREIGN_MAY_CHANGE, "foreign_may_change",
	   "it reads a foreign table whose rows may change meanwhile",
	   "Read and write in separate statements.")
REASON(REASON_FOREIGN_COLLATION, "foreign_collation",
	   "it handles text in a way that may differ on a foreign server",
	   "Compare or sort by a key that is not text, or copy the foreign rows into a "
	   "temporary table.")
REASON(REASON_FOREIGN_ENCODING, "foreign_encoding",
	   "it has text that a foreign server's encoding may lack",
	   "Give both databases the same encoding, or compare only with ASCII text.")
REASON(REASON_FOREIGN_CONVERSION, "foreign_conversion",
	   "that might fetch text that stock does not, and be unable to convert it",
	   "Use UTF8 as this database's encoding, or leave the text columns out.")
REASON(REASON_FOREIGN_COST_UNKNOWN, "foreign_cost_unknown",
	   "it may be a view, which could take any time to compute in full",
	   "ANALYZE the foreign table if it is a table on its server, or set "
	   "use_remote_estimate.")
REASON(REASON_FOREIGN_WRAPPER, "foreign_wrapper",
	   "its wrapper is not postgres_fdw",
	   "Copy the foreign rows into a temporary table, and read that.")
REASON(REASON_FOREIGN_QUERY, "foreign_query",
	   "its server %s",
	   "Read the foreign table in a MATERIALIZED CTE, and sort, limit or filter that.")
REASON(REASON_FOREIGN_PARTITIONS, "foreign_partitions",
	   "stock does not connect to the servers of some partitions",
	   "Set plan_cache_mode to force_custom_plan, or compare the partition key with "
	   "constants.")

/* Faults */
REASON(REASON_PLANNING_FAILED, "planning_failed",
	   "planning it that way raised an error",
	   "Look for a constant expression that fails, such as 1/0, and in the server's "
	   "log for an internal error.")
REASON(REASON_VALIDATION_FAILED, "validation_failed",
	   "the changed plan failed validation",
	   "Report this as a bug in shared_cte.")
