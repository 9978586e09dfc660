-- A correlated subquery over a CTE
--
-- Each day's change in each store, through a subquery whose key never repeats.
CREATE TABLE receipts AS
SELECT i % 40 AS store, i / 40 % 200 AS day, abs(hashint4(i) % 5000) AS cents
FROM generate_series(1, 160000) i;

-- query
WITH daily AS (
    SELECT store, day, sum(cents) AS cents FROM receipts GROUP BY store, day
)
SELECT store,
       max(cents - (SELECT y.cents FROM daily y WHERE y.store = d.store AND y.day = d.day - 1))
FROM daily d
GROUP BY store;

-- expert
WITH daily AS (
    SELECT store, day, sum(cents) AS cents FROM receipts GROUP BY store, day
)
SELECT d.store, max(d.cents - y.cents)
FROM daily d LEFT JOIN daily y ON y.store = d.store AND y.day = d.day - 1
GROUP BY d.store;
