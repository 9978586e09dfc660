-- A narrowed CTE has other estimates, and so may be joined in another way.  It is
-- left alone if that could evaluate something that fails and that stock never reaches.
\set test narrowing_errors
\i test/prologue.sql
SET shared_cte.enable_inlining = off;
SET shared_cte.debug_ignore_costs = on;

CREATE TABLE t AS
SELECT i AS id, i % 5 AS k, i % 6 AS a, (i % 3)::numeric AS n FROM generate_series(1, 60) i;
CREATE TABLE other AS SELECT generate_series(1, 6) AS id;
ANALYZE t, other;

CALL observe($$verdict(query, 'pushdown')$$);

-- Stock finds no row in the table, and so reads c only up to its first row.  With
-- fewer rows expected of c, that would go first, and be read to a row that fails.
CREATE TABLE few (id int PRIMARY KEY, a int);
INSERT INTO few VALUES (1, NULL), (5, 2), (4, 4), (3, 0), (6, 4), (2, 5);
ANALYZE few;
SELECT try($$
    WITH c AS (SELECT id, a, 6 / (a - 5) AS ratio FROM few)
    SELECT ratio FROM c JOIN few f ON coalesce(f.id, 1) = 5 AND f.id = 1
    WHERE c.a NOT IN (1, 1, 1) AND EXISTS (SELECT FROM c WHERE id = 1)$$);

-- A column, a condition or an input may fail in a CTE that need not be read.
\set joined ' SELECT x.v FROM c x JOIN c y USING (id) JOIN other USING (id) WHERE x.k = 1 AND y.k = 1'
SELECT try('WITH c AS (SELECT id, k, a AS v FROM t)' || :'joined');
SELECT try('WITH c AS (SELECT id, k, 6 / (a + 1) AS v FROM t)' || :'joined');
SELECT try('WITH c AS (SELECT id, k, a AS v FROM t WHERE 6 / (a + 1) > 0)' || :'joined');
SELECT try('WITH c AS (SELECT id, k, v FROM t, generate_series(1, 1, a + 1) v)' || :'joined');
SELECT same_as_stock(q), verdict(q, 'pruning')
FROM concat('WITH c AS (SELECT id, k, 6 / (a + 1) AS v, n FROM t)', :'joined') q;

-- A column that is pruned cannot fail.
SELECT try('WITH c AS (SELECT id, k, a AS v, 6 / (a + 1) FROM t)' || :'joined');
SET shared_cte.enable_pruning = off;
SELECT try('WITH c AS (SELECT id, k, a AS v, 6 / (a + 1) FROM t)' || :'joined');
RESET shared_cte.enable_pruning;

-- Nor can a division whose divisor has been tested, or a call with suitable constants.
SELECT v, verdict FROM unnest(ARRAY[
    'CASE WHEN n > 0 THEN 6 / n END', 'CASE n WHEN 0 THEN 0 ELSE 6 / n END', '6 / nullif(n, 0)',
    'CASE WHEN n > 0 THEN 0 ELSE 6 / n END', 'CASE WHEN n > 0 THEN 6 / (n + 1) END',
    'substr(a::text, 1, 2)', 'substr(a::text, 1, a)']) v,
    verdict(format('WITH c AS (SELECT id, k, %s AS v FROM t)', v) || :'joined', 'pushdown');
SELECT verdict('WITH c AS (SELECT id, k, CASE WHEN n > 0 THEN sum(6 / n) END AS v
                           FROM t GROUP BY id, k, n)' || :'joined', 'pushdown');

-- The keys of a group are columns like any other.
SELECT v, verdict FROM unnest(ARRAY['round(n, 1)', '6 / n', '(SELECT max(id) FROM other WHERE id < a)']) v,
    verdict(format('WITH c AS (SELECT id, k, %s AS v FROM t GROUP BY 1, 2, 3)', v) || :'joined', 'pushdown');

-- Every plan reads a CTE to its end if it is joined only to itself, and has no LIMIT.
\set c 'WITH c AS (SELECT id, k, a, 6 / (a + 1) AS v FROM t) '
\set pair 'FROM c x JOIN c y USING (a) WHERE x.k = 1 AND y.k = 2'
SELECT try(:'c' || 'SELECT x.v ' || :'pair');
SELECT try(:'c' || 'SELECT count(v) FROM (SELECT x.v ' || :'pair' || ' ORDER BY a LIMIT 2) s');
SELECT try(:'c' || 'SELECT x.v ' || :'pair' || ' AND a IN (SELECT id FROM other)');

-- One reader that takes all rows is enough, unless it may never start.
\set also ' UNION ALL SELECT v FROM c WHERE k = 2'
SELECT try(:'c' || :'joined' || :'also');
SELECT try(:'c' || :'joined' || :'also' || ' AND now() IS NULL');
SELECT try(:'c' || :'joined' || ' EXCEPT SELECT v FROM c WHERE k = 2');
SELECT try(:'c' || 'SELECT v FROM c WHERE k = 2 EXCEPT' || :'joined');
SELECT try(:'c' || 'SELECT v FROM c WHERE k = 2 INTERSECT' || :'joined');

-- A condition that may fail must wait for the last join, and for the other conditions.
\set c 'WITH c AS (SELECT id, k, a FROM t) '
SELECT try(:'c' || 'SELECT a ' || :'pair' || ' AND x.id / y.id < 2');
SELECT try(:'c' || 'SELECT a ' || :'pair' || ' AND 60 / y.id < 2');
SELECT try(:'c' || 'SELECT a ' || :'pair' || ' AND 60 / x.id = 60 / y.id');
SELECT try(:'c' || 'SELECT a ' || :'pair' || ' AND x.id / y.id < 2 AND x.id % 2 = y.id % 2');

-- So must a column that becomes part of a condition.
\set ratios 'SELECT * FROM (SELECT a, 60 / y.id AS v '
SELECT try(:'c' || :'ratios' || :'pair' || ') s WHERE a < 3');
SELECT try(:'c' || :'ratios' || :'pair' || ') s WHERE v < 3');

-- Under a LIMIT, stock computes the statement's own columns for all rows only if it sorts
-- them last.  Here it follows an index, and stops before id 6.
\set first ' SELECT 6 / (f.id - 6) FROM few f JOIN c x USING (id) JOIN c y USING (id) WHERE x.k < 3 AND y.k < 3 ORDER BY '
SET enable_sort = off;
SELECT try(:'c' || :'first' || 'f.id LIMIT 1');
RESET enable_sort;
SELECT try(:'c' || replace(:'first', '- 6', '- 7') || 'x.a, x.id LIMIT 1');

-- The same goes for a recursion, whose depth is taken not to overflow.
\set walk 'WITH RECURSIVE c (root, depth, v) AS (SELECT id, 0, 0 FROM other UNION ALL SELECT root, depth + 1, '
\set reader ' FROM c WHERE depth < 2) SELECT max(v) FROM c JOIN t ON t.a = c.depth WHERE root = 1'
CALL observe($$verdict(query, 'recursion')$$);
SELECT try(:'walk' || 'root' || :'reader');
SELECT try(:'walk' || '6 / root' || :'reader');

SET client_min_messages = warning;
DROP SCHEMA narrowing_errors CASCADE;
