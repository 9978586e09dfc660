-- What shared_cte_stats counts.  Here it covers the session; see also test_stats.py.
\set test stats
\i test/prologue.sql
SET compute_query_id = on;
SET max_parallel_workers_per_gather = 0;
CREATE TABLE t AS SELECT i AS id, i % 10 AS k, i / 2 AS parent FROM generate_series(1, 400) i;
ALTER TABLE t ADD PRIMARY KEY (id);
ANALYZE t;

-- The counts that are not 0, of each row, since the last call.
CREATE FUNCTION summary(counts json) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    SELECT string_agg(key || ' ' || value, ', ') INTO result FROM json_each_text(counts)
    WHERE key !~ 'id$|_ms$' AND value NOT IN ('0', '[]');
    RETURN result;
END $$;
CREATE FUNCTION counts() RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY SELECT summary(to_json(s)) FROM shared_cte_stats s;
    PERFORM shared_cte_stats_reset();
END $$;
SELECT scope, has_query_ids, evictions FROM shared_cte_stats_info;

-- Statements that are left alone have no row.
SELECT count(*) FROM t;
SELECT count(*) FROM t WHERE id = (SELECT 1);
WITH c AS (SELECT 1) SELECT * FROM c a, c b;
SELECT counts();

-- Statements that differ only in their constants share one.
SET shared_cte.debug_ignore_costs = on;
SET shared_cte.enable_lookup = off;
\set pair 'WITH c AS (TABLE t) SELECT a.k + b.k FROM c a, c b WHERE a.id = 1 AND b.id'
:pair = 2;
:pair = 3;
SELECT userid = current_user::regrole, datname = current_database(), queryid <> 0, planning_ms > 0
FROM shared_cte_stats JOIN pg_database ON oid = dbid;
SELECT counts();

-- A cached plan counts once, and so does each of its executions.
SET plan_cache_mode = force_generic_plan;
PREPARE pair(int) AS :pair = $1;
EXECUTE pair(1); EXECUTE pair(2); EXECUTE pair(3);
SELECT counts();
RESET plan_cache_mode;

-- So does a statement in a function, a cursor however often it is fetched from, and one that fails.
DO $$ BEGIN FOR i IN 1..20 LOOP
    PERFORM (WITH c AS (TABLE t) SELECT count(*) FROM c a, c b WHERE a.id = 1 AND b.id = 2);
END LOOP; END $$;
SELECT counts();
BEGIN;
DECLARE pairs NO SCROLL CURSOR FOR :pair < 3;
FETCH pairs; FETCH pairs;
COMMIT;
SELECT counts();
WITH c AS MATERIALIZED (TABLE t) SELECT 1 / (a.k - b.k) FROM c a, c b;
SELECT counts();

-- Asking about a statement leaves no trace.  EXPLAIN ANALYZE runs it.
CREATE FUNCTION nested() RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$ BEGIN
    RETURN (WITH c AS (TABLE t) SELECT a.k FROM c a, c b WHERE a.id = 1 AND b.id = 2);
END $$;
\o /dev/null
EXPLAIN :pair = 2;
EXPLAIN EXECUTE pair(2);
SELECT shared_cte_decisions(:'pair' || '= 2'), shared_cte_validate(:'pair' || '= 2');
SELECT shared_cte_decisions('SELECT nested()');
SELECT * FROM shared_cte_execute(shared_cte_export(:'pair' || '= 2')) AS (sum int);
SELECT shared_cte_compare(:'pair' || '= 2'), shared_cte_compare('SELECT nested()');
\o
SELECT counts();
\o /dev/null
EXPLAIN ANALYZE :pair = 2;
\o
SELECT counts();

