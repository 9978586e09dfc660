-- Each fused subquery keeps its own rows, errors and checks.
\set test fusion_safety
\i test/prologue.sql
SET shared_cte.debug_ignore_costs = on;

CREATE TABLE t AS
SELECT g AS id, g % 4 AS k, nullif(g % 4, 0) AS z, round(g % 2, g % 3) AS n FROM generate_series(1, 20) g;
ALTER TABLE t ADD PRIMARY KEY (id);
ANALYZE t;

CALL observe($$verdict(query, 'fusion', NULL)$$);
CREATE FUNCTION pair(a text, b text DEFAULT 'SELECT count(*) FROM t') RETURNS text LANGUAGE sql AS $$
    SELECT try(format('SELECT (%s), (%s)', a, b))
$$;
CREATE FUNCTION arms(a text, b text DEFAULT 'SELECT k, count(*) FROM t GROUP BY k') RETURNS text LANGUAGE sql AS $$
    SELECT try(format('(%s) UNION ALL (%s)', a, b))
$$;

-- A branch keeps its row for no input, its HAVING, its LIMIT and its own FILTER.
SELECT pair('SELECT row(count(*), sum(id))::text FROM t WHERE k = 9');
SELECT pair('SELECT count(*) FROM t WHERE k = 1 HAVING count(*) > (SELECT max(id) FROM t WHERE id < 9)', 'SELECT sum(k) FROM t HAVING false');
SELECT pair('SELECT count(*) FROM t WHERE k = 1 LIMIT 0');
SELECT pair('SELECT count(DISTINCT k) FILTER (WHERE id < 7) FROM t WHERE k > 1');

-- A window that nothing uses stays behind with its branch.
SELECT pair('SELECT count(*) FROM t WINDOW unused AS (PARTITION BY max(k))', 'SELECT sum(id) FROM t WINDOW unused AS (PARTITION BY max(k))');

-- It keeps its groups, and no condition above it meets a group that it lacks.
SELECT arms('SELECT k, count(*) FROM t WHERE id < 3 GROUP BY k');
SELECT arms('SELECT * FROM (SELECT k, count(*) c FROM t WHERE id < 3 GROUP BY k) x WHERE 6 / c > 0');
SELECT arms('SELECT k, sum(id) FROM t WHERE id < 9 GROUP BY k ORDER BY sum(id) DESC LIMIT 1');

-- Subqueries with another FROM or GROUP BY are not alike, nor one with an ungrouped column.
SELECT pair('SELECT count(*) FROM t TABLESAMPLE SYSTEM (0)');
SELECT pair('SELECT count(*) FROM t a LEFT JOIN t b ON a.k = b.id', 'SELECT count(*) FROM t a LEFT JOIN t b ON a.z = b.k');
SELECT arms('SELECT z, count(*) FROM t GROUP BY z');
SELECT arms('SELECT k, count(*) FROM t GROUP BY ROLLUP (k)');
SELECT arms('SELECT k, count(*) FROM t GROUP BY id', 'SELECT id, count(*) FROM t GROUP BY id');
SELECT arms('SELECT (SELECT k), count(*) FROM t GROUP BY k');

-- Neither a group's key nor an aggregate may depend on the order of rows.
SELECT arms('SELECT n, count(*) FROM t WHERE id > 2 GROUP BY n', 'SELECT n, count(*) FROM t GROUP BY n');
SELECT pair('SELECT json_agg(id)::text FROM t WHERE k = 1');
SELECT pair('SELECT array_agg(id) FROM t WHERE k = 1');
SELECT arms('SELECT id, count(*) FROM t WHERE id > 2 GROUP BY id LIMIT 1', 'SELECT id, count(*) FROM t GROUP BY id');

-- An argument, a FILTER and a condition see only the rows that they would on stock,
-- even where the condition that guards them is NULL.
SELECT pair('SELECT sum(12 / k) FROM t WHERE z > 0');
SELECT pair('SELECT count(*) FILTER (WHERE 12 / k > 4) FROM t WHERE z > 0');
SELECT pair('SELECT count(*) FROM t WHERE 12 / k > 4 AND z > 0');
SELECT pair('SELECT count(*) FROM t WHERE 12 / k > 4 AND z = 1', 'SELECT count(*) FROM t WHERE 12 / k > 4 AND z = 2');

