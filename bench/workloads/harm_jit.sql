-- Settings that raise the estimated cost
--
-- With the days known, the estimate passes jit_above_cost, though few rows pass the last test.
CREATE TABLE parcels AS
SELECT i AS id, i / 1000 AS day, i % 5000 AS sender, abs(hashint4(i) % 9000) AS grams
FROM generate_series(1, 300000) i;
CREATE INDEX ON parcels (day);
CREATE INDEX ON parcels (sender);

-- query
WITH period AS (SELECT 100 AS first_day, 130 AS last_day)
SELECT id, (SELECT sum(grams) FROM parcels WHERE sender = p.sender)
FROM parcels p
WHERE day BETWEEN (SELECT first_day FROM period) AND (SELECT last_day FROM period) AND grams * 2 < 20;
