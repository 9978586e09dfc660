-- Each account's balance by day, by a join with its earlier days
CREATE TABLE bookings AS
SELECT i % 3 AS account, i % 1999 AS day, hashint4(i) % 5000 AS cents
FROM generate_series(1, 40000) i;

-- query
WITH daily AS (SELECT account, day, sum(cents) AS cents FROM bookings GROUP BY 1, 2)
SELECT min(balance), max(balance)
FROM (SELECT sum(e.cents) AS balance
      FROM daily d JOIN daily e ON e.account = d.account AND e.day <= d.day
      GROUP BY d.account, d.day) balances;

-- expert
SELECT min(balance), max(balance)
FROM (SELECT sum(sum(cents)) OVER (PARTITION BY account ORDER BY day) AS balance
      FROM bookings GROUP BY account, day) balances;
