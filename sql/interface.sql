-- Settings, EXPLAIN and shared_cte_decisions.
\set test interface
\i test/prologue.sql
CALL keep_stock_plans();

CREATE TABLE t AS SELECT g AS id, g % 10 AS k, 'secret' AS hidden FROM generate_series(1, 500) g;
ANALYZE t;
\set q 'WITH "my cte" AS (SELECT id, k FROM t) SELECT (SELECT max(id) FROM "my cte" b WHERE b.k = a.k) FROM "my cte" a'

-- The producer appears once, and each reader names its CTE and keys.
CREATE FUNCTION explain(options text, query text) RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY EXECUTE format('EXPLAIN (COSTS off %s) %s', options, query);
END $$;
SELECT explain('', :'q');
SELECT kind, string_agg(key, ', ' ORDER BY key COLLATE "C")
FROM plan_nodes(:'q', true) WITH ORDINALITY, jsonb_object_keys(node) key
WHERE kind LIKE 'SharedCte%' AND key ~ '^(CTE|Alias|Producer|Spool|Index|Lookup|Scans|Cache|Stream)'
GROUP BY ordinality, kind ORDER BY ordinality;
SELECT format, string_agg(line, '') ~ 'Producer.Executions.*Lookup.Keys'
FROM unnest(ARRAY['text', 'yaml']) format,
     explain(', ANALYZE, VERBOSE, FORMAT ' || format, :'q') line
GROUP BY 1 ORDER BY 1;
DO $$
DECLARE plan text;
BEGIN
    EXECUTE 'EXPLAIN (ANALYZE, FORMAT XML) WITH "<c>" AS (TABLE t) SELECT FROM "<c>" a, "<c>" b LIMIT 1'
    INTO plan;
    RAISE NOTICE '%', substring(plan, '<CTE-Name>[^<]*</CTE-Name>');
END $$;

-- Each setting turns its own optimization off, in prepared statements too.
PREPARE p AS :q;
CREATE VIEW nodes AS
SELECT string_agg(kind || CASE WHEN node ? 'Lookup Keys' THEN ' with keys' ELSE '' END, ', ')
FROM plan_nodes('EXECUTE p');
TABLE nodes;
SET shared_cte.enable_memoize = off;
TABLE nodes;
SET shared_cte.enable_lookup = off;
TABLE nodes;
SELECT * FROM decisions(:'q') WHERE optimization IN ('lookup', 'memoize');
BEGIN;
SET LOCAL shared_cte.enabled = off;
TABLE nodes;
SELECT * FROM decisions(:'q');
ROLLBACK;
RESET shared_cte.enable_memoize;
RESET shared_cte.enable_lookup;
TABLE nodes;

-- The prefix is reserved.
SET shared_cte.enable_lookups = off;

-- Decisions are in the user's terms.  This is the only test of their wording.
SELECT * FROM shared_cte_decisions(:'q') WHERE optimization IN ('sharing', 'lookup', 'memoize');
SELECT detail FROM shared_cte_decisions(replace(:'q', 'max(id)', 'max(counted(id))')) WHERE optimization = 'memoize';

-- The statement does not run.
SELECT applied('WITH d AS (DELETE FROM t RETURNING id) INSERT INTO t SELECT a.id FROM d a, d b');
SELECT count(*) FROM t;
SELECT count(*) FROM shared_cte_decisions('SELECT 1');

-- Bad input.
CREATE FUNCTION failure(query text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    PERFORM shared_cte_decisions(query);
    RETURN 'none';
EXCEPTION WHEN OTHERS THEN
    RETURN SQLSTATE || ' ' || SQLERRM;
END $$;
SELECT failure(q)
FROM unnest(ARRAY['', 'SELECT 1; SELECT 2', 'SELEC 1', 'TABLE missing', 'SELECT $0', 'DROP TABLE t',
                  'EXPLAIN SELECT 1', 'SELECT 1;']) q;

-- It needs the privileges that EXPLAIN needs.
CREATE ROLE regress_shared_cte_reader;
GRANT USAGE ON SCHEMA interface TO regress_shared_cte_reader;
GRANT SELECT (id, k) ON t TO regress_shared_cte_reader;
CREATE FUNCTION private(int) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN $1; END';
REVOKE EXECUTE ON FUNCTION private FROM PUBLIC;
SET ROLE regress_shared_cte_reader;
SELECT failure(q)
FROM unnest(ARRAY[:'q', 'WITH c AS (SELECT hidden FROM t) SELECT FROM c a, c b',
                  'SELECT private(id) FROM t', 'DELETE FROM t']) q;
RESET ROLE;

SET client_min_messages = warning;
DROP SCHEMA interface CASCADE;
DROP ROLE regress_shared_cte_reader;
