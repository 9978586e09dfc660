-- A tiny statement: three chained CTEs
\ir staff.psql

-- query
WITH team AS (SELECT * FROM staff WHERE team = 42),
     bosses AS (SELECT s.* FROM staff s JOIN team t ON s.id = t.boss),
     everyone AS (SELECT * FROM team UNION ALL SELECT * FROM bosses)
SELECT count(*), (SELECT max(pay) FROM bosses) FROM everyone;
