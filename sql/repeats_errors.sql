-- Subqueries that may fail share their work only if stock is sure to do all of it.
\set test repeats_errors
\i test/prologue.sql
SET shared_cte.debug_ignore_costs = on;

CREATE TABLE t (id int PRIMARY KEY, k int, z int);
INSERT INTO t SELECT i, i % 4, nullif(i % 4, 0) FROM generate_series(1, 12) i;
CREATE TABLE other AS SELECT generate_series(1, 3) AS id;
CREATE TABLE emptied (id int);
ANALYZE t, other;

-- The subquery F divides by zero.  Fused with the count, it would run whenever that does.
CREATE FUNCTION beside_count(query text) RETURNS text LANGUAGE sql AS $$
    SELECT tried(format('SELECT (SELECT count(*) FROM t), (%s)',
                        regexp_replace(query, '\mF\M', 'SELECT sum(12 / k) AS s FROM t')), '^fusion')
$$;

-- Stock is sure to run it here.
SELECT beside_count(q) FROM unnest(ARRAY[
    'F', 'SELECT s FROM (F) f WHERE s > 0', 'SELECT (F) FROM (SELECT 1) one',
    'SELECT sum(s) FROM (SELECT 1 AS s UNION ALL F) u']) q;

-- It is not, if the query around it may have no row...
SELECT beside_count('SELECT (F) FROM (SELECT count(*) FROM other HAVING count(*) < 0) e');
SELECT beside_count($$SELECT (F) FROM (SELECT unnest('{}'::int[])) e$$);
SELECT beside_count('SELECT (F) FROM (SELECT 1 OFFSET 1) e');
SELECT beside_count('SELECT (F) FROM (SELECT 1 EXCEPT SELECT 1) e');
SELECT beside_count('SELECT (SELECT (F)) FROM emptied');
SELECT beside_count('SELECT (F) WHERE now() IS NULL');
SELECT beside_count('SELECT count(*) FILTER (WHERE (F) > 0) FROM emptied');
SELECT beside_count('SELECT s FROM emptied LEFT JOIN (F) f ON true');
SELECT beside_count('SELECT s FROM (F) f LIMIT 0');
SELECT beside_count('F LIMIT 0');
SELECT beside_count('SELECT s FROM (SELECT 1 AS s UNION ALL F) u LIMIT 1');
SELECT beside_count('WITH m AS MATERIALIZED (F) SELECT (SELECT s FROM m) FROM emptied');

-- ... if core can tell that a condition passes nothing...
SELECT beside_count('SELECT s FROM (F) f WHERE 1 > 2');
SELECT beside_count('SELECT s FROM (F) f WHERE s = 1 AND s = 2');
SELECT beside_count('SELECT max(s) FROM (F) f HAVING false');
SELECT beside_count('SELECT s FROM (SELECT s FROM (F) f) g WHERE false');
SELECT beside_count('SELECT x FROM (SELECT count(*) AS n, (F) AS x FROM other) g WHERE n < 0');
PREPARE above (int) AS
    SELECT (SELECT count(*) FROM t), (SELECT s FROM (SELECT sum(12 / k) AS s FROM t) f WHERE s > $1);
EXECUTE above (NULL);

-- ... or if nothing uses its value.
SELECT beside_count('SELECT n FROM (SELECT count(*) AS n, (F) AS x FROM other) g');
SELECT beside_count('SELECT EXISTS (SELECT s FROM (F) f)');

-- Core merges these into the query above, or has a choice of ways to run them.
SELECT beside_count('SELECT x FROM (SELECT (F) AS x) g');
SELECT beside_count('WITH g AS (SELECT (F) AS x) SELECT x FROM g');
SELECT beside_count('WITH m AS MATERIALIZED (F) SELECT s FROM m');
SELECT beside_count('SELECT 1 INTERSECT F');
SELECT beside_count('(SELECT 1 INTERSECT F) UNION ALL SELECT 1');
SELECT beside_count('SELECT 1 UNION ALL (SELECT 1 INTERSECT F)');
SELECT beside_count('SELECT 1 IN (F)');
SELECT beside_count('SELECT 1 IN (SELECT 1 UNION ALL F)');
SELECT beside_count('SELECT count(*) FROM (F UNION ALL SELECT 1) u');
SELECT beside_count('SELECT max(s) FROM other, (F) f');
SELECT beside_count('SELECT (F) GROUP BY GROUPING SETS ((), ())');

