-- Joins with a recursion's rows probe an index for few rows, and hash for many.
\set test recursion_joins
\i test/prologue.sql
SET shared_cte.enable_inlining = off;
SET shared_cte.enable_pruning = off;
SET shared_cte.enable_estimates = off;
SET max_parallel_workers_per_gather = 0;

-- Nearly all units hang under three hubs, so core expects any subtree to be
-- large.  The last six make a small one.
CREATE TABLE unit (id int PRIMARY KEY, parent int, name text);
INSERT INTO unit
SELECT g, CASE WHEN g = 1 THEN NULL WHEN g <= 4 THEN 1 WHEN g <= 11995 THEN 2 + g % 3
               ELSE 11995 + (g - 11996) / 2 END, 'unit ' || g
FROM generate_series(1, 12000) g;
CREATE INDEX unit_parent ON unit (parent);
CREATE TABLE expense (unit int, serial int, cents int, PRIMARY KEY (unit, serial));
INSERT INTO expense SELECT g / 2, g % 2, g % 97 FROM generate_series(2, 24001) g;

-- Here core expects a small subtree.
CREATE TABLE node (id int PRIMARY KEY, parent int);
INSERT INTO node SELECT g, nullif(g / 2, 0) FROM generate_series(1, 16383) g;
CREATE INDEX ON node (parent);
ANALYZE unit, expense, node;

CREATE FUNCTION below(tree text, root text, reader text DEFAULT 'SELECT count(*) FROM r')
RETURNS text LANGUAGE sql AS $$
    SELECT format('WITH RECURSIVE r (id) AS (SELECT %s UNION ALL '
                  'SELECT c.id FROM r JOIN %s c ON c.parent = r.id) %s', root, tree, reader)
$$;

-- Each adaptive join's strategies that were used, whatever the order of the joins.
CREATE FUNCTION used(query text) RETURNS text LANGUAGE sql AS $$
    SELECT string_agg(strategies, ', ' ORDER BY strategies COLLATE "C")
    FROM plan_nodes(query, true),
         LATERAL (SELECT string_agg(s, '+') FROM jsonb_array_elements_text(node -> 'Strategies') s
                  WHERE (node ->> ('Rows Joined by ' || s))::int > 0) u (strategies)
    WHERE kind = 'SharedCteAdaptiveJoin'
$$;

CALL observe($$rows_read(query) < 100$$, $$used(query)$$);

-- One prepared plan serves a small subtree and the whole tree.
SET plan_cache_mode = force_generic_plan;
\set costs 'SELECT count(*), sum(cents) FROM r JOIN expense ON unit = r.id'
SELECT format('PREPARE costs (int) AS %s', below('unit', '$1', :'costs')) AS statement \gset
:statement;
EXECUTE costs(11995);
SELECT rows_read('EXECUTE costs(11995)') < 100 AS reads_little, used('EXECUTE costs(11995)');
EXECUTE costs(1);
SELECT used('EXECUTE costs(1)');
RESET plan_cache_mode;

-- The plan is dropped with the index that only we chose.
BEGIN;
DROP INDEX unit_parent;
EXECUTE costs(11995);
ROLLBACK;

-- Where core probes, a large frontier switches to a hash of the table, or of the
-- frontier if the table does not fit in memory.
SET random_page_cost = 1;
SELECT try(below('node', '5000'));
SELECT try(below('node', '1'));
SET work_mem = '256kB';
SET hash_mem_multiplier = 1;
SELECT try(below('node', '1'));
RESET work_mem;
RESET hash_mem_multiplier;
RESET random_page_cost;

-- Outer, semi and anti joins with the result, and a join of two tables.
SELECT try(below('unit', '11995', reader)) FROM unnest(ARRAY[
    'SELECT count(*), count(cents) FROM r LEFT JOIN expense ON unit = r.id + 3',
    'SELECT count(*) FROM r WHERE NOT EXISTS (SELECT FROM expense WHERE unit = r.id + 3)',
    'SELECT count(*) FROM r WHERE EXISTS (SELECT FROM expense WHERE unit = r.id + 3 AND cents <> r.id)'
]) reader;
SET join_collapse_limit = 1;
SELECT try(below('(SELECT n.id, u.parent FROM unit u JOIN node n USING (id))', '11995'));
RESET join_collapse_limit;

