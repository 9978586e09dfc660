-- Workers read a shared CTE, and the rows are stock's.
\set test parallel_readers
\i test/prologue.sql

CREATE TABLE big AS SELECT i AS id, i % 60 AS k, i % 7 AS v FROM generate_series(1, 6000) i;
CREATE TABLE side AS SELECT nullif(i, 50) AS k, i AS w FROM generate_series(30, 99) i;
ANALYZE big, side;

SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SET shared_cte.debug_ignore_costs = on;

-- A query's parallel readers, as their numbers of partial and replicated ones.
CREATE FUNCTION readers(query text) RETURNS text LANGUAGE sql AS $$
    SELECT count(*) FILTER (WHERE node ->> 'Distribution' = 'partitioned') || ' partial, '
           || count(*) FILTER (WHERE node ->> 'Distribution' = 'replicated') || ' replicated'
    FROM plan_nodes(query) WHERE kind = 'SharedCteParallelReader'
$$;
CALL observe($$readers(query)$$);

\set c 'WITH c AS MATERIALIZED (SELECT id, k, v FROM big WHERE v > 0) '

-- The comparisons below do run in workers, where stock's run in the leader.
CREATE FUNCTION process(int) RETURNS int
LANGUAGE plpgsql STABLE PARALLEL SAFE AS 'BEGIN RETURN pg_backend_pid(); END';
SET parallel_leader_participation = off;
SELECT enabled,
       outcome(:'c' || 'SELECT count(*) FROM c WHERE process(id) <> ' || pg_backend_pid(),
               enabled, workers => true) AS rows_in_workers
FROM unnest('{true,false}'::bool[]) enabled;
RESET parallel_leader_participation;

--
-- Filters, aggregates and UNION ALL arms
--
SELECT try(:'c' || 'SELECT id FROM c WHERE md5(id::text) < ''1''');
SELECT try(:'c' || 'SELECT k, avg(id) FROM c GROUP BY k');
SELECT try(:'c' || 'SELECT v, k, count(*) FROM c GROUP BY ROLLUP (v), k');
SELECT try(:'c' || 'SELECT DISTINCT k FROM c');
SELECT try(:'c' || 'SELECT id FROM c ORDER BY md5(id::text) LIMIT 1');
SELECT try(:'c' || 'SELECT sum(length(c::text)) FROM c');
SELECT try(:'c' || 'SELECT count(*), sum(id) FROM (TABLE c UNION ALL TABLE c) u');
SELECT try(:'c' || 'SELECT count(*), sum(id) FROM (
    TABLE big UNION ALL TABLE c UNION ALL SELECT * FROM c WHERE v = 3) u');
SELECT try('WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 5000)
                   SELECT count(*), sum(n) FROM r WHERE md5(n::text) < ''8''');
SELECT try('WITH c AS MATERIALIZED (SELECT * FROM big WHERE id < 0) SELECT count(*) FROM c');
SELECT try(:'c' || ', d AS MATERIALIZED (SELECT k, count(*) AS n FROM c GROUP BY k)
                  SELECT * FROM d LEFT JOIN d e USING (n)');

-- The producer runs once, with workers of its own, for serial and parallel readers.
SET shared_cte.enable_fusion = off;
\set mixed :c 'SELECT sum(id), (SELECT string_agg(id::text, '''') <> '''' FROM c), (SELECT sum(v) FROM c) FROM c'
SELECT try(:'mixed');
SELECT kind, count(*), sum((node ->> 'Producer Executions')::int) AS executions
FROM plan_nodes(:'mixed', true) WHERE kind ~ 'SharedCte|Gather' GROUP BY kind ORDER BY kind;
RESET shared_cte.enable_fusion;

-- Only the rows that pass cheap conditions, and the columns in use, are published.
SELECT node ->> 'Published Memory' AS kb
FROM plan_nodes('WITH c AS MATERIALIZED (SELECT id, repeat(''x'', 1000) AS pad FROM big)
                 SELECT count(*) FROM c WHERE id <= 128 AND md5(id::text) < ''8''', true)
