-- A tiny statement: a CTE with one reader
\ir staff.psql

-- query
WITH person AS (SELECT * FROM staff WHERE id = 4242)
SELECT pay FROM person;

-- expert
SELECT pay FROM staff WHERE id = 4242;