-- Partitions, and indexes that are partial or on an expression.
CREATE TABLE part (id int, parent int) PARTITION BY HASH (id);
CREATE TABLE part0 PARTITION OF part FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE part1 PARTITION OF part FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO part SELECT id, parent FROM unit;
CREATE INDEX ON part (parent);
CREATE TABLE odd AS SELECT id, parent, parent::text AS label FROM unit;
CREATE INDEX ON odd (parent) WHERE id % 2 = 0;
CREATE INDEX ON odd ((label::int));
ANALYZE part, odd;
SET random_page_cost = 1000;
SELECT try(below(tree, '11995')) FROM unnest(ARRAY[
    'part', '(SELECT * FROM odd WHERE id % 2 = 0)', 'odd', '(SELECT id, label::int AS parent FROM odd)'
]) tree;

-- A key that might raise an error is not computed ahead of the table's filter.
SELECT same_as_stock(q), used(q) FROM below('unit', '11995',
    'SELECT count(*) FROM r LEFT JOIN expense ON unit = 24000 / (r.id - 11000)') q;

-- The recursion does not run if core would find the table empty first.
SELECT same_as_stock(q), applied(q) ~ 'recursion' AS applied FROM below('unit', '11995', $$
    SELECT count(*) FROM r JOIN expense ON unit = r.id
    WHERE 1 / (r.id - 11996) < 5 AND cents + serial < 0$$) q;
RESET random_page_cost;

-- A merge join's order is kept through a switch, and a longer order prevents one.
SET enable_hashjoin = off;
SET enable_hashagg = off;
SET random_page_cost = 1;
SET cpu_index_tuple_cost = 0;
SET shared_cte.debug_ignore_costs = on;
SELECT outcome(q, true) = outcome(q, false) AS same_order, used(q)
FROM unnest(ARRAY[
    'SELECT unit, sum(cents) FROM r JOIN expense ON unit = r.id GROUP BY 1 ORDER BY 1',
    'SELECT unit, serial FROM r JOIN expense ON unit = r.id ORDER BY 1, 2'
]) reader, below('unit', 'unnest(ARRAY[11995, 11995, 11996])', reader) q;
RESET enable_hashjoin;
RESET enable_hashagg;
RESET random_page_cost;
RESET cpu_index_tuple_cost;
RESET shared_cte.debug_ignore_costs;

-- So is the order that a recursive term asks for.
SET enable_hashjoin = off;
SET enable_nestloop = off;
SET enable_sort = off;
SET shared_cte.debug_ignore_costs = on;
SELECT outcome(q, true) = outcome(q, false) AS same_order, used(q) FROM (VALUES ($$
    WITH RECURSIVE r (id) AS (
        VALUES (3000), (1100), (2000), (1500)
        UNION ALL
        (SELECT c.id FROM r JOIN node c ON c.parent = r.id ORDER BY c.parent))
    SELECT id / 2 FROM r$$)) v (q);
RESET enable_hashjoin;
RESET enable_nestloop;
RESET enable_sort;
RESET shared_cte.debug_ignore_costs;

-- Where core probes, a filter that might raise an error sees only the matching rows.
SET random_page_cost = 1;
SELECT try(below('(SELECT * FROM node WHERE 9 / (id - 3) < 10)', '2'));
RESET random_page_cost;

