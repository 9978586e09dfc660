-- A statement that is sure to be small keeps core's plan.  An estimate is not enough.
\set test small_statements
\i test/prologue.sql
SET max_parallel_workers_per_gather = 0;

-- Five to a team.  Half of them work at site 0, and each of the others at a site alone.
CREATE TABLE staff WITH (autovacuum_enabled = off) AS
SELECT i AS id, nullif(i / 3, 0) AS boss, i % 2000 AS team, i * (i % 2) AS site FROM generate_series(1, 10000) i;
ALTER TABLE staff ADD PRIMARY KEY (id);
CREATE INDEX ON staff (boss);
CREATE INDEX ON staff (team);
CREATE INDEX ON staff (site);
ANALYZE staff;

CALL observe($$verdict(query, 'sharing')$$);
CREATE FUNCTION peers(condition text) RETURNS text
RETURN format('WITH c AS (SELECT * FROM staff %s) SELECT sum((SELECT count(*) FROM c WHERE boss = a.boss)) FROM c a', condition);

-- Keys, columns without a common value, and LIMIT bound the rows.
SELECT try(peers('WHERE id IN (1, 2, 3)'));
SELECT try(peers('WHERE team = 7'));
SELECT try(peers('WHERE team IN (7, 8) AND id > 100'));
SELECT try(peers('ORDER BY id LIMIT 10'));

-- These do not, whatever the estimate.
SELECT try(peers('WHERE site = 7'));
SELECT try(peers('WHERE id < 5'));
SELECT try(peers('WHERE id + 0 = 5 AND team + 0 = 5'));
SELECT try(peers('WHERE id % 2 = 0 ORDER BY id LIMIT 10'));
SELECT try('WITH c AS (SELECT * FROM generate_series(1, 3) boss) SELECT (SELECT count(*) FROM c WHERE boss = a.boss) FROM c a');

-- Few rows may meet many, or call something slow.
SELECT try('WITH c AS (SELECT * FROM staff WHERE team = 7) SELECT sum((SELECT count(*) FROM c WHERE id = s.boss)) FROM staff s, c');
CREATE FUNCTION slow(int) RETURNS int LANGUAGE plpgsql STABLE AS 'BEGIN RETURN $1; END';
SELECT try('WITH c AS (SELECT * FROM staff WHERE team = 7) SELECT sum((SELECT max(slow(id)) FROM c WHERE team = a.team)) FROM c a');

-- Where no lookup is at stake, a small estimate will do.
SELECT try('WITH c AS (SELECT * FROM staff WHERE id < 5) SELECT count(*) FROM c WHERE id > (SELECT avg(id) FROM c)');

-- A walk along a unique key keeps core's nodes, unless its rows meet each other.
\set up 'WITH RECURSIVE c AS (SELECT id, boss FROM staff WHERE id = 9000 UNION ALL SELECT s.id, s.boss FROM c JOIN staff s ON s.id = c.boss) '
SELECT try(:'up' || 'SELECT id FROM c');
SELECT try(:'up' || 'SELECT EXISTS (SELECT FROM c JOIN staff s USING (id) WHERE s.team = 4)');
SELECT try(:'up' || 'SELECT (SELECT count(*) FROM c WHERE boss = a.id) FROM c a');
SELECT try(:'up' || 'SELECT count(*) FROM c a JOIN c b ON a.id < b.id');
SELECT try('WITH RECURSIVE c AS (SELECT 1000 AS id UNION ALL SELECT s.id FROM c JOIN staff s ON s.boss = c.id) TABLE c');

-- Statistics do not know of the rows that have come since.
INSERT INTO staff SELECT i, i / 3, 7, i FROM generate_series(10001, 10500) i;
SELECT try(peers('WHERE team = 7'));
SELECT try(peers('WHERE id IN (1, 2, 3)'));

SET client_min_messages = warning;
DROP SCHEMA small_statements CASCADE;
