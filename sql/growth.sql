-- At ten times the size, a statement does no more than ten times the work.
\set test growth
\i test/prologue.sql
SET max_parallel_workers_per_gather = 0;

CREATE TABLE few AS SELECT g AS id, g % 10 AS k, g % 7 AS v FROM generate_series(1, 40) g;
CREATE TABLE many AS SELECT g AS id, g % 10 AS k, g % 7 AS v FROM generate_series(1, 20000) g;
CREATE INDEX ON many (id);
ANALYZE few, many;

-- Rows: the producer runs once, and an index is whole after as few scans.
SELECT size, facts(q, 'Producer', 'Producer Executions', 'Producer Rows', 'Index Builds'),
       facts(q, 'Reader', 'Scans')
FROM unnest(ARRAY[2000, 20000]) size,
     format('WITH c AS MATERIALIZED (SELECT * FROM many WHERE id <= %s) SELECT (SELECT v FROM c WHERE id = few.id) FROM few', size) q;

-- Depth: one step for each level, and no row is kept.
SELECT size, facts(q, 'Recursion', 'Steps', 'Largest Frontier'), facts(q, 'Producer', 'Spool Memory')
FROM unnest(ARRAY[1000, 10000]) size,
     format('WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT id + 1 FROM r JOIN many ON id = n WHERE n < %s) SELECT count(*) FROM r', size) q;

-- Readers: one execution and one index for all.
SELECT size, facts(q, 'Producer', 'Producer Executions', 'Index Builds')
FROM unnest(ARRAY[20, 200]) size,
     concat('WITH c AS MATERIALIZED (SELECT * FROM many WHERE id <= 500) SELECT 0',
            (SELECT string_agg(format(' + (SELECT v FROM c WHERE id = few.id + %s)', i), '')
             FROM generate_series(1, size) i), ' FROM few') q;

-- Chains, as dbt writes them.  Link number %2$s reads the one before, %1$s, twice.
CREATE TABLE links (shape text, link text);
INSERT INTO links VALUES
    ('self-join', 'c%2$s AS (SELECT a.id, a.k, b.v FROM %1$s a JOIN %1$s b USING (id))'),
    ('union', 'c%2$s AS (SELECT * FROM %1$s WHERE k < 5 UNION ALL SELECT * FROM %1$s WHERE k >= 5)'),
    ('scalar subquery', 'c%2$s AS (SELECT * FROM %1$s WHERE v >= (SELECT min(v) FROM %1$s))'),
    ('correlated', 'c%2$s AS (SELECT id, k, (SELECT max(v) FROM %1$s WHERE k = a.k) AS v FROM %1$s a)'),
    ('import', 'i%2$s AS (SELECT * FROM %1$s), c%2$s AS (SELECT * FROM i%2$s WHERE id IN (SELECT id FROM i%2$s))');

-- Core folds a call of this each time that it plans the statement.
CREATE FUNCTION folded() RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    RETURN counted(0);
END $$;
CREATE FUNCTION chain(of_shape text, length int, source text) RETURNS text
RETURN (SELECT format('WITH c0 AS (TABLE %s)%s SELECT folded(), sum(v) FROM c%s WHERE id = 7', source,
                      string_agg(format(', ' || link, 'c' || i - 1, i), '' ORDER BY i), length)
        FROM links, generate_series(1, length) i WHERE shape = of_shape);

-- Each producer runs once.
CREATE FUNCTION executions(query text) RETURNS SETOF int LANGUAGE plpgsql AS $$
DECLARE
    line text;
BEGIN
    FOR line IN EXECUTE 'EXPLAIN (ANALYZE, COSTS off, TIMING off) ' || query LOOP
        RETURN NEXT substring(line FROM 'Producer Executions: (\d+)');
    END LOOP;
END $$;
SET seq_page_cost = 100;
SELECT shape, same_as_stock(q), (SELECT count(e) || ' ' || max(e) FROM executions(q) e)
FROM links, chain(shape, CASE shape WHEN 'import' THEN 100 ELSE 200 END, 'few') q;
RESET seq_page_cost;

-- However costly the chain, it gets one alternative at most.
SET cpu_operator_cost = 1;
SELECT shape, plannings(chain(shape, CASE shape WHEN 'import' THEN 100 ELSE 200 END, 'many')) FROM links;

-- If that loses, the plan is stock's, with our nodes in place of its CTE scans.
SET shared_cte.enable_pushdown = off;
SET shared_cte.enable_pruning = off;
SET shared_cte.enable_estimates = off;
CREATE FUNCTION outline(query text, enabled boolean) RETURNS text[] LANGUAGE plpgsql AS $$
BEGIN
    PERFORM set_config('shared_cte.enabled', enabled::text, true);
    RETURN ARRAY(SELECT replace(kind, 'SharedCteReader', 'CTE Scan') FROM plan_nodes(query)
                 WHERE kind <> 'SharedCteProducer');
END $$;
SELECT chain('scalar subquery', 101, 'many') AS q \gset
SELECT plannings(:'q'), outline(:'q', true) = outline(:'q', false);
RESET ALL;
SET search_path = growth, public;

-- Among hundreds of pairs, merging the few that we can is not worth a planning.
SELECT pairs, plannings(q)
FROM unnest(ARRAY[20, 200]) pairs,
     concat('SELECT folded()',
            (SELECT string_agg(format(' UNION ALL (SELECT DISTINCT k FROM many WHERE v <> %s)', i / 2), '')
             FROM generate_series(0, 2 * pairs - 1) i)) q;

-- A chain that is too deep for the stack is an error, not a crash.
SET max_stack_depth = '100kB';
SELECT outcome(chain('scalar subquery', 700, 'few'), true);
RESET max_stack_depth;

SET client_min_messages = warning;
DROP SCHEMA growth CASCADE;
