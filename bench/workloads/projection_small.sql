-- A recursion of 10,000 steps over a small table
--
-- 10,000 steps, in each of which every user looks up a rate in a small table.
CREATE TABLE users AS
SELECT i AS id, i % 20 AS region, 100.0::float8 + i AS spend FROM generate_series(1, 100) i;
CREATE TABLE growth AS
SELECT i AS region, 1 + (i - 10) / 1e5::float8 AS rate FROM generate_series(0, 19) i;

-- query
WITH RECURSIVE projection AS (
    SELECT id, region, spend, 0 AS step FROM users
    UNION ALL
    SELECT p.id, p.region, p.spend * g.rate, p.step + 1
    FROM projection p JOIN growth g USING (region)
    WHERE p.step < 10000
)
SELECT id, spend FROM projection WHERE step = 10000;

-- expert
WITH RECURSIVE projection AS (
    SELECT id, rate, spend, 0 AS step FROM users JOIN growth USING (region)
    UNION ALL
    SELECT id, rate, spend * rate, step + 1 FROM projection WHERE step < 10000
)
SELECT id, spend FROM projection WHERE step = 10000;
