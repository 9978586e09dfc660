\echo Use "ALTER EXTENSION shared_cte UPDATE TO '1.1'" to load this file. \quit

CREATE FUNCTION shared_cte_compare(
    query text,
    time_limit interval DEFAULT NULL,
    OUT stock_ms double precision,
    OUT shared_cte_ms double precision,
    OUT same_rows boolean,
    OUT applied text[],
    OUT stopped text,
    OUT note text
)
RETURNS record
AS 'MODULE_PATHNAME'
LANGUAGE C VOLATILE PARALLEL UNSAFE;

COMMENT ON FUNCTION shared_cte_compare(text, interval) IS
    'runs a query without and with shared_cte, and compares the times and the rows';

CREATE FUNCTION shared_cte_reasons(
    query text,
    OUT cte text,
    OUT optimization text,
    OUT applied boolean,
    OUT code text,
    OUT culprit text,
    OUT detail text
)
RETURNS SETOF record
AS 'MODULE_PATHNAME'
LANGUAGE C STRICT VOLATILE PARALLEL UNSAFE;

COMMENT ON FUNCTION shared_cte_reasons(text) IS
    'like shared_cte_decisions, with a stable code and what is at fault';

-- A worker could not see the counts of a session, so these are for the leader.
CREATE FUNCTION shared_cte_stats(
    OUT userid oid,
    OUT dbid oid,
    OUT queryid bigint,
    OUT plans_changed bigint,
    OUT plans_unchanged bigint,
    OUT plans_observed bigint,
    OUT invalid_plans bigint,
    OUT planning_ms double precision,
    OUT optimizations text[],
    OUT executions bigint,
    OUT switches bigint,
    OUT fallbacks bigint,
    OUT would_apply text[],
    OUT observed_executions bigint
)
RETURNS SETOF record
AS 'MODULE_PATHNAME'
LANGUAGE C STRICT VOLATILE PARALLEL RESTRICTED;

CREATE FUNCTION shared_cte_stats_info(
    OUT scope text,
    OUT has_query_ids boolean,
    OUT evictions bigint,
    OUT stats_reset timestamp with time zone
)
RETURNS record
AS 'MODULE_PATHNAME'
LANGUAGE C STRICT VOLATILE PARALLEL RESTRICTED;

CREATE FUNCTION shared_cte_stats_reset(
    userid oid DEFAULT 0,
    dbid oid DEFAULT 0,
    queryid bigint DEFAULT 0
)
RETURNS void
AS 'MODULE_PATHNAME'
LANGUAGE C STRICT VOLATILE PARALLEL RESTRICTED;

CREATE VIEW shared_cte_stats AS SELECT * FROM shared_cte_stats();
CREATE VIEW shared_cte_stats_info AS SELECT * FROM shared_cte_stats_info();

GRANT SELECT ON shared_cte_stats, shared_cte_stats_info TO PUBLIC;
REVOKE ALL ON FUNCTION shared_cte_stats_reset(oid, oid, bigint) FROM PUBLIC;

COMMENT ON FUNCTION shared_cte_stats() IS 'the rows of the view shared_cte_stats';
COMMENT ON FUNCTION shared_cte_stats_info() IS 'the row of the view shared_cte_stats_info';
COMMENT ON FUNCTION shared_cte_stats_reset(oid, oid, bigint) IS
    'removes rows of shared_cte_stats; 0 matches any value';
COMMENT ON VIEW shared_cte_stats IS 'what shared_cte has done, by user, database and query id';
COMMENT ON VIEW shared_cte_stats_info IS 'what shared_cte_stats covers';

CREATE FUNCTION shared_cte_advice(
    query text,
    OUT cte text,
    OUT optimization text,
    OUT applied boolean,
    OUT code text,
    OUT culprit text,
    OUT detail text,
    OUT advice text,
    OUT cost double precision
)
RETURNS SETOF record
AS 'MODULE_PATHNAME'
LANGUAGE C STRICT VOLATILE PARALLEL UNSAFE ROWS 4;

COMMENT ON FUNCTION shared_cte_advice(text) IS
    'the weightiest decisions about a statement, and what to change; does not run it';

CREATE FUNCTION shared_cte_advice(
    query text,
    dbid oid,
    userid oid,
    OUT cte text,
    OUT optimization text,
    OUT applied boolean,
    OUT code text,
    OUT culprit text,
    OUT detail text,
    OUT advice text,
    OUT cost double precision
)
RETURNS SETOF record
AS 'MODULE_PATHNAME', 'shared_cte_recorded_advice'
LANGUAGE C VOLATILE PARALLEL UNSAFE ROWS 4;

COMMENT ON FUNCTION shared_cte_advice(text, oid, oid) IS
    'the same for a row of pg_stat_statements, with a row in place of an error';
