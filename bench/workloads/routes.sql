-- The cheapest way to fly between two airports
--
-- As written, it lists every itinerary of up to nine flights.
CREATE TABLE flights AS
SELECT i AS origin, (i * 3 + hop * hop * 5) % 200 AS destination,
       40 + (hashint4(i * 8 + hop) & 255) AS fare
FROM generate_series(0, 199) i, generate_series(1, 4) hop;
CREATE INDEX ON flights (origin);

-- query
WITH RECURSIVE trip (airport, flights, fare, stops) AS (
    SELECT 0, 0, 0, ARRAY[0]
    UNION ALL
    SELECT f.destination, t.flights + 1, t.fare + f.fare, array_append(t.stops, f.destination)
    FROM trip t JOIN flights f ON f.origin = t.airport
    WHERE t.flights < 9 AND f.destination <> ALL (t.stops)
)
SELECT fare, array_to_string(stops, ' ') FROM trip WHERE airport = 115 ORDER BY fare, stops LIMIT 1;

-- expert
WITH RECURSIVE trip (airport, flights, fare, stops) AS (
    SELECT 0, 0, 0, ARRAY[0]
    UNION ALL
    (SELECT DISTINCT ON (f.destination)
            f.destination, t.flights + 1, t.fare + f.fare, array_append(t.stops, f.destination)
     FROM trip t JOIN flights f ON f.origin = t.airport
     WHERE t.flights < 9 AND f.destination <> ALL (t.stops)
     ORDER BY f.destination, 3, 4)
)
SELECT fare, array_to_string(stops, ' ') FROM trip WHERE airport = 115 ORDER BY fare, stops LIMIT 1;
