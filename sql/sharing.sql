-- A CTE with several readers is computed once, and only as far as they read.
\set test sharing
\i test/prologue.sql
CALL keep_stock_plans();

CREATE TABLE item AS SELECT g AS id, g % 10 AS kind, 'item ' || g AS name
FROM generate_series(1, 1000) g;
ANALYZE item;

-- Readers at any query level share one producer.
\set q 'WITH c AS (SELECT * FROM item) SELECT count(*), (SELECT max(id) FROM c) FROM c WHERE kind IN (SELECT min(kind) FROM (SELECT * FROM c OFFSET 0) s)'
SELECT same_as_stock(:'q'), facts(:'q', 'Producer', 'Producer Executions', 'Producer Rows'),
       facts(:'q', 'Reader', 'CTE Name');

-- A reader under LIMIT neither makes the producer finish nor cuts another short.
\set q 'WITH c AS (SELECT counted(id) FROM item) (TABLE c LIMIT 3) UNION ALL (TABLE c LIMIT 7) UNION ALL (TABLE c LIMIT 5)'
SELECT same_as_stock(:'q'), calls_as_on_stock(:'q'), applied(:'q');

-- A CTE that nobody gets to read does not run.
\set q 'WITH c AS (SELECT * FROM item) SELECT CASE WHEN random() < 0 THEN (SELECT count(*) FROM c a, c b) END'
SELECT same_as_stock(:'q'), facts(:'q', 'Producer', 'Producer Executions');

-- A CTE with one plain reader keeps stock's plan.
SELECT kind FROM plan_nodes('WITH c AS MATERIALIZED (SELECT * FROM item) SELECT * FROM c');

-- So does one that fetches a row by its key, or writes one.
CREATE UNIQUE INDEX ON item (id);
SELECT verdict(format('WITH c AS (%s) SELECT FROM c a JOIN c b USING (kind)', body), 'sharing')
FROM unnest(ARRAY['SELECT * FROM item WHERE id = 5', 'SELECT * FROM item WHERE id < 2',
                  'INSERT INTO item VALUES (0) RETURNING *']) body;
SELECT verdict('WITH c AS (SELECT * FROM item WHERE id = 5) SELECT FROM c a JOIN c b USING (kind) JOIN item USING (kind)', 'sharing');
DROP INDEX item_id_idx;

-- A correlated CTE runs again when, and only when, its parameters change.
\set q 'SELECT (WITH c AS (SELECT id FROM item WHERE kind = g) SELECT sum((SELECT count(*) FROM c b WHERE b.id = a.id + 10)) + max(id) FROM c a) FROM generate_series(1, 4) g'
SELECT same_as_stock(:'q'), facts(:'q', 'Producer', 'Producer Executions', 'Index Builds');
\set q 'WITH c AS (SELECT * FROM item) SELECT (SELECT count(*) FROM c a, c b WHERE a.id < g AND b.id < g) FROM generate_series(1, 4) g'
SELECT same_as_stock(:'q'), facts(:'q', 'Producer', 'Producer Executions');

-- So does one that depends on them only through another CTE.
\set q 'SELECT l.* FROM generate_series(1, 4) g, LATERAL (WITH a AS MATERIALIZED (SELECT id FROM item WHERE id <= g), b AS (SELECT id FROM a) SELECT sum(x.id * y.id) FROM b x, b y) l'
SELECT same_as_stock(:'q'), facts(:'q', 'Producer', 'CTE Name', 'Producer Executions');

-- Our readers are tried on the next few, although they are short.
SET shared_cte.debug_ignore_costs = on;

-- A whole row has its reader's column names, and no column that only sorts.
\set q 'WITH c AS (SELECT id FROM item ORDER BY name DESC LIMIT 1) SELECT to_json(a), b FROM c a (x), c b'
SELECT same_as_stock(:'q'), applied(:'q');
CREATE TABLE copied AS
WITH c AS (SELECT id FROM item ORDER BY name DESC LIMIT 1) TABLE c UNION ALL TABLE c;
ALTER TABLE copied ADD COLUMN added text;
SELECT id, added IS NULL FROM copied;

-- Rows may have no columns, or only NULLs.
\set q 'WITH c AS (SELECT FROM item LIMIT 3), n AS (SELECT NULL::int, NULL::text FROM item LIMIT 2) SELECT count(*), min(x::text) FROM c a, c b, n x, n y'
SELECT same_as_stock(:'q'), applied(:'q');

-- A data-modifying CTE runs once, and to its end.
\set q 'WITH gone AS (DELETE FROM item WHERE kind = 0 RETURNING counted(id)) (TABLE gone LIMIT 1) UNION ALL (TABLE gone LIMIT 2)'
SELECT same_as_stock(:'q'), calls_as_on_stock(:'q'), applied(:'q');

-- A column may be an anonymous record, whose fields EXPLAIN must still be able to name.
\set q 'WITH c AS (SELECT ROW(id, kind) AS r FROM item LIMIT 2) SELECT (a.r).f2, b.r FROM c a, c b WHERE (b.r).f1 = 1'
SELECT same_as_stock(:'q'), applied(:'q'), outcome('EXPLAIN (VERBOSE) ' || :'q', true)::text ~ '\.f2';

RESET shared_cte.debug_ignore_costs;

-- A recursion's only reader stores nothing, unless it is read again.
\set r 'WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 500) '
SELECT same_as_stock(:'r' || q), facts(:'r' || q, 'Reader', 'Streaming'),
       facts(:'r' || q, 'Producer', 'Spool Memory') = '0' AS stores_nothing
FROM (VALUES ('SELECT sum(n) FROM r'),
             ('SELECT (SELECT sum(n) FROM r)'),
             ('SELECT (SELECT sum(n + g) FROM r) FROM generate_series(1, 2) g')) v (q);

SET client_min_messages = warning;
DROP SCHEMA sharing CASCADE;
