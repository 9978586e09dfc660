-- A recursion keeps every row that a reader or a later step could tell from the others.
\set test recursion_walks
\i test/prologue.sql
SET shared_cte.debug_ignore_costs = on;

-- Node i leads to i + 1 and i + 2, so most nodes are reached at several depths.
CREATE TABLE edge AS
SELECT i AS src, i + hop AS dst, hop FROM generate_series(1, 7) i, generate_series(1, 2) hop WHERE i + hop <= 8;
CREATE TABLE visit (at int);
ANALYZE edge;

-- Shows the outcome, and which of c's rows are dropped.
CALL observe($$verdict(query, 'recursion')$$);
\set reach 'WITH RECURSIVE c (at) AS (SELECT 1 UNION ALL SELECT dst FROM c JOIN edge ON src = at) '
\set depths 'WITH RECURSIVE c (at, depth) AS (SELECT 1, 0 UNION ALL SELECT dst, depth + 1 FROM c JOIN edge ON src = at) '
\set paths 'WITH RECURSIVE c (at, path) AS (SELECT 1, ARRAY[1] UNION ALL SELECT dst, path || dst FROM c JOIN edge ON src = at) '

-- These readers count duplicates.
CREATE AGGREGATE total(int) (SFUNC = int4pl, STYPE = int, SORTOP = <);
SELECT try(:'reach' || 'SELECT at FROM c ORDER BY at LIMIT 1');
SELECT try(:'reach' || 'SELECT at FROM c ORDER BY at LIMIT 1 OFFSET 3');
SELECT try(:'reach' || 'SELECT at FROM c ORDER BY at DESC FETCH FIRST ROW WITH TIES');
SELECT try(:'reach' || 'SELECT at FROM c ORDER BY at LIMIT 4294967297');
SELECT try(:'reach' || 'SELECT total(at) FROM c');
SELECT try(:'reach' || ', d AS (TABLE c) SELECT count(*) FROM d');
SELECT try(:'reach' || 'SELECT count(*) FROM (TABLE c UNION ALL SELECT 0) u');
SELECT try(:'reach' || ', d AS (TABLE c UNION ALL SELECT 100 + (count(*) OVER ())::int FROM d WHERE at = 8) SELECT DISTINCT at FROM d');
SELECT try(:'reach' || ', d AS (INSERT INTO visit TABLE c RETURNING at) SELECT DISTINCT at FROM d');

-- These can tell the first row at a node from the later ones.
SELECT try(:'depths' || 'SELECT at, min(depth) FROM c WHERE depth < 9 GROUP BY at');
SELECT try(:'depths' || 'SELECT max(depth) FROM c WHERE at < 9');
SELECT try(:'depths' || 'SELECT max(depth) FROM c WHERE array_length(ARRAY[at], 1) < 9');
SELECT try(:'depths' || 'SELECT DISTINCT at FROM c WHERE depth < at');
SELECT try(:'depths' || 'SELECT DISTINCT at, depth FROM c ORDER BY depth');
SELECT try(:'depths' || 'SELECT DISTINCT c FROM c');
SELECT try(:'depths' || 'TABLE c UNION SELECT 0, 0');
SELECT try(:'paths' || 'SELECT DISTINCT path FROM c');
SELECT try(:'paths' || 'SELECT min(array_length(path, at)) FROM c');

