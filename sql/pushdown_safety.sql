-- A filter stays with its reader wherever moving it could be noticed.
\set test pushdown_safety
\i test/prologue.sql
SET shared_cte.enable_inlining = off;
SET shared_cte.debug_ignore_costs = on;

-- n holds 1.0 and 1.00, which are equal.  word is a number unless kind is 0.
CREATE TABLE t AS
SELECT i AS id, i % 5 AS k, round(i % 2, 1 + i % 3) AS n, i % 3 AS kind,
       CASE WHEN i % 3 = 0 THEN 'x' ELSE i::text END AS word
FROM generate_series(1, 60) i;
CREATE TABLE numeric_kind AS SELECT generate_series(1, 2) AS kind;
CREATE TABLE wanted AS SELECT generate_series(1, 8) AS k;
ANALYZE t, numeric_kind, wanted;

CREATE FUNCTION by_default(int DEFAULT counted(1)) RETURNS int IMMUTABLE RETURN $1;

CALL observe($$verdict(query, 'pushdown')$$);

-- Reads a CTE twice, with one filter.
CREATE FUNCTION twice(body text, filter text) RETURNS text
RETURN format('WITH c AS %s SELECT * FROM c WHERE %2$s UNION ALL SELECT * FROM c WHERE %2$s', body, filter);

-- What the CTE does.
SELECT try(twice('(SELECT id, k FROM t)', 'k = 1'));
SELECT try(twice('MATERIALIZED (SELECT id, k FROM t)', 'k = 1'));
SELECT try(twice('(DELETE FROM t RETURNING id, k)', 'k = 1'));
SELECT try(twice('(SELECT id, k FROM t FOR UPDATE)', 'k = 1'));
SELECT try(twice('(SELECT counted(id), k FROM t)', 'k = 1'));
SELECT try(twice('(SELECT by_default(), k FROM t)', 'k = 1'));
SELECT try(twice('(SELECT id, k FROM t ORDER BY id LIMIT 7)', 'k = 1'));
SELECT try(twice('(SELECT k FROM t UNION ALL SELECT k FROM wanted ORDER BY k OFFSET 20)', 'k = 2'));
SELECT try(twice('(SELECT k FROM t EXCEPT ALL SELECT k FROM wanted)', 'k = 1'));
SELECT try(twice('(SELECT k, count(*) FROM t GROUP BY ROLLUP (k))', 'k IS NULL'));
SELECT try($$WITH v AS (SELECT counted(id), k FROM t), c AS (SELECT * FROM v)
                    SELECT * FROM c a JOIN c b USING (k) WHERE k = 1$$);

-- What the column is.
SELECT try(twice('(SELECT k, id, count(*) OVER (PARTITION BY k), sum(id) OVER () FROM t)', 'k = 1'));
SELECT try(twice('(SELECT DISTINCT ON (k) k, kind FROM t ORDER BY k, id)', 'kind = 1'));
SELECT try(twice('(SELECT generate_series(1, k) AS g FROM t)', 'g = 2'));
SELECT try(twice('((SELECT 2.5 AS k LIMIT 1) UNION ALL SELECT k FROM t)', 'k = 2'));

-- With no GROUP BY, an arm that nobody wants must not see empty input.
SELECT try(twice($$(SELECT 'a' AS arm, 60 / count(*) FROM t UNION ALL SELECT 'b', 1)$$, $$arm = 'b'$$));

-- Equal values stay together, below every operation that merges them.
SELECT try(twice('(SELECT n, count(*) FROM t GROUP BY n)', 'n = 1.0'));
SELECT try(twice('(SELECT n, count(*) FROM t GROUP BY n)', 'scale(n) = 2'));
SELECT try(twice('(SELECT scale(n) AS d, count(*) FROM t GROUP BY n)', 'd = 2'));
SELECT try(twice('(SELECT n, count(*) OVER (PARTITION BY n) FROM t)', 'scale(n) = 2'));
SELECT try(twice('(SELECT DISTINCT ON (n) n, id FROM t ORDER BY n, id)', 'scale(n) = 1'));
SELECT try(twice('(SELECT n FROM t INTERSECT SELECT 1.0000)', 'scale(n) = 2'));
SELECT try(twice('(SELECT * FROM (SELECT n, count(*) FROM t GROUP BY n) g)', 'scale(n) = 2'));
SELECT try($$WITH c AS (SELECT id, n FROM t)
                    SELECT count(*) FROM c a JOIN c b USING (n) WHERE scale(a.n) = 2$$);
