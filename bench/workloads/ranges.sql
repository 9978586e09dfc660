-- A moving sum, by a correlated subquery over a CTE
CREATE TABLE sales AS
SELECT i % 4000 AS day, abs(hashint4(i) % 5000) AS cents FROM generate_series(1, 40000) i;

-- query
WITH daily AS (SELECT day, sum(cents) AS cents FROM sales GROUP BY day)
SELECT min(week), max(week)
FROM (SELECT (SELECT sum(cents) FROM daily WHERE day BETWEEN d.day - 6 AND d.day) AS week
      FROM daily d) weeks;

-- expert
SELECT min(week), max(week)
FROM (SELECT sum(sum(cents)) OVER (ORDER BY day RANGE 6 PRECEDING) AS week
      FROM sales GROUP BY day) weeks;
