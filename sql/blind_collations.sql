-- Under a collation that ignores case, values are equal and yet differ.  This needs ICU.
SELECT NOT EXISTS (SELECT FROM pg_collation WHERE collprovider = 'i' AND collname = 'und-x-icu')
       OR getdatabaseencoding() <> 'UTF8' AS skip \gset
\if :skip
\quit
\endif
\set test blind_collations
\i test/prologue.sql
SET shared_cte.debug_ignore_costs = on;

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
               SELECT DISTINCT at FROM c$$, 'first_visit_kept');

-- The hash of a name ignores its collation, and so does that of anything made of names.
RESET shared_cte.enable_inlining;
CREATE DOMAIN label AS name COLLATE blind;
CREATE TYPE tagged AS (id int, tag name COLLATE blind);
CREATE TYPE span AS RANGE (subtype = name, collation = blind);
CREATE VIEW spelling AS
SELECT w AS plain, w::name COLLATE blind AS name, w::label AS label, ARRAY[w::name] COLLATE blind AS list,
       (1, w)::tagged AS record, span(w::name, 'z') AS range, span_multirange(span(w::name, 'z')) AS ranges,
       w COLLATE blind AS text, w::char(4) COLLATE blind AS padded, i AS id
FROM generate_series(1, 40) i, concat(CASE WHEN i <= 20 THEN 'k' ELSE 'K' END, i % 20) w;
CREATE TABLE small AS SELECT * FROM spelling WHERE id <= 20;
CREATE TABLE capital AS SELECT * FROM spelling WHERE id > 20;
ANALYZE small, capital;
CREATE TABLE pair (mine, theirs) AS
SELECT c, c FROM unnest('{name, label, list, record, range, ranges, text, padded}'::text[]) c
UNION ALL VALUES ('name', 'plain COLLATE blind'), ('plain', 'name');

-- Lookups, and NOT IN that core expects not to fit in memory.  That may use a sorted index.
SET work_mem = '64kB';
SELECT mine, theirs,
       tried(format('WITH c AS MATERIALIZED (SELECT %1$s FROM small)
                     SELECT sum((SELECT count(*) FROM c WHERE c.%1$s = capital.%2$s)) FROM capital', mine, theirs),
             'reader_lookup \([a-z"]*\)'),
       tried(format('WITH c AS MATERIALIZED (SELECT %1$s FROM small, generate_series(1, 200))
                     SELECT count(*) FROM capital WHERE %2$s NOT IN (TABLE c)', mine, theirs), 'in_lookup')
FROM pair;
RESET work_mem;

-- A join in a recursion finds what stock's method finds, whichever that is.
CREATE INDEX ON small (name);
CREATE INDEX ON small (text);
CREATE FUNCTION walks(hashing boolean) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT set_config(method, (hashing = (method = 'enable_hashjoin'))::text, true)
    FROM unnest('{enable_hashjoin, enable_mergejoin, enable_nestloop}'::text[]) method;
    SELECT key || ': ' || tried(format(
        'WITH RECURSIVE c (at, n) AS (SELECT %1$s, 0 FROM capital UNION ALL
             SELECT at, n + 1 FROM c JOIN small ON small.%1$s = at WHERE n < 9)
         SELECT count(*) > 150 FROM c', key), 'index_probed \(small')
    FROM unnest('{name, text}'::text[]) key;
$$;
SELECT walks(true);
SELECT walks(false);

-- Nor are short lists merged into one that is long enough for core to hash.
SELECT tried(format($$WITH c AS (SELECT id, %1$s AS k FROM small)
                      SELECT id FROM c WHERE k COLLATE blind IN ('K1', 'K2', 'K3', 'K4', 'K5') UNION ALL
                      SELECT id FROM c WHERE k COLLATE blind IN ('K6', 'K7', 'K8', 'K9', 'K0')$$, key), '^(pushdown|inlining)')
FROM unnest('{name, text}'::text[]) key;

SET client_min_messages = warning;
DROP SCHEMA blind_collations CASCADE;
