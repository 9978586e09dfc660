-- A producer's nested loop caches its index probes once it outruns its estimate.
\set test repeated_probes
\i test/prologue.sql
CALL keep_stock_plans();
SET enable_memoize = off;
SET enable_mergejoin = off;

CREATE TABLE item AS
SELECT g AS id, g / 2 AS pair, round(g, 1) AS code, repeat('x', CASE WHEN g < 100 THEN 1900 ELSE 100 END) AS label FROM generate_series(1, 20000) g;
ALTER TABLE item ADD PRIMARY KEY (id);
CREATE INDEX ON item (pair);
CREATE INDEX ON item (code);
CREATE TABLE sale AS
SELECT g AS id, g % 100 AS item, round(g % 100, g / 100 % 2) AS code, g % 10 AS day FROM generate_series(1, 20000) g;
ANALYZE item, sale;

-- Core expects 100 rows to pass this, and 2000 do.
\set misjudged 'day / 1 = 3'

CREATE FUNCTION shared(body text) RETURNS text LANGUAGE sql AS $$
    SELECT format('WITH c AS MATERIALIZED (%s) SELECT count(*), md5(string_agg(c::text, NULL)) FROM c', body)
$$;
-- Whether the rows and their order are stock's, the cache's counts, and the decision.
CALL observe($$facts(query, 'Memoize', 'Cache Bypasses', 'Cache Misses', 'Cache Hits')$$,
             $$verdict(query, 'memoize')$$);

SELECT try(shared('SELECT s.id, pair FROM sale s JOIN item i ON i.id = s.item WHERE ' || :'misjudged'));

-- It holds only the columns that are used.
SELECT facts(shared('SELECT s.id, pair FROM sale s JOIN item i ON i.id = s.item WHERE ' || :'misjudged'),
             'Memoize', 'Cache Memory')::int <= 16;

-- Several matches, none, and joins that stop at the first
SELECT try(shared('SELECT s.id, i.id FROM sale s JOIN item i ON i.pair = s.item WHERE ' || :'misjudged'));
SELECT try(shared('SELECT s.id, i.id FROM sale s LEFT JOIN item i ON i.pair = s.item AND i.id > 100 WHERE ' || :'misjudged'));
SELECT try(shared('SELECT id FROM sale s WHERE NOT EXISTS (SELECT FROM item WHERE pair = s.item AND pair > 50) AND ' || :'misjudged'));

-- If the estimate was right the cache never starts, and keys that never repeat get none.
SELECT try(shared('SELECT s.id, pair FROM sale s JOIN item i ON i.id = s.item WHERE s.id / 100 = 3'));
SELECT try(shared('SELECT s.id, pair FROM sale s JOIN item i ON i.id = s.id WHERE ' || :'misjudged'));

-- A long series of loops is planned in good time.
SET join_collapse_limit = 1;
SELECT count(*) > 30 FROM plan_nodes(shared(
    (SELECT 'SELECT s.id FROM sale s ' || string_agg(format('JOIN item i%1$s ON i%1$s.id = s.item + %1$s', g), ' ') ||
            ' WHERE ' || :'misjudged' FROM generate_series(1, 40) g)))
WHERE kind = 'SharedCteMemoize';
RESET join_collapse_limit;

-- Each worker has a cache of its own.
SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
SET min_parallel_table_scan_size = 0;
SET parallel_leader_participation = off;
SET enable_hashjoin = off;
SELECT same_as_stock(q, true), (SELECT string_agg(kind, ', ') FROM plan_nodes(q) WHERE kind ~ 'Gather|Memoize')
FROM concat('WITH c AS MATERIALIZED (SELECT pair FROM sale s JOIN item i ON i.id = s.item WHERE ', :'misjudged', ')
             SELECT sum(pair) FROM c') q;
SET max_parallel_workers_per_gather = 0;

SET shared_cte.debug_ignore_costs = on;
DELETE FROM sale WHERE id > 1000;

-- 3 is not 3.0.
SELECT try(shared('SELECT s.id, i.id FROM sale s JOIN item i ON i.code = s.code AND scale(i.code) = scale(s.code) WHERE ' || :'misjudged'));

-- The cache is emptied when an outer value changes.
SELECT same_as_stock(q), applied(q) LIKE '%memoize of c%'
FROM concat('SELECT sum((WITH c AS MATERIALIZED (SELECT pair FROM sale s JOIN item i ON i.id = s.item AND pair > n * 10 WHERE ',
            :'misjudged', ') SELECT sum(pair) FROM c)) FROM generate_series(1, 3) n') q;

-- Side effects happen as often as on stock.
SELECT calls_as_on_stock(q), verdict(q, 'memoize')
FROM shared('SELECT s.id FROM sale s JOIN item i ON i.id = s.item AND counted(pair) > 0 WHERE ' || :'misjudged') q;

-- Rows that may be rechecked after a concurrent update are not cached.
SELECT try(shared('SELECT s.id, pair FROM sale s JOIN item i ON i.id = s.item WHERE ' || :'misjudged' || ' FOR UPDATE OF s'));
SELECT try(shared('UPDATE sale s SET day = day FROM item i WHERE i.id = s.item AND ' || :'misjudged' || ' RETURNING pair'));

SET shared_cte.enable_memoize = off;
SELECT try(shared('SELECT s.id, pair FROM sale s JOIN item i ON i.id = s.item WHERE ' || :'misjudged'));

SET client_min_messages = warning;
DROP SCHEMA repeated_probes CASCADE;
