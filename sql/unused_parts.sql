-- What no reader uses still counts, if it decides the rows or needs a privilege.
\set test unused_parts
\i test/prologue.sql
SET shared_cte.debug_ignore_costs = on;

CREATE TABLE t AS SELECT i AS id, i % 3 AS k FROM generate_series(1, 6) i;
CREATE TABLE secret AS TABLE t;
CREATE TABLE policed AS TABLE t;
ALTER TABLE policed ENABLE ROW LEVEL SECURITY;
CREATE POLICY some_rows ON policed USING (k > 0);
CREATE VIEW shown AS TABLE secret;
CREATE FUNCTION guarded(int) RETURNS int IMMUTABLE LEAKPROOF LANGUAGE plpgsql AS 'BEGIN RETURN $1; END';
REVOKE EXECUTE ON FUNCTION guarded FROM PUBLIC;
CREATE ROLE regress_unused_parts;
GRANT USAGE ON SCHEMA unused_parts TO regress_unused_parts;
GRANT SELECT ON t, shown, policed TO regress_unused_parts;
ANALYZE t, secret;

-- A CTE becomes constants only if it has exactly one row.
CREATE FUNCTION folded(body text, reader text DEFAULT 'SELECT id FROM t, c WHERE id = v') RETURNS text
LANGUAGE sql AS $$ SELECT tried(format('WITH c AS (%s) %s', body, reader), 'constants_folded') $$;
SELECT body, folded(body) FROM unnest(ARRAY[
    'SELECT 1 AS v', 'SELECT 1 AS v FROM t', 'SELECT 1 AS v LIMIT 0', 'SELECT 1 AS v OFFSET 1',
    'SELECT 1 AS v HAVING false', 'SELECT 1 AS v GROUP BY GROUPING SETS ((), ())',
    'SELECT unnest(ARRAY[1, 2]) AS v', 'WITH unused AS (TABLE t) SELECT 1 AS v']) body;
SELECT folded('INSERT INTO secret VALUES (1, 1) RETURNING 1 AS v', 'SELECT v FROM c');

-- Its value does not stand for a row that a join has left out, nor for any other subquery.
SELECT folded('SELECT 1 AS v', 'SELECT id FROM c RIGHT JOIN t ON id = v WHERE v IS NULL');
SELECT folded('SELECT 1 AS v', 'SELECT id FROM t WHERE id NOT IN (SELECT v FROM c)');
SELECT folded('SELECT 1 AS v', 'SELECT id FROM t WHERE id = (SELECT count(*) FROM c)');
SELECT folded('SELECT 1 AS v',
              'SELECT a.id FROM t a FULL JOIN t b ON a.id = CASE (SELECT v FROM c) WHEN 1 THEN 1 ELSE b.id END');

-- From 17, MERGE may return a row of its target that has no row of its source.
SELECT same_as_stock(CASE WHEN current_setting('server_version_num')::int >= 170000
    THEN 'WITH c AS (SELECT 1 AS v) MERGE INTO secret USING c ON id > v WHEN NOT MATCHED BY SOURCE THEN DELETE
          RETURNING (SELECT count(*) FROM t WHERE k = v)'
    ELSE 'SELECT 0' END);

-- A set operation compares all columns, wherever it stands among the others.
SET shared_cte.enable_inlining = off;
SELECT same_as_stock(query), verdict(query, 'pruning')
FROM unnest(ARRAY['TABLE t UNION ALL TABLE t', '(TABLE t UNION TABLE t) UNION ALL TABLE t',
                  'TABLE t UNION ALL (TABLE t UNION TABLE t)', 'TABLE t INTERSECT ALL SELECT 0, 1']) body,
     format('WITH c AS (%s) SELECT k FROM c UNION ALL SELECT k FROM c', body) query;

-- MATERIALIZED computes all of its columns, even while another CTE is pruned.
SELECT tried('WITH m AS MATERIALIZED (SELECT id, 1 / k FROM t), c AS (TABLE t)
              SELECT id FROM m UNION ALL SELECT a.id FROM c a JOIN c b USING (id)', '^pruning');
SELECT verdict('WITH c AS (SELECT * FROM t FOR UPDATE) SELECT a.k FROM c a, c b', 'pruning');

-- A table is checked though a pruned column was all that read it, and though another
-- table, or the same one through a view, is checked for the same columns.
SET ROLE regress_unused_parts;
SELECT same_as_stock(format('WITH c AS (SELECT k, (SELECT max(k) FROM secret) FROM %s)
                             SELECT count(*) FROM c a JOIN c b USING (k)', source))
FROM unnest(ARRAY['t', '(SELECT k FROM shown) s']) source;
SELECT same_as_stock('WITH c AS (SELECT k, (SELECT max(s::text) FROM (TABLE secret) s) FROM shown)
                      SELECT count(*) FROM c a JOIN c b USING (k)');

-- A recursion is narrowed before anything is planned, so it must not lose a table at all.
SELECT same_as_stock(format('WITH RECURSIVE %s c (n, unused) AS ((%s) UNION ALL SELECT 2, unused FROM c WHERE n = 1)
                             SELECT DISTINCT n FROM c', other, anchor))
FROM (VALUES
    ('', 'SELECT 1, (SELECT max(k) FROM secret)'),
    ('', 'SELECT 1, s.k FROM t LEFT JOIN (SELECT DISTINCT k FROM secret) s USING (k)'),
    ('s AS (SELECT DISTINCT k FROM secret),', 'SELECT 1, s.k FROM t LEFT JOIN s USING (k)'),
    ('s AS (SELECT max(k) FROM secret),', 'SELECT 1, (TABLE s)'),
    ('', 'WITH s AS (SELECT DISTINCT k FROM secret) SELECT 1, s.k FROM t LEFT JOIN s USING (k)')
) v (other, anchor);

-- A table with row security is not scanned a second time for its keys.
SELECT tried(format('WITH c AS (TABLE t) SELECT id FROM c WHERE id = 1 UNION ALL
                     SELECT c.id FROM c JOIN %s s ON c.id = s.k WHERE s.id < 3', source), 'join keys')
FROM unnest(ARRAY['t', 'policed']) source;

-- A function's check is not lost with what a constant makes needless.
RESET shared_cte.enable_inlining;
SELECT same_as_stock('WITH c AS (SELECT 1 AS v) SELECT id FROM t, c, c d WHERE guarded(id) > 0 AND c.v = 2');
RESET ROLE;

-- Core checks only the columns that it keeps, and so decides which those are.
SELECT folded('SELECT 1 AS v FROM (SELECT guarded(1)) s');

SET client_min_messages = warning;
DROP SCHEMA unused_parts CASCADE;
DROP ROLE regress_unused_parts;
