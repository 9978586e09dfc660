-- A correlated range over a CTE, with few keys
--
-- Runners who beat the average of their age or older.  No hash index helps a
-- range, but there are few ages.
CREATE TABLE laps AS
SELECT i % 6000 AS runner, 18 + i % 6000 % 50 AS age, 200 + abs(hashint4(i) % 100) AS seconds
FROM generate_series(1, 60000) i;

-- query
WITH best AS (
    SELECT runner, age, min(seconds) AS seconds FROM laps GROUP BY runner, age
)
SELECT age, count(*)
FROM best b
WHERE seconds < (SELECT avg(seconds) FROM best WHERE age >= b.age)
GROUP BY age;

-- expert
WITH best AS (
    SELECT runner, age, min(seconds) AS seconds FROM laps GROUP BY runner, age
)
SELECT age, count(*)
FROM (SELECT age, seconds, avg(seconds) OVER (ORDER BY age DESC) AS usual FROM best) b
WHERE seconds < usual
GROUP BY age;
