-- Under a collation that ignores case, values are equal and yet differ.  This needs ICU.
SELECT NOT EXISTS (SELECT FROM pg_collation WHERE collprovider = 'i' AND collname = 'und-x-icu')
       OR getdatabaseencoding() <> 'UTF8' AS skip \gset
\if :skip
\quit
\endif
CREATE SCHEMA blind_collations;
SET search_path = blind_collations, public;
SET shared_cte.debug_ignore_costs = on;
SET jit = off;
\pset format unaligned
\pset tuples_only on

CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE TABLE t AS
SELECT i AS id, w AS word, w COLLATE blind AS blind
FROM generate_series(1, 12) i, btrim((ARRAY['a', 'A', 'b', 'B'])[1 + i % 4]) w;
CREATE TABLE term (word text PRIMARY KEY);
INSERT INTO term SELECT DISTINCT word FROM t;
CREATE TABLE stranger AS SELECT i AS id FROM generate_series(0, 13, 13) i;
ANALYZE t, term, stranger;

CREATE FUNCTION filter(body text, filter text) RETURNS text LANGUAGE sql AS $$
    SELECT tried(format('WITH c AS (%s) SELECT * FROM c WHERE %2$s UNION ALL SELECT * FROM c WHERE %2$s',
                        body, filter), '^(pushdown|inlining)')
$$;

-- Some functions reject it, and a key no longer finds just one row.  The CTE is empty,
-- so stock tests none of these.
\set empty 'SELECT t.* FROM t JOIN stranger USING (id)'
SELECT filter(:'empty', $$starts_with(word, 'a')$$);
SELECT filter(:'empty', 'starts_with(blind, word)');
SELECT filter(:'empty', $$(blind ILIKE 'a') IS NULL$$);
SELECT filter(:'empty', $$(SELECT word FROM t WHERE word = 'a' COLLATE blind GROUP BY word) = word$$);
SELECT filter(:'empty', '(SELECT word FROM term WHERE word = c.blind) = word');

-- A filter must not split a group.
SET shared_cte.enable_inlining = off;
\set groups 'SELECT blind, count(*) FROM t GROUP BY blind'
SELECT filter(:'groups', $$blind IN ('a', 'c')$$);
SELECT filter(:'groups', $$blind = 'A' COLLATE "C"$$);
SELECT filter(:'groups', $$blind = ANY (ARRAY['A', 'C'] COLLATE "C")$$);

-- It keeps its collation when it is merged with another, and does not cross a join with another.
SELECT tried('WITH c AS (TABLE t) SELECT id FROM c WHERE ' || a || ' UNION ALL SELECT c.id FROM c ' || b, '^pushdown')
FROM (VALUES ($$blind = 'a' COLLATE "C"$$, $$WHERE blind = 'b'$$),
             ('id = 1', $$JOIN t ON c.blind = t.word WHERE t.word = 'a'$$),
             ('id = 1', $$JOIN t ON t.word = c.blind WHERE t.word = 'a'$$)) v (a, b);

-- A walk that may not revisit "a" as "A" reaches fewer nodes by some paths than by others.
CREATE TABLE edge (src, dst) AS
VALUES ('s', 'a'), ('a', 'm'), ('s', 'x'), ('x', 'y'), ('y', 'm'), ('m', 'A');
SELECT tried($$WITH RECURSIVE c (at, path) AS (
                   SELECT 's', ARRAY['s' COLLATE blind] UNION ALL
                   SELECT dst, path || dst FROM c JOIN edge ON src = at WHERE dst <> ALL (path))
               SELECT DISTINCT at FROM c$$, 'first row');

SET client_min_messages = warning;
DROP SCHEMA blind_collations CASCADE;
