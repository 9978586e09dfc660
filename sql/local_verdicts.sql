-- A hazard withholds only the changes that can affect it.
\set test local_verdicts
\i test/prologue.sql
SET shared_cte.debug_ignore_costs = on;
SET shared_cte.enable_fusion = off;
SET shared_cte.enable_parallel = off;

CREATE TABLE t (id int PRIMARY KEY, k int, n numeric, f float8, day date, txt text);
INSERT INTO t SELECT i, i % 7, i / 4.0, i / 8.0, date '2023-12-01' + i, i FROM generate_series(1, 300) i;
CREATE TABLE other AS SELECT generate_series(1, 6) AS id;
ANALYZE t, other;

-- Is c inlined for the join, if the statement has this part too?
CREATE FUNCTION statement(form text, part text) RETURNS text LANGUAGE sql AS $$
    SELECT 'WITH RECURSIVE c AS (TABLE t), r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 5) ' ||
           format(form, 'SELECT count(*) FROM c a JOIN c b ON b.id = a.k WHERE a.id = 9', part)
$$;
CREATE TABLE parts (part text);
INSERT INTO parts VALUES
    ($$SELECT length(string_agg(a.txt, ',')) FROM t a JOIN other USING (id)$$),
    ('SELECT count(*) FROM t JOIN other USING (id) WHERE k * 100 > 200'),
    ('SELECT count(*) FROM r JOIN other ON id = n'),
    ('SELECT count(*) FROM t JOIN other USING (id) WHERE counted(k) > 2');

-- It is, beside another subquery or another arm.  Not if both are in one join.
SELECT tried(statement('SELECT (%s), (%s)', part), '^inlining'),
       tried(statement('%s UNION ALL %s', part), '^inlining'),
       tried(statement('SELECT count(*) FROM (%s) x (n) JOIN (%s) y (n) USING (n)', part), '^inlining')
FROM parts;

-- Only the CTE whose rows reach the hazard is left alone, by every kind of change.
\set two 'WITH c AS (TABLE t), d AS (TABLE t) SELECT (SELECT count(a.k) FROM c a JOIN c b USING (id) WHERE id < 9), (SELECT count(a.k) FROM d a JOIN d b USING (id), other o WHERE a.id < 9 AND b.id < 9 AND o.id = a.k AND a.id * 100 > 1)'
SET shared_cte.enable_reuse = off;
SET shared_cte.enable_lookup = off;
SELECT same_as_stock(:'two'), applied(:'two');
SET shared_cte.enable_inlining = off;
SELECT same_as_stock(:'two'), applied(:'two');
SELECT code, culprit FROM shared_cte_reasons(:'two') WHERE cte = 'd' AND optimization = 'pushdown';
RESET shared_cte.enable_inlining;
RESET shared_cte.enable_lookup;

