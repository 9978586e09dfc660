-- A loop that a rewrite has led to reads its inner side once, however wrong the estimate.
\set test loop_inputs
\i test/prologue.sql
SET max_parallel_workers_per_gather = 0;

-- The statistics have one row for each k.
CREATE TABLE t WITH (autovacuum_enabled = off) AS SELECT i AS id, i AS k FROM generate_series(1, 4000) i;
CREATE TABLE u AS SELECT i AS id FROM generate_series(1, 4000) i;
ALTER TABLE u ADD PRIMARY KEY (id);
ANALYZE t, u;
UPDATE t SET k = 1 WHERE id <= 30;
SET shared_cte.debug_ignore_costs = on;
CALL observe($$scans(query, 't')$$, $$rows_read(query, 't')$$, $$facts(query, 'Lookup', 'Producer Rows')$$);

SELECT try('WITH c AS (TABLE t) SELECT count(*), sum(a.id), sum(b.id) FROM c a JOIN c b USING (k) WHERE k = 1');

-- It is read no further than the loop asks.
SELECT try('WITH c AS (TABLE t) SELECT count(*) FROM c a WHERE k = 1 AND EXISTS (SELECT FROM c WHERE k = a.k)');

-- A row that is fetched by its key has no second.
SELECT try('WITH c AS (TABLE t) SELECT count(*) FROM u JOIN c ON k = u.id WHERE u.id = 1 UNION ALL SELECT count(*) FROM c WHERE k = 2');

-- An inner side that depends on an outer query is left alone.
SET shared_cte.enable_caching = off;
SELECT try('WITH c AS (SELECT 1 AS one)
            SELECT sum((SELECT count(*) FROM c, t a, t b WHERE a.k = p AND b.k = p AND a.id >= one)) FROM generate_series(1, 2) p');

SET shared_cte.enable_lookup = off;
SELECT try('WITH c AS (TABLE t) SELECT count(*), sum(a.id), sum(b.id) FROM c a JOIN c b USING (k) WHERE k = 1');
RESET shared_cte.enable_lookup;

-- A key that has a fifth of a table's rows is not fetched and filtered again and again.
CREATE TABLE sale WITH (fillfactor = 20) AS
SELECT CASE WHEN i % 5 = 0 THEN 0 ELSE i END AS buyer, i AS amount FROM generate_series(1, 10000) i;
CREATE INDEX ON sale (buyer);
CREATE TABLE visit AS SELECT CASE WHEN i % 5 = 0 THEN 0 ELSE i END AS buyer, i AS page FROM generate_series(1, 300) i;
ANALYZE sale, visit;
CALL observe($$rows_read(query, 'sale') < 5000$$, $$verdict(query, 'memoize', NULL)$$);
\set q 'WITH c AS (SELECT page FROM visit JOIN sale USING (buyer) WHERE amount < 50) SELECT count(*) FROM c WHERE page / 1000 = 0 AND page > (SELECT min(page) FROM c WHERE page = 1)'
SELECT try(:'q');
SET shared_cte.enable_memoize = off;
SELECT try(:'q');
