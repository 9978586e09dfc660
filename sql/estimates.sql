-- The planner knows about the columns of a CTE.
\set test estimates
\i test/prologue.sql
SET max_parallel_workers_per_gather = 0;
SET shared_cte.enable_inlining = off;
SET shared_cte.enable_pushdown = off;

-- ANALYZE reads all of a table this small, so its statistics are exact.
CREATE TABLE item (id int PRIMARY KEY, brand int, class int, maker int, state text);
INSERT INTO item SELECT i, i % 1000, i % 500, i % 250, CASE WHEN i % 10 = 0 THEN 'state ' || i ELSE 'sold' END
FROM generate_series(1, 20000) i;
ANALYZE item;

-- Is the estimate of a query's rows within a factor of two?
CREATE FUNCTION is_close(query text) RETURNS boolean LANGUAGE sql AS $$
    SELECT (node ->> 'Plan Rows')::numeric / (node ->> 'Actual Rows')::numeric BETWEEN 0.5 AND 2
    FROM plan_nodes(query, true) LIMIT 1
$$;

-- Common values, ranges and distinct counts, through a chain of CTEs too
\set c 'WITH c AS MATERIALIZED (TABLE item) '
SELECT is_close(:'c' || $$SELECT FROM c WHERE state = 'sold'$$),
       is_close(:'c' || 'SELECT FROM c WHERE id < 500'),
       is_close(:'c' || 'SELECT brand FROM c GROUP BY brand'),
       is_close(:'c' || 'SELECT FROM c a JOIN c b USING (id)'),
       is_close(:'c' || $$, d AS MATERIALIZED (TABLE c) SELECT FROM d WHERE state = 'sold'$$);
SELECT verdict(:'c' || 'SELECT FROM c WHERE id < 500', 'estimates', NULL);

-- What the producer does to a column is allowed for: a filter, grouping, a join.
\set filtered 'WITH c AS MATERIALIZED (SELECT * FROM item WHERE maker IN (1, 2)) SELECT FROM c WHERE maker = 1'
\set grouped 'WITH c AS MATERIALIZED (SELECT brand, state FROM item GROUP BY 1, 2) SELECT brand FROM c GROUP BY 1'
\set joined 'WITH c AS MATERIALIZED (SELECT a.id FROM item a JOIN item b USING (brand)) SELECT FROM c WHERE id = 7'
SELECT is_close(:'filtered'), is_close(:'grouped'), is_close(:'joined');

