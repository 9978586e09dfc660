-- A tiny statement: a correlated subquery over a CTE
\ir staff.psql

-- query
WITH team AS (SELECT * FROM staff WHERE team = 42)
SELECT id, (SELECT count(*) FROM team WHERE boss = t.boss) FROM team t;

-- expert
SELECT id, count(boss) OVER (PARTITION BY boss) FROM staff WHERE team = 42;