WHERE kind = 'SharedCteParallelReader';

--
-- Every join type, with the reader on each side, and 0, 1 and 4 workers
--
CREATE TABLE joins AS
SELECT name, side,
       'WITH c AS MATERIALIZED (SELECT nullif(k, 40) AS k, id AS w FROM big WHERE v > 0) '
       || format(query, a, b) AS query
FROM (VALUES
    ('inner', 'SELECT count(*), sum(a.w), sum(b.w) FROM %s a JOIN %s b ON a.k = b.k'),
    ('left', 'SELECT count(*), sum(a.w), sum(b.w) FROM %s a LEFT JOIN %s b ON a.k = b.k'),
    ('right', 'SELECT count(*), sum(a.w), sum(b.w) FROM %s a RIGHT JOIN %s b ON a.k = b.k'),
    ('full', 'SELECT count(*), sum(a.w), sum(b.w) FROM %s a FULL JOIN %s b ON a.k = b.k'),
    ('semi', 'SELECT count(*), sum(w) FROM %s a WHERE EXISTS (SELECT FROM %s b WHERE a.k = b.k)'),
    ('anti', 'SELECT count(*), sum(w) FROM %s a WHERE NOT EXISTS (SELECT FROM %s b WHERE a.k = b.k)'),
    ('loop', 'SELECT count(*), sum(a.w), sum(b.w) FROM %s a LEFT JOIN %s b ON a.w < b.k')
) AS t (name, query),
(VALUES ('first', 'c', 'side'), ('second', 'side', 'c')) AS s (side, a, b);

CREATE FUNCTION with_workers(workers int, query text) RETURNS text
LANGUAGE plpgsql SET max_parallel_workers_per_gather = 4 SET max_parallel_workers = 0 AS $$
BEGIN
    PERFORM set_config('max_parallel_workers', workers::text, true);
    RETURN same_as_stock(query, workers => true);
END $$;

SELECT name, side, applied(query) ~ 'parallel' AS parallel,
       array_agg(DISTINCT with_workers(workers, query)) AS results
FROM joins, unnest('{0,1,4}'::int[]) workers GROUP BY name, side, query ORDER BY name, side;

-- The same with several batches, and without the leader.
SET work_mem = '64kB';
SET parallel_leader_participation = off;
SELECT count(same_as_stock(query, workers => true)) FROM joins WHERE name <> 'loop';
RESET work_mem;

