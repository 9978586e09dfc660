-- A statement that keeps within temp_file_limit on stock does so with the extension.
\set test temp_space
\i test/prologue.sql
CALL keep_stock_plans();
SET shared_cte.enable_memoize = off;
SET shared_cte.enable_fusion = off;
SET work_mem = '64kB';
SET hash_mem_multiplier = 1;

CREATE TABLE items AS SELECT g AS id, g % 5000 AS k, 'item ' || g AS name FROM generate_series(1, 20000) g;
CREATE TABLE probes AS SELECT g * 160 AS p FROM generate_series(1, 30) g;
ANALYZE items, probes;

-- A spool's file is no larger than stock's, which is 280,000 bytes for these rows.
\set with 'WITH c AS MATERIALIZED (SELECT id FROM items) '
\set q :with 'SELECT (SELECT sum(id) FROM c), (SELECT max(id) FROM c)'
SET temp_file_limit = '274kB';
SELECT same_as_stock(:'q'), facts(:'q', 'Producer', 'Spool Disk') <> '0';

-- Stock has no index.  Ours stops growing, and the rest of the spool is scanned.
\set q :with 'SELECT sum((SELECT id FROM c WHERE id = p * 4)) FROM probes'
SELECT same_as_stock(:'q'), facts(:'q', 'Producer', 'Index Builds', 'Index Disk');

-- It may spill into a quarter of what the spool leaves, which must do for merging as well.
CREATE FUNCTION index_kb(query text) RETURNS int
RETURN facts(query, 'Producer', 'Index Disk')::int;
SET temp_file_limit = '1500kB';
SELECT same_as_stock(:'q'), index_kb(:'q') BETWEEN 1 AND 150;

-- What a statement was granted is free again when it ends, even in an error.
SELECT outcome(:'q' || ' HAVING 1 / (count(*) - 30) = 1', true), index_kb(:'q') > 0;
RESET temp_file_limit;
SELECT index_kb(:'q') > 300;

-- Stock reads a table again for each row, and so do we if its spool has no room.
CREATE FUNCTION inputs_read(query text) RETURNS text
RETURN (SELECT CASE WHEN runs <= 2 THEN 'once or twice' ELSE 'each time' END
        FROM facts(query, 'Lookup', 'Producer Executions') f, CAST(f AS int) runs);
\set table 'SELECT sum((SELECT max(length(name) + id) FROM items WHERE k = p)) FROM probes'
\set recursion 'WITH RECURSIVE r (n) AS (SELECT 19985 UNION ALL SELECT (SELECT max(id) FROM items WHERE id = n + 1) FROM r WHERE n IS NOT NULL) SELECT sum(n) FROM r'
SELECT inputs_read(:'table'), inputs_read(:'recursion');
SET temp_file_limit = 0;
SELECT same_as_stock(:'table'), inputs_read(:'table');
SELECT same_as_stock(:'recursion'), inputs_read(:'recursion');

-- The room may run out after some rows have gone to disk.
SET temp_file_limit = '400kB';
SELECT same_as_stock(:'table'), inputs_read(:'table'), facts(:'table', 'Lookup', 'Spool Disk') <> '0';

-- NOT IN still finds a NULL, whether that was stored or not.
SET enable_material = off;
SET temp_file_limit = 0;
SELECT missing, same_as_stock(q), inputs_read(q)
FROM unnest(ARRAY[0, 1, 20000]) missing,
     format('WITH c AS MATERIALIZED (TABLE probes) SELECT count(*) FILTER (WHERE absent), count(*) FILTER (WHERE NOT absent) FROM (SELECT p * 8 NOT IN (SELECT nullif(id, %s) FROM items) AS absent FROM c OFFSET 0) s', missing) q;
RESET enable_material;

-- Repeated subqueries do not get a spool that is not expected to fit.
SET shared_cte.debug_ignore_costs = on;
\set part '(SELECT name FROM items WHERE k > 1)'
\set q 'SELECT count(name) FROM (' :part ' UNION ALL ' :part ') s'
SELECT same_as_stock(:'q'), verdict(:'q', 'reuse', NULL);
RESET temp_file_limit;
SELECT verdict(:'q', 'reuse', NULL);

-- Rows that cannot be published are read by the leader alone.
SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
CREATE FUNCTION workers(query text) RETURNS boolean
RETURN (SELECT (node -> 'Workers Launched')::int > 0 FROM plan_nodes(query, true) WHERE kind = 'Gather');
\set q :with 'SELECT count(*), sum(id) FROM c WHERE md5(id::text) < $$8$$'
\set both 'WITH c AS MATERIALIZED (SELECT id FROM items), few AS MATERIALIZED (TABLE probes) SELECT count(*) FROM c JOIN few ON id = p'
ALTER TABLE items SET (parallel_workers = 0);
ALTER TABLE probes SET (parallel_workers = 0);
SELECT workers(:'q'), workers(:'both');
SET temp_file_limit = '600kB';
SELECT same_as_stock(:'q', workers => true), workers(:'q');
SELECT same_as_stock(:'both', workers => true), workers(:'both');

SET client_min_messages = warning;
DROP SCHEMA temp_space CASCADE;
