-- A trivial subquery whose keys never repeat
--
-- A cache can only cost here, since it never hits and a miss has little to do.
CREATE TABLE parcels AS SELECT i AS id, i * 3 AS grams FROM generate_series(1, 200000) i;

-- query
WITH limits (grams) AS MATERIALIZED (VALUES (1000), (500000))
SELECT sum((SELECT count(*) FROM limits WHERE grams < p.grams)) FROM parcels p;

-- expert
SELECT count(*) FILTER (WHERE grams > 1000) + count(*) FILTER (WHERE grams > 500000)
FROM parcels;
