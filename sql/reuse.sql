-- Identical subqueries and views are computed once, where that is cheaper.
\set test reuse
\i test/prologue.sql
SET max_parallel_workers_per_gather = 0;
SET shared_cte.enable_fusion = off;

CREATE TABLE sale AS
SELECT g AS id, g % 50 AS seller, g % 7 AS qty, g % 90 AS price FROM generate_series(1, 40000) g;
CREATE INDEX ON sale (id);
ANALYZE sale;
CREATE VIEW totals AS
SELECT seller, count(*) AS n, sum(qty * price) AS revenue FROM sale GROUP BY seller;
CREATE VIEW counts AS SELECT seller, count(*) AS n, sum(qty) AS q FROM sale GROUP BY seller;
CREATE VIEW by_id AS SELECT id, sum(qty) AS q FROM sale GROUP BY id;

CALL observe($$scans(query, 'sale')$$, $$verdict(query, 'reuse', NULL)$$);

-- A view that is used four times is scanned once, and names its producer.
\set report 'SELECT seller, 100 * revenue / (SELECT sum(revenue) FROM totals), (SELECT max(n) FROM totals) FROM totals WHERE revenue > (SELECT avg(revenue) FROM totals) ORDER BY revenue DESC, seller LIMIT 3'
SELECT try(:'report');
SELECT facts(:'report', 'Producer', 'Subplan Name', 'Producer Executions');

-- Aliases and the order of columns may differ.
SELECT try('SELECT sum(a.x - b.q), sum(a.k * b.k)
            FROM (SELECT seller k, sum(qty) x FROM sale s GROUP BY 1) a
            JOIN (SELECT sum(t.qty) q, t.seller k FROM sale t GROUP BY t.seller) b ON a.k < b.k');

-- Repeats are found in sublinks, in the arms of a UNION, and as the bodies of CTEs.
SELECT try('SELECT (SELECT sum(qty) FROM sale), (SELECT sum(qty) FROM sale) + 1');
SELECT try('SELECT seller, sum(qty) FROM sale GROUP BY 1 UNION ALL SELECT seller, sum(qty) FROM sale GROUP BY 1');
SELECT try('WITH a AS (SELECT seller, sum(qty) q FROM sale GROUP BY 1),
                 b AS MATERIALIZED (SELECT seller, sum(qty) FROM sale GROUP BY 1)
            SELECT count(*) FROM a JOIN b ON q = sum');

-- So are those within a repeat, and those that read a CTE from different depths.
SELECT try('SELECT (SELECT max(q) FROM counts), (SELECT max(q) FROM counts), (SELECT min(n) FROM counts)');
SELECT try('WITH c AS MATERIALIZED (TABLE sale)
            SELECT (SELECT count(DISTINCT price) FROM c), x
            FROM (SELECT (SELECT count(DISTINCT price) FROM c) x OFFSET 0) s');

-- A producer's name is not that of any other CTE.
SELECT try('WITH counts AS MATERIALIZED (SELECT 1 n)
            SELECT n, (SELECT max(n) FROM reuse.counts), (SELECT min(q) FROM reuse.counts) FROM counts');

-- The producer is narrowed, and looked up, like any other.
SELECT applied('SELECT (SELECT max(q) FROM counts), (SELECT min(q) FROM counts)');
SELECT applied('SELECT sum((SELECT max(q) FROM counts WHERE n = a.n)) FROM counts a') LIKE '%lookup of counts%';

-- Two index probes through one view stay as they are.
SELECT try(q), verdict(q, 'reuse', 'by_id')
FROM concat('SELECT q FROM by_id WHERE id = 1 UNION ALL SELECT q FROM by_id WHERE id = 9') q;

-- Twenty groups are found among two thousand arms.
CREATE TABLE tiny AS SELECT 1 AS k;
SET shared_cte.debug_ignore_costs = on;
SELECT count(*), min(reason), max(reason)
FROM decisions((SELECT string_agg(format('SELECT count(*) FROM tiny WHERE k < %s', g % 20), ' UNION ALL ')
                FROM generate_series(0, 1999) g)) d
WHERE optimization = 'reuse' AND d.applied;

-- Core's time grows with producers times subqueries, so their number is bounded.
SELECT count(*)
FROM decisions((SELECT string_agg(format('SELECT count(*) FROM tiny WHERE k < %s', g % 120), ' UNION ALL ')
                FROM generate_series(0, 239) g)) d
WHERE optimization = 'reuse' AND d.applied;
RESET shared_cte.debug_ignore_costs;

-- A cached plan notices a change to the view.
PREPARE both_ends AS SELECT (SELECT max(q) FROM counts), (SELECT min(q) FROM counts);
EXECUTE both_ends;
CREATE OR REPLACE VIEW counts AS SELECT seller, count(*) AS n, sum(price) AS q FROM sale GROUP BY seller;
EXECUTE both_ends;

SET shared_cte.enable_reuse = off;
SELECT try(:'report');

SET client_min_messages = warning;
DROP SCHEMA reuse CASCADE;
