-- Readers that could use an index and stop early
--
-- One reader could use an index and the other stop early, were they inlined.
CREATE TABLE flights AS
SELECT i AS id, i % 5000 AS plane, abs(hashint4(i) % 900) AS minutes
FROM generate_series(1, 800000) i;
ALTER TABLE flights ADD PRIMARY KEY (id);
CREATE INDEX ON flights (plane);

-- query
WITH flown AS (
    SELECT id, plane, minutes / 60.0 AS hours FROM flights WHERE minutes > 0
)
SELECT latest.id, (SELECT sum(hours) FROM flown WHERE plane = latest.plane)
FROM (SELECT id, plane FROM flown ORDER BY id DESC LIMIT 5) latest;

-- expert
SELECT id, (SELECT sum(minutes / 60.0) FROM flights WHERE plane = latest.plane AND minutes > 0)
FROM flights latest
WHERE minutes > 0
ORDER BY id DESC
LIMIT 5;
