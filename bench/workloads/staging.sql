-- A join through two views that have WITH lists
--
-- Each view is planned by itself, so the join cannot probe an index.
CREATE TABLE raw_tickets AS
SELECT i AS id, abs(hashint4(i) % 30000) AS traveller FROM generate_series(1, 250000) i;
CREATE TABLE raw_legs AS
SELECT i AS id, 1 + i % 250000 AS ticket, abs(hashint4(i) % 90000) AS metres
FROM generate_series(1, 500000) i;
CREATE INDEX ON raw_tickets (traveller);
CREATE INDEX ON raw_legs (ticket);
CREATE VIEW stg_tickets AS
WITH source AS (SELECT * FROM raw_tickets)
SELECT id AS ticket_id, traveller FROM source;
CREATE VIEW stg_legs AS
WITH source AS (SELECT * FROM raw_legs)
SELECT id AS leg_id, ticket AS ticket_id, (metres / 1000.0)::numeric(6, 1) AS km FROM source;

-- query
SELECT ticket_id, leg_id, km
FROM stg_tickets JOIN stg_legs USING (ticket_id)
WHERE traveller = 77
ORDER BY leg_id;

-- expert
SELECT t.id, l.id, (metres / 1000.0)::numeric(6, 1)
FROM raw_tickets t JOIN raw_legs l ON l.ticket = t.id
WHERE traveller = 77
ORDER BY l.id;
