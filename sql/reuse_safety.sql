-- Subqueries are not merged if that could change a result, an error or a check.
\set test reuse_safety
\i test/prologue.sql
SET shared_cte.debug_ignore_costs = on;
SET shared_cte.enable_fusion = off;

CREATE TABLE t AS SELECT g AS id, g % 4 AS k, 'v' || g AS s FROM generate_series(1, 20) g;
CREATE TABLE child () INHERITS (t);
INSERT INTO child VALUES (21, 1, 'V');
ANALYZE t, child;

CALL observe($$verdict(query, 'reuse', NULL)$$);
CREATE FUNCTION pair(a text, b text DEFAULT NULL) RETURNS text LANGUAGE sql AS $$
    SELECT try(format('SELECT (%s), (%s)', a, coalesce(b, a)))
$$;

-- The smallest difference makes two subqueries different.
SELECT pair('SELECT sum(id * 1.0) FROM t');
SELECT pair('SELECT sum(id * 1.0) FROM t', 'SELECT sum(id * 1.00) FROM t');
SELECT pair('SELECT max(s::varchar(1)) FROM t', 'SELECT max(s::varchar(2)) FROM t');
SELECT pair('SELECT min(s COLLATE "C") FROM t', 'SELECT min(s COLLATE "POSIX") FROM t');
SELECT pair('SELECT count(*) FROM t', 'SELECT count(*) FROM ONLY t');
SELECT pair('SELECT max(n) FROM (SELECT count(*) OVER (ORDER BY k ROWS CURRENT ROW) n FROM t) x',
            'SELECT max(n) FROM (SELECT count(*) OVER (ORDER BY k RANGE CURRENT ROW) n FROM t) x');

-- So does an alias that a whole row shows, or a CTE that has only the name in common.
SELECT pair('SELECT max(to_json(x)::text) FROM (SELECT id a FROM t) x', 'SELECT max(to_json(x)::text) FROM (SELECT id b FROM t) x');
SELECT pair('WITH c AS MATERIALIZED (SELECT 1 v) SELECT (SELECT sum(v) FROM c)',
            'WITH c AS MATERIALIZED (SELECT 2 v) SELECT (SELECT sum(v) FROM c)');

-- A subquery stays where it is if it may refer to an outer row, or is NOT MATERIALIZED.
SELECT try('SELECT (SELECT (SELECT count(*) FROM t WHERE k = o.k) FROM t o WHERE id = 1),
                   (SELECT (SELECT count(*) FROM t WHERE k = o.k) FROM t o WHERE id = 2)');
SELECT try('UPDATE t SET k = 0 WHERE id = 1 RETURNING (SELECT sum(k) FROM t), (SELECT sum(k) FROM t)');
SELECT try('WITH c AS NOT MATERIALIZED (SELECT sum(k) FROM t) SELECT (SELECT sum(k) FROM t), * FROM c');

-- One that depends on a recursion's step is computed once in each step.
SELECT try('WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL (WITH w AS (TABLE r) SELECT n + 1 FROM w
                WHERE (SELECT max(n) FROM w) < 3 AND (SELECT max(n) FROM w) > 0)) TABLE r');

-- Side effects, samples and locks
SELECT try(q), calls_as_on_stock(q)
FROM concat('SELECT (SELECT sum(counted(id)) FROM t), (SELECT sum(counted(id)) FROM t)') q;
SELECT pair('SELECT count(*) FROM t TABLESAMPLE SYSTEM (100) REPEATABLE (1)');
SELECT pair('SELECT id FROM t WHERE id = 1 FOR UPDATE');
SET test.value = 0;
SELECT try($$SELECT (SELECT max(current_setting('test.value')) FROM t), set_config('test.value', '1', true),
                    (SELECT max(current_setting('test.value')) FROM t)$$);
CREATE TABLE log (value text);
CREATE FUNCTION advance() RETURNS trigger LANGUAGE plpgsql AS
    $$ BEGIN PERFORM set_config('test.value', NEW.value || '+', true); RETURN NEW; END $$;
CREATE TRIGGER advance BEFORE INSERT ON log FOR EACH ROW EXECUTE FUNCTION advance();
SELECT try($$WITH added AS (INSERT INTO log SELECT max(current_setting('test.value')) FROM t
                            UNION ALL SELECT max(current_setting('test.value')) FROM t RETURNING value)
             TABLE added$$);

