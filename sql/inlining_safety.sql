-- A CTE stays shared, whatever the costs, if inlining it could change the outcome.
\set test inlining_safety
\i test/prologue.sql
SET shared_cte.debug_ignore_costs = on;
SET shared_cte.enable_pushdown = off;
SET shared_cte.enable_pruning = off;

CREATE TABLE t (id int PRIMARY KEY, k int, n numeric, f float8, txt text);
INSERT INTO t SELECT i, i % 5, (ARRAY[1.0, 1.00, 2])[1 + i % 3], i / 7.0,
                     CASE WHEN i % 5 = 0 THEN 'none' ELSE i::text END
FROM generate_series(1, 200) i;
CREATE TABLE good AS SELECT id FROM t WHERE k > 0;
ANALYZE t, good;

-- Compares with stock, and says whether CTEs were inlined.
CALL observe($$verdict(query, 'inlining', NULL)$$);
CREATE FUNCTION read_twice(body text) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT verdict(format('WITH c AS (%s) SELECT count(*) FROM c a, c b', body), 'inlining', NULL)
$$;

-- Running it twice must not show.
SELECT read_twice('SELECT counted(id) FROM t');
SELECT read_twice('SELECT id FROM t TABLESAMPLE BERNOULLI (50)');
SELECT read_twice('SELECT id FROM t FOR UPDATE');
SELECT read_twice('DELETE FROM t RETURNING id');
SELECT try($$WITH RECURSIVE r (n) AS (
    SELECT 1 UNION ALL (WITH prev AS (TABLE r)
                        SELECT 2 * n FROM prev WHERE n < 9 UNION ALL SELECT 2 * n + 1 FROM prev WHERE n < 9))
    SELECT count(*) FROM r$$);
SELECT verdict($$WITH c AS (SELECT id, current_setting('application_name') AS name FROM t)
                 SELECT set_config('application_name', 'x', true), a.name FROM c a, c b$$, 'inlining', NULL);

-- Two copies must agree.  These might not...
SELECT read_twice('SELECT id FROM t ORDER BY k LIMIT 5');
SELECT read_twice('SELECT row_number() OVER (ORDER BY k) FROM t');
SELECT read_twice('SELECT sum(id) OVER (ORDER BY k ROWS UNBOUNDED PRECEDING) FROM t');
SELECT read_twice('SELECT DISTINCT ON (k) id FROM t ORDER BY k');
SELECT read_twice('SELECT sum(f) FROM t');
SELECT read_twice('SELECT max(n) FROM t');
-- From 16 on, the built-in any_value hides this one.
CREATE FUNCTION former(anyelement, anyelement) RETURNS anyelement
LANGUAGE sql IMMUTABLE STRICT AS 'SELECT $1';
CREATE AGGREGATE any_value(anyelement) (SFUNC = former, STYPE = anyelement);
SELECT read_twice('SELECT any_value(id) FROM t');
SELECT read_twice('SELECT array_agg(id ORDER BY k) FROM t');
SELECT read_twice('SELECT ARRAY(SELECT id FROM t)');
SELECT read_twice('SELECT n FROM t GROUP BY n');
SELECT read_twice('SELECT n FROM t UNION SELECT n FROM t');
SELECT read_twice('SELECT n, count(*) OVER (PARTITION BY n) FROM t');
SELECT verdict($$WITH few AS (SELECT id FROM t ORDER BY k LIMIT 5), c AS (TABLE few)
                 SELECT FROM c a, c b$$, 'inlining', NULL);

-- ...and these do.
SELECT read_twice('SELECT id FROM t ORDER BY k, id LIMIT 5');
SELECT read_twice('SELECT k FROM t GROUP BY k ORDER BY count(*), k LIMIT 2');
SELECT read_twice('SELECT row_number() OVER (PARTITION BY k ORDER BY id) FROM t');
SELECT read_twice('SELECT rank() OVER (ORDER BY k), sum(id) OVER (ORDER BY k) FROM t');
SELECT read_twice('SELECT DISTINCT ON (k) id FROM t ORDER BY k, id');
SELECT read_twice('SELECT k, sum(n), max(txt), count(DISTINCT n), array_agg(id ORDER BY id) FROM t GROUP BY k');

