-- A tiny statement: a recursion of six steps
\ir staff.psql

-- query
WITH RECURSIVE above AS (
    SELECT id, boss FROM staff WHERE id = 4242
    UNION ALL
    SELECT s.id, s.boss FROM above a JOIN staff s ON s.id = a.boss
)
SELECT id FROM above;
