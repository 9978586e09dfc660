-- The next stop with a connection, by a subquery that has a join of its own
CREATE TABLE departures AS
SELECT i AS minute, abs(hashint4(i) % 20000) AS connects_at FROM generate_series(1, 6000) i;

-- query
WITH d AS MATERIALIZED (SELECT * FROM departures)
SELECT sum((SELECT a.minute FROM d a JOIN d b ON b.minute = a.connects_at
            WHERE a.minute > t.minute ORDER BY a.minute LIMIT 1))
FROM d t WHERE t.minute % 8 = 0;

-- expert
SELECT sum(next)
FROM (SELECT a.minute,
             min(a.minute) FILTER (WHERE b.minute IS NOT NULL)
                 OVER (ORDER BY a.minute DESC ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS next
      FROM departures a LEFT JOIN departures b ON b.minute = a.connects_at) t
WHERE minute % 8 = 0;
