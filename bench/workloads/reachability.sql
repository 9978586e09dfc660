-- The distinct ends of all routes through a graph
--
-- The stops within twelve rides of one stop.  As written, it lists every route.
CREATE TABLE rides AS
SELECT i AS origin, (i + hop * hop * 7) % 5000 AS destination
FROM generate_series(0, 4999) i, generate_series(1, 3) hop;
CREATE INDEX ON rides (origin);

-- query
WITH RECURSIVE trip (stop, rides) AS (
    SELECT 0, 0
    UNION ALL
    SELECT r.destination, t.rides + 1
    FROM trip t JOIN rides r ON r.origin = t.stop
    WHERE t.rides < 12
)
SELECT DISTINCT stop FROM trip;

-- expert
WITH RECURSIVE trip (stop, rides) AS (
    SELECT 0, 0
    UNION
    SELECT r.destination, t.rides + 1
    FROM trip t JOIN rides r ON r.origin = t.stop
    WHERE t.rides < 12
)
SELECT DISTINCT stop FROM trip;