SELECT try(twice($$(SELECT span, count(*) FROM (VALUES (interval '1 day'), ('24 hours')) v (span) GROUP BY span)$$,
                  'length(span::text) = 8'));

-- Integers are equal only if identical, unless the query says otherwise.
CREATE FUNCTION by_parity(int, int) RETURNS int IMMUTABLE RETURN $1 % 2 - $2 % 2;
CREATE FUNCTION parity_less(int, int) RETURNS boolean IMMUTABLE RETURN $1 % 2 < $2 % 2;
CREATE FUNCTION parity_equal(int, int) RETURNS boolean IMMUTABLE RETURN $1 % 2 = $2 % 2;
CREATE OPERATOR <<< (FUNCTION = parity_less, LEFTARG = int, RIGHTARG = int);
CREATE OPERATOR === (FUNCTION = parity_equal, LEFTARG = int, RIGHTARG = int);
CREATE OPERATOR CLASS parity_ops FOR TYPE int USING btree
AS OPERATOR 1 <<<, OPERATOR 3 ===, FUNCTION 1 by_parity(int, int);
SELECT split_part(try(twice('(SELECT k, count(*) FROM t GROUP BY k ORDER BY k USING <<<)', 'k = 1')), ' | ', 2);

-- Nothing that can raise meets a row that the CTE removes.
\set numbers 'FROM t JOIN numeric_kind USING (kind)'
SELECT try(twice('(SELECT word ' || :'numbers' || ')', 'word::int = 4'));
SELECT try(twice('(SELECT word::int AS number ' || :'numbers' || ')', 'number = 4'));
SELECT try(twice('(SELECT * FROM (SELECT word::int AS number ' || :'numbers' || ') s)', 'number = 4'));
SELECT try(twice('(SELECT id FROM t JOIN (SELECT DISTINCT word::int AS number ' || :'numbers'
                  || ') s ON number = id)', 'id = 4'));
CREATE FUNCTION numbers() RETURNS TABLE (number int) STABLE LANGUAGE sql
BEGIN ATOMIC SELECT word::int :numbers; END;
SELECT try(twice('(SELECT * FROM numbers())', 'number = 4'));

-- The safe part of a filter still moves.
SELECT try(twice('(SELECT k, word ' || :'numbers' || ')', 'word::int = 4 AND k = 4'));

-- The constants of a reader that never runs raise no error.
SELECT try($$WITH c AS (SELECT id, k FROM t)
    SELECT CASE WHEN true THEN (SELECT count(*) FROM c WHERE k = 1)
                ELSE (SELECT count(*) FROM c WHERE k = 1 / 0) END$$);
CREATE FUNCTION failing() RETURNS int STABLE LANGUAGE plpgsql AS $$ BEGIN RAISE 'called'; END $$;
SELECT try($$WITH c AS (SELECT id, k FROM t)
    SELECT CASE WHEN true THEN (SELECT count(*) FROM c WHERE k = 1)
                ELSE (SELECT count(*) FROM c WHERE k = failing()) END$$);

-- A test on no column may be computed once, in a subquery that is not one of keys.
SELECT try($$WITH c AS (SELECT id, k FROM t)
    SELECT * FROM c WHERE k = 1 UNION ALL SELECT * FROM c WHERE k = 2 AND now() IS NULL$$);

