-- A CTE of settings becomes constants, which indexes and partition pruning can use.
\set test one_row_ctes
\i test/prologue.sql
SET max_parallel_workers_per_gather = 0;

CREATE TABLE sale (day date, shop int, amount int) PARTITION BY RANGE (day);
CREATE TABLE sale_old PARTITION OF sale FOR VALUES FROM (MINVALUE) TO ('2021-01-01');
CREATE TABLE sale_new PARTITION OF sale FOR VALUES FROM ('2021-01-01') TO (MAXVALUE);
INSERT INTO sale SELECT date '2020-01-01' + i / 50, i % 10, i % 7 FROM generate_series(0, 29999) i;
CREATE INDEX ON sale (day);
ANALYZE sale;

-- Compares with stock, and shows the decisions and which partitions are scanned.
CALL observe($$verdict(query, 'inlining', NULL)$$, $$tables_read(query)$$);

\set twice 'SELECT (SELECT count(*) FROM sale, s WHERE since IS NULL OR day >= since), (SELECT sum(amount) FROM sale JOIN s ON day = since)'
SELECT try($$WITH s AS (SELECT date '2021-08-01' AS since) $$ || :'twice');
SELECT try($$WITH s (since) AS (VALUES (date '2021-08-01')) $$ || :'twice');
SELECT try($$WITH s AS (SELECT * FROM (VALUES (date '2021-08-01')) v (since)) $$ || :'twice');

-- Settings that are derived from settings
SELECT try($$WITH today AS (SELECT date '2021-08-08' AS d), s AS (SELECT d - 7 AS since FROM today) $$
               || :'twice');

-- Read through a scalar subquery, even just once
SELECT try($$WITH s AS (SELECT date '2021-08-01' AS since)
                 SELECT count(*) FROM sale WHERE day >= (SELECT since + 1 FROM s)$$);

-- The constants can be pushed into another CTE.
\set q 'WITH s AS (SELECT date ''2021-08-01'' AS since), daily AS (SELECT day, sum(amount) AS total FROM sale GROUP BY day) SELECT a.total, b.total FROM s, daily a, daily b WHERE a.day = since AND b.day = since + 1'
SELECT try(:'q');

-- A parameter is not frozen into a generic plan.
SET plan_cache_mode = force_generic_plan;
PREPARE since (date) AS WITH s AS (SELECT $1 AS since) :twice;
EXECUTE since ('2021-08-01');
EXECUTE since ('2021-08-20');
SELECT node #>> '{Rewrites,0,Detail}' FROM plan_nodes($$EXECUTE since ('2021-08-01')$$) WHERE kind = 'SharedCteNotes';

-- Nor is a stable value.
SET one_row_ctes.since = '2021-08-01';
PREPARE stable AS WITH s AS (SELECT current_setting('one_row_ctes.since')::date AS since) :twice;
EXECUTE stable;
SELECT node #>> '{Rewrites,0,Detail}' FROM plan_nodes('EXECUTE stable') WHERE kind = 'SharedCteNotes';
SET one_row_ctes.since = '2021-08-20';
EXECUTE stable;
RESET plan_cache_mode;

-- A stable value is not computed for each row unless that buys something.
SELECT verdict($$WITH s AS (SELECT length(current_setting('one_row_ctes.since')) AS n)
                 SELECT count(*) FROM sale WHERE shop < (SELECT n FROM s)$$, 'inlining', NULL);

SET shared_cte.debug_ignore_costs = on;

-- An outer join still turns the values into nulls.
SELECT try($$WITH s AS (SELECT 3 AS wanted)
    SELECT count(*) FROM sale_old LEFT JOIN s ON shop = wanted WHERE wanted IS NULL$$);
SELECT try($$WITH s AS (SELECT 3 AS wanted)
    SELECT count(*), count(a.wanted) FROM s a FULL JOIN s b ON a.wanted = b.wanted$$);

-- So does one above an outer join that has nothing but constants to join.
\set q 'WITH s AS (SELECT 3 AS wanted) SELECT four FROM s LEFT JOIN (SELECT 4 AS four FROM s a LEFT JOIN s b ON true WHERE a.wanted = 1) x ON true'
:q;
SELECT try(:'q');
SELECT verdict(:'q', 'inlining', NULL);
SELECT verdict(replace(:'q', 'JOIN s b', 'JOIN (TABLE sale_old) b'), 'inlining', NULL);

-- These are left alone.
SELECT verdict($$WITH s AS MATERIALIZED (SELECT date '2021-08-01' AS since) $$ || :'twice', 'inlining', NULL);
SELECT calls_as_on_stock($$WITH s AS (SELECT date '2021-08-01' + counted(0) AS since) $$ || :'twice');
SELECT try($$WITH s AS (SELECT 1 AS wanted WHERE false) SELECT (SELECT count(*) FROM sale_old, s), (SELECT count(*) FROM sale_old WHERE shop = (TABLE s))$$);
SELECT try($$WITH s AS (SELECT current_setting('one_row_ctes.missing') AS name)
    SELECT count(*) FROM sale_old WHERE CASE WHEN shop < 0 THEN (TABLE s) = 'x' END$$);
SELECT try($$WITH s AS (SELECT 0 AS divisor)
    SELECT count(*) FROM sale_old, s WHERE CASE WHEN shop < 0 THEN 1 / divisor = (TABLE s) END$$);
SELECT verdict($$WITH s AS (SELECT 3 AS wanted)
    SELECT count(*) FROM sale_old JOIN sale_new USING (amount) WHERE sale_old.shop = (TABLE s) AND 1 / sale_new.shop > 0$$,
    'inlining', NULL);

-- A long expression is not written into each condition.
SELECT verdict(format('WITH s AS (SELECT coalesce(%s) AS since) ', string_agg('current_date', ', ')) || :'twice', 'inlining', NULL)
FROM generate_series(1, 200);

SET client_min_messages = warning;
DROP SCHEMA one_row_ctes CASCADE;
