-- All the memory that stock would not use comes from one budget for the statement.
\set test memory_budget
\i test/prologue.sql
CALL keep_stock_plans();

-- The budget is 1024 kB, and 768 kB of it can go to anything large.
SET work_mem = '256kB';
SET hash_mem_multiplier = 1;

-- The sum of some keys over a statement's nodes of one kind, and how many have any.
CREATE FUNCTION total(query text, of_kind text, VARIADIC keys text[], OUT amount bigint, OUT nodes bigint)
LANGUAGE sql AS $$
    SELECT sum(n), count(*) FILTER (WHERE n > 0)
    FROM plan_nodes(query, true), LATERAL (SELECT sum((node ->> key)::int) FROM unnest(keys) key) s (n)
    WHERE kind = 'SharedCte' || of_kind
$$;
CREATE FUNCTION times(n int, pattern text, separator text) RETURNS text
RETURN (SELECT string_agg(format(pattern, i), separator ORDER BY i) FROM generate_series(1, n) i);

-- What some memory contexts hold when the statement returns its first row.
CREATE FUNCTION kilobytes_held(query text, pattern text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    c refcursor;
    held bigint;
BEGIN
    OPEN c NO SCROLL FOR EXECUTE query;
    MOVE c;
    held := (SELECT sum(used_bytes) / 1024 FROM pg_backend_memory_contexts WHERE name ~ pattern);
    CLOSE c;
    RETURN held;
END $$;

CREATE TABLE part (p int, k int, pad text) PARTITION BY LIST (p);
SELECT times(24, 'CREATE TABLE part%1$s PARTITION OF part FOR VALUES IN (%1$s)', ';') \gexec
INSERT INTO part SELECT 1 + i % 24, i % 1009, md5(i::text) FROM generate_series(1, 72000) i;
CREATE TABLE probe AS SELECT generate_series(1, 30) AS k;
CREATE TABLE item AS SELECT i AS id, i % 3000 AS k FROM generate_series(1, 6000) i;
ANALYZE part, probe, item;

-- Each partition's spool would fit in work_mem.  The first stay in memory, the next
-- spill, and those that cannot even have buffers read their tables as stock does.
\set q 'SELECT sum((SELECT ascii(max(pad)) FROM part WHERE part.k = probe.k)) FROM probe'
SELECT same_as_stock(:'q'), kilobytes_held(:'q', '^shared_cte') BETWEEN 500 AND 1100;
SELECT count(*), bool_or(runs <= 2 AND disk = 0), bool_or(runs <= 2 AND disk > 0), bool_or(runs > 25)
FROM plan_nodes(:'q', true), int4(node -> 'Producer Executions') runs, int4(node -> 'Spool Disk') disk
WHERE kind = 'SharedCteLookup';

-- Spools that stock has too are not held to the budget, but their indexes are.
SET shared_cte.enable_memoize = off;
SELECT 'WITH ' || times(12, 'c%s AS MATERIALIZED (SELECT k FROM item)', ', ')
       || ' SELECT sum(' || times(12, '(SELECT count(*) FROM c%s c WHERE c.k = probe.k)', ' + ') || ') FROM probe' AS q \gset
SELECT same_as_stock(:'q'), (total(:'q', 'Producer', 'Spool Disk')).nodes,
       (total(:'q', 'Producer', 'Spool Memory')).amount > 2000,
       (total(:'q', 'Producer', 'Index Memory')).amount BETWEEN 400 AND 1024,
       (total(:'q', 'Producer', 'Index Disk')).nodes > 0;

-- So are sorted indexes.
SET shared_cte.enable_running = off;
SET shared_cte.debug_ignore_costs = on;
SELECT replace(:'q', 'c.k = probe.k', 'c.k BETWEEN probe.k AND probe.k + 2') AS q \gset
SELECT same_as_stock(:'q'), (total(:'q', 'Reader', 'Range Index Memory')).amount BETWEEN 300 AND 1024;
RESET shared_cte.enable_memoize;

-- And caches, of which each alone would hold all its keys.
SET shared_cte.enable_coalescing = off;
SET shared_cte.enable_lookup = off;
SELECT 'WITH c AS MATERIALIZED (SELECT k FROM probe WHERE k < 3) SELECT sum('
       || times(40, '(SELECT count(*) + %s FROM c WHERE c.k < i.k)', ' + ')
       || ') FROM (SELECT k % 250 AS k FROM item WHERE id <= 1000 OFFSET 0) i' AS q \gset
SELECT same_as_stock(:'q'), (total(:'q', 'Memoize', 'Cache Hits')).nodes > 0,
       (total(:'q', 'Memoize', 'Cache Misses')).amount > 40 * 250,
       kilobytes_held(:'q', '^shared_cte memoize') < 1200;
RESET shared_cte.enable_lookup;
RESET shared_cte.debug_ignore_costs;

-- The spools of repeated subqueries are ours, and so are the copies for workers.
SET shared_cte.debug_ignore_costs = on;
SELECT times(8, 'SELECT count(*) FROM (SELECT id, count(*) FROM item WHERE k <> %1$s GROUP BY id) a
                 JOIN (SELECT id, count(*) FROM item WHERE k <> %1$s GROUP BY id) b USING (id)', ' UNION ALL ') AS q \gset
SELECT same_as_stock(:'q'), amount <= 1024, nodes > 3, (total(:'q', 'Producer', 'Spool Disk')).nodes > 0
FROM total(:'q', 'Producer', 'Spool Memory');

SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SELECT 'WITH ' || times(10, 'c%s AS MATERIALIZED (SELECT k FROM item)', ', ')
       || ' SELECT ' || times(10, '(SELECT sum(k) FROM c%s)', ' + ') AS q \gset
SELECT same_as_stock(:'q', true), amount <= 1024, nodes > 3, (total(:'q', 'ParallelReader', 'Published Disk')).nodes > 0
FROM total(:'q', 'ParallelReader', 'Published Memory');
SET max_parallel_workers_per_gather = 0;
RESET shared_cte.debug_ignore_costs;

-- A rescan gives memory back: the twentieth index has as much room as the first.
\set q 'SELECT sum((WITH c AS MATERIALIZED (SELECT k + n AS k FROM item WHERE id < 2000) SELECT sum((SELECT count(*) FROM c WHERE c.k = probe.k)) FROM probe)) FROM generate_series(1, 20) n'
SELECT same_as_stock(:'q'), facts(:'q', 'Producer', 'Index Builds', 'Index Disk');

-- Joins in a recursion take to hashing only while there is room for another table.
CREATE TABLE next AS SELECT i AS id, i % 2500 + 1 AS dst FROM generate_series(1, 2500) i;
CREATE INDEX ON next (id);
ANALYZE next;
SET enable_mergejoin = off;
SET random_page_cost = 1;
SELECT 'WITH RECURSIVE ' || times(12, 'r%1$s (at, n) AS (SELECT 1, %1$s UNION ALL
           SELECT dst, n + 1 FROM r%1$s JOIN next ON id = at WHERE n < 3000)', ', ')
       || ' SELECT ' || times(12, '(SELECT sum(at) FROM r%s)', ' + ') AS q \gset
SELECT same_as_stock(:'q'), (total(:'q', 'AdaptiveJoin', 'Rows Joined by Index')).nodes,
       (total(:'q', 'AdaptiveJoin', 'Rows Joined by Hash')).nodes BETWEEN 2 AND 8;
RESET enable_mergejoin;
RESET random_page_cost;

-- A UNION ALL whose readers ignore duplicates.  Where there are none, the search for
-- them keeps to memory, however many rows go by.
CREATE FUNCTION seen(query text) RETURNS text LANGUAGE sql AS $$
    SELECT format('%s, within memory: %s, on disk: %s', node ->> 'Duplicates',
                  int4(node -> 'Seen Memory') <= 512, int4(node -> 'Seen Disk') > 1)
    FROM plan_nodes(query, true) WHERE kind = 'SharedCteRecursion'
$$;
\set q 'WITH RECURSIVE c (at, n) AS (SELECT id, id % 2 FROM next UNION ALL SELECT at, n + 1 FROM c JOIN next ON id = at WHERE n < 40) SELECT max(at), max(n) FROM c'
SELECT same_as_stock(:'q'), seen(:'q');

-- It soon watches only a sample, and takes up the search again when duplicates appear.
CREATE TABLE lane AS
SELECT i AS src, i + 1 AS dst FROM generate_series(1, 3040) i UNION ALL SELECT i, i + 1 FROM generate_series(3001, 3040) i;
CREATE INDEX ON lane (src);
ANALYZE lane;
\set q 'WITH RECURSIVE c (at) AS (SELECT 1 UNION ALL SELECT dst FROM c JOIN lane ON src = at) SELECT max(at) FROM c'
SELECT outcome(:'q', true), rows_produced(:'q') > 3041, rows_produced(:'q') < 30000;

-- Where there are many, it goes on on disk.  Stock would take 2 ^ 60 rows for each start.
CREATE TABLE fork AS SELECT i AS src, (i + hop) % 1000 AS dst FROM generate_series(0, 999) i, generate_series(1, 2) hop;
ANALYZE fork;
\set with 'WITH RECURSIVE c (at, n) AS (SELECT generate_series(0, 999), 0 UNION ALL SELECT dst, n + 1 FROM c JOIN fork ON src = at WHERE n < 60) '
\set q 'SELECT count(*) FROM (SELECT DISTINCT at, n FROM c) s'
SELECT outcome(:'with' || :'q', true), seen(:'with' || :'q'), rows_produced(:'with' || :'q') < 3 * 61000;

-- A walk round a cycle still ends by its own test, after its first rows are forgotten.
CREATE TABLE ring AS SELECT i AS src, i / 8 * 8 + (i + hop) % 8 AS dst FROM generate_series(0, 2399) i, unnest(ARRAY[1, 7]) hop;
ANALYZE ring;
\set q 'WITH RECURSIVE c (start, at, path) AS (SELECT i, i, ARRAY[i] FROM generate_series(0, 2399) i UNION ALL SELECT start, dst, path || dst FROM c JOIN ring ON src = at WHERE dst <> ALL (path)) SELECT count(*), sum(d) FROM (SELECT min(cardinality(path)) AS d FROM c GROUP BY start, at) s'
SELECT tried(:'q', 'first_visit_kept'), rows_produced(:'q') > 8 * 2400;

-- A UNION that was written so forgets nothing, as on stock.
\set q 'WITH RECURSIVE c (start, at, depth) AS (SELECT i, i, 0 FROM generate_series(0, 2399) i UNION SELECT start, dst, depth + 1 FROM c JOIN ring ON src = at WHERE depth < 9) SELECT count(*), sum(d) FROM (SELECT min(depth) AS d FROM c GROUP BY start, at) s'
SELECT tried(:'q', 'first_visit_kept'), rows_produced(:'q') = 8 * 2400;

SET client_min_messages = warning;
DROP SCHEMA memory_budget CASCADE;
