-- shared_cte.observe_only and shared_cte.skip_queries give a statement stock's plan.
\set test overruling
\i test/prologue.sql
SET shared_cte.debug_ignore_costs = on;
SET max_parallel_workers_per_gather = 0;
CREATE TABLE t AS SELECT i AS id, i % 10 AS k, i / 2 AS parent FROM generate_series(1, 400) i;
ALTER TABLE t ADD PRIMARY KEY (id);
ANALYZE t;

CREATE FUNCTION plan_of(query text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (VERBOSE, FORMAT JSON) ' || query INTO plan;
    RETURN plan -> 0;
END $$;
CREATE FUNCTION stock_plan_of(query text) RETURNS jsonb SET shared_cte.enabled = off RETURN plan_of(query);
CREATE FUNCTION has_stock_plan(query text) RETURNS boolean RETURN plan_of(query) = stock_plan_of(query);
CREATE FUNCTION has_our_node(query text) RETURNS boolean RETURN plan_of(query)::text ~ 'SharedCte';

CREATE TABLE sample (name text, query text);
INSERT INTO sample VALUES
    ('inlined', 'WITH c AS (TABLE t) SELECT a.k + b.k FROM c a, c b WHERE a.id = 1 AND b.id = 2'),
    ('looked up', 'WITH c AS MATERIALIZED (TABLE t) SELECT sum((SELECT max(id) FROM c d WHERE d.k = c.k)) FROM c'),
    ('estimated', 'WITH c AS MATERIALIZED (TABLE t) SELECT count(*) FROM c a JOIN c b USING (parent) WHERE a.k = 1'),
    ('cached', 'SELECT sum((SELECT max(id) FROM t u WHERE u.k = t.k)) FROM t'),
    ('fused', 'SELECT (SELECT count(*) FROM t WHERE k < 3), (SELECT count(*) FROM t WHERE k > 5)'),
    ('narrowed', 'WITH RECURSIVE r (root, id) AS (SELECT id, id FROM t UNION ALL
                  SELECT root, t.id FROM r JOIN t ON parent = r.id) SELECT count(*) FROM r WHERE root = 9');
SELECT query AS inlined FROM sample WHERE name = 'inlined' \gset
SELECT query AS looked_up FROM sample WHERE name = 'looked up' \gset
PREPARE inlined AS :inlined;
PREPARE looked_up AS :looked_up;
SELECT has_our_node('EXECUTE inlined'), has_our_node('EXECUTE looked_up');
SELECT name, has_stock_plan(query) FROM sample;

-- Observing gives stock's plan, with its costs, also to what is prepared already.
SET shared_cte.observe_only = on;
SELECT has_our_node('EXECUTE inlined'), has_our_node('EXECUTE looked_up');
SELECT name, has_stock_plan(query), same_as_stock(query) FROM sample;

-- What is recorded is what would be applied.  The setting has brought query ids with it.
SELECT shared_cte_stats_reset();
DO $$ DECLARE q text; BEGIN
    FOR q IN SELECT query FROM sample, generate_series(1, 2) LOOP
        EXECUTE q;
    END LOOP;
END $$;
SELECT name, plans_observed, observed_executions, plans_changed, executions, optimizations,
       would_apply @> decided AND would_apply <@ decided AND decided <> '{}'
FROM sample JOIN shared_cte_stats ON queryid = (plan_of(query) ->> 'Query Identifier')::bigint,
     LATERAL (SELECT array_agg(optimization) FROM shared_cte_decisions(query) WHERE applied) d (decided)
ORDER BY name;
SELECT code FROM shared_cte_reasons(:'inlined') WHERE cte IS NULL AND optimization = 'sharing';
SELECT 'inlining' = ANY (applied) FROM shared_cte_compare(:'inlined');
SELECT count(*) FROM shared_cte_nodes(shared_cte_export(:'looked_up')) WHERE kind ^@ 'SharedCte';

-- A statement that we plan once is still planned once.
CREATE FUNCTION folded() RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    PERFORM nextval('counted_calls');
    RETURN 1;
END $$;
RESET shared_cte.debug_ignore_costs;
SELECT plannings('SELECT folded(), (SELECT max(id) FROM t u WHERE u.k = t.k) FROM t'),
       plannings('WITH c AS MATERIALIZED (SELECT folded() FROM t) SELECT * FROM c a, c b LIMIT 1');
SET shared_cte.debug_ignore_costs = on;

-- An error that comes of observing is not the statement's.  One of its own is.
CREATE FUNCTION fails_at_first() RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    RETURN 1 / (nextval('counted_calls') > 1)::int;
END $$;
SELECT setval('counted_calls', 1, false);
:inlined AND fails_at_first() = 1;
:inlined AND 1 / 0 = 1;
RESET shared_cte.observe_only;
SELECT has_our_node('EXECUTE inlined'), has_our_node('EXECUTE looked_up');

-- Only the listed statements are skipped, whatever their constants, and at once.
SELECT plan_of(:'inlined') ->> 'Query Identifier' AS id \gset
SET shared_cte.skip_queries = 9223372036854775807, :id, -9223372036854775808, 7, 7;
SELECT has_our_node('EXECUTE inlined'), has_our_node('EXECUTE looked_up');
SELECT name, has_stock_plan(query) FROM sample;
SELECT has_stock_plan(replace(:'inlined', '= 2', '= 77'));
SELECT optimization, applied, code FROM shared_cte_reasons(:'inlined');
SELECT 'inlining' = ANY (applied) FROM shared_cte_compare(:'inlined');
SELECT shared_cte_stats_reset();
EXECUTE inlined;
SELECT count(*) FROM shared_cte_stats;

-- The list follows a transaction.
BEGIN;
SET LOCAL shared_cte.skip_queries = '';
SELECT has_our_node('EXECUTE inlined');
ROLLBACK;
SELECT has_our_node('EXECUTE inlined');

-- Setting the same ids again costs no plan.
PREPARE plain AS SELECT folded();
EXECUTE plain;
SELECT currval('counted_calls') AS calls \gset
SET shared_cte.skip_queries = 7, :id, -9223372036854775808, 9223372036854775807;
EXECUTE plain;
SELECT currval('counted_calls') - :calls;

-- Bad values
\set VERBOSITY default
SET shared_cte.skip_queries = '1, two';
SET shared_cte.skip_queries = 1.5;
SET shared_cte.skip_queries = 9223372036854775808;
SET shared_cte.skip_queries = '1 2';
SET shared_cte.skip_queries = '1,,2';
SET shared_cte.skip_queries = 0;
ALTER ROLE CURRENT_USER SET shared_cte.skip_queries = '0x1F';
SET compute_query_id = off;
SET shared_cte.skip_queries = 1;

SET client_min_messages = warning;
DROP SCHEMA overruling CASCADE;
