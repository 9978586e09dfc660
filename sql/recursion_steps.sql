-- A recursion runs in nodes of ours, which keep stock's rows, order and laziness.
\set test recursion_steps
\i test/prologue.sql
\pset tuples_only off

-- Compares rows in order, and gives the recursion's counts.
CREATE FUNCTION steps(query text, OUT same_order boolean, OUT rows int, OUT steps int,
                      OUT largest_frontier int)
RETURNS SETOF record LANGUAGE sql AS $$
    SELECT ours = outcome(query, false), cardinality(ours),
           (node ->> 'Steps')::int, (node ->> 'Largest Frontier')::int
    FROM outcome(query, true) ours, plan_nodes(query, true)
    WHERE kind = 'SharedCteRecursion'
$$;

-- Breadth first; the last step finds nothing.
SELECT * FROM steps($$
    WITH RECURSIVE r (n, path) AS (
        SELECT 1, 'root'
        UNION ALL
        SELECT 2 * n + b, nullif(path || b, 'root1') FROM r, LATERAL (SELECT generate_series(n - n, 1) b) s
        WHERE n < 16)
    SELECT * FROM r$$);

-- UNION drops duplicates within the anchor and across steps, and equates NULLs.
SELECT * FROM steps($$
    WITH RECURSIVE r (n, x) AS (
        VALUES (0, NULL::numeric), (0, NULL), (1, 1.0), (1, 1.00)
        UNION
        SELECT (n + 1) % 5, x FROM r)
    SELECT * FROM r$$);

-- SEARCH and CYCLE, whose columns are anonymous records.
\set ring 'WITH RECURSIVE r (n) AS (VALUES (0), (2) UNION ALL SELECT (n + 1) % 4 FROM r) SEARCH BREADTH FIRST BY n SET place CYCLE n SET looped USING path SELECT * FROM r'
SELECT * FROM steps(:'ring');
SELECT bool_or(line LIKE '%SharedCteWorkTable%') AS explains_verbosely
FROM unnest(outcome('EXPLAIN (VERBOSE) ' || :'ring', true)) line;

-- DISTINCT and GROUP BY overlook those columns, so the order of rows picks among paths.
SELECT merging, same_as_stock(query), applied, reason
FROM (VALUES ('DISTINCT', ''), ('', 'GROUP BY 1')) m (merging, grouping),
     format('SELECT (WITH RECURSIVE r (n) AS (
                 SELECT generate_series(0, 3) UNION ALL
                 SELECT %s e %% 3 FROM r JOIN generate_series(0, 11) e ON e / 3 = n %s)
             CYCLE n SET looped USING path SELECT count(*) FROM r)', merging, grouping) query,
     decisions(query);

-- A reference to the work table's whole row keeps the columns' names.
SELECT same_as_stock($$
    WITH RECURSIVE r (n, before) AS (
        SELECT 1, 'null'::jsonb UNION ALL SELECT n + 1, to_jsonb(r) FROM r WHERE n < 3)
    SELECT before FROM r WHERE n = 3$$);

-- The term runs once after an empty anchor.
SELECT * FROM steps($$
    WITH RECURSIVE r (n) AS (
        SELECT 1 WHERE random() < 0 UNION (SELECT n FROM r UNION ALL SELECT 7))
    SELECT * FROM r$$);

-- An endless recursion computes no row beyond those that are asked for.
SELECT * FROM steps($$
    WITH RECURSIVE r (n, x) AS (SELECT 1, 0 UNION ALL SELECT n + 1, 1 / (5 - n) FROM r)
    SELECT * FROM r LIMIT 5$$);

-- The work table may be read from a CTE of the term, or from an inner recursion.
SELECT * FROM steps($$
    WITH RECURSIVE r (n) AS (
        SELECT 1
        UNION ALL
        (WITH p AS (SELECT n FROM r WHERE n < 4) SELECT n + 1 FROM p UNION ALL SELECT n + 2 FROM p))
    SELECT * FROM r$$);
SELECT * FROM steps($$
    WITH RECURSIVE r (n) AS (
        SELECT 1
        UNION
        (WITH RECURSIVE i (m) AS (SELECT n FROM r UNION SELECT m + 2 FROM i WHERE m < 5)
         SELECT m + 1 FROM i WHERE m < 7))
    SELECT * FROM r$$);

-- A rescan forgets the rows seen, also after stopping in the middle of a step.
SELECT * FROM steps($$
    SELECT k, n FROM generate_series(1, 3) k, LATERAL (
        WITH RECURSIVE r (n) AS (VALUES (k), (k + 1) UNION SELECT n + 2 FROM r)
        SELECT n FROM r LIMIT 5) s$$);

-- A frontier that outgrows work_mem keeps its order, and can be read repeatedly.
SET work_mem = '64kB';
SELECT * FROM steps($$
    WITH RECURSIVE r (depth, word) AS (
        SELECT 0, md5(g::text) FROM generate_series(1, 3000) g
        UNION ALL
        SELECT depth + 1, md5(word) FROM r WHERE depth < 2)
    SELECT md5(string_agg(word, '')) FROM r$$);
SELECT same_as_stock($$
    WITH RECURSIVE r (depth, word) AS (
        SELECT 0, md5(g::text) FROM generate_series(1, 3000) g
        UNION ALL
        SELECT s.* FROM generate_series(1, 2) k,
             LATERAL (SELECT depth + 1, word || k FROM r WHERE depth < 2 OFFSET 0) s)
    SELECT count(*), count(DISTINCT word) FROM r$$);
RESET work_mem;

-- Memory does not grow with the depth of a streamed UNION ALL.
CREATE FUNCTION memory_in_use() RETURNS numeric VOLATILE LANGUAGE sql AS $$
    SELECT sum(total_bytes) FROM pg_backend_memory_contexts
$$;
WITH RECURSIVE r (n, word) AS (SELECT 1, '' UNION ALL SELECT n + 1, md5(word) FROM r WHERE n < 50000)
SELECT max(memory) - min(memory) < 200000 AS flat, count(word)
FROM (SELECT word, memory_in_use() AS memory FROM r WHERE n % 10000 = 0) s;

SET shared_cte.enable_recursion = off;
SELECT kind FROM plan_nodes(:'ring') WHERE kind ~ 'Recurs|WorkTable';

SET client_min_messages = warning;
DROP SCHEMA recursion_steps CASCADE;
