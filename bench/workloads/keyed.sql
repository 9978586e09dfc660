-- Totals and the latest reading of every meter, wanted for one street
--
-- PostgreSQL sums and ranks all readings, and throws most of that away.
CREATE TABLE meters AS SELECT i AS id, i % 400 AS street FROM generate_series(1, 40000) i;
CREATE INDEX ON meters (street);
CREATE TABLE readings AS
SELECT 1 + i % 40000 AS meter, i AS taken, i % 97 AS used FROM generate_series(1, 800000) i;
CREATE INDEX ON readings (meter, taken);

-- query
WITH totals AS (SELECT meter, sum(used) / count(*) AS mean FROM readings GROUP BY meter),
     latest AS (SELECT DISTINCT ON (meter) * FROM readings ORDER BY meter, taken DESC)
SELECT m.id, t.mean, l.used
FROM meters m LEFT JOIN totals t ON t.meter = m.id LEFT JOIN latest l ON l.meter = m.id
WHERE m.street = 7;

-- expert
SELECT m.id, (SELECT sum(used) / count(*) FROM readings WHERE meter = m.id),
       (SELECT used FROM readings WHERE meter = m.id ORDER BY taken DESC LIMIT 1)
FROM meters m WHERE m.street = 7;