-- Readers may count on seeing the rows in the same order.
\set c 'WITH c AS (TABLE t) '
SELECT verdict(:'c' || 'SELECT (SELECT array_agg(id) FROM c), (SELECT array_agg(k) FROM c)', 'inlining', NULL);
SELECT verdict(:'c' || '(TABLE c LIMIT 5) UNION ALL (TABLE c OFFSET 5)', 'inlining', NULL);

-- A reader's condition must not meet the rows that the CTE removes.
SELECT try($$WITH c AS (SELECT * FROM t JOIN good USING (id))
    SELECT (SELECT id FROM c WHERE txt::int = 11), (SELECT id FROM c WHERE txt::int = 12)$$);

SELECT verdict('WITH c AS (TABLE t) SELECT FROM c a JOIN c b USING (id) WHERE a.k = a.id + 1', 'inlining', NULL);
SELECT try($$WITH c AS (SELECT * FROM t JOIN good USING (id))
    SELECT count(*) FROM c a JOIN c b USING (id)
    WHERE CASE a.k WHEN 0 THEN current_setting('inlining_safety.missing') = '' ELSE true END$$);

-- Nor must a column, through a condition or below an outer join.
\set c 'WITH c AS (SELECT id, txt::int AS number FROM t JOIN good USING (id)) '
SELECT try(:'c' || 'SELECT count(*) FROM (SELECT a.number AS x FROM c a JOIN c b USING (id)) s WHERE x = 11');
SELECT try(:'c' || 'SELECT count(*) FROM c WHERE id IN (SELECT number FROM c)');
SELECT try($$WITH c AS (SELECT id, coalesce(txt::int, 0) AS number FROM t JOIN good USING (id))
    SELECT sum(a.number), sum(b.number) FROM t LEFT JOIN c a USING (id) LEFT JOIN c b USING (id)$$);
\set outer 'SELECT a.x, b.x FROM good LEFT JOIN c a USING (id) LEFT JOIN c b USING (id) WHERE id = 1'
SELECT verdict('WITH c AS (SELECT id, coalesce(8 / k, 0) AS x FROM t WHERE k > 0) ' || :'outer', 'inlining', NULL);
SELECT try('WITH c AS (SELECT id, 8 / k AS x FROM t WHERE k > 0) ' || :'outer');
SELECT try(:'c' || 'SELECT a.number, b.number FROM c a, c b WHERE a.id = 1 AND b.id = 2');

SELECT verdict(:'c' || 'SELECT a.number FROM c a JOIN c b USING (id) ORDER BY 1', 'inlining', NULL);

-- A scalar subquery may raise an error too, unless it looks up a primary key.
\set c 'WITH c AS (TABLE t) '
SELECT try(:'c' || 'SELECT count(*) FROM c a WHERE k = (SELECT k FROM c WHERE id = a.k)');
SELECT verdict(:'c' || 'SELECT count(*) FROM c a WHERE k = (SELECT id FROM c WHERE k = a.id)', 'inlining', NULL);

-- Under a LIMIT, stock computes a column for all rows only if it sorts them.
SELECT try(:'c' || 'SELECT 1000 / a.id FROM c a JOIN c b USING (id) ORDER BY a.txt LIMIT 1');
SET enable_sort = off;
SELECT verdict(:'c' || 'SELECT 1 / t.k FROM t WHERE id IN (SELECT a.id FROM c a, c b) ORDER BY id LIMIT 1', 'inlining', NULL);
RESET enable_sort;

