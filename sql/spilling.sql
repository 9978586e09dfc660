-- Spool and index keep to work_mem and hash_mem_multiplier, and go on working on disk.
\set test spilling
\i test/prologue.sql
CALL keep_stock_plans();
SET shared_cte.enable_memoize = off;
SET work_mem = '64kB';
SET hash_mem_multiplier = 1;

-- Stock would take minutes over these, so each is checked against arithmetic.
\set with 'WITH c AS MATERIALIZED (SELECT g AS id, g % 10000 AS k, md5(g::text) AS t FROM generate_series(1, 40000) g) '
\set q 'SELECT count(*) FROM generate_series(1, 9999) p WHERE ARRAY(SELECT id FROM c WHERE k = p) = ARRAY[p, p + 10000, p + 20000, p + 30000]'
SELECT outcome(:'with' || :'q', true);
SELECT (node ->> 'Spool Memory')::int <= 64 AND (node ->> 'Index Memory')::int <= 64 AS within_memory,
       (node ->> 'Spool Disk')::int > 1000 AND (node ->> 'Index Disk')::int > 500 AS on_disk,
       node -> 'Index Builds'
FROM plan_nodes(:'with' || :'q', true) WHERE kind = 'SharedCteProducer';

-- A lookup reads a few blocks, not a share of the spool, which has hundreds.
CREATE FUNCTION blocks_read(query text) RETURNS int LANGUAGE plpgsql AS $$
DECLARE plan json;
BEGIN
    EXECUTE 'EXPLAIN (ANALYZE, BUFFERS, TIMING off, FORMAT JSON) ' || query INTO plan;
    RETURN plan -> 0 -> 'Plan' -> 'Temp Read Blocks';
END $$;
SELECT blocks_read(:'with' || :'q') / 9999 < 10;

-- One reader may grow and spill the index while another is part way through its matches.
SET shared_cte.debug_ignore_costs = on;
\set q 'WITH c AS MATERIALIZED (SELECT g AS id, CASE WHEN g % 1500 = 0 THEN 0 ELSE g END AS k FROM generate_series(1, 30000) g) SELECT ARRAY(SELECT (a.id, (SELECT b.id FROM c b WHERE b.k = a.id + 2999 LIMIT 1)) FROM c a WHERE a.k = p)::text FROM unnest(ARRAY[0, 7, 0]) p'
SELECT same_as_stock(:'q'), facts(:'q', 'Producer', 'Index Builds'),
       facts(:'q', 'Producer', 'Index Disk') <> '0';

-- All rows may have one key.
\set q 'WITH c AS MATERIALIZED (SELECT g, g * 0 AS k FROM generate_series(1, 20000) g) SELECT (SELECT md5(string_agg(g::text, $$,$$)) FROM c WHERE k = p) FROM unnest(ARRAY[0, 1, 0]) p'
SELECT same_as_stock(:'q'), facts(:'q', 'Producer', 'Index Disk') <> '0';

-- A row may be larger than work_mem.
\set q 'WITH c AS MATERIALIZED (SELECT g, repeat(g::text, CASE WHEN g % 3 = 1 THEN 100000 ELSE g END) AS t FROM generate_series(1, 12) g) SELECT (SELECT md5(t) FROM c WHERE g = p) FROM generate_series(12, 1, -1) p'
SELECT same_as_stock(:'q'), facts(:'q', 'Producer', 'Spool Disk') <> '0';

-- A correlated CTE spills afresh each time.
\set q 'SELECT (WITH c AS MATERIALIZED (SELECT g, g * n AS v FROM generate_series(1, 5000) g) SELECT sum((SELECT v FROM c WHERE g = p)) FROM generate_series(4990, 5000) p) FROM generate_series(1, 3) n'
SELECT same_as_stock(:'q'), facts(:'q', 'Producer', 'Producer Executions', 'Index Builds');
RESET shared_cte.debug_ignore_costs;

-- More readers need no more memory.
SELECT count(DISTINCT facts(q, 'Producer', 'Spool Memory', 'Spool Disk', 'Producer Executions'))
FROM unnest(ARRAY[2, 4, 8]) n,
     concat(:'with', 'SELECT 0', repeat(' + (SELECT count(t) FROM c)', n)) q;

-- temp_file_limit applies, and no file is left behind.
SET temp_file_limit = '200kB';
DO $$ BEGIN
    PERFORM (WITH c AS MATERIALIZED (SELECT md5(generate_series(1, 40000)::text))
             SELECT (SELECT count(*) FROM c) + (SELECT count(*) FROM c));
EXCEPTION WHEN configuration_limit_exceeded THEN RAISE NOTICE 'limit exceeded';
END $$;
SELECT count(*) FROM pg_ls_tmpdir() WHERE name LIKE 'pgsql_tmp' || pg_backend_pid() || '.%';

SET client_min_messages = warning;
DROP SCHEMA spilling CASCADE;
