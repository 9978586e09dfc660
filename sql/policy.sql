-- Another extension can choose between sharing and inlining, within the safety rules.
\set test policy
\i test/prologue.sql
\getenv build_dir PG_ABS_BUILDDIR
\getenv suffix PG_DLSUFFIX
\set example :build_dir '/examples/size_policy/size_policy' :suffix
\set module :build_dir '/test/module/shared_cte_test' :suffix

CREATE FUNCTION install_logging_policy(answer int) RETURNS void AS :'module' LANGUAGE C;
CREATE TABLE t AS SELECT g AS id, g % 10 AS k FROM generate_series(1, 100) g;
CREATE TABLE big AS SELECT g AS id, g % 10 AS k FROM generate_series(1, 30000) g;
CREATE VIEW v AS SELECT k, count(*) AS n FROM t GROUP BY k;
ANALYZE t, big;

-- The producers in a query's plan, once its result is known to be stock's.
CREATE FUNCTION producers(query text) RETURNS text LANGUAGE sql AS $$
    SELECT same_as_stock(query) || ', ' || coalesce(string_agg(node ->> 'Subplan Name', ', '), 'none')
    FROM plan_nodes(query) WHERE node ->> 'Subplan Name' LIKE 'CTE %'
$$;
\set once 'WITH c AS (SELECT k, count(*) n FROM t GROUP BY k) SELECT max(n) FROM c'
\set repeated 'SELECT n FROM v UNION SELECT k FROM v'
\set similar 'SELECT (SELECT count(*) FROM t WHERE k = 1), (SELECT sum(id) FROM t WHERE k = 2)'
\set costly 'SELECT (SELECT count(*) FROM big WHERE k = 1), (SELECT sum(id) FROM big WHERE k = 2)'
\set twice 'WITH c AS (SELECT k, count(*) n FROM t GROUP BY k) SELECT n FROM c UNION SELECT k FROM c'
\set all 'SELECT producers(q) FROM unnest(ARRAY[:''twice'', :''once'', :''repeated'', :''similar'', :''costly'']) q'

-- The example is loaded after shared_cte.  Without an opinion it changes nothing.
:all;
LOAD :'example';
:all;

-- Its answers hold whatever they cost, and for statements too cheap for us to look at.
SET size_policy.share_below = '1MB';
:all;
SET size_policy.inline_above = 0;
:all;
SELECT verdict(:'costly', 'fusion', 'big_aggregates');

-- It cannot override a setting, or a safety rule.
SET shared_cte.enable_inlining = off;
SELECT producers(:'twice');
RESET shared_cte.enable_inlining;
SELECT producers(q), verdict(q, 'inlining') FROM unnest(ARRAY[
    'WITH c AS (SELECT counted(k) k FROM t) SELECT k FROM c UNION SELECT k FROM c',
    'WITH c AS MATERIALIZED (SELECT k FROM t) SELECT k FROM c UNION SELECT k FROM c']) q;
RESET size_policy.inline_above;
SELECT producers(q), verdict(q, 'inlining') FROM unnest(ARRAY[
    'WITH c AS (SELECT k, 9 / k r FROM t) SELECT sum(r) FROM c WHERE k > 0',
    'WITH c AS NOT MATERIALIZED (SELECT k FROM t) SELECT k FROM c UNION SELECT k FROM c']) q;
SELECT producers('SELECT (SELECT sum(counted(k)) FROM t), (SELECT sum(counted(k)) FROM t)');

-- A later policy is asked first, sees each candidate, and may defer to the example.
SELECT install_logging_policy(0);
SELECT applied(:'once');
SELECT applied(:'repeated');
SELECT applied(:'similar');
SELECT count(*) > 0 FROM shared_cte_decisions('SELECT (WITH c AS MATERIALIZED (SELECT o.k) TABLE c) FROM t o');
SELECT count(*) > 0 FROM shared_cte_decisions('WITH a AS MATERIALIZED (TABLE t), b AS MATERIALIZED (SELECT k FROM a) TABLE b');
SELECT install_logging_policy(2);
SELECT applied(:'repeated');
SELECT install_logging_policy(7);
:once;

-- The example works as well if it is loaded first.
\connect -reuse-previous=on "options='-c session_preload_libraries='"
SET search_path = policy, public;
SELECT current_setting('shared_cte.enable_reuse', true) IS NULL AS not_loaded_yet;
LOAD :'example';
LOAD 'shared_cte';
SET size_policy.share_below = '1MB';
SELECT producers(:'repeated');

SET client_min_messages = warning;
DROP SCHEMA policy CASCADE;
