-- A CTE stays shared if its rows, or the statement's, depend on an order that nothing fixes.
\set test inlining_order
\i test/prologue.sql
SET shared_cte.debug_ignore_costs = on;
SET shared_cte.enable_pushdown = off;
SET shared_cte.enable_pruning = off;

CREATE TABLE t (id int PRIMARY KEY, k int, n numeric, f float8);
INSERT INTO t SELECT i, i % 3, round(1, i % 2), i / 7.0 FROM generate_series(1, 12) i;
CREATE TABLE parent (id int PRIMARY KEY);
CREATE TABLE child () INHERITS (parent);
ANALYZE t;
CREATE AGGREGATE alternating(int) (SFUNC = int4mi, STYPE = int);

-- Two copies of these agree.
CREATE FUNCTION copied(body text) RETURNS text LANGUAGE sql AS $$
    SELECT same_as_stock(query) || ', ' || verdict(query, 'inlining')
    FROM format('WITH c AS (%s) TABLE c UNION ALL TABLE c', body) query
$$;
SELECT copied(body) FROM unnest(ARRAY[
    'SELECT id FROM t ORDER BY id LIMIT 2', 'SELECT k FROM t GROUP BY k ORDER BY k LIMIT 2',
    'SELECT array_agg(k ORDER BY k) FROM t', 'SELECT sum(id) OVER () FROM t']) body;

-- Two copies of these need not.
SELECT copied('SELECT id FROM t TABLESAMPLE BERNOULLI (100) REPEATABLE (1)');
SELECT copied('SELECT id FROM t ORDER BY k OFFSET 2');
SELECT copied('SELECT id FROM parent ORDER BY id LIMIT 2');
SELECT copied('SELECT id FROM (SELECT k AS id FROM t) s ORDER BY id LIMIT 2');
SELECT copied('SELECT id, unnest(ARRAY[1, 2]) FROM t ORDER BY id LIMIT 3');
SELECT copied('SELECT count(*) FROM t GROUP BY k LIMIT 2');
SELECT copied('SELECT k, id FROM t GROUP BY k, id ORDER BY k LIMIT 2');
SELECT copied('SELECT k, count(*) FROM t GROUP BY ROLLUP (k) ORDER BY k LIMIT 2');
SELECT copied('SELECT count(*) FROM t GROUP BY GROUPING SETS ((), ()) LIMIT 1');
SELECT copied('SELECT alternating(id) FROM t');
SELECT copied('SELECT array_agg(n ORDER BY n) FROM t');
SELECT copied('SELECT sum(f) OVER () > 0 FROM t');
SELECT copied('SELECT DISTINCT n FROM t');
SELECT copied('(SELECT n FROM t UNION SELECT 2) UNION ALL SELECT 3');
SELECT copied('SELECT 3 UNION ALL (SELECT n FROM t UNION SELECT 2)');

-- The statement may leave ties, but must ask for some order.
CREATE FUNCTION reading(query text) RETURNS text LANGUAGE sql AS $$
    SELECT tried('WITH c AS (TABLE t), d AS (SELECT id, a.k, a.n FROM c a JOIN c b USING (id)) ' || query, '^inlining')
$$;
SELECT reading('SELECT row_number() OVER (PARTITION BY k ORDER BY id) FROM d');
SELECT reading('SELECT row_number() OVER (PARTITION BY k) FROM d');
SELECT reading('SELECT cardinality(array_agg(n)) FROM d');
SELECT reading('SELECT FROM t WHERE id IN (SELECT id FROM d) LIMIT 1');

-- Text made from two collations has none, so its type cannot say whether equal values differ.
CREATE TABLE mixed AS SELECT 1 AS id, text 'a' COLLATE "C" AS a, text 'b' COLLATE "POSIX" AS b;
SELECT tried('WITH c AS (TABLE mixed) SELECT max(x.a || y.b) FROM c x, c y WHERE x.id = 1 AND y.id = 1', '^inlining');

SET client_min_messages = warning;
DROP SCHEMA inlining_order CASCADE;
