-- A recursion stops enumerating paths when its readers would not notice.
\set test recursion_duplicates
\i test/prologue.sql

-- Node i leads to i + 1 and i + 2, so 376 paths start at node 1.  link has cycles too.
CREATE TABLE edge AS
SELECT i AS src, i + hop AS dst, hop FROM generate_series(1, 11) i, generate_series(1, 2) hop WHERE i + hop <= 12;
CREATE TABLE link AS SELECT * FROM edge UNION ALL SELECT dst, src, hop FROM edge WHERE src < 6;
CREATE TABLE node AS SELECT i AS id, i / 2 AS parent FROM generate_series(1, 15) i;
ANALYZE edge, link, node;

-- Shows the outcome, the rows that the recursion computes, and the decision.
CALL observe($$rows_produced(query)$$, $$verdict(query, 'recursion')$$);

\set reach 'WITH RECURSIVE c (at) AS (SELECT 1 UNION ALL SELECT dst FROM c JOIN edge ON src = at) '

-- Readers that ignore duplicates.
SELECT try(:'reach' || 'SELECT DISTINCT at FROM c');
SELECT try(:'reach' || 'SELECT min(at), max(at), count(DISTINCT at), bool_or(at = 5) FROM c');
SELECT try(:'reach' || 'SELECT parent FROM c JOIN node ON id = at GROUP BY parent');
SELECT try(:'reach' || 'SELECT count(*) FROM node WHERE id NOT IN (SELECT at FROM c)');
SELECT try(:'reach' || 'SELECT count(*) FROM node WHERE EXISTS (SELECT * FROM c WHERE at = id)');
SELECT try(:'reach' || ', d AS (SELECT at * 2 AS e FROM c) SELECT e FROM d UNION SELECT e + 1 FROM d');
SET shared_cte.enable_recursion = off;
SELECT try(:'reach' || 'SELECT DISTINCT at FROM c');
RESET shared_cte.enable_recursion;

-- Readers that do not.
SELECT try(:'reach' || 'SELECT at FROM c');
SELECT try(:'reach' || 'SELECT max(at), (SELECT count(*) FROM c) FROM c');
SELECT try(:'reach' || 'SELECT max(at), (SELECT count(c.at)) FROM c');
SELECT try(:'reach' || 'SELECT at FROM c GROUP BY at HAVING count(*) > 5');
SELECT try(:'reach' || 'SELECT DISTINCT rank() OVER (ORDER BY at) FROM c');
SELECT try(:'reach' || 'SELECT DISTINCT at FROM (SELECT at FROM c ORDER BY at LIMIT 9) s');
SELECT try(:'reach' || 'SELECT (SELECT at FROM c WHERE at = 2), ARRAY(SELECT at FROM c WHERE at = 4)');
SELECT try(:'reach' || 'SELECT DISTINCT * FROM (SELECT at FROM c EXCEPT ALL SELECT id FROM node) s');
SELECT try(:'reach' || 'SELECT DISTINCT at + 0 * random() FROM c');

-- Recursions whose duplicates matter.
SELECT try($$WITH RECURSIVE c (at, peers) AS (SELECT 1, 0::bigint UNION ALL
    SELECT dst, count(*) OVER () FROM c JOIN edge ON src = at) SELECT max(peers) FROM c$$);
SELECT try($$WITH RECURSIVE c (at) AS (SELECT 1 UNION ALL
    SELECT dst FROM c JOIN edge ON src = at WHERE random() < 2) SELECT max(at) FROM c$$);
SELECT try($$WITH RECURSIVE c (at, n) AS (VALUES (1, 1.0), (1, 1.00) UNION ALL
    SELECT dst, n FROM c JOIN edge ON src = at) SELECT count(DISTINCT n::text) FROM c$$);
SELECT try($$WITH RECURSIVE c (at) AS (SELECT 1 UNION ALL SELECT dst FROM c JOIN edge ON src = at)
    SEARCH BREADTH FIRST BY at SET place SELECT max(at) FROM c$$);
SELECT try(replace(:'reach', ' AS ', ' AS MATERIALIZED ') || 'SELECT max(at) FROM c');

-- Recursions that have no duplicates to speak of.
SELECT try('WITH RECURSIVE c (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < 9) SELECT max(n) FROM c');
SELECT try($$WITH RECURSIVE c (at) AS (SELECT 1 UNION ALL SELECT id FROM c JOIN node ON parent = at)
    SELECT max(at) FROM c$$);
