-- A statement is planned in another way only if every plan reads what may fail equally far.
\set test partial_reads
\i test/prologue.sql
SET shared_cte.debug_ignore_costs = on;

CREATE TABLE t (id int PRIMARY KEY, k int, a int);
INSERT INTO t SELECT i, i % 5, i % 6 FROM generate_series(1, 30) i;
CREATE TABLE other AS SELECT generate_series(1, 6) AS id;
CREATE TABLE target (id int);
ANALYZE t, other;

-- Is c inlined, in a statement whose sort may change the plan of this query over r, whose column may fail?
SET shared_cte.enable_pushdown = off;
SET shared_cte.enable_pruning = off;
CREATE FUNCTION beside(query text, r text DEFAULT 'MATERIALIZED (SELECT id, 60 / id AS x FROM t)')
RETURNS text LANGUAGE sql AS $$
    SELECT tried(format('WITH c AS (TABLE t), r AS %s
                         SELECT id FROM c a JOIN c b USING (id) WHERE id = 1 UNION ALL (%s) ORDER BY 1', r, query),
                 '^inlining')
$$;

-- These read all of r, or none.
SELECT beside('SELECT x FROM r'), beside('SELECT (SELECT max(x) FROM r) FROM other');
SELECT beside('SELECT (EXISTS (SELECT max(x) FROM r))::int');

-- These need not.
SELECT beside('SELECT x FROM r, other');
SELECT beside('SELECT x FROM r WHERE id IN (TABLE other)');
SELECT beside('(TABLE other EXCEPT SELECT x FROM r) UNION TABLE other');
SELECT beside('SELECT max(x) FROM r WHERE false UNION ALL SELECT x FROM r, other');
SELECT beside('SELECT id FROM other WHERE id = (SELECT max(x) FROM r)');
SELECT beside('SELECT y FROM other, (SELECT (SELECT max(x) FROM r) AS y FROM t) s');
SELECT beside('SELECT x FROM r UNION ALL SELECT x FROM r, other', 'NOT MATERIALIZED (SELECT id, 60 / id AS x FROM t)');
SELECT tried('WITH c AS (TABLE t) SELECT id FROM c a JOIN c b USING (id) UNION ALL
              (SELECT 60 / id FROM t ORDER BY id LIMIT 2) ORDER BY 1 LIMIT 1', '^inlining');

-- MERGE joins its source to a table that FROM does not list.
SELECT verdict(format('WITH c AS (TABLE t), r AS MATERIALIZED (SELECT 60 / id AS x FROM c a JOIN c b USING (id)) %s', s), 'inlining')
FROM unnest(ARRAY['INSERT INTO target SELECT x FROM r',
                  'MERGE INTO target USING r ON id = 1 WHEN MATCHED THEN UPDATE SET id = x']) s;

-- A condition that may fail is harmless on a query's only table, if that is read in full.
\set c 'WITH c AS (TABLE t) '
SELECT tried(:'c' || 'SELECT (SELECT count(*) FROM c a JOIN c b USING (id)) FROM t WHERE 60 / id > 30', '^inlining');
SELECT tried(:'c' || 'SELECT FROM t WHERE 60 / id > 30 AND id IN (SELECT id FROM c a JOIN c b USING (id))', '^inlining');
SELECT tried(:'c' || 'SELECT FROM t WHERE 60 / id > 30 AND id < (SELECT count(*) FROM c a JOIN c b USING (id))', '^inlining');
SELECT beside('SELECT x FROM r', '(SELECT id AS x FROM t WHERE 60 / id > 30)');

-- Another plan would lock other rows.
SELECT tried(:'c' || 'SELECT t.id FROM t JOIN c a USING (id) JOIN c b USING (id) FOR UPDATE OF t', '^inlining');

-- A column that may fail must not become part of a condition, by whatever route.
\set failing 'WITH c AS (SELECT id, 60 / k AS x FROM t JOIN other USING (id) WHERE id <> 5) SELECT count(x) FROM c UNION ALL '
SELECT tried(:'failing' || 'SELECT count(x) FROM c', '^inlining');
SELECT verdict(:'failing' || 'SELECT count(*) FROM c GROUP BY x HAVING x > 0', 'inlining');
SELECT verdict(:'failing' || 'SELECT count(*) FROM (SELECT x FROM c UNION ALL TABLE other) u WHERE x > 0', 'inlining');
SELECT verdict(:'failing' || 'SELECT count(*) FROM (c JOIN other USING (id)) j WHERE j IS NULL', 'inlining');
SELECT verdict('WITH c AS (SELECT id, (SELECT count(*) FROM (SELECT min(60 / id) FROM t) s) AS x FROM t)
                SELECT id FROM c WHERE x = 1 UNION ALL SELECT id FROM c', 'inlining');
SELECT verdict('WITH r AS MATERIALIZED (SELECT 60 / id AS y FROM t), c AS (SELECT id, (SELECT count(*) FROM r) AS x FROM t)
                SELECT id FROM c WHERE x = 1 UNION ALL SELECT id FROM c', 'inlining');
SELECT verdict(:'failing' || 'SELECT count(x) FROM other LEFT JOIN c USING (id)', 'inlining');

-- Only a plain CTE is merged into its readers, and so computes its columns after their joins.
SELECT clause, tried(format('WITH c AS (SELECT id, 60 / id AS x %s)
                             SELECT a.x, b.x FROM other JOIN c a USING (id) JOIN c b USING (id)', clause), '^inlining')
FROM unnest(ARRAY['FROM t', 'FROM t GROUP BY id', 'FROM t ORDER BY id', 'FROM t ORDER BY id OFFSET 1',
                  ', rank() OVER () FROM t', ', unnest(ARRAY[1]) FROM t']) clause;
SELECT tried('WITH c AS (SELECT DISTINCT id, 60 / id AS x FROM t)
              SELECT a.x, b.x FROM other JOIN c a USING (id) JOIN c b USING (id)', '^inlining');

-- Narrowing asks the same, but knows that a CTE that is joined only to itself is read in full.
RESET shared_cte.enable_pushdown;
SET shared_cte.enable_inlining = off;
CREATE FUNCTION narrowed(query text, body text DEFAULT 'SELECT id, k, a, 6 / (a + 1) AS v FROM t')
RETURNS text LANGUAGE sql AS $$
    SELECT tried(format('WITH c AS (%s) %s', body, query), '^pushdown')
$$;
\set pair 'FROM c x JOIN c y USING (a) WHERE x.k = 1 AND y.k = 2'
SELECT narrowed('SELECT x.v ' || :'pair');
SELECT narrowed('SELECT x.v FROM other JOIN c x USING (id) JOIN c y USING (a) WHERE x.k = 1 AND y.k = 2');
SELECT narrowed('TABLE other INTERSECT SELECT x.v ' || :'pair');
SELECT verdict('WITH c AS (SELECT id, k, a, 6 / (a + 1) AS v FROM t) MERGE INTO target USING (SELECT x.v ' || :'pair' || ') s
                ON id = 1 WHEN MATCHED THEN UPDATE SET id = v', 'pushdown');
SELECT narrowed('SELECT v, (SELECT max(x.v) ' || :'pair' || ') FROM c JOIN other USING (id) WHERE k = 1');
SELECT narrowed('SELECT max(v) FROM c WHERE k = 1 AND false UNION ALL SELECT v FROM c JOIN other USING (id) WHERE k = 1');
\set plain 'SELECT id, k, a FROM t'
SELECT narrowed(', d AS NOT MATERIALIZED (SELECT a, 60 / id AS v FROM c WHERE k = 1)
                 SELECT x.v FROM d x JOIN d y USING (a) UNION ALL SELECT id FROM c WHERE k = 2', :'plain');
SELECT tried('WITH RECURSIVE c (k, v) AS (SELECT k, 60 / id FROM t UNION SELECT k, v FROM c) SELECT v FROM c WHERE k = 1', 'filters_pushed .*anchor');

-- An input that may fail has to be the only one of a level that is read in full.
\set series 'SELECT g AS id, g % 5 AS k, g % 6 AS a FROM generate_series(1, 30, abs(1)) g'
SELECT narrowed('SELECT a ' || :'pair', :'series');
SELECT narrowed('SELECT a ' || :'pair', :'series' || ', other');
SELECT narrowed('SELECT a ' || :'pair', :'series' || ' WHERE g IN (TABLE other)');
SELECT narrowed('SELECT a FROM c x JOIN c y USING (a), other WHERE x.k = 1 AND y.k = 2', :'series');

-- A condition that may fail has to be tested last.
SELECT narrowed('SELECT a ' || :'pair' || ' AND x.id / y.id < 2', :'plain');
SELECT narrowed('SELECT a ' || :'pair' || ' AND x.id / y.id < 2 AND a IN (TABLE other)', :'plain');
SELECT narrowed('SELECT x.a FROM c x LEFT JOIN c y ON y.k = 2 AND x.id / y.id < 2 WHERE x.k = 1', :'plain');
SELECT narrowed('SELECT a ' || :'pair', :'plain' || ' WHERE 60 / id > 0 AND id IN (1, 2, 3, 4, 5, 6, 7, 8)');

-- A join's column that may fail must not be tested further up, by whatever route.
\set ratios '(SELECT a, 60 / y.id AS v ' :pair ') s'
SELECT narrowed('SELECT v FROM ' || :'ratios', :'plain');
SELECT narrowed('SELECT v FROM ' || :'ratios' || ' GROUP BY v HAVING v < 3', :'plain');
SELECT narrowed('SELECT w FROM (SELECT v AS w FROM ' || :'ratios' || ') u WHERE w < 3', :'plain');
SELECT narrowed('SELECT v FROM (SELECT v FROM ' || :'ratios' || ' UNION ALL TABLE other) u WHERE v < 3', :'plain');
SELECT narrowed(', d AS NOT MATERIALIZED (SELECT v FROM ' || :'ratios' || ')
                 TABLE d UNION ALL SELECT v FROM d WHERE v < 3', :'plain');
SELECT narrowed('SELECT v FROM (SELECT (SELECT id FROM other WHERE id = y.k) AS v ' || :'pair' || ') s WHERE v < 3', :'plain');
SELECT narrowed('SELECT w FROM (SELECT 60 / y.id AS w, 60 / y.id IN (TABLE other) AS v ' || :'pair' || ') s WHERE v', :'plain');
SELECT narrowed('SELECT v FROM (SELECT 60 / id AS v FROM (SELECT x.id ' || :'pair' || ' UNION ALL TABLE other) u) s
                 WHERE v < 3', :'plain');

-- Only the statement's own ORDER BY is sure to have its columns computed for all rows.
SELECT narrowed('SELECT 60 / x.id ' || :'pair' || ' ORDER BY x.id LIMIT 1', :'plain');
SELECT narrowed('SELECT 60 / (x.k + 1) ' || :'pair' || ' LIMIT 1', :'plain');
SELECT narrowed('SELECT v FROM other, (SELECT 60 / x.id AS v ' || :'pair' || ' ORDER BY a) s', :'plain');
SELECT narrowed('SELECT x.v ' || :'pair' || ' ORDER BY a, x.id OFFSET 1');
SELECT narrowed('SELECT 60 / count(*) ' || :'pair' || ' GROUP BY a LIMIT 9', :'plain');
SELECT narrowed('SELECT x.v ' || :'pair' || ' ORDER BY x.v LIMIT 1');
SELECT narrowed('SELECT x.v ' || :'pair' || ' ORDER BY x.v LIMIT 0');

-- A bound on a rank or a depth changes the estimates too.
\set joined 'SELECT v FROM c JOIN other USING (id) WHERE n <= 2'
SELECT narrowed(:'joined' || ' UNION ALL ' || :'joined', format('SELECT id, %s AS v, rank() OVER (ORDER BY id) AS n FROM t', v))
FROM unnest(ARRAY['id', '60 / id']) v;
SELECT tried(format('WITH RECURSIVE c (id, n, v) AS (SELECT id, 0, 0 FROM t UNION ALL SELECT id, n + 1, %s FROM c WHERE n < 5) %s',
                    v, :'joined'), 'depth_bounded')
FROM unnest(ARRAY['id', '60 / id']) v;

-- A Sort that only our estimates bring about does not show that stock computes every row.
CREATE TABLE large AS SELECT i AS id FROM generate_series(1, 15000) i ORDER BY hashint4(i);
ANALYZE large;
\set sorted 'WITH c AS (TABLE large) SELECT id, 6 / (id - 38) FROM large l WHERE id < 45 AND EXISTS (SELECT FROM c, c d WHERE c.id = l.id AND d.id = c.id) ORDER BY 1'
SELECT format('CREATE FUNCTION first_sorted(OUT first record) LANGUAGE plpgsql AS %L',
              'BEGIN ' || :'sorted' || ' INTO first; END') \gexec
SELECT same_as_stock('SELECT first_sorted()::text') IS NOT NULL, tried(:'sorted', '^inlining');

-- A SEARCH or CYCLE clause is no constant to be tried.
SELECT same_as_stock(format('WITH c AS (SELECT * FROM (WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT id FROM r JOIN t ON a = n AND id > n) %s
                                                       SELECT max(n) AS n, min(n) FROM r) s ORDER BY 1, 2 LIMIT 5)
                             SELECT n FROM c', clause))
FROM unnest(ARRAY['SEARCH DEPTH FIRST BY n SET place', 'CYCLE n SET seen USING path']) clause;

SET client_min_messages = warning;
DROP SCHEMA partial_reads CASCADE;
