-- Two readers that each want a small slice
--
-- Two stations' rows out of a window over all stations.
CREATE TABLE weather AS
SELECT i / 1000 AS station, i % 1000 AS day, abs(hashint4(i) % 400) AS rain
FROM generate_series(0, 599999) i;
CREATE INDEX ON weather (station);

-- query
WITH so_far AS (
    SELECT station, day, sum(rain) OVER (PARTITION BY station ORDER BY day) AS rain
    FROM weather
)
SELECT count(*), max(a.rain - b.rain)
FROM so_far a JOIN so_far b USING (day)
WHERE a.station = 17 AND b.station = 341;

-- expert
SELECT count(*), max(lead)
FROM (SELECT sum(sum(CASE station WHEN 17 THEN rain ELSE -rain END)) OVER (ORDER BY day) AS lead
      FROM weather WHERE station IN (17, 341) GROUP BY day) so_far;