-- Workers really do the work.
SET max_parallel_workers_per_gather = 4;
SELECT kind, node ->> 'Workers Launched' AS launched, node ->> 'Actual Loops' AS loops
FROM plan_nodes('WITH c AS MATERIALIZED (SELECT * FROM generate_series(1, 100) g)
                 SELECT count(*) FROM c', true)
WHERE kind IN ('Gather', 'SharedCteParallelReader');
RESET max_parallel_workers_per_gather;

-- A hash table over a reader is shared, not built by each worker.
SELECT kind, node ->> 'Parallel Aware' AS shared
FROM plan_nodes('WITH c AS MATERIALIZED (TABLE side) SELECT count(*) FROM big JOIN c USING (k)')
WHERE kind IN ('Hash', 'SharedCteParallelReader');

-- The inner side of a nested loop gives each worker all rows, on each pass.
RESET shared_cte.debug_ignore_costs;
SELECT try('WITH c AS MATERIALIZED (TABLE side)
                   SELECT count(*), sum(w) FROM big LEFT JOIN c ON big.id < c.k');
SET work_mem = '64kB';
SET enable_material = off;
SELECT try('WITH c AS MATERIALIZED (TABLE big)
                   SELECT count(*), sum(c.id) FROM big LEFT JOIN c ON c.id < big.id
                   WHERE big.id <= 100');
RESET enable_material;
RESET work_mem;
SET shared_cte.debug_ignore_costs = on;

-- A filter that may raise an error leaves the joins as they are, but gets a Gather.
\set filtered :c 'SELECT count(*), sum(w) FROM c JOIN side USING (k) WHERE 6000 / id > 2'
SELECT try(:'filtered');
SELECT p.kind AS below FROM shared_cte_validate(:'filtered') r
JOIN shared_cte_validate(:'filtered') p ON p.node_id = r.parent_id
WHERE r.kind = 'SharedCteParallelReader';

--
-- Awkward rows, read by workers alone
--
-- Spilled
SET work_mem = '64kB';
\set wide 'WITH c AS MATERIALIZED (SELECT id, repeat(''x'', id % 97) AS pad FROM big) '
SELECT try(:'wide' || 'SELECT count(*), sum(id * length(pad)) FROM c');
SELECT (node ->> 'Published Disk')::int > 0 AS spilled
FROM plan_nodes(:'wide' || 'SELECT sum(length(pad)) FROM c', true)
WHERE kind = 'SharedCteParallelReader';

-- Larger than work_mem
SELECT try('WITH c AS MATERIALIZED (SELECT repeat(''x'', k * 3000) AS pad FROM side)
                   SELECT sum(length(pad)) FROM c');
RESET work_mem;

-- Stored out of line in a temporary table
CREATE TEMP TABLE scratch (body text);
ALTER TABLE scratch ALTER body SET STORAGE EXTERNAL;
INSERT INTO scratch SELECT repeat(md5(i::text), 200) FROM generate_series(1, 10) i;
SELECT try('WITH c AS MATERIALIZED (TABLE scratch) SELECT sum(ascii(right(body, 1))) FROM c');

-- Anonymous records
SELECT try('WITH c AS MATERIALIZED (SELECT row(k, ''x'', w) AS r, ARRAY[row(w)] AS a FROM side)
                   SELECT sum(length(r::text || a::text)) FROM c');
RESET parallel_leader_participation;

--
-- Rescans, early ends and errors
--
-- The Gather starts again for each outer row.
SET enable_material = off;
SET shared_cte.enable_lookup = off;
\set rescanned :c 'SELECT x, total FROM (VALUES (1), (2), (3)) t (x) LEFT JOIN (SELECT sum(id) AS total FROM c) s ON x <> total'
SELECT try(:'rescanned');
SELECT max((node ->> 'Actual Loops')::int) AS starts
FROM plan_nodes(:'rescanned', true) WHERE kind = 'Gather';
SET parallel_leader_participation = off;
SET work_mem = '64kB';
SELECT try(:'rescanned');
RESET parallel_leader_participation;
RESET enable_material;

-- A prepared statement publishes afresh each time.
PREPARE total AS WITH c AS MATERIALIZED (TABLE side) SELECT sum(w) FROM c;
EXECUTE total;
UPDATE side SET w = w + 1;
EXECUTE total;

-- A LIMIT ends the workers while they are sending sorted rows.
SELECT try(:'wide' || 'SELECT id FROM c ORDER BY pad, id LIMIT 3');

-- Neither an error nor a cancellation leaves a file behind.
SELECT try(:'wide' || 'SELECT sum(length(pad) / (id - 5990)) FROM c');
SELECT try('WITH c AS MATERIALIZED (SELECT 1 / (id - 5990) AS q FROM big) SELECT sum(q) FROM c');
SET statement_timeout = '200ms';
:wide SELECT count(*) FROM c WHERE pg_sleep(length(pad))::text || md5(pad) <> '';
RESET statement_timeout;
SELECT count(*) AS files FROM pg_ls_dir('base/pgsql_tmp', true, false) AS name
WHERE name LIKE 'pgsql_tmp' || pg_backend_pid() || '.%';
RESET work_mem;

-- A caller that wants only some rows gets no workers, and nothing is read ahead.
CREATE FUNCTION first_row() RETURNS int LANGUAGE plpgsql AS $$
DECLARE
    result int;
BEGIN
    WITH c AS MATERIALIZED (SELECT 6000 / (6000 - id) AS q FROM big)
    SELECT q INTO result FROM c WHERE md5(q::text) <> '';
    RETURN result;
END $$;
SELECT first_row();

SET client_min_messages = warning;
DROP SCHEMA parallel_readers CASCADE;
