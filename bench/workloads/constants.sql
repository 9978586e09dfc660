-- A CTE of settings, over a partitioned table
--
-- A one-row CTE of settings, which hides from stock the partitions that are needed.
CREATE TABLE visits (day int, page int, seconds int) PARTITION BY RANGE (day);
SELECT format('CREATE TABLE visits_%s PARTITION OF visits FOR VALUES FROM (%s) TO (%s)',
              i, i * 30, i * 30 + 30)
FROM generate_series(0, 23) i \gexec
INSERT INTO visits
SELECT i % 720, i % 101, abs(hashint4(i) % 300) FROM generate_series(1, 720000) i;

-- query
WITH report (first_day, last_day) AS (VALUES (400, 406))
SELECT (SELECT count(*) FROM visits, report WHERE day BETWEEN first_day AND last_day),
       (SELECT sum(seconds) FROM visits, report WHERE day = last_day);

-- expert
SELECT count(*), sum(seconds) FILTER (WHERE day = 406)
FROM visits
WHERE day BETWEEN 400 AND 406;
