-- A tiny statement: a CTE with two readers
\ir staff.psql

-- query
WITH team AS (SELECT * FROM staff WHERE team = 42)
SELECT id FROM team WHERE pay > (SELECT avg(pay) FROM team);

-- expert
SELECT id FROM (SELECT id, pay, avg(pay) OVER () AS usual FROM staff WHERE team = 42) team
WHERE pay > usual;