-- Only true restrictions count.
\set c 'WITH c AS (SELECT k, count(*) AS rows FROM t GROUP BY k) '
\set other ' UNION ALL SELECT k FROM c WHERE k = 4'
SELECT try(:'c' || 'SELECT k FROM c' || :'other');
SELECT try(:'c' || 'SELECT w.k FROM wanted w LEFT JOIN c ON c.k = w.k + 0 WHERE c.k IS NULL' || :'other');
SELECT try(:'c' || 'SELECT c.k FROM c LEFT JOIN wanted w ON c.k = 1' || :'other');
SELECT try(:'c' || 'SELECT c.k FROM c FULL JOIN wanted w ON c.k = w.k AND c.k = 1' || :'other');
SELECT try(:'c' || 'SELECT k FROM c WHERE NOT EXISTS (SELECT FROM wanted WHERE c.k = 1)' || :'other');
SELECT try(:'c' || 'SELECT k FROM (SELECT k FROM c ORDER BY k LIMIT 2) s WHERE k = 3' || :'other');
SELECT try(:'c' || 'SELECT r FROM (SELECT k, percent_rank() OVER (ORDER BY k) AS r FROM c) s WHERE k = 3' || :'other');
SELECT try(:'c' || 'SELECT (SELECT max(k) FROM c WHERE c.k < w.k) FROM wanted w' || :'other');
SELECT try(:'c' || 'SELECT k FROM c WHERE k = 1 OR counted(k) = 2' || :'other');
SELECT try(:'c' || 'SELECT k FROM c WHERE counted(k) > 0 AND k = 1' || :'other');
CREATE FUNCTION cheap(int) RETURNS boolean VOLATILE LANGUAGE plpgsql COST 0.001
AS 'BEGIN RETURN counted($1) > 0; END';
SELECT calls_as_on_stock(:'c' || 'SELECT k FROM c WHERE cheap(k) AND k = 1' || :'other');

-- The rows that a MERGE finds no match for are inserted.
BEGIN;
:c MERGE INTO wanted w USING c ON c.k = w.k AND c.k = 1 AND w.k IN (SELECT k FROM c WHERE k = 1)
WHEN NOT MATCHED THEN INSERT VALUES (c.k);
SELECT count(*) FROM wanted;
ROLLBACK;

-- A second copy of a join's keys must give the same keys, and do nothing else.
\set joined 'SELECT count(*) FROM c a JOIN c b USING (k) JOIN '
SELECT try(:'c' || :'joined' || '(SELECT k FROM wanted WHERE k < 3) w USING (k)');
SELECT try(:'c' || :'joined' || '(SELECT k FROM wanted LIMIT 2) w USING (k)');
SELECT try(:'c' || :'joined' || '(SELECT counted(k) AS k FROM wanted) w USING (k)');
SELECT try(:'c' || :'joined' || '(SELECT 4 / k AS k FROM wanted) w USING (k)');
SELECT try(:'c' || :'joined' || 'LATERAL (SELECT a.rows - 11 AS k) w USING (k)');

-- Nor can a second scan find the keys of rows that are being written or locked.
\set rows_with '(SELECT a.rows FROM c a JOIN c b USING (k) WHERE k = '
CREATE TABLE target (id int PRIMARY KEY, k int);
INSERT INTO target VALUES (1, 1);
SELECT try(:'c' || 'INSERT INTO target VALUES (1, 2) ON CONFLICT (id) DO UPDATE SET k = '
                  || :'rows_with' || 'excluded.k) RETURNING k');
SELECT try(:'c' || 'UPDATE target SET k = 2 RETURNING ' || :'rows_with' || 'target.k)');
SELECT try(:'c' || 'SELECT ' || :'rows_with' || 'target.k) FROM target FOR UPDATE');
SELECT try(:'c' || 'SELECT ' || :'rows_with' || 'target.k) FROM target');

-- Core would plan the CTE for all its rows, though no reader needs them.
SELECT try($$WITH c AS (SELECT id, k FROM t ORDER BY id)
    (SELECT * FROM c WHERE k = 1 LIMIT 1) UNION ALL (SELECT * FROM c WHERE k = 2 ORDER BY id LIMIT 1)$$);
SELECT try($$WITH c AS (SELECT id, k FROM t)
    SELECT EXISTS (SELECT FROM c WHERE k = 1), EXISTS (SELECT FROM c WHERE k = 2)$$);

-- A security barrier lets only leakproof filters through to its CTE.
CREATE VIEW barrier WITH (security_barrier) AS
WITH c AS (SELECT id, n FROM t) SELECT * FROM c UNION ALL SELECT * FROM c;
SELECT try('SELECT * FROM barrier WHERE id = 1');
SELECT try('SELECT * FROM barrier WHERE n = 1');

SET client_min_messages = warning;
DROP SCHEMA pushdown_safety CASCADE;
