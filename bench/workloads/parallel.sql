-- A reader that does heavy arithmetic
--
-- Readers that spend far more on each row than its producer does.
CREATE TABLE loans AS
SELECT i % 12 AS branch, 1000 + i % 9000 AS principal, (1 + i % 80) / 1000.0 AS rate,
       i % 20 = 0 AS closed
FROM generate_series(1, 60000) i;

-- query
WITH open AS MATERIALIZED (SELECT branch, principal, rate FROM loans WHERE NOT closed)
SELECT branch, round(sum(principal * exp(rate * 7.5) / ln(2 + rate) / sqrt(1 + rate)))
FROM open
GROUP BY branch;

-- expert
SELECT branch, round(sum(principal * exp(rate * 7.5) / ln(2 + rate) / sqrt(1 + rate)))
FROM (SELECT branch, rate, sum(principal) AS principal
      FROM loans WHERE NOT closed GROUP BY branch, rate) open
GROUP BY branch;