-- The true number of a subquery's groups does not multiply the estimates of its joins.
CREATE FUNCTION joined_groups(keys text, names text) RETURNS text LANGUAGE sql AS $$
    SELECT format('WITH c AS MATERIALIZED (TABLE item), g AS NOT MATERIALIZED (SELECT %s FROM c GROUP BY %2$s)
                   SELECT FROM g a JOIN g b USING (%2$s) JOIN g d USING (%2$s)', keys, names)
$$;
SELECT is_close(joined_groups('brand', 'brand')),
       is_close(joined_groups($$state || '!' AS x$$, 'x')),
       is_close(joined_groups('id, state', 'id, state'));

-- A frequent value is not frequent once it is a group's key.
SELECT is_close($$WITH c AS MATERIALIZED (SELECT state FROM item GROUP BY state) SELECT FROM c WHERE state = 'sold'$$);

-- But it is if each row has a group of its own.
SELECT is_close($$WITH c AS MATERIALIZED (SELECT state, count(*) FROM item GROUP BY id, state) SELECT FROM c WHERE state > 'sold'$$);

-- GROUP BY, DISTINCT and UNION make a column unique.
\set self_join ') SELECT FROM c a JOIN c b USING (x)'
SELECT is_close($$WITH c AS (SELECT state || '!' AS x FROM item GROUP BY 1$$ || :'self_join'),
       is_close($$WITH c AS (SELECT DISTINCT state || '!' AS x FROM item$$ || :'self_join');
\set union 'WITH c AS (SELECT id AS x FROM item WHERE id <= 1000 UNION SELECT id FROM item WHERE id > 19000' :self_join
SELECT is_close(:'union');

-- The columns of a key are not independent, whether of a CTE or within one.
\set key 'WITH c AS MATERIALIZED (SELECT brand, class, maker FROM item GROUP BY 1, 2, 3) SELECT FROM item JOIN c USING (brand, class, maker)'
\set inner_key 'WITH c AS MATERIALIZED (SELECT id FROM item JOIN (SELECT DISTINCT brand, class, maker FROM item) s USING (brand, class, maker)) TABLE c'
SELECT is_close(:'key'), is_close(:'inner_key');
SELECT verdict(:'inner_key', 'estimates', NULL);

-- Within a function whose query core merges into the caller's
CREATE FUNCTION keyed() RETURNS SETOF int LANGUAGE sql STABLE AS $$
    WITH c AS MATERIALIZED (SELECT brand, class, maker FROM item GROUP BY 1, 2, 3)
    SELECT id FROM item JOIN c USING (brand, class, maker)
$$;
SELECT is_close('SELECT * FROM keyed()');

-- No version of PostgreSQL gets these right by itself.
SET shared_cte.enable_estimates = off;
SELECT is_close(:'filtered'), is_close(:'grouped'), is_close(:'joined'), is_close(:'union'),
       is_close(:'key'), is_close(:'inner_key');
RESET shared_cte.enable_estimates;

-- Estimates are withheld if another plan could read further, or meet other rows.
SELECT verdict(:'c' || $$, v AS (SELECT counted(id) AS id FROM item) SELECT FROM c JOIN v USING (id)$$, 'estimates', NULL);
SELECT verdict(:'c' || $$, r AS MATERIALIZED (SELECT id, 1 / brand FROM item) SELECT FROM c JOIN r USING (id)$$, 'estimates', NULL);
SELECT verdict(:'c' || $$SELECT FROM c JOIN item USING (id) WHERE 1 / item.brand > 0$$, 'estimates', NULL);
SELECT verdict(:'c' || $$SELECT c.id FROM c JOIN item USING (id) ORDER BY c.id FOR UPDATE$$, 'estimates', NULL);
SELECT verdict(:'c' || $$SELECT string_agg(c.state, '') FROM c JOIN item USING (id)$$, 'estimates', NULL);
\set endless 'WITH RECURSIVE c AS MATERIALIZED (TABLE item), r (id) AS (SELECT 1 UNION ALL SELECT id FROM r) SELECT EXISTS (SELECT FROM r JOIN c USING (id) WHERE state = ''sold'')'
SELECT verdict(:'endless', 'estimates', NULL);

-- A column that may raise an error is no obstacle if every plan computes all of it.
SELECT verdict(:'c' || 'SELECT 1 / c.id FROM c JOIN item USING (id)', 'estimates', NULL);

-- Statistics reveal no hidden row.
CREATE FUNCTION peek(value text, other text) RETURNS boolean LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    IF value = 'sold' THEN
        RAISE WARNING 'a hidden value was shown';
    END IF;
    RETURN value = other;
END $$;
CREATE OPERATOR === (FUNCTION = peek, LEFTARG = text, RIGHTARG = text, RESTRICT = eqsel);
CREATE VIEW unsold WITH (security_barrier) AS SELECT * FROM item WHERE state <> 'sold';
ALTER TABLE item ENABLE ROW LEVEL SECURITY;
CREATE POLICY unsold ON item USING (state <> 'sold');
CREATE ROLE regress_estimates_user;
GRANT USAGE ON SCHEMA estimates TO regress_estimates_user;
GRANT SELECT ON item, unsold TO regress_estimates_user;

\set by_policy 'WITH c AS MATERIALIZED (SELECT state, brand FROM item GROUP BY 1, 2) SELECT count(*) FROM c WHERE state === ''x'''
\set by_view 'WITH c AS MATERIALIZED (TABLE unsold) SELECT count(*) FROM c WHERE state === ''x'''
SET ROLE regress_estimates_user;
:by_policy;
:by_view;
WITH c AS MATERIALIZED (TABLE item) SELECT count(*) FROM c WHERE state === 'x';
RESET ROLE;
SET ROLE regress_estimates_user;
SELECT verdict(replace(q, '===', '='), 'estimates', NULL) FROM unnest(ARRAY[:'by_policy', :'by_view']) q;
RESET ROLE;

SET client_min_messages = warning;
DROP SCHEMA estimates CASCADE;
DROP ROLE regress_estimates_user;
