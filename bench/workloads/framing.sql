-- One fortnight of a moving total
--
-- PostgreSQL computes the window over every year, and then keeps two weeks.
CREATE TABLE takings AS
SELECT till, date '2019-01-01' + n AS day, abs(hashint4(till * 4000 + n) % 5000) AS cents
FROM generate_series(0, 2199) n, generate_series(1, 150) till;
CREATE INDEX ON takings (day);

-- query
WITH moving AS (
    SELECT till, day, sum(cents) OVER (PARTITION BY till ORDER BY day RANGE interval '27 days' PRECEDING)
    FROM takings
)
SELECT * FROM moving WHERE day BETWEEN '2024-06-01' AND '2024-06-14';

-- expert
WITH moving AS (
    SELECT till, day, sum(cents) OVER (PARTITION BY till ORDER BY day RANGE interval '27 days' PRECEDING)
    FROM takings
    WHERE day BETWEEN '2024-05-05' AND '2024-06-14'
)
SELECT * FROM moving WHERE day >= '2024-06-01';
