-- If all readers of a CTE aggregate, its producer does so for them.
\set test summaries
\i test/prologue.sql
SET shared_cte.enable_inlining = off;
SET max_parallel_workers_per_gather = 0;

CREATE TABLE sale AS
SELECT g AS id, g % 10 AS shop, nullif(g % 3, 0) AS kind, (g % 7)::smallint AS units, g::bigint AS serial,
       (g % 100 / 4.0)::numeric(6, 2) AS price, round(g % 5, g % 3) AS loose, 'n' || g % 11 AS note,
       timestamp '2024-01-01' + g * interval '5 min' AS at
FROM generate_series(1, 30000) g;
CREATE TABLE shop AS SELECT g % 8 AS shop, g % 3 AS town FROM generate_series(0, 11) g;
ANALYZE sale, shop;

-- Shows the outcome, the rows that c computes, and the decision.
CALL observe($$rows_produced(query)$$, $$verdict(query, 'fusion')$$);
-- The reader is given a companion that groups by shop.
CREATE FUNCTION beside(reader text, body text DEFAULT 'SELECT * FROM sale') RETURNS text
LANGUAGE sql AS $$
    SELECT format('WITH c AS (%s) SELECT r::text FROM (%s) r
                   UNION ALL SELECT r::text FROM (SELECT shop, count(*) FROM c GROUP BY 1) r WHERE count < 0',
                  body, reader)
$$;

-- The spool has a row for each combination of the columns used outside aggregates.
SELECT try(beside('SELECT kind, sum(price) FROM c GROUP BY 1'));
SELECT try('WITH c AS (SELECT * FROM sale) SELECT shop, sum(price) / (SELECT sum(price) FROM c) FROM c GROUP BY 1');
SELECT try(beside('SELECT month, sum(price) FROM c GROUP BY 1', $$SELECT *, date_trunc('month', at) AS month FROM sale$$));
SELECT try(beside('SELECT half, sum(price) FROM c GROUP BY 1', 'SELECT *, CASE WHEN id > 15000 THEN 2 ELSE 1 END AS half FROM sale'));
SELECT try(beside('SELECT count(*) FROM c WHERE kind = 1'));
SELECT applied(beside('SELECT kind, sum(price) FROM c GROUP BY 1')) LIKE '%pruning%' AS claims_unused_columns;

-- With too many of those, it does not pay.  Core cannot see that for a computed column.
SELECT try(beside('SELECT count(DISTINCT id) FROM c'));
SELECT try(beside('SELECT count(DISTINCT k) FROM c', 'SELECT *, id / 2 AS k FROM sale'));

-- Nor can it see what hashing every row would cost, for a reader that wants a few.
SELECT try(beside('SELECT count(md5(note)) FROM c WHERE shop = 1'));

-- Workers can do the aggregating.
SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
SET min_parallel_table_scan_size = 0;
SELECT same_as_stock(q, true), (SELECT count(*) FROM plan_nodes(q) WHERE node ->> 'Partial Mode' = 'Partial')
FROM beside('SELECT kind, avg(price) FROM c GROUP BY 1') q;
SET max_parallel_workers_per_gather = 0;

SET shared_cte.debug_ignore_costs = on;
DELETE FROM sale WHERE id > 300;

-- Each aggregate keeps its value to the last digit, and its value for no rows.
\set all 'count(*), count(kind), sum(units), sum(id), sum(serial), sum(loose), avg(units), avg(kind), avg(serial), avg(price), avg(loose), min(note), max(price), bool_and(kind = 1), sum(price * units) FILTER (WHERE note < ''n3'')'
SELECT try(beside(format('SELECT %s FROM c', :'all')));
SELECT try(beside(format('SELECT %s FROM c WHERE shop < 0', :'all')));
SELECT try(beside('SELECT avg(kind), count(kind) FROM c WHERE kind IS NULL'));

-- Readers may have HAVING, windows, grouping sets, joins and correlation.
SELECT try(beside('SELECT kind, rank() OVER (ORDER BY sum(id)) FROM c GROUP BY 1 HAVING avg(id) > 150'));
SELECT try(beside('SELECT shop, kind, grouping(kind), avg(id) FROM c GROUP BY CUBE (1, 2)'));
SELECT try(beside('SELECT town, count(*), sum(id), max(s.shop) FROM c LEFT JOIN shop s ON s.shop = c.shop GROUP BY 1'));
SELECT try(beside('SELECT (SELECT avg(id) FROM c WHERE kind = s.town) FROM shop s'));
SELECT try(beside('SELECT sum(id) FROM c WHERE EXISTS (SELECT FROM shop WHERE town = kind)'));

-- Those that ignore repeated rows need only their columns.
SELECT try(beside('SELECT count(DISTINCT kind), sum(id) FROM c'));
SELECT try(beside('SELECT DISTINCT kind FROM c'));
SELECT try(beside('SELECT * FROM shop WHERE town IN (SELECT kind FROM c)'));

