-- A producer gets only filters that every row that its readers use is sure to pass.
\set test pushdown_filters
\i test/prologue.sql
SET shared_cte.debug_ignore_costs = on;
SET shared_cte.enable_inlining = off;

CREATE TABLE t AS
SELECT i AS id, i % 3 AS k, i::int8 AS big, round(1, 1 + i % 2) AS n, w AS word,
       rpad('a', 1 + i % 2)::bpchar AS padded
FROM generate_series(1, 12) i, btrim((ARRAY['a', 'A', 'b', 'B'])[1 + i % 4]) w;
CREATE TABLE pair AS SELECT t AS whole FROM t;
ANALYZE t, pair;

CREATE OPERATOR ~= (FUNCTION = numeric_eq, LEFTARG = numeric, RIGHTARG = numeric);

-- The rows of a CTE that pass a filter, twice.
CREATE FUNCTION filter(body text, filter text, pattern text DEFAULT '^pushdown') RETURNS text
LANGUAGE sql AS $$
    SELECT tried(format('WITH c AS (%s) SELECT * FROM c WHERE %2$s UNION ALL SELECT * FROM c WHERE %2$s',
                        body, filter), pattern)
$$;

-- A reader of all of t, beside one that wants a single row.
CREATE FUNCTION reader(reader text, pattern text DEFAULT '^pushdown') RETURNS text LANGUAGE sql AS $$
    SELECT tried('WITH c AS (TABLE t) SELECT id FROM c WHERE id = 1 UNION ALL ' || reader, pattern)
$$;

-- No filter may split a group of values that are equal and yet differ.
\set by_n 'SELECT n, count(*) FROM t GROUP BY n'
SELECT filter(:'by_n', 'n IN (1, 2)');
SELECT filter(:'by_n', 'scale(n)::numeric = 2');
SELECT filter(:'by_n', 'scale(n)::numeric IN (2, 3)');
SELECT filter(:'by_n', 'n < scale(n)');
SELECT filter(:'by_n', 'scale(n) > n');
SELECT filter(:'by_n', 'n ~= ANY (ARRAY[1.0, 2])');
SELECT filter('SELECT padded, count(*) FROM t GROUP BY padded', 'octet_length(padded) = 2');

-- On its way through char, a varchar loses its trailing blanks.
SELECT filter($$SELECT word::varchar AS v FROM t UNION ALL
                (SELECT padded FROM t UNION ALL SELECT (word || ' ')::varchar FROM t)$$, $$v = 'a'$$);

-- A column that is computed from several rows or tables cannot be tested in WHERE.
SELECT filter('SELECT k, count(*) AS v FROM t GROUP BY k', 'v = 4');
SELECT filter('SELECT k, grouping(k) AS v FROM t GROUP BY k', 'v = 0');
SELECT filter('SELECT count(*) OVER () AS v FROM t', 'v = 12');
SELECT filter('SELECT a.id, b.k FROM t a JOIN t b USING (word)', 'id < k');
SELECT verdict($$WITH c AS (SELECT coalesce(a.id, b.k) AS v FROM t a, t b)
                 SELECT FROM c x, c y WHERE x.v = 1 AND y.v = 1$$, 'pushdown');

-- Core would move a filter further down, ahead of the dearer condition that guards it.
\set guarded 'SELECT 6 / k AS v FROM t WHERE k IN (1, 2, 3, 4, 5, 6, 7, 8)'
SELECT filter('SELECT * FROM (SELECT k AS v FROM t UNION ALL SELECT id FROM t) u', 'v = 3');
SELECT filter(format('SELECT * FROM (%s UNION ALL SELECT id FROM t) u', :'guarded'), 'v = 3');
SELECT filter(format('SELECT * FROM (SELECT * FROM (%s) g) u', :'guarded'), 'v = 3');
SELECT filter('SELECT id FROM t WHERE id = 6 / k AND k IN (1, 2)', 'id = 3');

-- We do not follow it into these, and so do not let it start.
CREATE FUNCTION numbers() RETURNS SETOF int STABLE LANGUAGE plpgsql AS 'BEGIN RETURN NEXT 3; END';
SELECT filter('SELECT * FROM (SELECT id AS v FROM t ORDER BY id LIMIT 5) u', 'v = 3');
SELECT filter('SELECT * FROM (SELECT id AS v FROM t GROUP BY ROLLUP (id)) u', 'v = 3');
SELECT filter('SELECT * FROM (SELECT id AS v FROM t EXCEPT SELECT k FROM t) u', 'v = 3');
SELECT filter('SELECT v FROM numbers() v', 'v = 3');
SELECT filter($$SELECT v FROM (VALUES (length(current_setting('work_mem')))) u (v)$$, 'v = 0');
SELECT filter('SELECT n AS v FROM (SELECT id AS n FROM t) a LEFT JOIN t USING (n)', 'v = 1');

-- The filters of two readers make one list only if they compare in the same way.
SELECT reader('SELECT id FROM c WHERE id < ANY (ARRAY[4, 5])');

-- A join's condition does not restrict the side that the join preserves.
SELECT reader('SELECT c.id FROM t RIGHT JOIN c ON c.k = 1');
SELECT reader('SELECT c.id FROM t FULL JOIN c ON c.id = t.id AND c.k = 1');
SELECT reader('SELECT c.id FROM t LEFT JOIN t b ON t.k = 1 LEFT JOIN c ON c.k = t.k');
SELECT reader('SELECT v FROM (SELECT count(*)::int AS v, now() AS at FROM c) s WHERE at IS NULL');

