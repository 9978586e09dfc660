-- Costly columns that no reader uses
--
-- A general-purpose CTE whose costly columns no reader uses.
CREATE TABLE tickets AS
SELECT i AS id, i % 25 AS queue, i % 4 AS priority,
       'printer ' || i % 311 || ' on floor ' || i % 9 || ' is jammed again' AS body
FROM generate_series(1, 100000) i;

-- query
WITH enriched AS (
    SELECT id, queue, priority, md5(body) AS fingerprint,
           regexp_replace(body, '\d+', '#', 'g') AS pattern, t::text AS document
    FROM tickets t
)
SELECT 'queue', queue, count(*) FROM enriched GROUP BY queue
UNION ALL
SELECT 'priority', priority, count(*) FROM enriched GROUP BY priority;

-- expert
WITH counts AS (SELECT queue, priority, count(*) AS n FROM tickets GROUP BY queue, priority)
SELECT 'queue', queue, sum(n) FROM counts GROUP BY queue
UNION ALL
SELECT 'priority', priority, sum(n) FROM counts GROUP BY priority;