-- A partial index that core probes stands for a condition, which no other strategy has.
CREATE TABLE twig AS SELECT * FROM node WHERE id < 2000;
CREATE INDEX ON twig (parent) WHERE id % 5 <> 0;
ANALYZE twig;
SET random_page_cost = 0.1;
SET enable_hashjoin = off;
SET enable_mergejoin = off;
SET enable_bitmapscan = off;
SET enable_seqscan = off;
SET shared_cte.debug_ignore_costs = on;
SELECT same_as_stock(q), node ->> 'Index Cond' AS probe
FROM below('(SELECT * FROM twig WHERE id % 5 <> 0)', '1') q, plan_nodes(q) WHERE kind = 'Index Scan';
RESET random_page_cost;
RESET enable_bitmapscan;
RESET enable_seqscan;
RESET enable_mergejoin;

-- A merge join stops at the end of the table, before a row that raises an error.
SET enable_nestloop = off;
SELECT same_as_stock(q), verdict(q, 'recursion', 'r') FROM below('unit', '11995', $$
    SELECT count(x) FROM (SELECT id, 1 / (id - 12000) AS x
                          FROM (SELECT * FROM r ORDER BY id OFFSET 0) o ORDER BY id OFFSET 0) s
    JOIN expense ON unit = id AND unit < 11996$$) q;
RESET enable_hashjoin;
RESET enable_nestloop;
RESET shared_cte.debug_ignore_costs;

-- EXPLAIN can name what passes through a join: fields of records, aggregates, parameters.
SET shared_cte.debug_ignore_costs = on;
SELECT same_as_stock(q), count(*) FILTER (WHERE line LIKE '%SharedCteAdaptiveJoin%') AS joins
FROM (VALUES ($$
    WITH RECURSIVE r (id) AS (SELECT 11995 UNION ALL SELECT c.id FROM r JOIN unit c ON c.parent = r.id)
        SEARCH BREADTH FIRST BY id SET place
    SELECT place, cents FROM r JOIN expense ON unit = id$$), (below('unit', '11995', $$
    SELECT n, cents FROM (SELECT id, count(*) + (SELECT 1) AS n FROM r GROUP BY id) s
    JOIN expense ON unit = id$$))) v (q), unnest(outcome('EXPLAIN (VERBOSE) ' || q, true)) line
GROUP BY q ORDER BY joins;
RESET shared_cte.debug_ignore_costs;

-- Row security hides rows from a probe too.
CREATE ROLE regress_recursion_reader;
GRANT USAGE ON SCHEMA recursion_joins TO regress_recursion_reader;
GRANT SELECT ON unit TO regress_recursion_reader;
ALTER TABLE unit ENABLE ROW LEVEL SECURITY;
CREATE POLICY not_secret ON unit USING (id <> 11997);
SET ROLE regress_recursion_reader;
SELECT try(below('unit', '11995'));
RESET ROLE;

-- The result may drive an UPDATE, and a cursor may go back over it.
BEGIN;
SELECT below('unit', '11995', 'UPDATE expense SET cents = -1 FROM r WHERE unit = r.id') AS statement \gset
SELECT used(:'statement');
SELECT min(unit), count(*) FROM expense WHERE cents = -1;
SELECT format('DECLARE c SCROLL CURSOR FOR %s', below('unit', '11995', 'SELECT * FROM r')) AS statement \gset
:statement;
MOVE 2 FROM c;
SAVEPOINT s;
MOVE 3 FROM c;
ROLLBACK TO s;
FETCH FIRST FROM c;
MOVE ALL FROM c;
ROLLBACK;

-- Only costs that do not rest on the recursion's estimate count toward JIT.
CREATE FUNCTION compiles(query text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
    RETURN plan -> 0 ? 'JIT';
END $$;
SET jit = on;
SET jit_above_cost = 1000;
SELECT compiles(below('unit', '11995', :'costs')) AS for_a_guess,
       compiles(below('unit', '11995', 'SELECT (SELECT count(*) FROM r), count(*) FROM unit, node'))
           = pg_jit_available() AS for_real_work;
SET shared_cte.enable_recursion = off;
SELECT compiles(below('unit', '11995', :'costs')) = pg_jit_available() AS without_us;

SET client_min_messages = warning;
DROP SCHEMA recursion_joins CASCADE;
DROP ROLE regress_recursion_reader;
