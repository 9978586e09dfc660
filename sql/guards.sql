-- A function that guards data by raising an error runs, although nobody reads its result.
\set test guards
\i test/prologue.sql
SET shared_cte.debug_ignore_costs = on;
SET max_parallel_workers_per_gather = 0;

CREATE TABLE t (id int PRIMARY KEY, k int, note text);
INSERT INTO t SELECT i, i % 10, md5(i::text) FROM generate_series(1, 200) i;
ANALYZE t;
CREATE FUNCTION refuse(value int) RETURNS int STABLE LANGUAGE plpgsql AS $$
BEGIN
    IF value = 3 THEN
        RAISE 'refused';
    END IF;
    RETURN value;
END $$;
CREATE FUNCTION pure(value int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN refuse(value); END';
CREATE VIEW checked AS SELECT id, k, note, refuse(k) AS ok FROM t;

-- Every column of a CTE with one row is computed, whatever the readers' filters.
SELECT body, same_as_stock(format(
    'WITH c (n, unread) AS (%s)
     SELECT (SELECT count(*) FROM t, c), (SELECT count(*) FROM t LEFT JOIN c ON n = 2)', body))
FROM unnest(ARRAY[
    'SELECT 1, refuse(3)',
    $$SELECT 1, current_setting('guards.unset')$$,
    $$VALUES (1, current_setting('guards.unset'))$$,
    'SELECT 1, 1 / min(k) FROM t',
    'SELECT k, pure(k) FROM t WHERE id = 3',
    'SELECT k, pure(k) FROM t WHERE id > 2 ORDER BY id LIMIT 1']) body;

-- A stable function of the user's runs for each row, by whatever route it gets there.
CREATE FUNCTION twice(body text, before text DEFAULT '') RETURNS text LANGUAGE sql AS $$
    SELECT format('WITH %s c AS (%s) SELECT count(id) FROM c WHERE id < 5
                   UNION ALL SELECT count(id) FROM c WHERE id = 7', before, body)
$$;
SELECT body, same_as_stock(twice(body, 'auth AS MATERIALIZED (SELECT 1 / min(k) AS ok FROM t),'))
FROM unnest(ARRAY[
    'SELECT id, refuse(k) FROM t',
    'TABLE checked',
    'SELECT id, j FROM (checked JOIN t USING (id)) j',
    'SELECT id, (SELECT ok) FROM checked',
    'SELECT id, (SELECT refuse(k)) FROM t',
    'SELECT id, ok FROM (SELECT id, 0 AS ok FROM t UNION ALL SELECT id, ok FROM checked) u',
    'SELECT a.id, b.k FROM t a LEFT JOIN t b ON b.id = a.id AND refuse(b.k) > 0',
    'SELECT id, (TABLE auth) FROM t']) body;
SELECT same_as_stock('WITH RECURSIVE c (n, unread) AS (SELECT 1, 0 UNION ALL SELECT n + 1, refuse(n) FROM c WHERE n < 5)
                      SELECT max(n) FROM c');

-- The other columns still go, and so do the rows that no reader wants.
\set spared 'WITH c AS (SELECT id, note, refuse(id + 3) FROM t) SELECT count(*) FROM c a JOIN c b USING (id) WHERE id = 5'
SELECT same_as_stock(:'spared'), verdict(:'spared', 'pruning'), rows_produced(:'spared'), verdict(:'spared', 'inlining');
SET shared_cte.enable_inlining = off;
SELECT verdict(twice('SELECT id, pure(k + 4) FROM t'), 'pruning');
RESET shared_cte.enable_inlining;

-- A setting that was there when the plan was made may be gone when it is run.
SET guards.tenant = 1;
\set tenant 'WITH c AS (SELECT current_setting(''guards.tenant'')::int AS unread, 5 AS n) SELECT count(*) FROM t, c WHERE k = (SELECT n FROM c)'
SELECT verdict(:'tenant', 'inlining');
PREPARE tenant AS :tenant;
EXECUTE tenant;
SET guards.tenant = 'nobody';
EXECUTE tenant;

-- Nor may a filter on it then fail where stock does not test it.
SET guards.tenant = 1;
\set filtered 'WITH c AS (SELECT k FROM t WHERE id > 900) SELECT count(*) FROM c a JOIN c b USING (k) WHERE k = current_setting(''guards.tenant'')::int'
CREATE INDEX ON t (k);
SET shared_cte.enable_inlining = off;
SELECT verdict(:'filtered', 'pushdown');
PREPARE filtered AS :filtered;
EXECUTE filtered;
SET guards.tenant = 'nobody';
EXECUTE filtered;

-- Planning has no side effect.
RESET shared_cte.enable_inlining;
BEGIN;
WITH c AS (SELECT txid_current() AS x)
SELECT count(CASE WHEN id < 0 THEN (SELECT x FROM c) + (SELECT x FROM c) END) FROM t;
SELECT txid_current_if_assigned() IS NULL;
ROLLBACK;

-- The right to call one function does not stand in for another's.
CREATE ROLE regress_guards;
GRANT USAGE ON SCHEMA guards TO regress_guards;
GRANT SELECT ON t TO regress_guards;
CREATE FUNCTION granted(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN $1; END';
REVOKE ALL ON FUNCTION pure, granted FROM PUBLIC;
GRANT EXECUTE ON FUNCTION granted TO regress_guards;
\set both 'WITH c AS (SELECT false AS shown) SELECT granted(max(k)), sum(CASE WHEN shown THEN pure(k) END) FROM t, c WHERE k > (SELECT shown::int FROM c)'
SELECT verdict(:'both', 'inlining');
SET ROLE regress_guards;
SELECT same_as_stock(:'both');
RESET ROLE;

-- A cached plan notices a REVOKE on a built-in function that it has pruned.
\set pruned 'WITH c AS (SELECT id, md5(note) FROM t) SELECT count(*) FROM c a JOIN c b USING (id)'
\set recursive 'WITH RECURSIVE c (n, h) AS (SELECT 1, ''a'' UNION ALL SELECT n + 1, md5(h) FROM c WHERE n < 3) SELECT max(n) FROM c'
SET shared_cte.enable_inlining = off;
SELECT verdict(:'pruned', 'pruning'), verdict(:'recursive', 'pruning');
PREPARE pruned AS :pruned;
PREPARE recursive AS :recursive;
BEGIN;
EXECUTE pruned;
EXECUTE recursive;
REVOKE EXECUTE ON FUNCTION md5(text) FROM PUBLIC;
SET LOCAL ROLE regress_guards;
SAVEPOINT revoked;
EXECUTE pruned;
ROLLBACK TO revoked;
EXECUTE recursive;
ROLLBACK;

SET client_min_messages = warning;
DROP SCHEMA guards CASCADE;
DROP ROLE regress_guards;