-- Any other reader needs all the rows.
SELECT try(beside('SELECT kind FROM c'));
SELECT try(beside('SELECT DISTINCT kind, count(*) OVER () FROM c'));
SELECT try(beside('SELECT 2 IN (SELECT kind FROM c ORDER BY 1 LIMIT 20)'));
SELECT try(beside('SELECT ARRAY(SELECT kind FROM c WHERE shop = 1 ORDER BY 1)'));
SELECT same_as_stock('WITH c AS (SELECT * FROM sale) SELECT (SELECT kind FROM c WHERE kind = 1), (SELECT count(*) FROM c)');

-- An empty CTE stays empty, even with no column to group by.
SELECT try('WITH c AS (SELECT * FROM sale WHERE id < 0)
                   SELECT count(*) FROM c, shop GROUP BY town UNION ALL SELECT sum(id) FROM c');

-- What cannot be put together from the parts
SELECT try(beside('SELECT md5(string_agg(note, NULL ORDER BY note)) FROM c'));
SELECT try(beside('SELECT sum(town) FROM c JOIN shop s ON s.shop = c.shop'));
SELECT try(beside('SELECT (SELECT count(*) FILTER (WHERE kind = s.town) FROM c) FROM shop s'));
SELECT try(beside('SELECT count(*) FILTER (WHERE kind IN (SELECT town FROM shop WHERE shop = units)) FROM c'));
SELECT try(beside('SELECT (SELECT sum(c.kind)) FROM c'));
SELECT try(beside('SELECT count(*) FROM c a JOIN c b ON a.kind = b.shop'));
SELECT try(beside('SELECT count(*) FROM shop s LEFT JOIN c ON c.kind = s.shop'));
SELECT try(beside('SELECT count(*) FROM c WHERE c IS NOT NULL'));
SELECT try(beside('SELECT count(*) FROM (SELECT town::bigint AS kind FROM shop) s RIGHT JOIN c USING (kind) WHERE kind = 1'));

-- 1.0 is not 1.00, and floats are summed in stock's order.
SELECT try(beside($$SELECT count(*) FROM c WHERE loose::text = '1.0'$$));
SELECT try(beside('SELECT sum(price::float8) FROM c'));

-- Nothing is computed for a row that stock spares, or for a reader that never runs.
SELECT try(beside('SELECT sum(12 / units) FROM c WHERE units > 0'));
SELECT same_as_stock(q), verdict(q, 'fusion') LIKE 'no:%'
FROM concat('WITH c AS (SELECT id, 1 / (id - 200) AS x FROM (SELECT * FROM sale ORDER BY id) s)
             SELECT count(*), sum(x) FROM c, shop WHERE town < 0 UNION ALL SELECT count(*), sum(x) FROM c, shop WHERE town > 5') q;

-- A column that may fail, or is dear, is computed by the CTE's own query, as on stock.
CREATE FUNCTION fallible(int) RETURNS int IMMUTABLE COST 1 LANGUAGE plpgsql AS 'BEGIN RETURN counted($1); END';
CREATE FUNCTION dear(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN counted($1); END';
SELECT calls_as_on_stock(q), verdict(q, 'fusion')
FROM unnest('{fallible, dear}'::text[]) f,
     beside('SELECT sum(x), max(x) FROM c', format('SELECT shop, %s(id) AS x FROM sale', f)) q;

-- Side effects and checks stay as they are.
SELECT calls_as_on_stock(q), verdict(q, 'fusion')
FROM concat('WITH c AS (SELECT * FROM sale) SELECT count(DISTINCT counted(kind)), (SELECT count(*) FROM c) FROM c') q;
CREATE FUNCTION secret(int) RETURNS int IMMUTABLE LEAKPROOF LANGUAGE plpgsql AS 'BEGIN RETURN $1; END';
REVOKE EXECUTE ON FUNCTION secret FROM PUBLIC;
SELECT try(beside('SELECT count(*) FROM c', 'SELECT shop, secret(id) FROM sale'));
BEGIN;
REVOKE EXECUTE ON FUNCTION avg(int) FROM PUBLIC;
SELECT try(beside('SELECT avg(id) FROM c'));
ROLLBACK;

-- Together, the readers may want more columns than a row can have.
SELECT try('WITH c AS (SELECT * FROM sale) ' || (
    SELECT string_agg(reader, ' UNION ALL ') FROM (
        SELECT format('SELECT greatest(%s) FROM c', string_agg(format('count(*) FILTER (WHERE id > %s)', g), ', '))
        FROM generate_series(1, 1700) g GROUP BY g % 2) r (reader)));

-- On request
SELECT try('WITH c AS MATERIALIZED (SELECT * FROM sale) SELECT sum(id) FROM c GROUP BY shop UNION ALL SELECT count(*) FROM c');
SET shared_cte.enable_fusion = off;
SELECT try(beside('SELECT kind, sum(price) FROM c GROUP BY 1'));

SET client_min_messages = warning;
DROP SCHEMA summaries CASCADE;