-- The group k = 0 raises an error.  Stock avoids it by a condition, by pruning, by
-- stopping early, or by never running the reader that would meet it.
CREATE VIEW v AS SELECT k, count(*) AS n, sum(12 / k) AS risky FROM t GROUP BY k;
CREATE VIEW after AS SELECT k, 12 / sum(k) AS risky, sum(k) AS total FROM t GROUP BY k;
CREATE VIEW flat AS SELECT id, k, 12 / k AS risky FROM t WHERE id > 1;
SELECT pair('SELECT risky FROM v WHERE k = 1', 'SELECT risky FROM v WHERE k = 2');
SELECT pair('SELECT risky FROM v WHERE k = 1', 'SELECT sum(n) FROM v');
SELECT pair('SELECT sum(risky) FROM after WHERE total > 0', 'SELECT max(risky) FROM after WHERE total > 0');
SELECT pair('SELECT sum(CASE WHEN k > 0 THEN risky END) FROM flat', 'SELECT sum(id) FROM flat');
SELECT pair('SELECT max(risky) FROM (SELECT risky FROM v ORDER BY k LIMIT 0) x', 'SELECT sum(n) FROM v');
SELECT pair('SELECT sum(risky) FROM v WHERE n > NULL', 'SELECT sum(n) FROM v');
SELECT try('SELECT (SELECT sum(n) FROM v), CASE WHEN now() IS NULL THEN (SELECT sum(risky) FROM v) END');
SELECT try('SELECT (SELECT sum(risky) FROM v) FROM t WHERE id < (SELECT min(k) FROM v)');

-- They are merged if nobody wants that column, or if stock is sure to meet the error.
SELECT pair('SELECT n FROM v WHERE k = 1', 'SELECT sum(n) FROM v');
SELECT same_as_stock(q), verdict(q, 'reuse', 'v')
FROM concat('SELECT (SELECT risky FROM v WHERE k = 1), (SELECT sum(risky) FROM v)') q;

-- The producer runs no sooner than one of the subqueries would have.
SELECT try('SELECT CASE WHEN now() IS NULL THEN (SELECT sum(risky) FROM v) + (SELECT max(risky) FROM v) END');

-- Around a reader, conditions may be tested and rows may come in another order.
SELECT try('SELECT count(*) FROM v a JOIN v b ON a.k = b.k AND a.n > b.k WHERE a.k > 0 AND a.n / b.k > 0');
SELECT try('SELECT n FROM v WHERE k::text::int > 0 AND n / k > 0 UNION ALL SELECT n FROM v');
SELECT try('SELECT a.n / b.k FROM v a JOIN v b ON a.k = b.k AND a.k > 0 ORDER BY a.k LIMIT 1');
SELECT pair('SELECT array_agg(id) FROM flat WHERE k = 1', 'SELECT count(*) FROM flat');

-- Privileges are checked as on stock, and rows are those of the same user's policies.
CREATE ROLE regress_reuse_owner;
CREATE ROLE regress_reuse_user;
GRANT USAGE ON SCHEMA reuse_safety TO PUBLIC;
CREATE TABLE secret AS SELECT * FROM t;
CREATE FUNCTION private(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN $1; END';
REVOKE EXECUTE ON FUNCTION private FROM PUBLIC;
CREATE FUNCTION peek(k int) RETURNS boolean IMMUTABLE COST 0.001 LANGUAGE plpgsql AS
    $$ BEGIN ASSERT k > 0; RETURN true; END $$;
CREATE VIEW granted AS SELECT sum(id) FROM secret;
CREATE VIEW withheld AS SELECT sum(id) FROM secret;
CREATE VIEW owned AS SELECT count(*) FROM t;
CREATE VIEW barrier WITH (security_barrier) AS SELECT k FROM secret WHERE k > 0;
ALTER VIEW owned OWNER TO regress_reuse_owner;
ALTER TABLE t ENABLE ROW LEVEL SECURITY;
CREATE POLICY few ON t TO regress_reuse_owner USING (k = 0);
CREATE POLICY many ON t TO regress_reuse_user USING (k > 0);
GRANT SELECT ON t, granted, owned, barrier TO PUBLIC;
SET ROLE regress_reuse_user;
SELECT pair('TABLE granted');
SELECT pair('TABLE granted', 'TABLE withheld');
SELECT pair('TABLE granted', 'SELECT sum(id) FROM secret');
SELECT pair('TABLE owned', 'SELECT count(*) FROM t');
SELECT pair('SELECT count(*) FROM barrier WHERE peek(k)', 'SELECT max(k) FROM barrier');
SELECT try('SELECT count(*) FROM (SELECT (SELECT sum(id) FROM secret), (SELECT sum(id) FROM secret)) unused');
SELECT try('SELECT k FROM (SELECT k, max(private(id)) FROM t GROUP BY k) a
            UNION ALL SELECT k FROM (SELECT k, max(private(id)) FROM t GROUP BY k) b');
RESET ROLE;

SET client_min_messages = warning;
DROP SCHEMA reuse_safety CASCADE;
DROP ROLE regress_reuse_owner, regress_reuse_user;
