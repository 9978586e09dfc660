-- What a plan edit may conclude from the nodes above it, and from the statement's effects.
\set test plan_context
\i test/prologue.sql
CALL keep_stock_plans();
SET shared_cte.debug_ignore_costs = on;

CREATE TABLE t AS SELECT i AS id, i % 5 AS k FROM generate_series(1, 1000) i;
CREATE TABLE keys AS SELECT generate_series(0, 4) AS k;
ANALYZE t, keys;

--
-- A filter that may fail gets a Gather only if it is sure to be read to its end.
--
SET max_parallel_workers_per_gather = 2;
SET enable_hashjoin = off;
SET enable_mergejoin = off;
SET enable_material = off;
CALL observe($$EXISTS (SELECT FROM plan_nodes(query) WHERE kind = 'Gather')$$);
\set c 'WITH c AS MATERIALIZED (TABLE t) '
\set passing 'SELECT id FROM c LEFT JOIN keys USING (k) WHERE 1000 / id > 0 '
\set failing 'SELECT id FROM c LEFT JOIN keys USING (k) WHERE 1000 / (500 - id) > 0 '

SELECT try(:'c' || :'passing');

-- The same statement may have a caller that stops early.
SELECT try(:'c' || :'failing');
CREATE FUNCTION first_passing() RETURNS int LANGUAGE plpgsql AS $$
DECLARE
    result int;
BEGIN
    WITH c AS MATERIALIZED (TABLE t)
    SELECT id INTO result FROM c LEFT JOIN keys USING (k) WHERE 1000 / (500 - id) > 0;
    RETURN result;
END $$;
SELECT first_passing();

-- A producer is read to its end only if each of its readers is.
\set d 'WITH c AS MATERIALIZED (TABLE t), d AS MATERIALIZED '
SELECT try(:'d' || '(' || :'passing' || ') SELECT count(*) FROM d');
SELECT try(:'d' || '(' || :'failing' || ')
    SELECT CASE WHEN EXISTS (TABLE d) THEN 0 ELSE (SELECT count(*) FROM d) END');

SET max_parallel_workers_per_gather = 0;
RESET enable_hashjoin;
RESET enable_mergejoin;
RESET enable_material;

--
-- A stable function of the user's may read what any side effect has changed.
--
CREATE SEQUENCE ticks;
CREATE FUNCTION ticks_so_far() RETURNS int LANGUAGE plpgsql STABLE
AS 'BEGIN RETURN (SELECT last_value FROM ticks); END';
CREATE FUNCTION counts(effect text, key text) RETURNS text LANGUAGE sql AS $$
    SELECT format('WITH c AS MATERIALIZED (TABLE t)
                   SELECT sum(n) FROM (
                       SELECT %s, (SELECT min(id) FROM c WHERE (c.id + %s) %% 7 = keys.k) AS n
                       FROM keys, generate_series(1, 3) g OFFSET 0) s', effect, key)
$$;
SELECT effect, key, tried(counts(effect, key), '^lookup') AS lookup,
       tried(counts(effect, key), '^memoize') AS memoize
FROM (VALUES ('g', 'ticks_so_far()'),
             ('setval(''ticks'', g)', 'ticks_so_far()'),
             ('setval(''ticks'', g)', 'length(current_setting(''application_name'')) * 0'),
             ('set_config(''application_name'', repeat(''a'', g), true)',
              'length(current_setting(''application_name''))')) v (effect, key);

SET client_min_messages = warning;
DROP SCHEMA plan_context CASCADE;
