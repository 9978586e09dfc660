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
WITH so_far AS (
    SELECT station, day, sum(rain) OVER (PARTITION BY station ORDER BY day) AS rain
    FROM weather WHERE station IN (17, 341)
)
SELECT count(*), max(a.rain - b.rain)
FROM so_far a JOIN so_far b USING (day)
WHERE a.station = 17 AND b.station = 341;
