-- A range on a window's sort key is applied before the window, widened by its frames.
\set test framing
\i test/prologue.sql
SET max_parallel_workers_per_gather = 0;
SET TimeZone = 'America/New_York';

-- Two sensors, with a reading for each of 1500 days and one without a date.
CREATE TABLE reading AS
SELECT sensor, n, date '2021-01-01' + n AS day, timestamptz '2021-01-01 02:30' + n * interval '24 h' AS at,
       n % 7 - 3 AS x, (n % 5)::float8 AS f
FROM generate_series(1, 2) sensor, (SELECT generate_series(0, 1499) UNION ALL SELECT NULL) s (n);
UPDATE reading SET x = 100 WHERE n IS NULL;
CREATE INDEX ON reading (day);
ANALYZE reading;

CREATE FUNCTION over(call text, frame text, wanted text) RETURNS text LANGUAGE sql AS $$
    SELECT try(format('WITH c AS (SELECT *, %s AS v FROM reading WINDOW w AS (PARTITION BY sensor ORDER BY %s))
                       SELECT sensor, n, v FROM c WHERE %s', call, frame, wanted))
$$;
CREATE FUNCTION rows_in_window(query text) RETURNS numeric LANGUAGE sql AS $$
    SELECT max(round((node -> 'Actual Rows')::numeric)) FROM plan_nodes(query, true) WHERE kind = 'WindowAgg'
$$;
CALL observe($$verdict(query, 'framing', NULL)$$, 'rows_in_window(query)');

\set week '''day BETWEEN ''''2022-03-10'''' AND ''''2022-03-16'''''''
SELECT over('sum(x) OVER w', $$day RANGE '6 days' PRECEDING$$, :week);
-- The range is not counted twice in the estimate.
SELECT (node -> 'Plan Rows')::int BETWEEN 150 AND 250
FROM plan_nodes('SELECT * FROM (SELECT n, count(*) OVER (ORDER BY n RANGE 6 PRECEDING) FROM reading) s WHERE n BETWEEN 1 AND 100')
WHERE kind = 'Subquery Scan';

SET shared_cte.enable_framing = off;
SELECT over('sum(x) OVER w', $$day RANGE '6 days' PRECEDING$$, :week);
RESET shared_cte.enable_framing;

-- Other frames, directions and types
SET shared_cte.debug_ignore_costs = on;
SELECT over('sum(x) OVER w', 'n RANGE BETWEEN 2 PRECEDING AND 3 FOLLOWING', 'n = 100');
SELECT over('sum(x) OVER w', 'n DESC RANGE 5 PRECEDING', '100 <= n AND n < 102');
SELECT over('first_value(x) OVER w', 'n RANGE BETWEEN 5 PRECEDING AND 2 PRECEDING', 'n = 100');
SELECT over('count(*) OVER w', $$day RANGE '1 month' PRECEDING$$, $$day = '2022-03-31'$$);
SELECT over('count(*) OVER w', $$at RANGE '3 days' PRECEDING$$, $$at BETWEEN '2021-11-08 01:30' AND '2021-11-09'$$);
SELECT over('count(*) OVER w', $$day RANGE '3 days' PRECEDING$$, $$day > now() - interval '100 years' AND day < '2021-01-05'$$);

-- These look back any distance, so only the other bound moves.  NULLs may come first.
SELECT over('sum(x) OVER w', 'n', 'n BETWEEN 10 AND 11');
SELECT over('sum(x) OVER w', 'n NULLS FIRST', 'n BETWEEN 10 AND 11');
SELECT over('row_number() OVER w', 'n DESC', 'n BETWEEN 1490 AND 1491');
SELECT over('lag(x, 2) OVER w', 'n', 'n BETWEEN 10 AND 11');
SELECT over('lead(x) OVER w', 'n', 'n = 1499');
SELECT over('sum(x) OVER w', 'n ROWS 3 PRECEDING', 'n BETWEEN 10 AND 11');

-- Neither does here.
SELECT over('lag(x, -2) OVER w', 'n', 'n <= 11');
SELECT over('ntile(4) OVER w', 'n', 'n BETWEEN 10 AND 11');
SELECT over('sum(x) OVER w', 'n RANGE 3 PRECEDING', 'x = 3');
SELECT over('sum(x) OVER w + sum(x) OVER ()', 'n RANGE 3 PRECEDING', 'n = 10');

-- A window whose column is not read is no obstacle.
SELECT over('sum(x) OVER () AS unread, sum(x) OVER w', 'n RANGE 3 PRECEDING', 'n = 10');

-- Nor is a bound that cannot be widened without overflow an error.
SELECT over('sum(x) OVER w', 'n RANGE 3 PRECEDING', 'n >= -9223372036854775807 AND n < 2');

-- Part of a frame sums to zero, which must not be divided by.
SELECT over('1 / sum(abs(x)) OVER w', 'n RANGE 2 PRECEDING', 'n = 12');
SELECT over('sum(abs(x)) OVER w', 'n RANGE 2 PRECEDING', '1 / v = 0 AND n::int8 + 0 > 0 AND n = 12');

-- Part of a sum of floats could overflow.
SELECT over('sum(f) OVER w', 'n RANGE 2 PRECEDING', 'n = 12');
SELECT over('avg(x::float8) OVER w', 'n RANGE 2 PRECEDING', 'n = 12');

-- Through a view, a grouping and another window
CREATE VIEW smooth AS
WITH daily AS (SELECT n, sum(sum(x)) OVER (ORDER BY n RANGE 2 PRECEDING) AS x FROM reading GROUP BY n),
     twice AS (SELECT n, sum(x) OVER (ORDER BY n RANGE 3 PRECEDING) AS x FROM daily)
TABLE twice;
SELECT try('SELECT * FROM smooth WHERE n = 100');

-- A subquery, and the nullable side of a join, but not the other side
\set s '(SELECT n, sum(x) OVER (ORDER BY n RANGE 2 PRECEDING) FROM reading) s'
SELECT try('SELECT * FROM ' || :'s' || ' WHERE n = 100');
SELECT try('SELECT * FROM (VALUES (1), (2)) v (k) LEFT JOIN ' || :'s' || ' ON n = 100 AND k = 1 WHERE k > 0');
SELECT try('SELECT * FROM ' || :'s' || ' LEFT JOIN (VALUES (1), (2)) v (k) ON n = 100 WHERE k IS NULL');

-- In a join, which may skip it on stock, only if no frame can overflow.
\set dated '(SELECT day, sensor, count(*) OVER (ORDER BY day RANGE ''2 days'' PRECEDING) FROM reading) s'
\set q 'SELECT * FROM ' :dated ' JOIN (VALUES (1), (2)) v (sensor) USING (sensor) WHERE day >= ''2025-02-01'''
SELECT try(:'q' || $$ AND day < '2025-02-03'$$);
SELECT try(:'q');
SELECT try(:'q' || $$ AND day < 'infinity'$$);

-- A generic plan checks its bound before each execution.
SET plan_cache_mode = force_generic_plan;
PREPARE since (bigint) AS SELECT count(*), sum(sum) FROM :s WHERE n >= $1;
SELECT rows_in_window('EXECUTE since (1498)'), rows_in_window('EXECUTE since (-9223372036854775807)');
RESET plan_cache_mode;

-- Fences, limits and side effects stay.
SELECT try('WITH c AS MATERIALIZED (SELECT * FROM ' || :'s' || ') SELECT * FROM c WHERE n = 100');
SELECT try('SELECT * FROM (SELECT n, count(*) OVER (ORDER BY n) FROM reading ORDER BY n DESC LIMIT 4) s WHERE n < 100');
SELECT calls_as_on_stock('SELECT * FROM (SELECT n, counted(x), count(*) OVER (ORDER BY n) FROM reading) s WHERE n < 100');
