-- A rewrite may not stand to lose more than it gains, in work on pages that are cached.
\set test plan_work
\i test/prologue.sql
SET max_parallel_workers_per_gather = 0;

-- Nearly empty pages make a scan look dear.
CREATE TABLE sale WITH (fillfactor = 15) AS
SELECT i AS id, i % 300 AS item, i % 9 AS units, md5(i::text) AS note FROM generate_series(1, 12000) i;
ALTER TABLE sale ADD PRIMARY KEY (id);
VACUUM ANALYZE sale;
CREATE FUNCTION objection(query text) RETURNS text LANGUAGE sql AS $$
    SELECT coalesce(string_agg(DISTINCT substring(detail FROM 'slower if (.*)'), '; '), '-')
    FROM shared_cte_decisions(query)
$$;

-- Each branch would read the groups of all.
CALL observe($$verdict(query, 'fusion', NULL)$$, $$objection(query)$$);
CREATE FUNCTION branches(key text) RETURNS text LANGUAGE sql AS $$
    SELECT string_agg(format('SELECT %s, count(*) FROM sale WHERE %s GROUP BY 1', key, test), ' UNION ALL ')
    FROM unnest(ARRAY['item > 1', 'item = 2', 'item = 3']) test
$$;
SELECT try(branches('units'));
SELECT try(branches('note'));

-- The first copy finds no row by its key, so stock never runs the second.
CALL observe($$rows_read(query, 'sale')$$, $$verdict(query, 'reuse', NULL)$$, $$objection(query)$$);
CREATE VIEW chosen AS SELECT id, item FROM sale WHERE item = 1;
SELECT try('SELECT (SELECT count(*) FROM chosen b WHERE b.item = a.item) FROM chosen a WHERE id = 2');
SELECT try('SELECT (SELECT count(*) FROM chosen b WHERE b.item = a.item) FROM chosen a');

-- Without its unused columns the CTE would be hashed, and have no row until it has all.
CALL observe($$verdict(query, 'pruning')$$, $$objection(query)$$);
UPDATE pg_class SET reltuples = reltuples * 10 WHERE oid IN ('sale'::regclass, 'sale_pkey'::regclass);
\set q 'WITH c AS (SELECT id, item, count(*), max(units), min(units), sum(units) FROM sale GROUP BY 1, 2) '
SELECT try(:'q' || 'SELECT id FROM c UNION ALL SELECT id FROM c');
SELECT try(:'q' || 'SELECT count(id) FROM c UNION ALL SELECT max(id) FROM c');
ANALYZE sale;

-- Core is not told that a filter on an expression, which we push down, keeps few rows.
CREATE FUNCTION grouping_method(query text) RETURNS text LANGUAGE sql AS $$
    SELECT string_agg(node ->> 'Strategy', ', ') FROM plan_nodes(query) WHERE node ? 'Group Key'
$$;
CALL observe($$verdict(query, 'pushdown')$$, $$grouping_method(query)$$, $$tables_read(query)$$);
\set q 'WITH c AS (SELECT item, count(*) n FROM sale GROUP BY 1) SELECT (SELECT max(n) FROM c WHERE item / 1000 = 0), (SELECT min(n) FROM c WHERE item / 1000 = 0)'
SELECT try(:'q');

-- Unless an index may serve it.
CREATE INDEX ON sale ((item / 10));
ANALYZE sale;
CALL observe($$verdict(query, 'pushdown')$$, $$rows_read(query, 'sale')$$);
SET shared_cte.enable_inlining = off;
SELECT try(replace(:'q', '1000', '10'));
RESET shared_cte.enable_inlining;

-- One buyer has a fifth of each table, which no estimate of a join foresees.
CREATE TABLE purchase WITH (fillfactor = 15) AS
SELECT i AS id, CASE WHEN i % 5 = 0 THEN 1 ELSE i % 1500 END AS buyer, i % 300 AS item, i > 11800 AS is_open
FROM generate_series(1, 12000) i;
CREATE TABLE refund (purchase int, buyer int, item int);
INSERT INTO refund SELECT id, buyer, item FROM purchase WHERE id % 3 = 0;
ALTER TABLE purchase ADD PRIMARY KEY (id);
CREATE INDEX ON purchase (buyer);
CREATE INDEX ON refund (purchase);
ANALYZE purchase, refund;

-- Copies would scan the refunds for each of that buyer's pairs.
CALL observe($$scans(query, 'refund') <= 3$$, $$verdict(query, 'inlining') ~ 'costs_more|partly_inlined'$$);
SELECT try($$
    WITH c AS (SELECT p.id, p.buyer, r.purchase FROM purchase p JOIN refund r USING (buyer)
               WHERE is_open AND p.item BETWEEN 31 AND 270)
    SELECT count(*) FROM c a JOIN c b USING (id)
    WHERE b.purchase = 11760 AND EXISTS (SELECT FROM c WHERE buyer = b.buyer)$$);

-- Fused, neither side of the join would be filtered before it, unless both filters are on one.
DROP INDEX purchase_buyer_idx;
CREATE TABLE claim (buyer int, item int) WITH (autovacuum_enabled = off);
INSERT INTO claim SELECT buyer, item FROM purchase WHERE id <= 1000;
CALL observe($$scans(query, 'claim')$$, $$verdict(query, 'fusion', NULL)$$);
SELECT try(format('SELECT (%1$s c.item <= 1), (%1$s %2$s)',
                  'SELECT count(*) FROM claim c JOIN purchase p USING (buyer) WHERE', other))
FROM unnest(ARRAY['p.item <= 200', 'c.item = 6']) other;
