-- Side effects, and the values that they change, count wherever they are hidden.
\set test hidden_effects
\i test/prologue.sql
SET shared_cte.debug_ignore_costs = on;

CREATE TABLE t AS SELECT i AS id, i % 3 AS k FROM generate_series(1, 9) i;
CREATE TABLE stranger AS SELECT i AS id FROM generate_series(0, 10, 10) i;
ANALYZE t, stranger;

-- Volatile calls are made as often as on stock, though the readers want one group.
CREATE DOMAIN watched AS int CHECK (counted(VALUE) > 0);
CREATE FUNCTION add_counted(int, int) RETURNS int VOLATILE RETURN counted($1 + $2);
CREATE AGGREGATE counted_sum(int) (SFUNC = add_counted, STYPE = int, INITCOND = 0);
SELECT calls_as_on_stock(format(
    'WITH c AS (%s) SELECT v FROM c WHERE k = 1 UNION ALL SELECT v FROM c WHERE k = 1', body))
FROM unnest(ARRAY['SELECT k, counted(id) AS v FROM t', 'SELECT k, id::watched AS v FROM t',
                  'SELECT k, counted_sum(id ORDER BY id) AS v FROM t GROUP BY k']) body;
CREATE FUNCTION quietly_counted(value int) RETURNS int VOLATILE LEAKPROOF RETURN counted(value);
SELECT calls_as_on_stock(
    'WITH RECURSIVE c (root, depth, v) AS (SELECT id, 0, 0 FROM t UNION ALL
                                           SELECT root, depth + 1, quietly_counted(v) FROM c WHERE depth < 3)
     SELECT v FROM c WHERE ' || filter)
FROM unnest(ARRAY['root = 1', 'depth < 2']) filter;

-- They are not made while planning, nor lost with a CTE that becomes constants.
SELECT calls_as_on_stock($$WITH c AS (SELECT nextval('counted_calls') AS v) SELECT FROM c, c d$$);
SELECT calls_as_on_stock('WITH c AS (SELECT 1 AS v FROM (SELECT counted(1)) s) SELECT v FROM c');

-- A sequence changes within a statement, so reading it is volatile.
CREATE SEQUENCE serial;
CREATE FUNCTION restarted(query text) RETURNS text LANGUAGE sql AS $$
    SELECT same_as_stock(format('SELECT * FROM (%s) q WHERE (SELECT setval(''serial'', 1)) = 1', query))
$$;
SELECT restarted($$WITH c AS (SELECT last_value FROM serial)
                   SELECT nextval('serial') - last_value FROM (TABLE c UNION ALL TABLE c) u$$);
SELECT tried($$WITH c AS (SELECT last_value FROM serial) TABLE c UNION ALL TABLE c$$, '^inlining');
SELECT restarted($$WITH c AS MATERIALIZED (TABLE t)
                   SELECT nextval('serial') - (SELECT last_value FROM serial, c WHERE c.id = t.k + 1) FROM t$$);

-- The first row that is written assigns a transaction id.
CREATE TABLE written (id int);
SELECT call, verdict(format('WITH c AS (SELECT id FROM t WHERE %s IS NULL)
                             INSERT INTO written TABLE c UNION ALL TABLE c', call), 'inlining')
FROM unnest(ARRAY['now()', 'pg_current_xact_id_if_assigned()', 'txid_current_if_assigned()']) call;

-- A filter that reads a setting stays with its readers if the statement may change one.
SET effects.wanted = 1;
CREATE FUNCTION want(value int) RETURNS text VOLATILE LANGUAGE plpgsql AS
    $$ BEGIN RETURN set_config('effects.wanted', value::text, true); END $$;
CREATE FUNCTION after(change text, body text, filter text) RETURNS text LANGUAGE sql AS $$
    SELECT same_as_stock(format('WITH RECURSIVE c (id, k) AS (%s)
                                 SELECT id, %s FROM c WHERE %3$s UNION ALL SELECT id, NULL FROM c WHERE %3$s',
                                body, change, filter))
$$;
\set wanted 'current_setting(''effects.wanted'')::int'
SELECT applied(format('WITH c AS (TABLE t) SELECT FROM c x, c y WHERE x.k = %1$s AND y.k = %1$s', :'wanted'))
       ~ 'pushdown|inlining';
SELECT after($$set_config('effects.wanted', '2', true)$$, 'TABLE t', 'k = ' || :'wanted');
SELECT after('want(2)', 'TABLE t', 'k = ' || :'wanted');
SELECT after('want(2)', 'SELECT id, rank() OVER (ORDER BY id) FROM t', 'k <= ' || :'wanted');
SELECT after('want(3)', 'SELECT 1, 0 UNION ALL SELECT id, k + 1 FROM c WHERE k < 5', 'k <= ' || :'wanted');
SELECT after($$set_config('search_path', 'public', true)$$,
             $$SELECT id, CASE k WHEN 0 THEN name 'public' ELSE name 'hidden_effects' END FROM t$$, 'k = current_schema');
SELECT after($$set_config('search_path', 'public', true)$$, 'SELECT id, current_schema FROM t', $$k = 'public'$$);

-- A CTE that reads one is then computed once, for all readers.
\set settings 'WITH c AS (SELECT current_setting(''effects.wanted'') AS v) '
\set readers 'WITH c AS (SELECT current_setting(''effects.wanted'') AS v FROM t) '
SELECT same_as_stock(:'settings' || 'SELECT c.v, want(id) FROM c, c d, t');
CREATE DOMAIN wish AS int CHECK (want(VALUE) IS NOT NULL);
SELECT same_as_stock(:'settings' || 'SELECT c.v, id::wish FROM c, c d, t');

-- A trigger may change it too, unless it fires after the statement.
CREATE FUNCTION want_more() RETURNS trigger LANGUAGE plpgsql AS
    $$ BEGIN PERFORM want(current_setting('effects.wanted')::int + 1); RETURN new; END $$;
CREATE TABLE late (v text);
CREATE TABLE early (v text);
CREATE TABLE parted (v text) PARTITION BY LIST (v);
CREATE TABLE part PARTITION OF parted DEFAULT;
CREATE TRIGGER want_more AFTER INSERT ON late FOR EACH ROW EXECUTE FUNCTION want_more();
CREATE TRIGGER want_more BEFORE INSERT ON early FOR EACH ROW EXECUTE FUNCTION want_more();
CREATE TRIGGER want_more BEFORE INSERT ON part FOR EACH ROW EXECUTE FUNCTION want_more();
SELECT tried(format('%s INSERT INTO %s SELECT v FROM c, t UNION ALL TABLE c RETURNING v', cte, target), '^inlining')
FROM unnest(ARRAY['late', 'early', 'parted']) target, unnest(ARRAY[:'settings', :'readers']) cte;
SELECT same_as_stock(format(
    'WITH c AS MATERIALIZED (TABLE t) INSERT INTO early
     SELECT (SELECT count(*) FROM c WHERE greatest(c.id, %s) = t.k + 4) FROM t RETURNING v', :'wanted'));
SELECT same_as_stock(format(
    'WITH RECURSIVE c (id) AS (SELECT 1 UNION SELECT t.id FROM c JOIN t ON t.k = c.id %% 3 AND t.id > %s)
     INSERT INTO early SELECT id FROM c RETURNING v', :'wanted'));

SET client_min_messages = warning;
DROP SCHEMA hidden_effects CASCADE;
