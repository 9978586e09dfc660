-- A filter on a column that a recursion passes through unchanged moves into its anchor.
\set test recursion_filters
\i test/prologue.sql

-- 500 trees of 7 nodes.
CREATE TABLE node AS
SELECT t * 10 + n AS id, CASE WHEN n > 0 THEN t * 10 + (n - 1) / 2 END AS parent
FROM generate_series(1, 500) t, generate_series(0, 6) n;
CREATE UNIQUE INDEX ON node (id);
CREATE INDEX ON node (parent);
CREATE TABLE owner AS SELECT i AS id, i * 10 AS root, i / 2 AS team FROM generate_series(1, 500) i;
ANALYZE node, owner;

CREATE RECURSIVE VIEW tree (root, id, depth) AS
SELECT id, id, 0 FROM node WHERE parent IS NULL
UNION ALL
SELECT root, node.id, depth + 1 FROM tree JOIN node ON node.parent = tree.id;

-- Shows the outcome, the rows that the recursion computes, and the decision.
CALL observe($$rows_produced(query, cte)$$,
             $$verdict(query, 'recursion', cte)$$);

-- Constants, lists and ranges.
SELECT try('SELECT * FROM tree WHERE root = 70', 'tree');
SELECT try('SELECT * FROM tree WHERE root IN (70, 80) AND depth = 2', 'tree');
SELECT try('SELECT * FROM (SELECT root, count(*) FROM tree GROUP BY root) g WHERE root <= 30', 'tree');
SET shared_cte.enable_recursion = off;
SELECT try('SELECT * FROM tree WHERE root = 70', 'tree');
RESET shared_cte.enable_recursion;

-- An upper bound on a column that each step increases ends the recursion there.
SELECT try('SELECT * FROM tree WHERE depth <= 1', 'tree');
SELECT try('SELECT * FROM tree WHERE depth < 1', 'tree');
SELECT try('SELECT * FROM tree WHERE depth = 1 AND root = 70', 'tree');
SELECT try('SELECT * FROM tree WHERE depth >= 1', 'tree');

-- Parameters.
PREPARE subtree (int[]) AS SELECT sum(id) FROM tree WHERE root = ANY ($1);
SET plan_cache_mode = force_generic_plan;
SELECT rows_produced($$EXECUTE subtree ('{10, 20}')$$, 'tree');
EXECUTE subtree ('{30}');
RESET plan_cache_mode;

-- Keys from a join are fetched, unless they select every root.
SELECT try('SELECT * FROM owner JOIN tree USING (root) WHERE team = 4', 'tree');
SELECT try('SELECT count(*) FROM node JOIN tree ON root = node.id', 'tree');

SET shared_cte.debug_ignore_costs = on;

-- Keys from a LATERAL subquery, a correlated subquery, IN and an array.
SELECT try($$SELECT * FROM owner o, LATERAL (SELECT count(*) FROM tree WHERE root = o.root) l
                    WHERE team = 4$$, 'tree');
SELECT try('SELECT (SELECT max(depth) FROM tree WHERE root = o.root) FROM owner o WHERE team = 4', 'tree');
SELECT try('SELECT * FROM tree WHERE root IN (SELECT root FROM owner WHERE team = 4)', 'tree');
SELECT try('SELECT * FROM unnest(ARRAY[10, 20, 20]) u (root) JOIN tree USING (root)', 'tree');

CREATE FUNCTION walk(anchor text, step text, filter text) RETURNS text
RETURN format('WITH RECURSIVE c (a, b, n) AS (%s (%s)) SELECT * FROM c WHERE %s', anchor, step, filter);
\set anchor 'SELECT i, i + 1, 0 FROM generate_series(1, 10) i UNION ALL'

-- The step may be in several arms and levels, if all of them copy the column.
SELECT try(walk(:'anchor', 'SELECT a, b, n + 1 FROM (SELECT n, b, a FROM c) s WHERE n < 2', 'a = 3'));
SELECT try(walk(:'anchor', $$WITH p AS (SELECT * FROM c WHERE n < 2)
    SELECT a, b, n + 1 FROM p UNION SELECT a, b + 1, n + 1 FROM p$$, 'a = 3'));
