-- What a rewrite removes from a plan is still checked, and the plan still depends on it.
\set test removed_checks
\i test/prologue.sql
SET shared_cte.enable_inlining = off;
SET shared_cte.debug_ignore_costs = on;

CREATE TABLE open AS SELECT i AS id, i % 5 AS k, i AS hidden FROM generate_series(1, 20) i;
CREATE TABLE secret AS SELECT generate_series(0, 4) AS k;
CREATE VIEW secret_view AS SELECT DISTINCT k, 1 AS one FROM secret;
CREATE FUNCTION guarded(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN $1; END';
CREATE FUNCTION unguarded(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN $1; END';
REVOKE EXECUTE ON FUNCTION guarded FROM PUBLIC;
CREATE ROLE regress_narrow_reader;
GRANT USAGE ON SCHEMA removed_checks TO regress_narrow_reader;
GRANT SELECT (id, k) ON open TO regress_narrow_reader;

CREATE TABLE statements (name text, query text);
GRANT SELECT ON statements TO regress_narrow_reader;
INSERT INTO statements
SELECT name, 'WITH c AS (' || body || ') SELECT count(*) FROM c a JOIN c b USING (k) WHERE k = 1'
FROM (VALUES
    ('column', 'SELECT k, hidden FROM open'),
    ('subquery', 'SELECT k, (SELECT max(k) FROM secret) FROM open'),
    ('nested subquery', 'SELECT * FROM (SELECT k, (SELECT max(k) FROM secret) FROM open) s'),
    ('removed join', 'SELECT k, one FROM open LEFT JOIN secret_view USING (k)'),
    ('dropped arm', 'SELECT k FROM open UNION ALL SELECT 2 WHERE (SELECT max(k) FROM secret) > 0'),
    ('function', 'SELECT k, guarded(id) FROM open'),
    ('function in an arm', 'SELECT k FROM open UNION ALL SELECT 2 FROM open WHERE guarded(id) > 0'),
    ('unchecked in stock', 'SELECT k, id FROM (SELECT k, id, (SELECT max(k) FROM secret) FROM open) s')
) v (name, body);
INSERT INTO statements VALUES ('recursion', $$WITH RECURSIVE c (n, unused) AS (
    SELECT 1, (SELECT max(k) FROM secret) UNION ALL SELECT n + 1, unused FROM c WHERE n < 3)
    SELECT sum(n) FROM c$$);

-- The rewrites apply, and a role without the privileges gets stock's errors.
SELECT name, verdict(query, 'pruning'), verdict(query, 'pushdown') FROM statements;
SET ROLE regress_narrow_reader;
SELECT name, same_as_stock(query) FROM statements;
RESET ROLE;

-- A cached plan checks the role that runs it.
SELECT query AS q FROM statements WHERE name = 'subquery' \gset
PREPARE pruned AS :q;
EXECUTE pruned;
SET ROLE regress_narrow_reader;
EXECUTE pruned;
RESET ROLE;

-- It is made again when a removed function is restricted, or a removed table goes.
PREPARE calling AS WITH c AS (SELECT k, unguarded(id) FROM open) SELECT count(*) FROM c a JOIN c b USING (k);
SET ROLE regress_narrow_reader;
EXECUTE calling;
RESET ROLE;
REVOKE EXECUTE ON FUNCTION unguarded FROM PUBLIC;
SET ROLE regress_narrow_reader;
EXECUTE calling;
RESET ROLE;
SET client_min_messages = warning;
DROP TABLE secret CASCADE;
\set VERBOSITY sqlstate
EXECUTE pruned;

DROP SCHEMA removed_checks CASCADE;
DROP ROLE regress_narrow_reader;
