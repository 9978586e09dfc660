-- A producer runs under the OR of its readers' filters.
\set test pushdown
\i test/prologue.sql
SET shared_cte.enable_inlining = off;
SET shared_cte.enable_fusion = off;
SET shared_cte.enable_reuse = off;
SET max_parallel_workers_per_gather = 0;

CREATE TABLE sale AS
SELECT i AS id, i % 100 AS shop, 2000 + i / 3000 AS year, i % 7 AS units, i / 30 AS day
FROM generate_series(0, 29999) i;
CREATE INDEX ON sale (year);
CREATE TABLE shop AS SELECT i::bigint AS shop, i / 5 AS town FROM generate_series(0, 99) i;
CREATE TABLE town AS SELECT i AS town, 'town ' || i AS name FROM generate_series(0, 19) i;
CREATE TABLE calendar AS SELECT i AS day, i / 100 AS year FROM generate_series(0, 9999) i;
CREATE TABLE yearly (LIKE sale) PARTITION BY RANGE (year);
CREATE TABLE early PARTITION OF yearly FOR VALUES FROM (2000) TO (2003);
CREATE TABLE middle PARTITION OF yearly FOR VALUES FROM (2003) TO (2006);
CREATE TABLE late PARTITION OF yearly FOR VALUES FROM (2006) TO (2010);
INSERT INTO yearly SELECT * FROM sale;
ANALYZE sale, shop, town, calendar, yearly;

-- Shows the outcome, the rows that c computes, and the decision.
CALL observe($$rows_produced(query)$$, $$verdict(query, 'pushdown')$$);

CREATE FUNCTION access_paths(query text) RETURNS text LANGUAGE sql AS $$
    SELECT string_agg(DISTINCT coalesce(node ->> 'Index Name', node ->> 'Relation Name'), ', ')
    FROM plan_nodes(query) WHERE kind ~ '(Seq|Index|Only) Scan'
$$;

-- This has 1000 rows: 100 shops by 10 years.
\set totals 'WITH c AS (SELECT shop, year, sum(units) AS units FROM sale GROUP BY 1, 2) '

-- Filters pass through grouping and reach an index.
\set q :totals 'SELECT * FROM c a JOIN c b USING (shop) WHERE a.year = 2001 AND b.year = 2001 + 1'
SELECT try(:'q'), access_paths(:'q');
SET shared_cte.enable_pushdown = off;
SELECT try(:'q'), access_paths(:'q');
RESET shared_cte.enable_pushdown;

-- They prune partitions.
\set q 'WITH c AS (SELECT year, count(*) FROM yearly GROUP BY 1) SELECT * FROM c WHERE year = 2000 UNION ALL SELECT * FROM c WHERE year > 2008'
SELECT try(:'q'), access_paths(:'q');

-- Readers may filter different columns, and in any clause.
SELECT try(:'totals' || $$SELECT (SELECT sum(units) FROM c WHERE shop = 1 AND year = 2003),
                                        ARRAY(SELECT year FROM c WHERE shop = 2 ORDER BY 1)$$);

-- A filter may stand outside a subquery, a UNION ALL or a CTE that is read once.
SELECT try(:'totals' || $$, once AS (SELECT shop AS s, units FROM c)
    SELECT * FROM (SELECT * FROM once UNION ALL SELECT shop, max(units) FROM c GROUP BY 1) u
    WHERE s = 7$$);

-- A join's equalities pass a filter on, to another width of integer too.
SELECT try(:'totals' || $$SELECT * FROM c a JOIN c b USING (shop) WHERE a.shop BETWEEN 40 AND 42$$);
SELECT try(:'totals' || $$SELECT count(*) FROM shop s LEFT JOIN c a USING (shop)
    LEFT JOIN c b ON b.shop = a.shop AND b.year = a.year + 1 WHERE s.shop IN (3, 4)$$);

-- ON filters a nullable side, and so does a WHERE that rejects NULLs.
SELECT try(:'totals' || $$SELECT * FROM c a LEFT JOIN c b ON b.shop = a.shop AND b.year = 2004
    WHERE a.year = 2005$$);
SELECT try(:'totals' || $$SELECT * FROM c a FULL JOIN c b ON b.shop = a.shop
    WHERE a.year = 2005 AND b.year = 2004$$);

