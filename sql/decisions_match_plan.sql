-- Asking why changes nothing: what shared_cte_decisions says is applied is what EXPLAIN shows.
\set test decisions_match_plan
\i test/prologue.sql
SET parallel_setup_cost = 100;

CREATE TABLE small (id int PRIMARY KEY, k int, v int);
INSERT INTO small SELECT i, i % 5, i % 7 FROM generate_series(1, 40) i;
CREATE TABLE large (id int PRIMARY KEY, k int, v int);
INSERT INTO large SELECT i, i % 50, i % 7 FROM generate_series(1, 20000) i;
ANALYZE small, large;
CREATE FUNCTION pairs() RETURNS SETOF int LANGUAGE sql STABLE AS $$
    WITH c AS (TABLE large) SELECT a.v FROM c a, c b WHERE a.id = 1 AND b.id = 2
$$;

-- Rewrites are listed in the plan, and the other optimizations are nodes of it.
CREATE FUNCTION explained(query text) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT shown FROM plan_nodes(query), LATERAL (
        SELECT format('%s of %s: %s', r ->> 'Optimization', r ->> 'CTE Name', r ->> 'Detail')
        FROM jsonb_array_elements(node -> 'Rewrites') r
        UNION SELECT 'sharing of ' || (node ->> 'CTE Name') WHERE kind = 'SharedCteProducer'
        UNION SELECT 'cache' WHERE kind = 'SharedCteMemoize' OR node ? 'Lookup Keys'
        UNION SELECT 'parallel' WHERE kind = 'SharedCteParallelReader') s (shown)
$$;
CREATE FUNCTION reported(query text) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT CASE WHEN optimization = 'sharing' THEN 'sharing of ' || cte
                WHEN optimization IN ('lookup', 'memoize', 'caching') THEN 'cache'
                WHEN optimization = 'parallel' THEN 'parallel'
                ELSE format('%s of %s: %s', optimization, cte, detail) END
    FROM shared_cte_reasons(query) d
    WHERE d.applied AND code <> 'inner_spooled' -- which loops lack a Material varies with the version
$$;

-- Core folds a call of this each time that it plans the statement.
CREATE FUNCTION folded() RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    PERFORM nextval('counted_calls');
    RETURN 0;
END $$;

CREATE TABLE statement (name text, query text);
INSERT INTO statement VALUES
('filters', 'WITH c AS (SELECT k, sum(v) s FROM @ GROUP BY k) SELECT a.s, b.s FROM c a, c b WHERE a.k = 1 AND b.k = 2'),
('keys', 'WITH c AS (TABLE @) SELECT a.v, b.v FROM c a, c b WHERE a.id = 1 AND b.id = 2'),
('self-join', 'WITH c AS MATERIALIZED (TABLE @) SELECT count(*) FROM c a JOIN c b USING (id)'),
('constants', 'WITH s AS (SELECT 3 AS id) SELECT v FROM @ WHERE id = (SELECT id FROM s) OR k = (SELECT id FROM s)'),
('probes', 'WITH c AS MATERIALIZED (TABLE @) SELECT (SELECT max(v) FROM c WHERE c.k = t.k) FROM @ t'),
('summary', 'WITH c AS (SELECT a.k, b.v FROM @ a JOIN @ b USING (id)) SELECT sum(v) FROM c GROUP BY k UNION ALL SELECT count(*) FROM c'),
('identical', 'SELECT * FROM (SELECT k, sum(v) FROM @ GROUP BY k) a JOIN (SELECT k, sum(v) FROM @ GROUP BY k) b USING (k)'),
('alike', 'SELECT (SELECT count(*) FROM @ WHERE v = 1), (SELECT count(*) FROM @ WHERE v = 2), (SELECT count(*) FROM @)'),
('correlated', 'SELECT (SELECT count(*) FROM @ WHERE k = t.k) FROM @ t'),
('under a limit', 'SELECT (SELECT count(*) FROM small WHERE k = t.k) FROM @ t LIMIT 1'),
('function', 'SELECT * FROM pairs(), @ WHERE id = 1'),
('lone recursion', $$WITH RECURSIVE c (trail, id) AS (
    SELECT '', id FROM @ WHERE id = 1 UNION ALL SELECT trail || id, id + 1 FROM c WHERE id < 10)
    SELECT sum(id) FROM c$$),
('reachable', $$WITH RECURSIVE c (id, depth) AS (
    SELECT 1, 0 UNION ALL SELECT t.v, depth + 1 FROM c JOIN @ t ON t.k = c.id WHERE depth < 3)
    SELECT DISTINCT id FROM c$$);

-- The optimizations on which both agree, and anything that only one of them has.
CREATE FUNCTION agreed(query text) RETURNS text LANGUAGE sql AS $$
    SELECT coalesce(string_agg(DISTINCT CASE WHEN e IS NULL THEN 'ONLY REPORTED ' || r
                                             WHEN r IS NULL THEN 'ONLY EXPLAINED ' || e
                                             ELSE split_part(e, ' ', 1) END COLLATE "C", ', '), '-')
    FROM explained(query) e FULL JOIN reported(query) r ON e = r
$$;
CREATE VIEW comparison AS
SELECT name, agreed(replace(query, '@', 'small')) AS small, agreed(replace(query, '@', 'large')) AS large
FROM statement;

SET max_parallel_workers_per_gather = 0;
TABLE comparison;
SET shared_cte.debug_ignore_costs = on;
TABLE comparison;

-- The plans with workers vary with the version.
SET max_parallel_workers_per_gather = 2;
SELECT count(*) FILTER (WHERE small || large ~ 'ONLY'), bool_or(large ~ 'parallel') FROM comparison;
RESET shared_cte.debug_ignore_costs;
SELECT count(*) FILTER (WHERE small || large ~ 'ONLY') FROM comparison;
SET max_parallel_workers_per_gather = 0;

-- Nor is a statement planned more often for its decisions.
CREATE FUNCTION plannings_for_decisions(query text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    start bigint := nextval('counted_calls');
BEGIN
    PERFORM FROM shared_cte_decisions(query);
    RETURN nextval('counted_calls') - start - 1;
END $$;
SELECT count(*) FILTER (WHERE plannings(q) <> plannings_for_decisions(q)),
       min(plannings(q)), max(plannings(q)) > 1
FROM statement, unnest('{small, large}'::text[]) t,
     format('SELECT folded(), result FROM (%s) result', replace(query, '@', t)) q;

-- What the search did not reach is still explained.
SELECT verdict(replace(query, '@', 'small'), 'pruning')
FROM statement WHERE name = 'keys';
SET shared_cte.debug_ignore_costs = on;
SELECT verdict(replace(query, '@', 'small'), 'pruning')
FROM statement WHERE name = 'lone recursion';

-- A cursor's plan is compared with stock's own, which takes one more planning only if
-- the first plan had our estimates.
SET shared_cte.enable_inlining = off;
\set q 'WITH c AS (TABLE large) SELECT folded(), count(*) FROM c a JOIN c b USING (id) WHERE a.k = 1'
SELECT plannings(:'q'), plannings('DECLARE rows CURSOR FOR ' || :'q');
SET shared_cte.enable_estimates = off;
SELECT plannings(:'q'), plannings('DECLARE rows CURSOR FOR ' || :'q');
