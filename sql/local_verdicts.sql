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
SELECT same_as_stock(:'two'), applied(:'two');
SET shared_cte.enable_inlining = off;
SELECT same_as_stock(:'two'), applied(:'two');
SELECT code, culprit FROM shared_cte_reasons(:'two') WHERE cte = 'd' AND optimization = 'pushdown';
RESET shared_cte.enable_inlining;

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

-- Workers may share a join whose condition every plan tests on the same rows.
SET shared_cte.enable_inlining = off;
RESET shared_cte.enable_parallel;
SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SELECT same_as_stock(q, workers => true),
       (SELECT bool_or(node ->> 'Parallel Aware' = 'true') FROM plan_nodes(q) WHERE kind = 'Hash Join')
FROM unnest(ARRAY['a.id / b.id = 1 IS TRUE', '60 / b.id > 0']) test,
     format('WITH c AS (TABLE t) SELECT count(*) FROM c a JOIN c b USING (k) WHERE %s', test) q;

SET client_min_messages = warning;
DROP SCHEMA local_verdicts CASCADE;