-- So can these steps.
CREATE FUNCTION walk(history text, anchor text, step text, condition text DEFAULT 'true')
RETURNS text LANGUAGE sql AS $$
    SELECT try(format('WITH RECURSIVE c (at, %s) AS (%s UNION ALL SELECT dst, %s FROM c JOIN edge ON src = at WHERE %s)
                       SELECT DISTINCT at FROM c', history, anchor, step, condition))
$$;
SELECT walk('depth', 'SELECT 1, 0', 'depth + 1', 'depth < 5');
SELECT walk('depth', 'SELECT 1, 0', 'depth + 1', 'at < 9 AND (at < 3 OR depth > 1)');
SELECT walk('depth', 'SELECT 1, 0', 'depth + 1', 'depth <> hop');
SELECT walk('depth', 'SELECT 1, 0', 'depth + 1', 'depth + -1 < 5');
SELECT walk('depth', 'SELECT 1, generate_series(0, 1)', 'depth + 1', 'depth <> 0');
SELECT walk('depth', 'SELECT min(src), 0 FROM edge', 'depth + 1', 'depth < 5');
SELECT walk('depth, half', 'SELECT 1, 0, 0', 'depth + 1, unnest(ARRAY[half, 1])', 'depth < 5 AND half = 0');
SELECT walk('path', 'SELECT 1, ARRAY[1]', 'path || dst', 'dst <> ALL (path)');
SELECT walk('path', 'SELECT 1, ARRAY[1]', 'path || dst', 'dst <> ANY (path)');
SELECT walk('path', 'SELECT 1, ARRAY[1]', 'path || dst', 'dst > ALL (path)');
SELECT walk('path', 'SELECT 1, ARRAY[1]', 'path || dst', $$dst <> ALL ('{9}') AND path[2] IS DISTINCT FROM 2$$);
SELECT walk('path', 'SELECT 1, p FROM (VALUES (ARRAY[0, 1]), (ARRAY[1])) v (p)', 'path || dst', 'cardinality(path) < 2');
SELECT walk('root, path', 'SELECT 1, 1, ARRAY[1, hop + 1] FROM edge', 'root, path || dst', 'root = 1 AND dst <> ALL (path)');
SELECT try('WITH RECURSIVE c (hop, at, path) AS (
                SELECT 0, 1, ARRAY[1] UNION ALL
                SELECT e.hop, dst, path || dst FROM c JOIN edge e ON src = at WHERE dst <> ALL (path))
            SELECT DISTINCT hop, at FROM c');

-- Rows must have something to be compared by, and an arm must depend on the step.
SELECT try('WITH RECURSIVE c (at, fare) AS (SELECT 1, 0::money UNION ALL SELECT dst, fare FROM c JOIN edge ON src = at)
            SELECT count(DISTINCT at), count(DISTINCT fare) FROM c');
SELECT try('WITH RECURSIVE c (depth) AS (SELECT 0 UNION ALL SELECT depth + 1 FROM c WHERE depth < 3) SELECT min(depth) FROM c');
SELECT try('WITH RECURSIVE c (at) AS (SELECT 1 UNION ALL (SELECT dst FROM c JOIN edge ON src = at UNION ALL SELECT 9 WHERE false))
            SELECT DISTINCT at FROM c');
SELECT verdict('WITH RECURSIVE c (at) AS (SELECT 1 UNION ALL SELECT dst FROM c JOIN edge ON src = at) CYCLE at SET again USING path
                SELECT DISTINCT path FROM c', 'recursion') ~ 'search_or_cycle';

-- A filter moves into the anchor only if every arm copies the very value.
CREATE FUNCTION step(anchor text, term text, filter text) RETURNS text LANGUAGE sql AS $$
    SELECT tried(format('WITH RECURSIVE c (v, depth) AS (%s UNION ALL (WITH p AS (SELECT * FROM c WHERE depth = 0) %s))
                         SELECT * FROM c WHERE %s', anchor, term, filter), 'filters_pushed .*anchor')
$$;
CREATE TABLE number AS SELECT unnest(ARRAY[1.0, 1.00]) AS v;
\set numbers 'SELECT v, 0 FROM number'
SELECT step(:'numbers', 'SELECT v, 1 FROM p UNION ALL SELECT v, 2 FROM p', 'scale(v) = 2');
SELECT step(:'numbers', 'SELECT v, 1 FROM p UNION SELECT v, 2 FROM p', 'scale(v) = 2');
SELECT step(:'numbers', 'SELECT 2.0, 1 FROM p UNION ALL SELECT v, 2 FROM p', 'v = 2');
SELECT step(:'numbers', 'SELECT l.v, 1 FROM (SELECT 2.0 AS v) o, LATERAL (SELECT o.v FROM p) l', 'v = 2');
SELECT step('SELECT ROW(1), 0', 'SELECT p, 1 FROM p', 'v IS NULL');
SELECT step(:'numbers', 'SELECT * FROM (WITH RECURSIVE d AS (SELECT v, 1 AS n FROM p UNION ALL SELECT v, 2 FROM d WHERE n = 1) TABLE d) s', 'v = 2');

-- Nor may a bound on the depth differ from row to row.
SELECT tried(:'depths' || 'SELECT * FROM c WHERE depth <= 2', 'depth_bounded');
SELECT tried(:'depths' || 'SELECT * FROM c WHERE depth <= at / 2', 'depth_bounded');

SET client_min_messages = warning;
DROP SCHEMA recursion_walks CASCADE;