-- Planning that was in vain counts, but the executions of its plan do not.
RESET shared_cte.enable_lookup;
RESET shared_cte.debug_ignore_costs;
CREATE TABLE big AS SELECT i AS id, i % 10 AS k FROM generate_series(1, 30000) i;
CREATE INDEX big_id ON big (id);
ANALYZE big;
PREPARE in_vain AS SELECT (SELECT sum(k) FROM big WHERE id < 9000), (SELECT max(k) FROM big WHERE id > 20000);
EXECUTE in_vain; EXECUTE in_vain;
SELECT counts();

-- A node that leaves core's method counts once in each execution in which it does.
DROP INDEX big_id;
CALL keep_stock_plans();
SET shared_cte.enable_memoize = off;
SET shared_cte.enable_caching = off;
SET plan_cache_mode = force_generic_plan;
PREPARE running(int) AS WITH c AS MATERIALIZED (TABLE t)
SELECT sum((SELECT sum(k) FROM c WHERE c.id <= t.id)) FROM t WHERE id + 0 <= $1;
EXECUTE running(2);
SELECT counts();
EXECUTE running(400); EXECUTE running(400);
SELECT counts();
PREPARE walk(int) AS WITH RECURSIVE r AS (
    SELECT $1 AS id UNION ALL SELECT b.id FROM r JOIN big b ON b.id = r.id + 1 WHERE r.id < 50)
SELECT count(*) FROM r;
EXECUTE walk(1);
SELECT counts();

-- An execution falls back if a parameter, or a caller that stops early, breaks an assumption.
SET shared_cte.enable_pushdown = on;
SET shared_cte.debug_ignore_costs = on;
PREPARE guarded(int) AS WITH c AS (SELECT k, sum(id) FROM t GROUP BY k)
SELECT count(*) FROM c a, c b WHERE a.k = 1 AND b.k = 10 / $1;
EXECUTE guarded(5);
SELECT counts();
EXECUTE guarded(0);
SELECT counts();
SET shared_cte.enable_inlining = on;
CREATE FUNCTION first_share() RETURNS int LANGUAGE plpgsql AS $$
DECLARE
    share int;
BEGIN
    WITH c AS (TABLE t) SELECT 60 / a.id INTO share FROM c a JOIN c b USING (id) WHERE b.id < 3;
    RETURN share;
END $$;
SELECT first_share(), first_share();
SELECT counts();

-- So does each execution of the plan that stands in for an invalid one.
\getenv build_dir PG_ABS_BUILDDIR
\getenv suffix PG_DLSUFFIX
\set module :build_dir '/test/module/shared_cte_test' :suffix
CREATE FUNCTION break_next_plan() RETURNS void AS :'module' LANGUAGE C;
CALL keep_stock_plans();
SET shared_cte.error_on_invalid_plan = off;
PREPARE faulty AS WITH c AS MATERIALIZED (SELECT count(*) FROM t) SELECT * FROM c a, c b;
SELECT break_next_plan();
EXECUTE faulty; EXECUTE faulty;
SELECT counts();

-- Statements without an id share a row.
SET compute_query_id = off;
:pair = 2;
:pair < 2;
SELECT has_query_ids, queryid IS NULL, executions FROM shared_cte_stats, shared_cte_stats_info;
SET compute_query_id = on;

-- A reset can be for one statement.
SELECT shared_cte_stats_reset();
:pair = 2;
:pair < 2;
SELECT max(queryid) AS chosen FROM shared_cte_stats \gset
SELECT shared_cte_stats_reset(queryid => :chosen), shared_cte_stats_reset(dbid => 1), shared_cte_stats_reset(userid => 1);
SELECT count(*), count(*) FILTER (WHERE queryid = :chosen) FROM shared_cte_stats;

-- A session's table can be made smaller, or turned off.
:pair >= 400;
SET shared_cte.stats_max = 1;
:pair > 400;
SELECT count(*), max(evictions) FROM shared_cte_stats, shared_cte_stats_info;
SELECT shared_cte_stats_reset();
SET shared_cte.stats_max = 0;
:pair = 2;
SELECT counts();

SET client_min_messages = warning;
DROP SCHEMA stats CASCADE;