-- The keys of a filtered table, of a list and of a subquery are filters too.
SELECT try(:'totals' || $$SELECT * FROM shop s JOIN c a USING (shop) JOIN c b USING (shop, year)
    WHERE s.town = 3$$);
SELECT try(:'totals' || $$SELECT * FROM (VALUES (1), (1), (5)) v (shop) JOIN c a USING (shop)
    JOIN c b USING (shop, year)$$);
SELECT try(:'totals' || $$SELECT * FROM c a JOIN c b USING (shop, year)
    WHERE shop IN (SELECT shop FROM shop WHERE town = 3)$$);

-- Filters on a window's partition go below it, and a bound on a rank ends it early.
\set ranked 'WITH c AS (SELECT shop, id, rank() OVER (PARTITION BY shop ORDER BY id) AS place FROM sale) '
SELECT try(:'ranked' || $$SELECT * FROM c WHERE shop = 1 UNION ALL SELECT * FROM c WHERE shop = 2$$);
SELECT try(:'ranked' || $$SELECT * FROM c WHERE place = 1 UNION ALL SELECT * FROM c WHERE place <= 2$$);
SELECT node ->> 'Run Condition' LIKE '%<= 2)' AS stops_early
FROM plan_nodes(:'ranked' || $$SELECT * FROM c WHERE place = 1 UNION ALL SELECT * FROM c WHERE place <= 2$$)
WHERE kind = 'WindowAgg';
SELECT try(:'ranked' || $$SELECT * FROM c WHERE place = 1 UNION ALL SELECT * FROM c WHERE place > 298$$);

-- Each arm gets its own part of the filter, and an arm that nobody wants is dropped.
\set q 'WITH c AS (SELECT ''s'' AS kind, year, count(*) FROM sale GROUP BY 2 UNION ALL SELECT ''y'', year, count(*) FROM yearly GROUP BY 2 UNION ALL SELECT ''c'', max(year), count(*) FROM calendar) SELECT * FROM c a, c b WHERE a.kind = ''s'' AND a.year = 2001 AND b.kind = ''y'' AND b.year = 2007'
SELECT try(:'q'), access_paths(:'q');

-- A reader in a CTE that nobody reads wants nothing.
SELECT try(:'totals' || $$, unused AS (SELECT * FROM c) SELECT * FROM c WHERE shop = 1$$);

-- A stable value is computed once for the scan, and is not frozen into the plan.
\set q :totals 'SELECT min(shop) FROM c a JOIN c b USING (shop, year) WHERE shop = current_setting(''app.shop'')::int'
SET app.shop = 4;
SELECT try(:'q');
SELECT node ->> 'Filter' LIKE '%current_setting%' FROM plan_nodes(:'q') WHERE kind = 'Seq Scan';
PREPARE by_setting AS :q;
EXECUTE by_setting;
SET app.shop = 5;
EXECUTE by_setting;

-- Parameters are filters, in custom and generic plans.
PREPARE by_shop (int, int) AS :totals
SELECT min(shop), max(shop) FROM (SELECT * FROM c WHERE shop = $1 UNION ALL SELECT * FROM c WHERE shop = $2) u;
PREPARE by_sum (int) AS :totals SELECT count(*) FROM c a JOIN c b USING (shop, year) WHERE shop = $1 + 1;
SET plan_cache_mode = force_custom_plan;
SELECT rows_produced('EXECUTE by_shop (1, 2)'), rows_produced('EXECUTE by_sum (1)');
SET plan_cache_mode = force_generic_plan;
SELECT rows_produced('EXECUTE by_shop (1, 2)'), rows_produced('EXECUTE by_sum (1)');
EXECUTE by_shop (8, 9);
RESET plan_cache_mode;

-- So are the variables of PL/pgSQL: only shop 0 would divide by zero.
CREATE FUNCTION ratio(wanted int) RETURNS numeric LANGUAGE plpgsql AS $$
BEGIN
    RETURN (WITH c AS (SELECT shop, sum(100 / shop) AS ratio FROM sale GROUP BY 1)
            SELECT a.ratio + b.ratio FROM c a JOIN c b USING (shop) WHERE shop = wanted);
END $$;
SELECT DISTINCT ratio(50 + 0 * i) FROM generate_series(1, 8) i;

