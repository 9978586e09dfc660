-- A parameter gains what a constant does, in a custom plan and in a generic one.
\set test parameters
\i test/prologue.sql
\pset tuples_only off
SET shared_cte.debug_ignore_costs = on;

CREATE TABLE sale AS
SELECT i % 50 AS shop, i % 7 AS cents, 'item ' || i % 9 AS item,
       timestamp '2024-01-01' + i * interval '1 hour' AS sold
FROM generate_series(1, 1000) i;
CREATE TABLE edge AS
SELECT i AS src, (i + hop) % 100 AS dst FROM generate_series(0, 99) i, generate_series(1, 2) hop;
ANALYZE sale, edge;

-- What a statement gives, and the rows that its CTE c computes for that.
CREATE FUNCTION executed(query text, arguments text, mode text) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    execution text := format('EXECUTE prepared (%s)', arguments);
    result text;
BEGIN
    PERFORM set_config('plan_cache_mode', format('force_%s_plan', mode), true);
    EXECUTE 'PREPARE prepared ' || query;
    result := same_as_stock(execution);
    IF result NOT LIKE 'error%' THEN
        result := result || ' from ' || coalesce(round(rows_produced(execution))::text, 'no CTE');
    END IF;
    DEALLOCATE prepared;
    RETURN result;
END $$;
CREATE FUNCTION both_ways(query text, VARIADIC calls text[])
RETURNS TABLE (arguments text, custom text, generic text) LANGUAGE sql AS $$
    SELECT call, executed(query, call, 'custom'), executed(query, call, 'generic') FROM unnest(calls) call
$$;
SET shared_cte.enable_inlining = off;
\set totals 'WITH c AS (SELECT shop, sum(cents) AS cents FROM sale GROUP BY shop)'
\set pair 'SELECT a.cents - b.cents FROM c a, c b'

-- Filters that compute with a parameter are pushed down, unless that fails.  Then
-- the error is stock's, or there is none if stock does not get so far.
SELECT * FROM both_ways(format('(text) AS %s %s WHERE a.shop = $1::int AND b.shop = $1::int + 1', :'totals', :'pair'),
                        $$'3'$$, 'NULL', $$'three'$$);
SELECT * FROM both_ways(format($$(int) AS %s %s WHERE a.shop = 1
                                 AND b.shop = CASE WHEN a.cents > 0 THEN 2 ELSE 10 / $1 END AND b.shop < 20 / (1 - $1)$$,
                               :'totals', :'pair'), '-1', '0');
SELECT * FROM both_ways($$(int) AS
    WITH c AS (SELECT shop, count(*) FROM sale GROUP BY shop HAVING count(*) > 999)
    SELECT * FROM c WHERE shop = 1 UNION ALL SELECT * FROM c WHERE shop = 10 / $1$$, '5', '0');

-- LIMIT and OFFSET, of any integer type.
SELECT * FROM both_ways(format('(int, bigint) AS %s %s WHERE a.shop < 3 AND b.shop < 2 ORDER BY 1 LIMIT $1 OFFSET $2', :'totals', :'pair'),
                        '2, 1', 'NULL, NULL', '-1, 0', '1, -1');

-- Divisors, patterns and units.
SELECT * FROM both_ways($$(smallint) AS
    WITH c AS (SELECT shop, sum(cents / $1) AS cents FROM sale GROUP BY shop)
    SELECT * FROM c JOIN edge ON src = cents WHERE shop = 1
    UNION ALL SELECT * FROM c JOIN edge ON dst = cents WHERE shop = 2$$, '2', '-2', '0');
SELECT * FROM both_ways($$(text) AS
    WITH c AS (SELECT item, count(*) FROM sale GROUP BY item)
    SELECT count(*) FROM c a, c b WHERE a.item LIKE $1 AND b.item = 'item 2'$$,
    $$'%1'$$, $$'item\'$$);
SELECT * FROM both_ways($$(text) AS
    WITH c AS (SELECT shop, date_trunc($1, sold) AS period FROM sale GROUP BY 1, 2)
    SELECT count(*) FROM c a JOIN c b USING (period) WHERE a.shop = 1 AND b.shop = 2$$,
    $$'month'$$, $$'hour'$$, $$'fortnight'$$);

-- A depth ends the recursion only if it grows.
\set walk 'WITH RECURSIVE c (at, depth) AS (SELECT 0, 0 UNION ALL SELECT dst, depth + $1 FROM c JOIN edge ON src = at WHERE dst < 12)'
SELECT * FROM both_ways(format('(int, int) AS %s SELECT count(*) FROM c WHERE depth < $2', :'walk'),
                        '1, 3', '0, 3', '-1, -3', '1, -2147483648', 'NULL, 3');
SELECT * FROM both_ways(format('(smallint, bigint) AS %s SELECT count(*) FROM c WHERE depth <= $2', :'walk'),
                        '1, 2');

-- Only under LIMIT 1 do duplicates not matter.  With another limit, the other
-- assumptions still serve.
SELECT * FROM both_ways(format('(int, int) AS %s SELECT depth FROM c WHERE at = 5 AND depth <= 5 ORDER BY depth LIMIT $2', :'walk'),
                        '1, 1', '1, 4', '-1, 1');

-- One generic plan serves good and bad values in turn, in PL/pgSQL and SQL functions too.
SET plan_cache_mode = force_generic_plan;
PREPARE counting (int) AS :walk SELECT count(*) FROM c WHERE depth <= 2;
SELECT step, outcome(format('EXECUTE counting (%s)', step), true)
FROM unnest('{1, -1, 1}'::int[]) step;
SELECT format('CREATE FUNCTION in_sql(int) RETURNS bigint LANGUAGE sql AS %L', query) AS in_sql,
       format('CREATE FUNCTION in_plpgsql(int) RETURNS bigint LANGUAGE plpgsql AS %L',
              format('BEGIN RETURN (%s); END', query)) AS in_plpgsql
FROM concat(:'walk', ' SELECT count(*) FROM c WHERE depth <= -2') query \gset
:in_sql;
:in_plpgsql;
SELECT same_as_stock($$SELECT array_agg(in_sql(step)), array_agg(in_plpgsql(step))
                       FROM unnest('{1, -1, 1}'::int[]) step$$);

-- The tables that only the other plan reads are locked too.
CREATE TABLE part (shop int, cents int) PARTITION BY LIST (shop);
CREATE TABLE part_1 PARTITION OF part FOR VALUES IN (1);
CREATE TABLE part_2 PARTITION OF part FOR VALUES IN (2);
INSERT INTO part VALUES (1, 10), (2, 20);
PREPARE parted (int) AS
WITH c AS (SELECT shop, sum(cents / $1) AS cents FROM part GROUP BY shop)
SELECT a.cents FROM c a JOIN c b USING (cents) JOIN edge ON src = a.cents WHERE a.shop = 1 AND b.shop = 1;
SELECT string_agg(node ->> 'Relation Name', ', ') FILTER (WHERE node ->> 'Relation Name' ~ 'part')
FROM unnest('{1, -1}'::int[]) divisor, plan_nodes(format('EXECUTE parted (%s)', divisor))
GROUP BY divisor ORDER BY divisor;
BEGIN;
EXECUTE parted (-1);
SELECT count(*) FROM pg_locks WHERE relation = 'part_2'::regclass AND pid = pg_backend_pid();
COMMIT;

SET client_min_messages = warning;
DROP SCHEMA parameters CASCADE;