-- A filter passes from one side of an equality to the other only if it means the same there.
SELECT reader('SELECT c.id FROM c JOIN t ON c.id = t.big WHERE t.big < 3');
SELECT reader('SELECT c.id FROM c JOIN t ON c.id = t.big WHERE t.big <> 3', '\(filters\)');
SELECT reader('SELECT c.id FROM c JOIN t ON c.k = t.big WHERE t.big <= t.big', '\(filters\)');
SELECT reader('SELECT c.id FROM c JOIN pair ON c = whole WHERE whole IS NULL');
SELECT reader('SELECT c.id FROM c JOIN pair ON whole = c WHERE whole IS NULL');
SELECT reader('SELECT (SELECT count(*)::int FROM c, t e, t b WHERE c.k = e.k AND o.k = b.k AND b.k = 1) FROM t o');

-- A subquery of IN is copied only if it stands alone.
SELECT reader('SELECT id FROM c WHERE id IN (SELECT k FROM t WHERE id < 3)');
SELECT reader('SELECT id FROM c WHERE id IN (SELECT k FROM t WHERE word = c.word)');
SELECT reader('SELECT id FROM c WHERE id < ANY (SELECT k FROM t WHERE id < 3)');

-- So is the other side of a join, and only if two copies of it must agree.
CREATE VIEW barrier WITH (security_barrier) AS TABLE t;
CREATE FUNCTION joined_to(item text) RETURNS text LANGUAGE sql AS $$
    SELECT reader(format('SELECT c.id FROM c, %s WHERE c.id = s.k AND s.id < 3', item), 'join keys')
$$;
SELECT joined_to('(SELECT id, k FROM t) s');
SELECT joined_to('(SELECT id, k FROM t GROUP BY id, k) s');
SELECT joined_to('(SELECT DISTINCT ON (k) id, k FROM t ORDER BY k, id) s');
SELECT joined_to('(SELECT id, k, row_number() OVER () FROM t) s');
SELECT joined_to('(SELECT id, k FROM t UNION SELECT 1, 2) s');
SELECT joined_to('(SELECT id, k FROM c WHERE id < 5) s');
SELECT joined_to('barrier s');
SELECT joined_to('t, LATERAL (SELECT t.id, t.k) s');
SELECT joined_to('t, unnest(ARRAY[t.id], ARRAY[t.k]) s (id, k)');
SELECT joined_to('unnest(ARRAY[1], ARRAY[(1 IN (SELECT id FROM t))::int]) s (id, k)');

-- A correlated subquery may run for a row that a join or another subquery will reject.
SELECT reader('SELECT (SELECT count(*)::int FROM c WHERE c.id = o.k) FROM t o WHERE o.id < 3', 'join keys');
CREATE FUNCTION keys_for(outer_rows text) RETURNS bigint LANGUAGE sql AS $$
    SELECT rows_produced('WITH c AS (TABLE t) SELECT id FROM c WHERE id = 1 UNION ALL
                          SELECT (SELECT count(*)::int FROM c WHERE c.id = o.big) FROM t o ' || outer_rows)
$$;
SELECT keys_for('WHERE o.id < 3');
SELECT keys_for('JOIN t p USING (id) WHERE p.id < 3');
SELECT keys_for('WHERE o.id IN (SELECT k FROM t WHERE id < 3)');

-- No subquery goes through a security barrier.
CREATE VIEW fenced WITH (security_barrier) AS
    WITH c AS (SELECT id FROM t) TABLE c UNION ALL TABLE c;
SELECT tried('SELECT id FROM fenced WHERE id = 1', '^pushdown');
SELECT tried('SELECT id FROM fenced WHERE id IN (SELECT k FROM t WHERE id < 3)', '^pushdown');

-- A bound goes into a window only if it is on a rank that core can stop at.
\set ranked 'SELECT id, k, rank() OVER (ORDER BY id) AS v FROM t'
SELECT filter(:'ranked', 'v <= 2', 'rank_bounded');
SELECT filter(:'ranked', 'v <= k', 'rank_bounded');
SELECT filter(:'ranked' || ' ORDER BY id LIMIT 5', 'v <= 2', 'rank_bounded');
SELECT filter('SELECT DISTINCT rank() OVER (ORDER BY k) AS v FROM t', 'v <= 2', 'rank_bounded');
SELECT filter(:'ranked' || ' UNION ALL SELECT 1, 1, 1', 'v <= 2', 'rank_bounded');
SELECT filter('SELECT sum(id) OVER (ORDER BY id) AS v FROM t', 'v <= 2', 'rank_bounded');
SELECT filter(format('SELECT v, count(*) OVER () FROM (%s) r', :'ranked'), 'v <= 2', 'rank_bounded');
SELECT filter(format('SELECT v FROM (%s) r GROUP BY v', :'ranked'), 'v <= 2', 'rank_bounded');
SELECT filter(format('WITH r AS MATERIALIZED (%s) TABLE r', :'ranked'), 'v <= 2', 'rank_bounded');
SELECT tried('SELECT (WITH c AS (SELECT o.big AS v FROM (' || :'ranked' || ') r)
                      SELECT count(*) FROM c x, c y WHERE x.v <= 2 AND y.v <= 2) FROM t o', 'rank_bounded');

-- The ON of a MERGE does not restrict its source, nor do we look further.
SELECT verdict('WITH c AS (TABLE t) MERGE INTO t USING c x JOIN c y ON x.k = 1 AND y.k = 1 ON t.id = x.id
                WHEN NOT MATCHED THEN DO NOTHING', 'pushdown');

SET client_min_messages = warning;
DROP SCHEMA pushdown_filters CASCADE;
