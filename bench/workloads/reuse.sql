-- One view read four times
--
-- A report that reads one view four times.
CREATE TABLE plays AS
SELECT abs(hashint4(i) % 3000) AS track, i % 9000 AS listener, 30 + i % 200 AS seconds
FROM generate_series(1, 400000) i;
CREATE VIEW track_totals AS
SELECT track, count(*) AS plays, sum(seconds) AS seconds FROM plays GROUP BY track;

-- query
SELECT track, plays - (SELECT min(plays) FROM track_totals) AS lead,
       round(1e6 * seconds / (SELECT sum(seconds) FROM track_totals)) AS share
FROM track_totals
WHERE plays > (SELECT avg(plays) FROM track_totals);

-- expert
WITH totals AS MATERIALIZED (TABLE track_totals)
SELECT track, plays - fewest, round(1e6 * seconds / all_seconds)
FROM totals,
     (SELECT min(plays) AS fewest, avg(plays) AS usual, sum(seconds) AS all_seconds FROM totals) a
WHERE plays > usual;
