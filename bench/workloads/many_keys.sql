-- The same totals for nearly every meter, by a filter that looks narrow
--
-- Counting the keys only costs.
CREATE TABLE dials AS SELECT i AS id, i % 400 AS street FROM generate_series(1, 40000) i;
CREATE TABLE turns AS SELECT 1 + i % 40000 AS dial, i % 97 AS used FROM generate_series(1, 400000) i;
CREATE INDEX ON turns (dial);

-- query
WITH totals AS (SELECT dial, sum(used) AS used FROM turns GROUP BY dial)
SELECT max(t.used) FROM dials d JOIN totals t ON t.dial = d.id WHERE d.street / 399 = 0;