SELECT try($$WITH RECURSIVE c (at, trail) AS (SELECT 1, '1' UNION ALL
    SELECT dst, trail || '/' || dst FROM c JOIN edge ON src = at) SELECT count(DISTINCT trail) FROM c$$);
\set upward ' UNION ALL SELECT parent FROM c JOIN node ON id = at) SELECT DISTINCT at FROM c'
SELECT try('WITH RECURSIVE c (at) AS (SELECT id FROM node WHERE id = 9' || :'upward');

-- But the chains from several rows can meet.
SELECT try('WITH RECURSIVE c (at) AS (SELECT id FROM node WHERE id > 7' || :'upward');

-- A walk that counts its steps and avoids its own path is a breadth-first search.
CREATE FUNCTION walk(condition text, step text DEFAULT 'depth + 1', anchor text DEFAULT '1, 0, ARRAY[1]')
RETURNS text RETURN format(
    'WITH RECURSIVE c (at, depth, path) AS (SELECT %s UNION ALL
     SELECT dst, %s, path || dst FROM c JOIN link ON src = at WHERE %s) ', anchor, step, condition);
\set unvisited 'dst <> ALL (path)'
\set distances 'SELECT at, min(depth) FROM c GROUP BY at'

SELECT try(walk(:'unvisited') || :'distances');
SELECT try(walk('NOT dst = ANY (path) AND depth < 3') || :'distances');
SELECT try(walk('depth < 6') || :'distances');
SELECT try(walk(:'unvisited') || 'SELECT DISTINCT at FROM c WHERE depth <= 2');
SELECT try(walk(:'unvisited') || 'SELECT min(cardinality(path) - 1) FROM c WHERE at = 12');
SELECT try(walk(:'unvisited') || 'SELECT depth FROM c WHERE at = 9 ORDER BY depth LIMIT 1');
SELECT try(walk(:'unvisited') || 'SELECT DISTINCT ON (at) at, depth FROM (SELECT * FROM c) s ORDER BY at, depth');
SELECT try(walk(:'unvisited', anchor => 'dst, 1, ARRAY[src, dst] FROM link WHERE src = 3') || :'distances');
SELECT try($$WITH RECURSIVE c (start, at, depth, path) AS (
    SELECT src, dst, 1, ARRAY[src, dst] FROM link WHERE src < 4 UNION ALL
    SELECT start, dst, depth + 1, path || dst FROM c JOIN link ON src = at WHERE dst <> ALL (path))
    SELECT start, at, min(depth) FROM c GROUP BY start, at$$);

-- Not if a reader looks at later arrivals, or at the path.
SELECT try(walk(:'unvisited') || 'SELECT at, max(depth) FROM c GROUP BY at');
SELECT try(walk(:'unvisited') || 'SELECT at, min(depth) FROM c WHERE depth > 3 GROUP BY at');
SELECT try(walk(:'unvisited') || 'SELECT DISTINCT at, depth FROM c');
SELECT try(walk(:'unvisited') || 'SELECT depth FROM c WHERE at = 9 ORDER BY depth DESC LIMIT 1');
SELECT try(walk(:'unvisited') || 'SELECT DISTINCT at FROM c WHERE 4 = ANY (path)');
SELECT try(walk(:'unvisited') || 'SELECT id FROM node WHERE id IN (SELECT depth FROM c)');

-- Nor if the history decides where the walk goes.  With weights, the cheapest row is kept.
SELECT try(walk(:'unvisited', step => 'depth + hop * hop') || :'distances');
SELECT try(walk(:'unvisited' || ' AND (hop = 1 OR depth > 2)') || :'distances');
SELECT try(walk(:'unvisited' || ' AND dst - 3 <> ALL (path)') || :'distances');
SELECT try(walk(:'unvisited', anchor => 'src, 9 - src, ARRAY[src] FROM link WHERE src < 3') || :'distances');
SELECT try(walk(:'unvisited', anchor => '1, 0, ARRAY[1, dst] FROM link WHERE src = 1') || :'distances');
SELECT try($$WITH RECURSIVE c (at, odd, path) AS (SELECT 1, false, ARRAY[1] UNION ALL
    SELECT dst, NOT odd, path || dst FROM c JOIN link ON src = at WHERE dst <> ALL (path))
    SELECT DISTINCT at, odd FROM c$$);

SET client_min_messages = warning;
DROP SCHEMA recursion_duplicates CASCADE;
