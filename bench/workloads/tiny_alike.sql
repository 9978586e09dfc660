-- A tiny statement: two subqueries that look alike
\ir staff.psql

-- query
SELECT (SELECT max(pay) FROM staff WHERE team = 42), (SELECT max(pay) FROM staff WHERE team = 43);

-- expert
SELECT max(pay) FILTER (WHERE team = 42), max(pay) FILTER (WHERE team = 43)
FROM staff
WHERE team IN (42, 43);
