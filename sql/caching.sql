-- A correlated subquery over a table runs once for each key, and reads the table once.
\set test caching
\i test/prologue.sql
SET max_parallel_workers_per_gather = 0;

-- From 16, CREATE TABLE AS would leave empty pages, which raise the price of a scan.
CREATE TABLE item (id int, category int, brand int, maker int, side int, price int, label text);
INSERT INTO item
SELECT g, g % 10, g % 30, g % 500, g % 2, g % 97, repeat('x', 200) FROM generate_series(1, 2000) g;
CREATE TABLE sale AS SELECT g AS id, g % 2000 + 1 AS item FROM generate_series(1, 4000) g;
ALTER TABLE item ADD PRIMARY KEY (id);
CREATE INDEX ON sale (item);
ANALYZE item, sale;

-- Shows the misses of the cache, and the scans of a spooled table.
CALL observe($$facts(query, 'Memoize', 'Cache Misses')$$,
             $$facts(query, 'Lookup', 'Producer Executions')$$);
\set above_average 'SELECT count(*) FROM item i WHERE id <= 100 AND price > (SELECT avg(price) FROM item WHERE brand = i.brand)'

-- Keys that repeat are cached.  The table is scanned for the first key, and spooled
-- for the second.
SELECT try(:'above_average'), applied(:'above_average');

-- Keys that never repeat get only the spool, and two keys only the cache.
SELECT try('SELECT sum((SELECT count(*) FROM item WHERE maker = i.id)) FROM item i WHERE id <= 100');
SELECT try('SELECT sum((SELECT count(*) FROM item WHERE side = i.side)) FROM item i WHERE id <= 100');

-- Without an equality there is nothing to look up.
SELECT try(q), verdict(q, 'caching', NULL)
FROM concat('SELECT sum((SELECT count(*) FROM item WHERE brand < i.brand)) FROM item i WHERE id <= 100') q;

-- A LATERAL subquery, EXISTS and IN look rows up too.
SELECT try('SELECT sum(n) FROM item i, LATERAL (SELECT count(*) n FROM item WHERE maker = i.id) l WHERE i.id <= 100');
SELECT try('SELECT count(*) FILTER (WHERE 3 IN (SELECT price FROM item WHERE maker = i.id)) FROM item i WHERE id <= 100');
SELECT try('SELECT count(*) FILTER (WHERE EXISTS (SELECT FROM item WHERE maker = i.id AND price < i.id - 50)) FROM item i WHERE id <= 200');

-- The spool has only the columns that are used.
SELECT facts(:'above_average', 'Lookup', 'Spool Memory')::int < 200 AS is_narrow;

-- Index probes with new keys, and subqueries that seldom run, keep stock's plan.
SELECT try(q), verdict(q, 'caching', NULL) ~ 'no: few_repeats' FROM unnest(ARRAY[
    'SELECT sum((SELECT count(*) FROM sale WHERE item = i.id)) FROM item i',
    'SELECT (SELECT count(*) FROM item WHERE maker = i.maker) FROM item i WHERE id = 7',
    'SELECT (SELECT count(*) FROM item WHERE maker = i.maker) FROM item i ORDER BY id LIMIT 2']) q;

-- A dear subquery is cached even if it is expected to run only once.
CREATE FUNCTION dear(int) RETURNS int IMMUTABLE COST 5000 LANGUAGE plpgsql AS 'BEGIN RETURN $1; END';
SELECT try('SELECT sum((SELECT sum(dear(price)) FROM item WHERE side <= i.side)) FROM item i WHERE id / 10 = 1 AND maker / 10 = 1');

-- Side effects happen as often as on stock, and rows are locked as on stock.
SET shared_cte.debug_ignore_costs = on;
SELECT try(q), calls_as_on_stock(q), verdict(q, 'caching', NULL)
FROM concat('SELECT sum((SELECT count(*) FROM item WHERE counted(side) = i.side)) FROM item i WHERE id <= 3') q;
SELECT verdict('SELECT (SELECT price FROM item WHERE maker = i.maker LIMIT 1 FOR UPDATE) FROM item i', 'caching', NULL);

-- A stable function is run afresh if the statement may change its result.
SET test.value = 0;
SELECT try(q), verdict(q, 'caching', NULL) FROM concat($$
    SELECT sum(set_config('test.value', id::text, true)::int * 0 +
               (SELECT count(*) FROM item WHERE price < current_setting('test.value')::int
                                            AND abs(abs(abs(abs(side)))) = i.side))
    FROM item i WHERE id <= 6$$) q;

-- An UPDATE's subquery sees the table as it was before.
SELECT same_as_stock(q), applied(q)
FROM concat('UPDATE item i SET price = (SELECT sum(price) FROM item WHERE maker = i.maker) WHERE id % 250 = 0 RETURNING id, price') q;

-- No row is read beyond the one at which stock stops.
SELECT try('SELECT sum((SELECT id FROM item WHERE 1 / (id - 50) <= 0 AND abs(abs(abs(category))) = i.category LIMIT 1)) FROM item i WHERE id <= 30');
RESET shared_cte.debug_ignore_costs;

-- The settings
SET shared_cte.enable_memoize = off;
SELECT try(:'above_average');
RESET shared_cte.enable_memoize;
SET shared_cte.enable_lookup = off;
SELECT try(:'above_average');
RESET shared_cte.enable_lookup;
SET shared_cte.enable_caching = off;
SELECT try(:'above_average'), verdict(:'above_average', 'caching', NULL);

SET client_min_messages = warning;
DROP SCHEMA caching CASCADE;
