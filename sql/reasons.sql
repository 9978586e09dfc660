-- Each decision has a code, and a refusal names what is at fault.
\set test reasons
\i test/prologue.sql
SET shared_cte.debug_ignore_costs = on;
CREATE TABLE t AS SELECT i AS id, i % 10 AS k, i::text AS "Text" FROM generate_series(1, 100) i;
CREATE TABLE u AS SELECT i::bigint AS id, i AS v FROM generate_series(1, 100) i;
ANALYZE t, u;

CREATE FUNCTION filtered(body text) RETURNS text LANGUAGE sql AS $$
    SELECT format('WITH c (x) AS (%s) SELECT * FROM c a, c b WHERE a.x = 1 AND b.x = 2', body)
$$;

-- The rows are those of shared_cte_decisions.
SELECT filtered('SELECT k FROM t') AS plain \gset
SELECT ARRAY(SELECT (cte, optimization, applied, detail)::text FROM shared_cte_reasons(:'plain'))
     = ARRAY(SELECT d::text FROM shared_cte_decisions(:'plain') d);
SET shared_cte.enabled = off;
SELECT * FROM shared_cte_reasons(:'plain');
RESET shared_cte.enabled;

-- From here on, c stays a CTE.
SET shared_cte.enable_inlining = off;
SELECT verdict(:'plain', 'inlining'), verdict(:'plain', 'pushdown');

-- One cause has one code, whatever it stands in the way of.
SELECT DISTINCT optimization COLLATE "C", code
FROM shared_cte_reasons(replace(:'plain', 'AS (', 'AS MATERIALIZED ('))
WHERE optimization IN ('pushdown', 'pruning') ORDER BY 1;

-- Expressions of a query.  The last has a field that cannot be named out of its context.
SELECT verdict(filtered(body), 'pushdown') FROM (VALUES
    ('SELECT 100 / k FROM t'),
    ('SELECT "Text"::int FROM t "T"'),
    ('SELECT sum(id) FROM t GROUP BY k'),
    ('SELECT 100 / k FROM t GROUP BY k'),
    ('SELECT lag(k) OVER w FROM t WINDOW w AS (ORDER BY id)'),
    ('SELECT 100 / (SELECT max(v) FROM u WHERE u.id = t.id) FROM t'),
    ('SELECT 100 / id FROM t JOIN u USING (id)'),
    ('SELECT 100 / id FROM t FULL JOIN u USING (id)'),
    ('SELECT 100 / j.k FROM (t JOIN u USING (id)) j'),
    ('SELECT 100 / a FROM (SELECT k FROM t) s (a)'),
    ('SELECT t::text::int FROM t'),
    ('SELECT 100 / tableoid::int FROM t'),
    ('SELECT (r).f2 / k FROM (SELECT k, ROW(id, k) FROM t) s (k, r)')) v (body);

-- A column of an outer query.
SELECT verdict(format('SELECT * FROM u o, LATERAL (%s) s', filtered('SELECT o.v / k FROM t')),
              'pushdown');

-- Expressions of a plan.
SELECT verdict(format('WITH c AS MATERIALIZED (TABLE t) SELECT (SELECT count(*) FROM c WHERE %s) FROM u',
                     condition), 'lookup')
FROM (VALUES ('counted(c.id) = v'),
             ('c.k <> v AND 10 / c.k = v')) v (condition);

-- Another CTE.
SELECT verdict($$WITH d AS (SELECT counted(k) AS x FROM t), c AS (TABLE d)
                SELECT * FROM c a, c b WHERE a.x = 1 AND b.x = 2$$, 'pushdown');

-- Neither a policy nor the view of another role is given away.
CREATE ROLE regress_reasons;
CREATE VIEW secret AS SELECT 100 / k AS x FROM t;
GRANT USAGE ON SCHEMA reasons TO regress_reasons;
GRANT SELECT ON t, u, secret TO regress_reasons;
SELECT verdict(filtered('TABLE secret'), 'pushdown');
SET ROLE regress_reasons;
SELECT verdict(filtered('TABLE secret'), 'pushdown');
SELECT verdict(filtered('SELECT 100 / k FROM t'), 'pushdown');
RESET ROLE;
ALTER TABLE t ENABLE ROW LEVEL SECURITY;
CREATE POLICY hidden ON t USING (id <> 42);
SET ROLE regress_reasons;
SELECT verdict(filtered('SELECT 100 / k FROM t'), 'pushdown');
RESET ROLE;

-- A database that has 1.0 gets the function by an update.
BEGIN;
SET LOCAL client_min_messages = warning;
DROP EXTENSION shared_cte CASCADE;
CREATE EXTENSION shared_cte VERSION '1.0';
SELECT to_regproc('shared_cte_reasons') IS NULL, count(*) > 0 FROM shared_cte_decisions(:'plain');
ALTER EXTENSION shared_cte UPDATE;
SELECT code FROM shared_cte_reasons('WITH c AS MATERIALIZED (TABLE u) SELECT * FROM c a, c b')
WHERE applied AND optimization = 'sharing';
ROLLBACK;

SET client_min_messages = warning;
DROP SCHEMA reasons CASCADE;
DROP ROLE regress_reasons;
