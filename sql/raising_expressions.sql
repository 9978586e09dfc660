-- Whatever may raise an error is tested only on the rows that stock tests it on.
\set test raising_expressions
\i test/prologue.sql
SET shared_cte.debug_ignore_costs = on;

CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE TABLE t (id int PRIMARY KEY, z int, least int8, n numeric, word text, day date,
                c text COLLATE "C", posix text COLLATE "POSIX",
                list int[], doc json);
INSERT INTO t SELECT i, i % 2, -9223372036854775808, i, w, '2020-01-01', 'a', 'b', '{100000, 1}', '1'
FROM unnest(ARRAY['xy', 'y', 'z']) WITH ORDINALITY w (w, i);
CREATE TABLE stranger AS SELECT i AS id FROM generate_series(0, 4, 4) i;
CREATE TABLE term (word varchar PRIMARY KEY);
INSERT INTO term VALUES ('z'), ('z ');
ANALYZE t, term, stranger;

-- The CTE has no rows, so stock tests none.  In a copy of it, or in its own WHERE, the
-- filter would meet the rows of t.
CREATE FUNCTION filter(filter text) RETURNS text LANGUAGE sql AS $$
    SELECT tried(format('WITH c AS (SELECT t.* FROM t JOIN stranger USING (id))
                         SELECT id FROM c WHERE %1$s UNION ALL SELECT z FROM c WHERE %1$s', filter),
                 '^(pushdown|inlining)')
$$;

-- These cannot fail.
SELECT filter(f) FROM unnest(ARRAY[
    $$least / '2'::int8 < 0$$, $$word LIKE 'x%'$$, $$starts_with(word, 'x')$$, 'n / 2 > 0',
    'extract(year FROM day) = 2020', $$greatest(c, 'a') = 'a'$$, $$(c, id) < ('b', 1)$$]) f;

-- Some arguments make the same calls fail.
SELECT filter($$least / '-1'::int8 > 0$$);
SELECT filter($$word LIKE 'x\'$$);
SELECT filter('n / 0 > 0');
SELECT filter('n / NULL::numeric > 0');
SELECT filter('extract(hour FROM day) = 0');

-- So do collations that conflict.
SELECT filter('c < posix');
SELECT filter('(c, id) < (posix, id)');
SELECT filter('greatest(c, posix) IS NULL');
SELECT filter('starts_with(c, posix)');

-- These fail without naming a function.
SELECT filter('z::positive IS NULL');
SELECT filter('ARRAY[list, ARRAY[id]] IS NULL');
SELECT filter('list::int2[] IS NULL');
SELECT filter('greatest(ROW(doc), ROW(doc)) IS NULL');

-- Core evaluates a constant that a column is compared with, to estimate it, but no other.
CREATE FUNCTION missing() RETURNS int STABLE LANGUAGE plpgsql AS 'BEGIN RAISE no_data_found; END';
CREATE FUNCTION one() RETURNS int STABLE LANGUAGE plpgsql AS 'BEGIN RETURN 1; END';
SELECT filter('id = one()'), filter('id IN (one(), 2)');
SELECT filter('greatest(z, missing()) = 1');
SELECT filter('coalesce(nullif(z, 0), missing()) = 1');
SELECT filter('(z = missing()) IS NULL');
SELECT filter('(SELECT count(*) FROM missing()) = id');
SELECT filter('id > 0 OR missing() = 1');
SELECT filter('id = (-1)::positive');
SELECT filter('box(point(z, z)) && box(point(missing(), 0))');
SELECT filter('EXISTS (SELECT FROM t WHERE greatest(id, c.id) = missing())');
SELECT filter($$coalesce(nullif(z, 0), current_setting('raising.missing')::int) = 1$$);

-- A constant is tried at plan time only if none of a user's code would run.
SET shared_cte.enable_inlining = off;
SELECT filter($$id = length(current_setting('TimeZone'))$$);
SELECT filter('id = one()');
SELECT filter('id = 1::positive');
RESET shared_cte.enable_inlining;

-- A scalar subquery fails on its second row.  These have none...
SELECT filter(format('(%s) IS NULL', s)) FROM unnest(ARRAY[
    'SELECT id FROM t ORDER BY id LIMIT 1', 'SELECT z FROM t WHERE z = 1 GROUP BY z',
    'SELECT z FROM t WHERE id = c.id']) s;

-- ... and these may.
SELECT filter('(SELECT id FROM t ORDER BY id LIMIT 2) = id');
SELECT filter('(SELECT id FROM t ORDER BY id LIMIT 4294967297) = id');
SELECT filter('(SELECT z FROM t ORDER BY z DESC FETCH FIRST ROW WITH TIES) = id');
SELECT filter('(SELECT 1 UNION ALL SELECT 2) = id');
SELECT filter('(SELECT unnest(ARRAY[1, 2])) = id');
SELECT filter('(SELECT count(*) FROM t GROUP BY GROUPING SETS ((), ())) = id');
SELECT filter('(SELECT z FROM t WHERE z >= 0 GROUP BY z) = id');
SELECT filter('(SELECT z FROM t WHERE z = id % 2 GROUP BY z) = id');
SELECT filter('(SELECT z FROM t WHERE z = 1::oid GROUP BY z) = id');
SELECT filter('(SELECT z FROM t WHERE id > c.id) = id');
SELECT filter('(SELECT z FROM t WHERE id = id) = id');
SELECT filter('(SELECT z FROM t WHERE id = greatest(id, z)) = id');
SELECT filter('(SELECT z FROM t WHERE c.id = 1) = id');
SELECT filter('(SELECT word FROM term WHERE word = c.word::bpchar) = word');
SELECT filter('(SELECT a.z FROM t a, t b WHERE a.id = c.id) = id');
SELECT filter('(SELECT unnest(list) FROM t WHERE id = c.id) = id');

-- A subquery may fail in any of its clauses.
CREATE FUNCTION apart(int, int) RETURNS boolean IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN 1 / ($1 - $2) > 0; END';
CREATE OPERATOR <-> (FUNCTION = apart, LEFTARG = int, RIGHTARG = int);
CREATE AGGREGATE quotient(int) (SFUNC = int4div, STYPE = int, SORTOP = <);
SELECT filter('EXISTS (SELECT FROM t WHERE id > c.id ORDER BY id LIMIT 2 OFFSET 1)');
SELECT filter('EXISTS (SELECT FROM t WHERE id > c.id ORDER BY id LIMIT -1)');
SELECT filter($$EXISTS (SELECT FROM t WHERE id > c.id ORDER BY id OFFSET '-1')$$);
SELECT filter('id IN (SELECT count(*) OVER (ORDER BY id RANGE -1 PRECEDING) FROM t)');
SELECT filter('(SELECT count(*) FROM t TABLESAMPLE SYSTEM (-1) REPEATABLE (0)) = id');
SELECT filter('(SELECT count(DISTINCT ROW(doc)) FROM t) = id');
SELECT filter('(SELECT quotient(z ORDER BY id) FROM t) = id');
SELECT filter('(SELECT min(ARRAY[doc] ORDER BY id) IS NULL FROM t) = (id > 0)');
SELECT filter('(SELECT count(*) FROM generate_series(1, 3, 0)) = id');
SELECT filter('EXISTS (SELECT FROM generate_series(1, id))');
SELECT filter('1 <-> ANY (SELECT id FROM t WHERE id = c.id)');
SELECT filter('EXISTS (SELECT FROM t WHERE id <-> c.id + 1)');

-- A virtual column is an expression, as a view's is.  There are none before 18.
DO $$ BEGIN
    CREATE TABLE base (id int, z int);
    IF current_setting('server_version_num')::int >= 180000 THEN
        EXECUTE 'ALTER TABLE base ADD ratio int GENERATED ALWAYS AS (6 / z) VIRTUAL';
        CREATE VIEW computed AS TABLE base;
    ELSE
        CREATE VIEW computed AS SELECT *, 6 / z AS ratio FROM base;
    END IF;
END $$;
INSERT INTO base SELECT id, z FROM t;
SELECT tried(format('WITH c AS (SELECT id, ratio FROM computed %s)
                     SELECT id FROM c WHERE ratio = 6 UNION ALL SELECT id FROM c WHERE ratio = 6', guard),
             '^(pushdown|inlining)')
FROM unnest(ARRAY['JOIN stranger USING (id)', 'WHERE z IN (1, 2, 3, 4, 5, 6, 7, 8)']) guard;

-- Narrowing trusts a call whose arguments have been tested, but only by the right test.
-- Stock reads c up to its first row.  Narrowed, c would go first, and reach a = 5.
SET shared_cte.enable_inlining = off;
CREATE TABLE few (id int PRIMARY KEY, a int, n numeric GENERATED ALWAYS AS (a - 5) STORED);
INSERT INTO few VALUES (1, NULL), (5, 2), (4, 4), (3, 0), (6, 4), (2, 5);
ANALYZE few;
CREATE FUNCTION computing(value text) RETURNS text LANGUAGE sql AS $$
    SELECT tried(format('WITH c AS (SELECT id, a, %s AS v FROM few)
                         SELECT v FROM c JOIN few f ON coalesce(f.id, 1) = 5 AND f.id = 1
                         WHERE c.a NOT IN (1, 1, 1) AND EXISTS (SELECT FROM c WHERE id = 1)', value),
                 '^pushdown')
$$;
SELECT computing('CASE WHEN n <> 0 THEN 6 / n END');
SELECT computing('CASE WHEN n <> 1 THEN 6 / n END');
SELECT computing('CASE WHEN n <> 4294967296 THEN 6 / n END');
SELECT computing('CASE WHEN n = NULL::int THEN 0 ELSE 6 / n END');
SELECT computing('CASE WHEN n <> 0 THEN sum(6 / n) OVER (PARTITION BY id, a) END');
SELECT computing('6 / nullif(n, 1)');
SELECT computing('a + 2147483643');
SELECT computing('ARRAY[[a]] || a');
SELECT computing('substr(a::text, 1, -1)');
SELECT computing('round(n, a)');
SELECT computing($$date_trunc(a::text, '2020-01-01'::timestamp)$$);
SELECT tried('WITH c AS (SELECT id, a, CASE WHEN n <> 0 THEN sum(6 / n) END AS v FROM few WHERE a < 5 GROUP BY id)
              SELECT v FROM c JOIN stranger USING (id) WHERE id = 1 AND EXISTS (SELECT FROM c WHERE id = 1)', '^pushdown');

SET client_min_messages = warning;
DROP SCHEMA raising_expressions CASCADE;
