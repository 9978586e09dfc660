WITH team AS (SELECT * FROM staff WHERE team = 42)
SELECT id FROM team WHERE pay > (SELECT avg(pay) FROM team);