-- A CTE in a view, in a SQL function, and in a statement that modifies data.
CREATE VIEW growth AS :totals
SELECT shop, a.year, a.units - b.units AS change FROM c a JOIN c b USING (shop) WHERE b.year = a.year - 1;
SELECT try('SELECT * FROM growth WHERE shop = 3');
CREATE FUNCTION growth_of(wanted int) RETURNS SETOF growth STABLE LANGUAGE sql
BEGIN ATOMIC SELECT * FROM growth WHERE shop = wanted; END;
SELECT try('SELECT * FROM growth_of(3)');
BEGIN;
SELECT try(:'totals' || $$UPDATE shop s SET town = a.units - b.units FROM c a JOIN c b USING (shop)
    WHERE s.shop = a.shop AND a.year = 2001 AND b.year = 2002 RETURNING s.*$$);
ROLLBACK;

-- A filter that would remove little is left out, and so is one that is there already.
SELECT try(:'totals' || $$SELECT * FROM c WHERE shop < 50 UNION ALL SELECT * FROM c WHERE shop >= 50$$);
SELECT try(:'totals' || $$SELECT * FROM c WHERE shop % 2 = 0 UNION ALL SELECT * FROM c WHERE shop % 2 = 1$$);
SELECT try(:'totals' || $$SELECT * FROM shop JOIN c a USING (shop) JOIN c b USING (shop, year)$$);
SELECT try($$WITH c AS (SELECT year, count(*) FROM sale WHERE year IN (2001, 2002) GROUP BY 1)
    SELECT * FROM c a, c b WHERE a.year = 2001 AND b.year = 2002$$);

-- A reader is expected to return as many rows as before, though its producer has fewer.
\set q 'WITH c AS (SELECT * FROM sale UNION ALL SELECT * FROM yearly) SELECT sum(units) FROM c WHERE year = 2001 UNION ALL SELECT sum(units) FROM c WHERE year = 2002'
SELECT try(:'q');
SELECT min((node -> 'Plan Rows')::int) FROM plan_nodes(:'q') WHERE node ? 'CTE Name';
SET shared_cte.enable_pushdown = off;
SELECT min((node -> 'Plan Rows')::int) FROM plan_nodes(:'q') WHERE node ? 'CTE Name';
RESET shared_cte.enable_pushdown;

-- The calendar has 100 years and the sales 10, so core must not expect 2% of the sales.
\set q 'WITH c AS (SELECT k.year, count(*) FROM sale JOIN calendar k USING (day) GROUP BY 1) SELECT * FROM c a, c b WHERE a.year = 1 AND b.year = 2'
SELECT try(:'q');
SELECT node -> 'Plan Rows' FROM plan_nodes(:'q') WHERE node ->> 'Relation Name' = 'calendar';
CREATE INDEX ON sale (day);
SELECT node -> 'Plan Rows' FROM plan_nodes(:'q') WHERE node ->> 'Relation Name' = 'calendar';

SET shared_cte.debug_ignore_costs = on;

-- Keys may come through two joins.
SELECT try(:'totals' || $$SELECT * FROM town t JOIN shop s USING (town) JOIN c a USING (shop)
    JOIN c b USING (shop, year) WHERE t.name = 'town 3'$$);

-- Filters go down a chain.
\set q :totals ', d AS (SELECT shop, year, a.units - b.units AS change FROM c a JOIN c b USING (shop, year)) SELECT * FROM d WHERE shop = 1 UNION ALL SELECT * FROM d WHERE shop = 2'
SELECT try(:'q'), rows_produced(:'q', 'd');

-- However long the chain, the filter stays small.
SELECT same_as_stock(q), rows_produced(q, 'c0') < 1000 AS filtered
FROM (SELECT 'WITH c0 AS (SELECT DISTINCT shop, year FROM sale)' || string_agg(format(
                 ', c%s AS (SELECT * FROM c%2$s WHERE shop <> %1$s UNION SELECT * FROM c%2$s WHERE year <> 2000 + %1$s)',
                 i, i - 1), '' ORDER BY i) || ' SELECT * FROM c25 WHERE shop = 3 UNION SELECT * FROM c25 WHERE shop = 77'
      FROM generate_series(1, 25) i) chain (q);

SET client_min_messages = warning;
DROP SCHEMA pushdown CASCADE;