-- A producer that every plan reads to its end may do anything.
SELECT tried('WITH c AS (TABLE t), m AS MATERIALIZED (SELECT t.id FROM t JOIN other USING (id) WHERE 60 / t.id > counted(9))
              SELECT count(*) FROM m ' || join_, '^inlining')
FROM unnest(ARRAY['LEFT JOIN (c a JOIN c b USING (id)) USING (id)', 'JOIN (c a JOIN c b USING (id)) USING (id)']) join_;

-- The column of a merged subquery is computed for the rows that come out of the joins.
SELECT tried('WITH c AS (TABLE t), v AS (SELECT id, txt::int AS number FROM t)
              SELECT sum(number) FROM v JOIN c a USING (id) JOIN c b USING (id) WHERE ' || test, '^inlining')
FROM unnest(ARRAY['id < 9', 'number < 9']) test;

-- All rewrites know which of these cannot fail.  The last of each kind can.
CREATE FUNCTION testing(condition text) RETURNS text LANGUAGE sql AS $$
    SELECT tried('WITH c AS (TABLE t) SELECT count(*) FROM c a JOIN c b USING (id), other o
                  WHERE o.id = a.id AND ' || condition, '^inlining')
$$;
SELECT condition, testing(condition) FROM unnest(ARRAY[
    'a.n / nullif(b.k, 0) > 0', 'CASE WHEN b.k > 0 THEN a.k / b.k END > 0', 'CASE b.k WHEN 0 THEN 0 ELSE a.k % b.k END = 0',
    'CASE WHEN b.k <> 0 THEN a.k / b.k END > 0',
    'a.k::int8 * 100 > 200', 'length(a.txt) + 1 = 2', 'a.k * 100 > 200',
    'a.id IN (SELECT g FROM generate_series(1, 9, 2) g)',
    $$a.day IN (SELECT g FROM generate_series(timestamp '2023-12-01', '2023-12-04', '1 day') g)$$,
    'a.id IN (SELECT g FROM generate_series(1, 9, o.id) g)']) condition;

-- A year has one way of being written, and the least of two equal numbers may be either.
SELECT tried(format('WITH c AS (TABLE t) SELECT %s FROM c a JOIN c b USING (id) WHERE id < 9 %s', columns, grouping), '^inlining')
FROM (VALUES ('extract(year FROM a.day), count(*)', 'GROUP BY 1'), ('min(a.n), max(a.f)', ''),
             ('extract(epoch FROM a.day), count(*)', 'GROUP BY 1')) v (columns, grouping);

-- With its estimates, a join would reach a row that makes each of these fail.  From 17,
-- stock has such estimates itself, so the outcome is compared but not shown.
CREATE TABLE many (id int PRIMARY KEY, k int, n numeric, txt text, tags int[]);
INSERT INTO many SELECT i, i % 7, i % 7, i, CASE WHEN i % 7 > 0 THEN ARRAY[i] END FROM generate_series(1, 20000) i;
CREATE TABLE indexed (id int PRIMARY KEY, k int);
INSERT INTO indexed SELECT i, i FROM generate_series(1, 50000) i;
ANALYZE many, indexed;
CREATE FUNCTION ratio(a numeric, b numeric) RETURNS numeric LANGUAGE sql IMMUTABLE AS 'SELECT a / b';
SELECT kind, tried('WITH c AS MATERIALIZED (TABLE many) SELECT count(*) FROM ' || rest, '^estimates') ~ 'left alone'
FROM (VALUES
    ('index key', 'c a JOIN indexed b ON b.k = a.k WHERE b.id > 50000 / a.k AND a.id = 7'),
    ('part of an OR', $$c a JOIN other b ON b.id = a.k
        WHERE (6 / a.k = 1 AND b.id = 6) OR (a.k <> ALL ('{0,1,2,3,4,5}') AND b.id = 3)$$),
    ('merged column', '(SELECT k, 6 / k AS y FROM c) s JOIN other b ON b.id = s.k JOIN other o ON o.id = s.y')
) v (kind, rest);

-- These have one place in every plan.
SELECT tried('WITH c AS MATERIALIZED (TABLE many) SELECT count(*) FROM c a JOIN indexed b ON b.k = a.k WHERE ' || test, '^estimates')
FROM unnest(ARRAY['b.id / a.k > 0', 'a.k = 0 OR b.id / a.k > 0', 'b.id * 2 > a.k']) test;

-- Core orders conditions by what they cost once it has simplified them.
RESET shared_cte.debug_ignore_costs;
SELECT tried('WITH c AS (SELECT id, max(n) AS n, max(txt) AS txt FROM many GROUP BY id)
              SELECT count(*) FROM c a JOIN c b ON lower(a.txt) = b.txt WHERE a.id = 1 AND b.id = 7 AND ' || test, '^pushdown') ~ 'left alone'
FROM unnest(ARRAY['a.n / b.n > 0', 'ratio(a.n, b.n) > 0.0']) test;
SET shared_cte.debug_ignore_costs = on;

-- What a subquery costs is not known before it is planned.
SELECT same_as_stock('WITH c AS (TABLE t) SELECT count(*) FROM c a JOIN c b USING (id)
                      WHERE a.id / b.id > 0 AND a.k > (SELECT min(id) FROM other)');

-- One row is enough for an array of arrays to fail.
SELECT tried(format('WITH c AS (SELECT m.id FROM many m JOIN other o ON o.id = m.k WHERE m.id < 30)
                     SELECT count(*) FROM c a WHERE cardinality(ARRAY(SELECT %s FROM many WHERE id = a.id)) > 0
                     UNION ALL SELECT count(*) FROM c WHERE id = 2', col), '^inlining')
FROM unnest(ARRAY['tags', 'k']) col;

-- The calls of counted() for a client that takes all rows at once: stock's, and ours.
CREATE FUNCTION calls(query text) RETURNS SETOF bigint LANGUAGE plpgsql AS $$
DECLARE
    start bigint;
    enabled boolean;
BEGIN
    FOREACH enabled IN ARRAY ARRAY[false, true] LOOP
        start := nextval('counted_calls');
        PERFORM set_config('shared_cte.enabled', enabled::text, true);
        EXECUTE query;
        RETURN NEXT nextval('counted_calls') - start - 1;
    END LOOP;
END $$;

-- Copies of c would not run m, which matters unless another reader does.
SELECT ARRAY(SELECT calls(q)), verdict(q, 'inlining')
FROM unnest(ARRAY['', 'UNION ALL SELECT sum(x) FROM m']) arm,
     concat('WITH m AS (SELECT counted(id) AS x FROM other), c AS (SELECT id, (SELECT sum(x) FROM m) FROM t)
             SELECT count(*) FROM c WHERE id = 1 UNION ALL SELECT count(*) FROM c WHERE id = 2 ', arm) q;

-- Copies of c would make a subquery uncorrelated, or two columns the same.
SELECT ARRAY(SELECT calls(q)), tried(q, '^inlining')
FROM unnest(ARRAY['(SELECT counted(zero)), 0 FROM c WHERE id < 9',
                  'counted(id), counted(copy) FROM c WHERE id < 9 ORDER BY 1',
                  'counted(id), copy FROM c WHERE id < 9 ORDER BY 1']) rest,
     format('WITH c AS (SELECT id, id AS copy, 0 AS zero FROM many)
             SELECT * FROM (SELECT %s) s UNION ALL SELECT id, 0 FROM c WHERE id = 3', rest) q;

-- A copy would compute y for the NULLs that the join adds.
SELECT same_as_stock(format('WITH c AS (SELECT id, k * %s AS y FROM many WHERE k < 0)
                             SELECT y FROM other LEFT JOIN c USING (id) UNION ALL SELECT y FROM c WHERE id = 1',
                            $$current_setting('regress.unset')::int$$));

-- Stock sorts, but nested loops would keep the order and stop at the LIMIT.
SELECT calls('WITH c AS (SELECT * FROM indexed WHERE k <= 190)
              SELECT m.id, m.v, a.k, b.k FROM (SELECT id, k, counted(id) AS v FROM many ORDER BY id) m
              LEFT JOIN c a ON a.id = m.id LEFT JOIN c b ON b.id = m.k ORDER BY m.id LIMIT 3000');

-- Here counted() is called after the sort, for the rows that the joins fetch.
SELECT calls('WITH c AS (SELECT * FROM indexed WHERE k <= 190)
              SELECT m.v, a.k, b.k FROM (SELECT id, sum(k) AS n, counted(id) AS v FROM many GROUP BY id ORDER BY sum(k)) m
              LEFT JOIN c a ON a.id = m.id LEFT JOIN c b ON b.id = m.n ORDER BY m.n LIMIT 3000');

-- The first arm may stop early (DISTINCT from 16), so it matters how far the second reads m.
SELECT count(DISTINCT n) = 1
FROM unnest(ARRAY['SELECT DISTINCT k FROM m WHERE k = 3',
                  'SELECT n FROM (SELECT count(k) OVER (ROWS UNBOUNDED PRECEDING) AS n FROM m) s WHERE n <= 3']) arm,
     calls('WITH c AS (SELECT * FROM indexed WHERE k <= 190), m AS (SELECT id, k, counted(id) FROM t) ' || arm ||
           ' UNION ALL SELECT 1 WHERE EXISTS (SELECT FROM m JOIN c a USING (id) JOIN c b ON b.id = a.k)') n
GROUP BY arm;

-- A copy of c would cost more than the call, which would then come first.
CREATE FUNCTION share(k int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN 6 / k; END';
SELECT same_as_stock(format('WITH c AS (SELECT * FROM indexed WHERE id = 1), m AS MATERIALIZED (TABLE t)
                             SELECT count(*) FROM m %s (SELECT count(*) FROM c WHERE c.k = m.k) > 0 AND share(%s) > 0
                             UNION ALL SELECT count(*) FROM c', clause, argument))
FROM (VALUES ('WHERE', 'k'), ('GROUP BY k HAVING', 'max(k)')) v (clause, argument);

-- The scan of a table could test the last condition before a and b are compared.
SELECT tried('WITH c AS MATERIALIZED (TABLE many) SELECT count(*) FROM c a, c b, t
              WHERE a.id = 1 AND b.id < 9 AND a.k <> b.k AND t.id = a.id AND t.k = b.k AND t.id / (a.k - b.k) > 0', '^estimates');

-- Two timestamps equal this time, so the subquery may fail.  No two equal a timestamp.
CREATE TABLE clock (at timestamp PRIMARY KEY, k int);
INSERT INTO clock VALUES ('2024-03-10 02:30', 1), ('2024-03-10 03:30', 2);
SET timezone = 'America/New_York';
SELECT testing(format('(a.k > 0 OR a.k = (SELECT k FROM clock WHERE at = %s %L))', type, '2024-03-10 03:30-04'))
FROM unnest(ARRAY['timestamptz', 'timestamp']) type;
RESET timezone;

-- The order of the rows decides which one is kept.
CREATE TABLE seen (k int PRIMARY KEY, n int);
SELECT outcome(q, true) = outcome(q, false), verdict(q, 'inlining')
FROM concat('WITH RECURSIVE r (n) AS (SELECT 300 UNION ALL SELECT n - 1 FROM r WHERE n > 1),
             c AS (SELECT * FROM indexed WHERE k <= 400)
             INSERT INTO seen SELECT 1, n FROM r LEFT JOIN c a ON a.id = n LEFT JOIN c b ON b.id = a.k
             ON CONFLICT DO NOTHING RETURNING n') q;

-- A LIMIT has no choice among the rows of a join of single rows.
RESET shared_cte.enable_fusion;
SELECT tried(format('SELECT %s FROM (SELECT count(*) AS n FROM t WHERE k = 1) a, (SELECT sum(id) FROM t WHERE k = 2) b LIMIT 1', columns),
             '^fusion')
FROM unnest(ARRAY['*', 'generate_series(1, n)']) columns;
SET shared_cte.enable_fusion = off;

-- Narrowing c could change how far the join reads m, and so which rows are locked.
SET shared_cte.enable_inlining = off;
SELECT tried(format('WITH c AS (TABLE t), m AS MATERIALIZED (SELECT id FROM other %s)
                     SELECT count(*) FROM c a JOIN c b USING (id) JOIN m USING (id) WHERE a.k = 1 AND b.k = 1', locking),
             '^pushdown')
FROM unnest(ARRAY['', 'FOR UPDATE']) locking;

-- From 17, a merge join may leave sorted groups at the first NULL, and never compute the others.
SET enable_hashjoin = off;
SET enable_hashagg = off;
SET enable_nestloop = off;
SELECT same_as_stock(q), (verdict(q, 'pruning') LIKE 'yes%') = (current_setting('server_version_num')::int < 170000)
FROM concat('WITH c AS (SELECT k, txt, max(n), 60 / min(id) AS v FROM t GROUP BY k, txt)
             SELECT sum(a.v + b.v) FROM c a JOIN c b USING (k)') q;
RESET enable_hashjoin;
RESET enable_hashagg;
RESET enable_nestloop;

-- From 16, a window whose partition is fixed stops at its bound, and need not read all of c.
SELECT same_as_stock(q), (verdict(q, 'pruning') LIKE 'yes%') = (test = 'true' OR current_setting('server_version_num')::int < 160000)
FROM unnest(ARRAY['true', 'k = 3']) test,
     format('WITH c AS (SELECT id, k, txt, 60 / id AS v FROM t)
             SELECT sum(v) FROM (SELECT a.k, a.v, row_number() OVER (PARTITION BY a.k ORDER BY id) AS n
                                 FROM c a JOIN c b USING (id)) s WHERE n <= 2 AND %s', test) q;

-- Workers may share a join whose condition every plan tests on the same rows.
RESET shared_cte.enable_parallel;
SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SELECT same_as_stock(q, workers => true),
       (SELECT bool_or(node ->> 'Parallel Aware' = 'true') FROM plan_nodes(q) WHERE kind = 'Hash Join')
FROM unnest(ARRAY['a.id / b.id = 1 IS TRUE', '60 / b.id > 0']) test,
     format('WITH c AS (TABLE t) SELECT count(*) FROM c a JOIN c b USING (k) WHERE %s', test) q;

-- A Gather would run the subquery, whose value no row needs, so c stays.  The second
-- cannot fail.
RESET shared_cte.enable_inlining;
SET min_parallel_table_scan_size = 0;
SELECT same_as_stock(q, workers => true), (SELECT bool_or(node ->> 'Subplan Name' = 'CTE c') FROM plan_nodes(q))
FROM unnest(ARRAY['k', 'max(k)']) col,
     format('WITH c AS (TABLE many)
             SELECT (SELECT sum(coalesce(k, (SELECT %s FROM t))) FROM c), (SELECT count(*) FROM c WHERE id > 0)', col) q;

-- In a copy of c, this one would no longer be correlated, and would run and fail.
SET shared_cte.enable_parallel = off;
SELECT calls('WITH c AS (SELECT id, k, 0 AS zero FROM many)
              SELECT (SELECT sum(coalesce(k, (SELECT k FROM t WHERE id > zero))) FROM c),
                     (SELECT count(*) FROM c WHERE id > 0)');

SET client_min_messages = warning;
DROP SCHEMA local_verdicts CASCADE;
