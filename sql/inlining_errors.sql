-- Inlining never computes a column that may raise an error for a row that stock spares.
\set test inlining_errors
\i test/prologue.sql
SET shared_cte.debug_ignore_costs = on;
SET shared_cte.enable_pushdown = off;
SET shared_cte.enable_fusion = off;
SET shared_cte.enable_pruning = off;

CREATE TABLE t (id int PRIMARY KEY, k int);
INSERT INTO t SELECT i, i % 5 FROM generate_series(1, 20) i;
CREATE TABLE good AS SELECT id FROM t, generate_series(1, 50) WHERE k > 0;
CREATE TABLE emptied AS SELECT i AS id FROM generate_series(1, 500) i;
ANALYZE t, good, emptied;
DELETE FROM emptied;

CALL observe($$verdict(query, 'inlining', NULL)$$);

-- A condition on a column would run the column's subquery, aggregates and all.
SELECT try($$WITH c AS (SELECT (SELECT min(6 / k) FROM t) AS x, id FROM t WHERE k > 100)
    SELECT id FROM c WHERE x = 1 UNION ALL SELECT id FROM c$$);
SELECT try($$WITH c AS (SELECT (SELECT count(*) FROM t HAVING min(6 / k) > 0) AS x, id FROM t WHERE k > 100)
    SELECT id FROM c WHERE x = 1 UNION ALL SELECT id FROM c$$);

-- An outer join would run it before the CTE's own join.
SELECT try($$WITH c AS (SELECT id, (SELECT max(i.id / t.k) FROM t i) AS x FROM t JOIN good USING (id))
    SELECT sum(x) FROM t LEFT JOIN c USING (id) UNION ALL SELECT sum(x) FROM c$$);

-- So would a lateral item, and a subquery in a condition.
\set c 'WITH c AS (SELECT id, 8 / k AS x FROM t JOIN good USING (id)) SELECT count(*) FROM c UNION ALL '
SELECT try(:'c' || 'SELECT count(*) FROM c, unnest(ARRAY[x])');
SELECT try(:'c' || 'SELECT count(y) FROM c, LATERAL (VALUES (x), (1)) v (y)');
SELECT try(:'c' || 'SELECT count(y) FROM c, LATERAL (SELECT max(greatest(x, i.id)) AS y FROM t i) s');
SELECT try(:'c' || 'SELECT count(*) FROM c WHERE id < (SELECT max(greatest(x, i.id)) FROM t i)');
SELECT try(:'c' || 'SELECT count(*) FROM c, unnest(ARRAY[id])');

-- Dividing by a constant cannot raise, unless the constant is zero.
SELECT try(format('WITH c AS (SELECT id, k / %s AS x FROM t WHERE k > 100) SELECT id FROM c WHERE x = 1 UNION ALL SELECT id FROM c', divisor))
FROM unnest(ARRAY['60.0', '0.0']) divisor;

-- Workers may sort a table before it is joined, by a key that fails for a row without a match.
CREATE TABLE large AS SELECT i AS id, least(i - 1, 1) AS k FROM generate_series(1, 5000) i;
ANALYZE large;
BEGIN;
SET LOCAL parallel_setup_cost = 0;
SET LOCAL parallel_tuple_cost = 0;
SET LOCAL min_parallel_table_scan_size = 0;
SET LOCAL shared_cte.enable_parallel = off;
SELECT same_as_stock(q, workers => true), verdict(q, 'inlining', NULL)
FROM unnest(ARRAY['8 / c.k', 'c.k']) key,
     format('WITH c AS (TABLE large) SELECT %s FROM c, t WHERE t.id < c.id AND t.k = 1 AND EXISTS (TABLE c) ORDER BY 1', key) q;
COMMIT;
\set c 'WITH c AS (SELECT id, k FROM t JOIN good USING (id)) SELECT '
SELECT try(:'c' || '8 / k FROM c UNION SELECT 8 / k FROM c');

-- A join with an empty side may never read the CTE, nor a LIMIT its later rows.
\set c 'WITH c AS (SELECT id, 8 / id AS x FROM t) '
SELECT try(:'c' || 'SELECT x FROM emptied JOIN (TABLE c UNION ALL TABLE c) u USING (id)');
SELECT try(:'c' || $$SELECT s FROM emptied
    JOIN (SELECT a.id, sum(b.x) AS s FROM c a JOIN c b USING (id) GROUP BY 1) g USING (id)$$);
SELECT try($$WITH c AS (WITH i AS MATERIALIZED (TABLE t) SELECT id, 8 / id AS x FROM i)
    SELECT a.x, b.x FROM emptied JOIN c a USING (id) JOIN c b USING (id)$$);
SELECT try(:'c' || 'SELECT a.x FROM emptied JOIN c a USING (id) JOIN c b USING (id) ORDER BY 1');
SELECT try(:'c' || 'SELECT array_agg(a.x ORDER BY a.x) FROM emptied JOIN c a USING (id) JOIN c b USING (id)');
SELECT try(:'c' || 'SELECT a, b.id FROM emptied LEFT JOIN c a USING (id) LEFT JOIN c b USING (id)');
SELECT try($$WITH c AS (SELECT id, current_setting('inlining_errors.missing') AS x FROM emptied)
    SELECT a.x FROM t LEFT JOIN c a USING (id) LEFT JOIN c b USING (id)$$);
SET enable_sort = off;
SELECT try(:'c' || $$SELECT a.x FROM t, c a, c b WHERE a.id <= t.id AND b.id <= t.id
                         ORDER BY t.id LIMIT 1$$);
RESET enable_sort;

-- Copies that compute it after all joins are safe.
SELECT try(:'c' || 'SELECT a.x, b.x FROM emptied JOIN c a USING (id) JOIN c b USING (id) ORDER BY id');
SELECT try(:'c' || 'SELECT x FROM emptied JOIN (SELECT id, a.x FROM c a JOIN c b USING (id)) s USING (id)');

-- An index would compute a generic plan's key even if the CTE has no rows.
SET plan_cache_mode = force_generic_plan;
SET enable_seqscan = off;
PREPARE by_quotient (int) AS
    WITH c AS (SELECT id FROM t WHERE k > 100)
    SELECT id FROM c WHERE id = 8 / $1 UNION ALL SELECT count(*) FROM c;
EXECUTE by_quotient (0);
RESET enable_seqscan;
RESET plan_cache_mode;

-- Readers that stayed on the spool might read it further, so all leave or none.
CREATE TABLE big AS SELECT i AS id, i AS k FROM generate_series(1, 20000) i;
CREATE INDEX ON big (id);
ANALYZE big;
RESET shared_cte.debug_ignore_costs;
SET max_parallel_workers_per_gather = 0;
\set body 'FROM big WHERE lower(upper(lower(upper(id::text || k::text)))) < ''9'') '
SET shared_cte.enable_lookup = off;
SET shared_cte.enable_running = off;
SET shared_cte.enable_hoisting = off;
\set full ' UNION ALL SELECT count(x) FROM c JOIN t USING (k)'
\set readers 'SELECT (SELECT count(*) FROM c, t i WHERE c.id BETWEEN t.k AND t.id AND i.id = 1) FROM t' :full :full :full :full :full :full
SELECT verdict('WITH c AS (SELECT id, k, k AS x ' || :'body' || :'readers', 'inlining', NULL);
SELECT verdict('WITH c AS (SELECT id, k, 8 / k AS x ' || :'body' || :'readers', 'inlining', NULL);

SET client_min_messages = warning;
DROP SCHEMA inlining_errors CASCADE;
