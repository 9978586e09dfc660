-- A reader gets no workers if they could not do its work, or would do it in another order.
\set test parallel_safety
\i test/prologue.sql
SET shared_cte.debug_ignore_costs = on;
SET shared_cte.enable_inlining = off;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;

CREATE TABLE t AS SELECT i AS id, i % 3 AS k FROM generate_series(1, 300) i;
CREATE TEMP TABLE private AS TABLE t;
ANALYZE t, private;
CREATE FUNCTION restricted(int) RETURNS int STABLE PARALLEL RESTRICTED LEAKPROOF LANGUAGE plpgsql AS
    'BEGIN RETURN $1; END';

-- Only plans are looked at, so no worker is started.
CREATE FUNCTION parallel(query text, body text DEFAULT 'TABLE t') RETURNS text
RETURN verdict(format('WITH c AS MATERIALIZED (%s) %s', body, query), 'parallel');

-- Workers must be able to split every arm of a UNION ALL.
SELECT arm, parallel(format('SELECT count(id) FROM (TABLE c UNION ALL %s) u', arm)) FROM unnest(ARRAY[
    'TABLE t', 'TABLE private', 'SELECT * FROM t TABLESAMPLE SYSTEM (50) REPEATABLE (1)',
    'SELECT restricted(id), k FROM t', 'SELECT g, g FROM generate_series(1, 3) g']) arm;

-- The reader's own columns must be fit for a worker, and must not come from an outer row.
SELECT parallel('SELECT count(v) FROM t LEFT JOIN (SELECT id, coalesce(restricted(k), 1) AS v FROM c) s USING (id)');
SELECT parallel('SELECT count(v) FROM t LEFT JOIN LATERAL (SELECT id, coalesce(t.k, k) AS v FROM c) s USING (id)');

-- People count on the order of these.
SELECT body, parallel('SELECT * FROM c WHERE id > 0', body) FROM unnest(ARRAY[
    'TABLE t', 'SELECT unnest(ARRAY[id]) AS id FROM t', 'SELECT id FROM generate_series(1, 300) id',
    'SELECT * FROM (VALUES (1), (2)) v (id)', 'WITH d AS MATERIALIZED (TABLE t) TABLE d']) body;

-- Not all rows may be needed.
SELECT parallel('SELECT DISTINCT k::text::xid FROM c') ~ '^no: (may_stop_early|too_little_work)';
SELECT parallel('SELECT count(*) OVER () FROM c');
SELECT parallel('SELECT * FROM c OFFSET 1');
SELECT parallel('SELECT id FROM t WHERE k NOT IN (SELECT id FROM c)');
SELECT parallel('SELECT ARRAY(SELECT id FROM c)');
SELECT parallel('SELECT * FROM (SELECT * FROM c OFFSET 0) s LIMIT 1');

-- A subquery that returns a set may return two rows, which stock need never notice.
SELECT parallel('SELECT count(*) FROM c WHERE k > 9 AND id = (SELECT unnest(ARRAY[count(*), 1]) FROM t)');
SELECT parallel('SELECT count(*) FROM c JOIN t USING (id) WHERE c.k > 9 AND 9 / c.id = (SELECT id FROM t)');

SET client_min_messages = warning;
DROP SCHEMA parallel_safety CASCADE;