-- Columns that are constant, or the same, stay apart in grouping sets.
WITH c AS (SELECT id, k AS x, k AS y, 5 AS five FROM t)
SELECT x, y, five FROM c WHERE id <= (SELECT id FROM c WHERE id = 1)
GROUP BY GROUPING SETS (x, y, five) ORDER BY 1, 2, 3;
SELECT verdict('WITH s AS (SELECT 1 AS one) SELECT k FROM t WHERE k = (TABLE s) GROUP BY ROLLUP (k) ORDER BY k', 'inlining', NULL);

-- A cursor that can scroll backward on stock still can.
BEGIN;
DECLARE groups CURSOR FOR
    WITH c AS (SELECT k, count(*) FROM t WHERE k = 1 GROUP BY k) SELECT * FROM c WHERE EXISTS (TABLE c) OR k = 0;
FETCH ALL FROM groups;
FETCH BACKWARD FROM groups;
COMMIT;

-- Another join method must not read further in another input.
SELECT verdict($$WITH RECURSIVE endless (id) AS (SELECT 1 UNION ALL SELECT id FROM endless), c AS (TABLE t)
                 SELECT EXISTS (SELECT FROM endless JOIN c a USING (id) JOIN c b USING (id))$$, 'inlining', NULL);
SELECT verdict($$WITH c AS (TABLE t)
                 SELECT FROM c a JOIN c b USING (id) JOIN (SELECT k, sum(1 / k) FROM t GROUP BY k) s ON s.k = a.k$$,
               'inlining', NULL);

-- Folding a copy's constants must not raise an error that stock never reaches.
SELECT try($$WITH c AS (SELECT id, 0 AS divisor FROM t)
    SELECT CASE WHEN a.id < 0 THEN 1 / a.divisor ELSE b.id END FROM c a, c b WHERE a.id = 5 AND b.id = 6$$);

-- Copies keep their meaning at any depth: names, outer rows and outer joins.
SELECT try($$WITH base AS MATERIALIZED (SELECT id FROM t WHERE id < 4), c AS (TABLE base)
    SELECT (SELECT sum(id) FROM c), (WITH base AS MATERIALIZED (SELECT 100 AS id FROM t) SELECT sum(c.id) FROM c, base)$$);
SELECT try($$SELECT (WITH c AS (SELECT id FROM t WHERE k = o.id)
                         SELECT (SELECT min(id) FROM c) + (SELECT (SELECT max(id) FROM c WHERE id < i.id) FROM t i WHERE i.id = 99))
                 FROM t o WHERE id = 2$$);
SELECT try($$WITH c AS (SELECT id, k, 1 AS one FROM t)
    SELECT a.one, b.one, b IS NULL FROM c a LEFT JOIN c b ON b.id = a.k WHERE a.id = 5$$);

-- Privileges are checked for a copy that core drops, and for an unused column.
CREATE ROLE regress_inlining_user;
GRANT USAGE ON SCHEMA inlining_safety TO regress_inlining_user;
GRANT SELECT ON good TO regress_inlining_user;
CREATE FUNCTION secret(int) RETURNS int LANGUAGE internal IMMUTABLE LEAKPROOF AS 'int4up';
REVOKE EXECUTE ON FUNCTION secret FROM PUBLIC;
\set dropped 'WITH c AS (TABLE t) SELECT CASE WHEN false THEN (SELECT count(*) FROM c a, c b) END'
\set unused 'WITH c AS (SELECT id, secret(id) FROM good) SELECT count(*) FROM c a, c b'
SELECT verdict(:'dropped', 'inlining', NULL);
SELECT verdict(:'unused', 'inlining', NULL);
SET ROLE regress_inlining_user;
SELECT same_as_stock(:'dropped');
SELECT same_as_stock(:'unused');
RESET ROLE;

SET client_min_messages = warning;
DROP SCHEMA inlining_safety CASCADE;
DROP ROLE regress_inlining_user;