-- A CTE computes its rows on demand, so reading more of them may fail.
SELECT tried('WITH m AS MATERIALIZED (SELECT id, 12 / (12 - id) AS v FROM t)
              SELECT (SELECT id FROM m LIMIT 1), (SELECT (SELECT count(*) FROM m) FROM emptied),
                     (SELECT (SELECT max(v) FROM m) FROM emptied)', '^fusion');

-- A fused scan joins and sorts all rows before it applies any branch's conditions.
CREATE FUNCTION arms(branch text) RETURNS text LANGUAGE sql AS $$
    SELECT tried(format('(%s) UNION ALL (%s)', replace(branch, '#', '1'), replace(branch, '#', '2')), '^fusion')
$$;
SELECT arms('SELECT k, sum(12 / k) FROM t WHERE z = # GROUP BY k');
SELECT arms('SELECT count(*) FROM t LEFT JOIN other o ON o.id = 12 / k WHERE z = #');
SELECT arms('SELECT count(*) FROM t WHERE z = # GROUP BY 12 / k');
SELECT arms('SELECT sum(12 / k ORDER BY id) FROM t WHERE z = #');
SELECT arms('SELECT k, count(*) FROM t WHERE 12 / k > # GROUP BY k HAVING k > 0');

-- Only plain aggregation is fused.
SELECT arms('SELECT 1 FROM t WHERE k = #');
SELECT arms('SELECT k FROM t WHERE id > # GROUP BY k');
SELECT arms('SELECT count(*) WHERE # = 1');
SELECT arms('SELECT k, count(*) FROM t WHERE id > # GROUP BY ROLLUP (k)');
SELECT arms('SELECT grouping(k), count(*) FROM t WHERE id > # GROUP BY k');
SELECT arms('SELECT k, sum(count(*)) OVER () FROM t WHERE id > # GROUP BY k');
SELECT arms('SELECT count(*), unnest(ARRAY[1, 2]) FROM t WHERE id > #');
SELECT arms('SELECT count(*), (SELECT count(1) FILTER (WHERE t.id > 5)) FROM t WHERE id > #');
SELECT arms('SELECT count(*) FROM t WHERE id > # GROUP BY k IN (TABLE other)');
SELECT arms('WITH w AS MATERIALIZED (TABLE other) SELECT count(*) FROM t WHERE id > # AND k IN (TABLE w)');
SELECT arms('SELECT k, count(*) FROM t WHERE id > # GROUP BY k OFFSET 1');
SELECT tried('SELECT count(*), (SELECT sum(id) FROM t WHERE k = 1), (SELECT sum(id) FROM t WHERE k = 2) FROM t', '^fusion');

-- A subquery that has lost a part to one fusion does not join another.
\set nested 'SELECT (SELECT count(*) FILTER (WHERE id > (SELECT 1) AND id > (SELECT 2) AND id > (SELECT 3)) FROM t),'
\set nested :nested '(SELECT count(*) + (SELECT min(k) FROM t) FROM other), (SELECT count(*) FROM other)'
SELECT same_as_stock(:'nested'), applied(:'nested');

-- Two copies of R become one if stock reads each to its end.
SET shared_cte.enable_fusion = off;
CREATE FUNCTION twice(query text, r text DEFAULT 'SELECT id, 12 / id AS v FROM t ORDER BY id')
RETURNS text LANGUAGE sql AS $$
    SELECT tried(format('SELECT (%s), (%s)', replace(q, '#', '1'), replace(q, '#', '2')), '^reuse')
    FROM regexp_replace(query, '\mR\M', r) q
$$;
SELECT twice('SELECT max(v + id + #) FROM (R) r');
SELECT twice('SELECT max(v + #) FROM (R) r', 'SELECT 12 / id AS v FROM t WHERE k > 0');
SELECT twice('SELECT max(v + #) FROM (R) r', 'SELECT 12 / id AS v FROM t WHERE k > 0 UNION SELECT 1');
SELECT twice('SELECT (#, #) IN (R)');
SELECT twice('SELECT max(v) FROM (SELECT *, # FROM (R) r) q WHERE id > 1');
SELECT twice('SELECT max(v) FROM (SELECT * FROM (R) r ORDER BY id LIMIT #) s');
SELECT twice('SELECT max(v) FROM (SELECT * FROM (SELECT *, # FROM (R) r) q ORDER BY id LIMIT #) s');
SELECT twice('SELECT max(v) FROM ((R) UNION ALL SELECT #, # ORDER BY 1 LIMIT 3) s');
SELECT twice('SELECT max(v) FROM (SELECT * FROM ((R) UNION ALL SELECT #, #) u ORDER BY id LIMIT 3) s');
SELECT twice('SELECT max(v) FROM ((R) INTERSECT SELECT #, #) s');
\set sums 'SELECT k, sum(12 / id) AS v FROM t GROUP BY k'
SELECT twice('SELECT v FROM (R) r ORDER BY v LIMIT 1 OFFSET #', :'sums');
SELECT twice('SELECT v FROM (R) r ORDER BY k LIMIT 1 OFFSET #', :'sums');
SELECT twice('SELECT v FROM (R) r ORDER BY v LIMIT 1 OFFSET #', :'sums' || ' ORDER BY v');
SELECT twice('SELECT v FROM (R) r GROUP BY v ORDER BY v LIMIT 1 OFFSET #', :'sums');

-- A cursor need not be read to its end.
\set arms '(' :sums ') UNION ALL (' :sums ')'
SELECT prefix, count(*) FILTER (WHERE node ->> 'Relation Name' = 't')
FROM unnest(ARRAY['', 'DECLARE c NO SCROLL CURSOR FOR ']) prefix, plan_nodes(prefix || :'arms') GROUP BY 1 ORDER BY 1;

-- Rows, keys and columns that nobody asks for may be what fails.
SELECT twice('SELECT # IN (SELECT 1 FROM (R) r)', 'SELECT DISTINCT 12 / id FROM t');
SELECT twice('SELECT # IN (SELECT 1 FROM (R) r)', 'SELECT id FROM t WHERE 12 / id > 0');
SELECT twice('SELECT # IN (SELECT 1 FROM (R) r)', 'SELECT count(*) FROM t WHERE 12 / id > 0 GROUP BY k');
SELECT twice('SELECT # IN (SELECT 1 FROM (R) r)', 'SELECT count(*) FROM generate_series(1, 3, 0) g GROUP BY g');
SELECT twice('SELECT # IN (SELECT 1 FROM (R) r)', 'SELECT count(*) OVER (ORDER BY id RANGE 1 PRECEDING) FROM t');
SELECT twice('SELECT # IN (SELECT id FROM (R) r)',
             'SELECT DISTINCT generate_series(1, id) AS id FROM t');
SELECT tried('WITH RECURSIVE n (id) AS (SELECT 1 UNION SELECT 2 FROM n)
              SELECT 1 IN (SELECT DISTINCT id FROM n), 2 IN (SELECT DISTINCT id FROM n)', '^reuse');
SELECT twice('SELECT max(CASE WHEN now() IS NULL THEN v + # END) FROM (R) r',
             'SELECT max(v) AS v FROM (SELECT 12 / id AS v FROM t) s');
SELECT tried('WITH m AS MATERIALIZED (SELECT 12 / id AS v FROM t)
              SELECT 1 IN (SELECT DISTINCT v FROM m), 2 IN (SELECT DISTINCT v FROM m)', '^reuse');
SELECT twice('WITH m AS MATERIALIZED (SELECT v + # AS v FROM (R) r) SELECT 1 IN (TABLE m)');
SELECT twice('WITH m AS MATERIALIZED (SELECT v + # AS v FROM (R) r) SELECT count(*) FROM m, other',
             'SELECT sum(12 / id) AS v FROM t');

-- A column that nobody refers to may still decide the rows.
SELECT twice('SELECT sum(id) + # FROM (R) r', 'SELECT id, k FROM t ORDER BY k, id LIMIT 3');
SELECT twice('SELECT count(*) + # FROM (R) r', 'SELECT id, k FROM t UNION SELECT 0, 0');
SELECT twice('SELECT count(*) + # FROM (R) r', 'SELECT id, unnest(ARRAY[1, 2]) FROM t');

-- A reader has other estimates, so a join above it must have no condition that may fail.
CREATE FUNCTION above(query text) RETURNS text LANGUAGE sql AS $$
    SELECT twice(query, 'SELECT DISTINCT z FROM t')
$$;
SELECT above('SELECT count(*) FROM (R) r JOIN other ON id = z WHERE id > #');
SELECT above('SELECT count(*) FROM (R) r JOIN other ON id = z WHERE 12 / id > #');
SELECT above('SELECT count(*) FROM (R) r WHERE z IN (SELECT id FROM other WHERE 12 / id > #)');
SELECT tried(format('SELECT count(*) FROM other WHERE 12 / id > 0 AND id IN (%1$s) AND id NOT IN (%1$s)',
                    'SELECT DISTINCT k FROM t'), '^reuse');
SELECT above('SELECT count(*) FROM other WHERE 12 / id > (SELECT count(*) FROM (R) r WHERE z > id % 2 OR z = #)');
SELECT above('WITH m AS MATERIALIZED (SELECT z, # FROM (R) r) SELECT count(*) FROM m JOIN other ON id = z WHERE 12 / id > 0');
SELECT above('SELECT max(v) FROM (R) r, (SELECT max(12 / id + #) AS v FROM other) s');
SELECT above('SELECT 12 / id FROM (R) r JOIN other ON id = z ORDER BY id LIMIT 1 OFFSET #');
SELECT verdict(format('UPDATE other SET id = (SELECT max(z) FROM (%1$s) r) FROM (%1$s) r WHERE 12 / id > 1 AND id > z',
                      'SELECT DISTINCT z FROM t'), 'reuse', NULL);
SELECT verdict(format('MERGE INTO other USING (%1$s) r ON 12 / id > z
                       WHEN MATCHED THEN UPDATE SET id = (SELECT max(z) FROM (%1$s) r)',
                      'SELECT max(z) AS z FROM t'), 'reuse', NULL);

-- Core plans EXISTS for its first row, and an unused CTE not at all.
SELECT tried('SELECT EXISTS (SELECT FROM t WHERE k = 1), EXISTS (SELECT FROM t WHERE k = 1)', '^reuse');
SELECT tried('WITH unused AS (SELECT (SELECT max(k) FROM t)) SELECT (SELECT max(k) FROM t)', '^reuse');

SET client_min_messages = warning;
DROP SCHEMA repeats_errors CASCADE;
