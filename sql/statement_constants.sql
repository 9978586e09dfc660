-- What has one value for the whole statement is computed once in a rewritten plan.
\set test statement_constants
\i test/prologue.sql
SET shared_cte.debug_ignore_costs = on;
SET max_parallel_workers_per_gather = 0;

CREATE TABLE event AS SELECT i AS id, now() - i * interval '1 day' AS at FROM generate_series(0, 99) i;
ANALYZE event;

-- How many conditions of the plan still compute with an interval or a setting.
CREATE FUNCTION per_row(query text) RETURNS bigint LANGUAGE sql AS $$
    SELECT count(*) FROM plan_nodes(query)
    WHERE concat(node ->> 'Filter', node ->> 'Join Filter') ~ 'interval|current_setting'
$$;
CALL observe($$verdict(query, 'inlining', 'p')$$, $$per_row(query)$$);

-- With a second reference, stock computes p once.
\set period 'WITH p AS (SELECT now() - interval ''9.5 days'' AS since), unused AS (TABLE p) '
SELECT try(:'period' || 'SELECT count(*) FROM event, p WHERE at > since');

-- In a subquery, and in a producer
SELECT try(:'period' || 'SELECT sum((SELECT count(*) FROM event, p WHERE at > since AND id < e.id)) FROM event e');
SELECT try(:'period' || ', c AS MATERIALIZED (SELECT id FROM event, p WHERE at > since) SELECT count(*) FROM c, c d');

-- A plan that is not rewritten stays as it is.
SELECT try($$WITH c AS MATERIALIZED (SELECT FROM event WHERE at > now() - interval '9.5 days') SELECT count(*) FROM c$$);

-- A value that no row asks for raises no error.
\set guarded ', c AS MATERIALIZED (SELECT max(id) FROM event WHERE CASE WHEN id < 0 THEN id = current_setting(''no.such'')::int END) '
SELECT try(:'period' || :'guarded' || 'SELECT (TABLE c), (SELECT count(*) FROM event, p WHERE at > since)');

-- What was written for each row still sees a SET between two fetches.
BEGIN;
SET app.mark = 'a';
\set q :period 'SELECT id, current_setting(''app.mark'') FROM event, p WHERE at > since'
SELECT verdict(:'q', 'inlining', 'p');
DECLARE marked NO SCROLL CURSOR FOR :q;
FETCH marked;
SET app.mark = 'b';
FETCH marked;
COMMIT;

-- Each execution of a cached plan has its own value.
SET plan_cache_mode = force_generic_plan;
PREPARE listed(text) AS
WITH p AS (SELECT string_to_array($1, ',') AS ids) SELECT count(*) FROM event, p WHERE id::text = ANY (ids);
EXECUTE listed('1,2');
EXECUTE listed('1,2,3');
SELECT node ->> 'Filter' ~ 'string_to_array' FROM plan_nodes($$EXECUTE listed('1')$$) WHERE kind = 'Seq Scan';
RESET plan_cache_mode;

-- Workers are sent the value, unless computing it in advance might raise an error.
SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
CALL observe($$per_row(query)$$, $$SELECT count(*) FROM plan_nodes(query) WHERE kind = 'Gather'$$);
SELECT try(:'period' || 'SELECT count(*) FROM event, p WHERE at > since');
SELECT try(:'period' || :'guarded' || 'SELECT (TABLE c), (SELECT count(*) FROM event, p WHERE at > since)');

SET client_min_messages = warning;
DROP SCHEMA statement_constants CASCADE;