-- Where that cannot be assured, the branch keeps its own scan.
SELECT pair('SELECT count(*) FROM t WHERE 12 / k + 0 > 4 AND k * 2 > 0');
SELECT pair('SELECT count(*) FROM t WHERE (12 / k > 4 AND z > 0) OR (id = 1 AND z > 0)');
SELECT pair('SELECT count(*) FROM t WHERE id = 1 AND id IN (SELECT id FROM t WHERE 12 / k > 0)');
CREATE FUNCTION plenty(k int) RETURNS boolean IMMUTABLE RETURN 12 / k > 4 AND k > 0;
SELECT pair('SELECT count(*) FROM t WHERE plenty(k)');
SELECT pair('SELECT count(*) FROM t WHERE (12 / k > 4 AND z > 0) = true');
SELECT pair('SELECT sum(DISTINCT 12 / k) FROM t WHERE z > 0');
SELECT arms('SELECT k, sum(12 / k) FROM t GROUP BY k HAVING k > 0');
SELECT arms('SELECT 12 / k, count(*) FROM t WHERE k = 1 GROUP BY 1', 'SELECT 12 / k, count(*) FROM t WHERE k = 2 GROUP BY 1');

-- So does one that may raise an error that stock need not meet.
SELECT try('SELECT (SELECT count(*) FROM t), CASE WHEN now() IS NULL THEN (SELECT sum(12 / k) FROM t) END');
SELECT try('SELECT (SELECT count(*) FROM t WHERE 12 / k > 0) FROM t WHERE id > (SELECT max(id) FROM t)');
SELECT try('(SELECT count(*) FROM t UNION ALL SELECT sum(12 / k) FROM t) LIMIT 1');
SELECT arms('SELECT * FROM (SELECT k, sum(12 / k) FROM t GROUP BY k) x WHERE k = 1');
SELECT pair('SELECT c FROM (SELECT * FROM (SELECT count(k) c, sum(12 / k) FROM t) x) y');

-- Stock finds a minimum in an index, and stops short of the row that raises an error.
SET enable_seqscan = off;
SELECT pair('SELECT min(id) FROM t WHERE 12 / k > 0');
RESET enable_seqscan;

-- What follows aggregation is computed for no group that stock leaves out.
SELECT arms('SELECT k, count(*) FROM t GROUP BY k HAVING 12 / count(z) > 0 AND (k = 1 OR k = 2 OR k = 3)');
SELECT arms('SELECT * FROM (SELECT k, count(*) FROM t GROUP BY k HAVING 12 / count(z) > 0) x WHERE k = 1 OR k = 2 OR k = 3');
SELECT arms('SELECT * FROM (SELECT k, 12 / count(z) r FROM t GROUP BY k) x WHERE r > 0 AND (k = 1 OR k = 2 OR k = 3)');
SELECT arms('SELECT id, 12 / count(z) FROM t GROUP BY id ORDER BY id LIMIT 1', 'SELECT id, count(*) FROM t GROUP BY id');
SELECT arms('SELECT k, 12 / count(z) FROM t WHERE k > 0 GROUP BY k');

-- Side effects happen as often as on stock.
SELECT try(q), calls_as_on_stock(q)
FROM concat('SELECT (SELECT count(*) FROM t WHERE counted(k) = 1), (SELECT count(*) FROM t WHERE counted(k) = 2)') q;

-- Every branch's columns are checked, and its filter stays above a policy.
CREATE ROLE regress_fusion_user;
GRANT USAGE ON SCHEMA fusion_safety TO PUBLIC;
GRANT SELECT (id, k) ON t TO PUBLIC;
ALTER TABLE t ENABLE ROW LEVEL SECURITY;
CREATE POLICY visible ON t USING (k > 0);
CREATE FUNCTION peek(k int) RETURNS boolean IMMUTABLE COST 0.001 LANGUAGE plpgsql AS
    $$ BEGIN ASSERT k > 0; RETURN true; END $$;
SET ROLE regress_fusion_user;
SELECT pair('SELECT sum(id) FROM t WHERE peek(k)');
SELECT pair('SELECT sum(id) FROM t', 'SELECT sum(z) FROM t');
SELECT pair('SELECT sum(id) FROM t', 'SELECT count(*) FROM t WHERE z = 1');
RESET ROLE;

SET client_min_messages = warning;
DROP SCHEMA fusion_safety CASCADE;
DROP ROLE regress_fusion_user;
