WITH team AS (SELECT * FROM staff WHERE team = 42)
SELECT id, (SELECT count(*) FROM team WHERE boss = t.boss) FROM team t;
