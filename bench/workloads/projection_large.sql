-- A recursion that joins a large table at each step
--
-- A projection with so many rates that stock starts parallel workers to scan
-- them at each step.  It has 500 steps, because 10,000 would take stock minutes.
CREATE TABLE users AS
SELECT i AS id, i % 20 AS region, 100.0::float8 + i AS spend FROM generate_series(1, 100) i;
CREATE TABLE growth AS
SELECT i % 500 AS region, i / 500 AS scenario, 1 + (i % 21 - 10) / 1e5::float8 AS rate
FROM generate_series(0, 399999) i;

-- query
WITH RECURSIVE projection AS (
    SELECT id, region, spend, 0 AS step FROM users
    UNION ALL
    SELECT p.id, p.region, p.spend * g.rate, p.step + 1
    FROM projection p JOIN growth g USING (region)
    WHERE g.scenario = 7 AND p.step < 500
)
SELECT id, spend FROM projection WHERE step = 500;

-- expert
WITH RECURSIVE projection AS (
    SELECT id, rate, spend, 0 AS step FROM users JOIN growth USING (region) WHERE scenario = 7
    UNION ALL
    SELECT id, rate, spend * rate, step + 1 FROM projection WHERE step < 500
)
SELECT id, spend FROM projection WHERE step = 500;