SELECT try(walk(:'anchor', $$WITH p AS (SELECT * FROM c WHERE n < 2)
    SELECT a, b, n + 1 FROM p UNION ALL SELECT a + 1, b, n + 1 FROM p$$, 'a = 3'));
SELECT try(walk(:'anchor', 'SELECT b, a, n + 1 FROM c WHERE n < 2', 'a = 3'));
SELECT try(walk(:'anchor', 'SELECT o.a, b, n + 1 FROM c, (VALUES (3)) o (a) WHERE n < 2', 'a = 3'));
SELECT try(walk(:'anchor', 'SELECT a, b, n + 1 FROM c WHERE n < 2', 'a = 3 OR n = 2'));

-- A bound needs a column that only grows, and must hold for every reader.
SELECT try(walk(:'anchor', 'SELECT a, b, n + 1 FROM c WHERE n < 5', 'n < 2 OR n = 3'));
SELECT try(walk(:'anchor', 'SELECT a, b, n + 1 FROM c WHERE n < 5', 'n < 2 OR b = 3'));
SELECT try(walk(:'anchor', 'SELECT a, b + -1, n + 1 FROM c WHERE n < 5', 'b < 2'));
SELECT try(walk(:'anchor', 'SELECT a, n + 1, n + 1 FROM c WHERE n < 5', 'b < 2'));

-- Rows of different roots must not meet.
SELECT try(walk(:'anchor', 'SELECT a, (count(*) OVER ())::int, n + 1 FROM c WHERE n < 2', 'a = 3'));
SELECT try(walk(:'anchor', 'SELECT a, b, n + 1 FROM c WHERE n < 2 ORDER BY a LIMIT 2', 'a = 3'));
SELECT try(walk(:'anchor', 'SELECT DISTINCT ON (n) a, b, n + 1 FROM c WHERE n < 2 ORDER BY n, a', 'a = 3'));
\set previous 'WITH p AS (SELECT * FROM c WHERE n < 2) '
SELECT try(walk(:'anchor', :'previous' || 'SELECT a, count(*)::int, n + 1 FROM p GROUP BY a, n', 'a = 3'));
SELECT try(walk(:'anchor', :'previous' || 'SELECT x.a, y.b, x.n + 1 FROM p x JOIN p y ON y.a = x.b', 'a = 3'));
SELECT try(walk(:'anchor', :'previous' || 'SELECT a, (SELECT q.b FROM p q WHERE q.a = p.b), n + 1 FROM p', 'a = 3'));
SELECT try(walk(:'anchor', :'previous' || 'SELECT a, b, n + 1 FROM p EXCEPT SELECT a, b, n FROM p', 'a = 3'));
SELECT try(walk(:'anchor', :'previous' || $$SELECT a, b, n + 1 FROM (VALUES (1)) v
                                             LEFT JOIN p ON true WHERE coalesce(n, 9) < 9$$, 'a = 3'));
SELECT try('WITH RECURSIVE c (a, b, n) AS (SELECT i, i, 0 FROM generate_series(1, 10) i UNION (' || :'previous' ||
                  'SELECT a, b, n + 1 FROM p UNION ALL SELECT 3, 0, 0)) SELECT * FROM c WHERE a = 3', 'c');

-- Nor may side effects be lost, or equal values be parted.
SELECT try(walk(:'anchor', 'SELECT a, b, n + 1 FROM c WHERE n < 2 + 0 * random()', 'a = 3'));
\set anchor 'VALUES (1.0, 0, 0), (1.00, 0, 0)'
SELECT try(walk(:'anchor' || ' UNION', 'SELECT a, b, n + 1 FROM c WHERE n < 2', 'scale(a) = 2'));
SELECT try(walk(:'anchor' || ' UNION ALL', 'SELECT DISTINCT a, b, n + 1 FROM c WHERE n < 2', 'scale(a) = 2'));
SELECT try(walk(:'anchor' || ' UNION ALL', 'SELECT a, b, n + 1 FROM c WHERE n < 2', 'scale(a) = 2'));

SELECT try($$WITH RECURSIVE c (a, n) AS MATERIALIZED (
    VALUES (1, 0), (2, 0) UNION ALL SELECT a, n + 1 FROM c WHERE n < 2) SELECT * FROM c WHERE a = 1$$, 'c');

SET client_min_messages = warning;
DROP SCHEMA recursion_filters CASCADE;
