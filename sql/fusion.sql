-- Subqueries that aggregate the same FROM are computed in one scan, where that is cheaper.
\set test fusion
\i test/prologue.sql
SET max_parallel_workers_per_gather = 0;

CREATE TABLE sale AS
SELECT g AS id, g % 50 AS shop, g % 7 AS qty, g % 90 AS price FROM generate_series(1, 60000) g;
CREATE INDEX ON sale (id);
CREATE TABLE shop AS SELECT g AS shop, g % 5 AS region FROM generate_series(0, 49) g;
ANALYZE sale, shop;

CALL observe($$scans(query, 'sale%')$$, $$verdict(query, 'fusion', NULL)$$);

-- Filters and aggregates may differ.
\set dashboard 'SELECT (SELECT count(*) FROM sale WHERE qty = 1), (SELECT sum(qty * price) FROM sale WHERE qty = 2), (SELECT max(price) - min(price) FROM sale s WHERE s.shop < 9)'
SELECT try(:'dashboard');

-- Joins are done once.  A filter may be in ON or in WHERE.
SELECT try('SELECT * FROM
    (SELECT count(*) FROM sale JOIN shop ON sale.shop = shop.shop AND region = 1) a,
    (SELECT count(*) FROM sale JOIN shop ON sale.shop = shop.shop WHERE region = 2) b,
    (SELECT sum(qty) FROM sale JOIN shop ON sale.shop = shop.shop WHERE region = 3) c');

-- So are the arms of a UNION, CTEs, and subqueries with the same GROUP BY.
SELECT try($$SELECT 'low', count(*) FROM sale WHERE qty = 1 UNION ALL SELECT 'high', count(*) FROM sale WHERE qty = 6$$);
SELECT try('WITH a AS (SELECT sum(qty * 2) FROM sale WHERE qty = 1), b AS (SELECT sum(qty * 3) FROM sale WHERE qty = 2)
            SELECT * FROM a, b');
SELECT try('SELECT sum(a.n - b.n) FROM (SELECT shop, count(*) n FROM sale WHERE qty = 1 GROUP BY shop) a
            JOIN (SELECT count(*) n, shop FROM sale WHERE qty = 2 GROUP BY shop) b USING (shop)');

-- What an index answers is left out.
SELECT try('SELECT (SELECT min(id) FROM sale), (SELECT count(*) FROM sale WHERE id < 9),
                   (SELECT count(*) FROM sale WHERE qty = 1), (SELECT count(*) FROM sale WHERE qty = 2)');
SELECT try('SELECT (SELECT min(id) FROM sale), (SELECT max(id) FROM sale)');

-- A branch that may not be taken joins in only if it adds no filter.
SELECT try('SELECT coalesce((SELECT sum(price) FROM sale WHERE qty = 1), (SELECT sum(price) FROM sale WHERE qty = 2))');
SELECT try('SELECT CASE WHEN (SELECT count(*) FROM sale WHERE qty = 1) > 0 THEN (SELECT sum(price) FROM sale WHERE qty = 1) END');

-- The fused scan runs in parallel.
SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
SET min_parallel_table_scan_size = 0;
SELECT same_as_stock(:'dashboard', workers => true), count(*) FILTER (WHERE kind = 'Gather') AS gathers,
       count(*) FILTER (WHERE node ->> 'Partial Mode' = 'Partial') AS partial_aggregates
FROM plan_nodes(:'dashboard');
SET max_parallel_workers_per_gather = 0;

-- Partitions that no branch wants are still pruned.
CREATE TABLE sale_parts (qty int, price int) PARTITION BY LIST (qty);
CREATE TABLE sale_1 PARTITION OF sale_parts FOR VALUES IN (1);
CREATE TABLE sale_2 PARTITION OF sale_parts FOR VALUES IN (2);
CREATE TABLE sale_other PARTITION OF sale_parts DEFAULT;
INSERT INTO sale_parts VALUES (1, 10), (2, 20), (3, 30);
SET shared_cte.debug_ignore_costs = on;
SELECT try('SELECT (SELECT sum(price) FROM sale_parts WHERE qty = 1), (SELECT sum(price) FROM sale_parts WHERE qty IN (1, 2))');

-- More branches than fit in one select list are fused in batches.
SELECT count(*)
FROM decisions((SELECT string_agg(format('SELECT count(*), sum(region) FROM shop WHERE shop < %s', g), ' UNION ALL ')
                FROM generate_series(1, 200) g)) d
WHERE optimization = 'fusion' AND d.applied;
RESET shared_cte.debug_ignore_costs;

SET shared_cte.enable_fusion = off;
SELECT try(:'dashboard');

SET client_min_messages = warning;
DROP SCHEMA fusion CASCADE;
