-- A CTE that stock recomputes for each outer row
--
-- A CTE with one reader, which stock inlines and so recomputes for each outer row.
CREATE TABLE bids AS
SELECT i % 2000 AS lot, abs(hashint4(i) % 100000) AS cents FROM generate_series(1, 30000) i;
CREATE TABLE watchlist AS SELECT i * 3 AS lot FROM generate_series(1, 600) i;

-- query
WITH highest AS (
    SELECT lot, max(cents) AS cents FROM bids GROUP BY lot
)
SELECT sum((SELECT count(*) FROM highest h WHERE h.lot BETWEEN w.lot - 1 AND w.lot + 1
                                             AND h.cents > 95000))
FROM watchlist w;

-- expert
SELECT count(*)
FROM watchlist w, (VALUES (-1), (0), (1)) near (distance),
     (SELECT DISTINCT lot FROM bids WHERE cents > 95000) h
WHERE h.lot = w.lot + distance;
