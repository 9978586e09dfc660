-- shared_cte_compare runs a statement on both sides, and changes nothing.
\set test compare
\i test/prologue.sql
CREATE TABLE t AS SELECT g AS id, g % 10 AS k FROM generate_series(1, 2000) g;
ANALYZE t;
\set q 'WITH c AS MATERIALIZED (TABLE t) SELECT id FROM c a WHERE id = (SELECT max(id) FROM c WHERE k = a.k) AND id > 1950'

-- What it says, without the times; or its error.
CREATE FUNCTION compared(query text, time_limit interval DEFAULT NULL) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    detail text;
BEGIN
    RETURN (SELECT concat_ws(' | ', coalesce(same_rows::text, 'unknown'), stopped, note)
            FROM shared_cte_compare(query, time_limit));
EXCEPTION WHEN OTHERS THEN
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
    RETURN SQLSTATE || ' ' || coalesce(nullif(detail, ''), SQLERRM);
END $$;
CREATE FUNCTION is_ours() RETURNS boolean STABLE PARALLEL SAFE
RETURN current_setting('shared_cte.enabled')::boolean;
CREATE TABLE settings_before AS SELECT name, setting, source FROM pg_settings;

SELECT stock_ms > 0, shared_cte_ms > 0, same_rows, applied @> '{sharing,lookup}', stopped, note
FROM shared_cte_compare(:'q');
SELECT same_rows, applied FROM shared_cte_compare('SELECT');
SELECT shared_cte_compare(NULL) IS NULL;

-- Our side is ours, whatever the session has.
BEGIN;
SET LOCAL shared_cte.enabled = off;
SELECT same_rows, applied @> '{sharing,lookup}', is_ours() FROM shared_cte_compare(:'q');
SET LOCAL shared_cte.observe_only = on;
SET LOCAL shared_cte.skip_queries = 7;
\set overruled '(SELECT array_agg(setting ORDER BY name) FROM pg_settings WHERE name ~ ''observe_only|skip_queries'')'
SELECT compared(format($$SELECT 1 / (%s = '{off,""}')::int$$, :'overruled')), :overruled;
ROLLBACK;

-- Rows are a multiset, of values of any type as they print.
SELECT compared(q) FROM (VALUES
    ($$SELECT id, '{"a": 1}'::json, point(id, k), ROW(k, NULL), ARRAY[k], pg_sleep(0) FROM t WHERE id < 9$$),
    ('SELECT * FROM (SELECT id FROM t ORDER BY id * CASE WHEN is_ours() THEN -1 ELSE 1 END) s'),
    ('SELECT 1 FROM t WHERE id <= 2 + 2 * is_ours()::int'),
    ('VALUES (1), (2), (1 + is_ours()::int), (1 + is_ours()::int)'),
    ('VALUES (1, is_ours()), (2, NOT is_ours())'),
    ($$SELECT CASE WHEN is_ours() THEN '' END$$),
    ($$SELECT CASE WHEN is_ours() THEN 'ab' ELSE 'a' END, CASE WHEN is_ours() THEN 'c' ELSE 'bc' END$$),
    ('SELECT CASE WHEN is_ours() THEN 1.0 ELSE 1.00 END'),
    ('SELECT gen_random_uuid()')) v (q);

-- Floats may differ by rounding.
SELECT compared(format('SELECT sum(1 / id::%s ORDER BY id * CASE WHEN is_ours() THEN -1 ELSE 1 END) FROM t', type))
FROM unnest('{float8,float4}'::text[]) type;
SELECT compared('SELECT 1 + 1e-6::float8 * is_ours()::int'), compared($$VALUES ('NaN'::float8), ('inf'), (0)$$);

-- ORDER BY counts, but not among ties, even of values that print differently.
CREATE FUNCTION turned(a int, b int) RETURNS int LANGUAGE sql STABLE
RETURN CASE WHEN is_ours() THEN btint4cmp(b, a) ELSE btint4cmp(a, b) END;
CREATE OPERATOR <<< (LEFTARG = int, RIGHTARG = int, FUNCTION = int4lt);
CREATE OPERATOR CLASS fickle FOR TYPE int USING btree AS OPERATOR 1 <<<, OPERATOR 3 =, FUNCTION 1 turned(int, int);
\set shuffled '(SELECT id, k, round(k, id % 3) AS n FROM t ORDER BY id * CASE WHEN is_ours() THEN -1 ELSE 1 END) s'
SELECT compared(q) FROM (VALUES
    ('SELECT k FROM t WHERE id < 9 ORDER BY k USING <<<'),
    ('SELECT id, n FROM ' || :'shuffled' || ' ORDER BY n'),
    ('SELECT id FROM ' || :'shuffled' || ' ORDER BY k'),
    ('SELECT id FROM ' || :'shuffled' || ' ORDER BY k, id')) v (q);

-- Functions run on the statement's side, although their plans are cached.
CREATE FUNCTION side_when_planned() RETURNS boolean IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN is_ours(); END';
CREATE FUNCTION cached() RETURNS boolean LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT side_when_planned()); END';
SELECT cached(), compared('SELECT cached() = is_ours()'), compared('SELECT cached()'), cached();

-- Both sides may have workers, which are on that side too.
BEGIN;
SET LOCAL parallel_setup_cost = 0;
SET LOCAL parallel_tuple_cost = 0;
SET LOCAL min_parallel_table_scan_size = 0;
SET LOCAL parallel_leader_participation = off;
CREATE FUNCTION my_pid(int) RETURNS int STABLE PARALLEL SAFE LANGUAGE internal AS 'pg_backend_pid';
SELECT compared(format('SELECT 1 / count(*) FROM t WHERE my_pid(id) <> %s', pg_backend_pid())),
       compared('SELECT count(*) FROM t WHERE (id > 0) = is_ours()');
ROLLBACK;

-- A side that takes too long is stopped, in planning too, and even if it catches that.
CREATE FUNCTION slow_to_plan() RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(600); RETURN 1; END';
CREATE FUNCTION stubborn() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_sleep(600);
EXCEPTION WHEN query_canceled THEN
    PERFORM pg_sleep(600);
END $$;
SELECT compared('SELECT pg_sleep(600 * is_ours()::int)', '0.5 s'),
       compared('SELECT pg_sleep(600 * (NOT is_ours())::int)', '0.5 s');
SELECT compared('SELECT slow_to_plan()', '10 ms'), compared('SELECT stubborn()', '10 ms');
SELECT stock_ms >= 20, shared_cte_ms >= 20 FROM shared_cte_compare('SELECT pg_sleep(600)', '20 ms');
SELECT compared(:'q', '1000 years'), compared(:'q', '0'), compared(:'q', '-1 s');
SELECT compared('SELECT 1 / (NOT is_ours())::int', '1 h');

-- statement_timeout is not ours to catch, and goes on running after a side was stopped.
SET statement_timeout = '100 ms';
SELECT compared('SELECT pg_sleep(600)', '1 h');
SELECT compared('SELECT pg_sleep(600)', '1 ms'), pg_sleep(600);
RESET statement_timeout;

-- Statements that could write
CREATE SEQUENCE s;
CREATE TEMP SEQUENCE temp_s;
CREATE TEMP TABLE scratch (n int);
CREATE VIEW locking AS SELECT * FROM t FOR SHARE;
SELECT q, compared(q) FROM (VALUES
    ('INSERT INTO scratch VALUES (1)'), ('UPDATE t SET k = 0 WHERE false'),
    ('WITH d AS (DELETE FROM scratch) SELECT 1'), ('SELECT * FROM scratch FOR UPDATE'), ('TABLE locking'),
    ('SELECT 1 INTO copied'), ('SELECT 1 INTO copied UNION SELECT 2'), ('CREATE TABLE copied AS TABLE t'),
    ('TRUNCATE t'), ('EXPLAIN TABLE t'), ('COMMIT'), ('TABLE t; TABLE t'), (''), ('SELECT $1'),
    ($$SELECT nextval('s')$$), ($$SELECT setval('temp_s', 5)$$), ($$SELECT set_config('work_mem', '1GB', false)$$),
    ('SELECT pg_advisory_lock(1)'), ($$SELECT pg_notify('a', 'b')$$), ('SELECT lo_create(0)'),
    ('SELECT * FROM pg_stat_reset()'), ('SELECT txid_current()'), ($$SELECT shared_cte_compare('SELECT')$$)) v (q);

-- The same within functions, whatever their labels, and even if they catch the error.
CREATE FUNCTION run(command text) RETURNS int LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE command;
    RETURN 1;
EXCEPTION WHEN OTHERS THEN
    RETURN 0;
END $$;
CREATE FUNCTION disguised(command text) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN run(command); END';
SELECT q, compared(format('SELECT disguised(%L)', q)) FROM (VALUES
    ('TABLE t'), ('SHOW work_mem'), ('DELETE FROM t'), ('INSERT INTO scratch VALUES (1)'),
    ($$SELECT nextval('temp_s')$$), ('NOTIFY a'), ('SET work_mem = 64'), ('PREPARE p AS SELECT'),
    ('LOCK t'), ('ANALYZE t'), ('EXPLAIN ANALYZE CREATE TABLE copied AS TABLE t')) v (q);

-- PL/pgSQL has compiled this call before the comparison begins.
CREATE FUNCTION next_number() RETURNS bigint LANGUAGE plpgsql AS $$ BEGIN RETURN nextval('temp_s'); END $$;
SELECT next_number(), compared('SELECT next_number()'), next_number();

-- It has the caller's privileges and policies.
CREATE ROLE regress_compare;
GRANT USAGE ON SCHEMA compare TO regress_compare;
GRANT SELECT (id) ON t TO regress_compare;
CREATE POLICY few ON t USING (id < 3);
ALTER TABLE t ENABLE ROW LEVEL SECURITY;
SET ROLE regress_compare;
SELECT compared(:'q'), compared('SELECT 1 / (count(id) = 2)::int FROM t');
RESET ROLE;
DROP OWNED BY regress_compare;
DROP ROLE regress_compare;

-- It sees what its transaction has written, which can go on writing.  Tables stay locked.
BEGIN;
INSERT INTO scratch VALUES (1);
SELECT compared('SELECT 1 / count(*) FROM scratch, t'), compared('TRUNCATE t');
SELECT mode FROM pg_locks WHERE relation = 't'::regclass;
INSERT INTO scratch VALUES (2);
ROLLBACK;

-- An error points into the argument, and names the side.
\set VERBOSITY default
SELECT shared_cte_compare('SELECT nothing FROM t');
\set VERBOSITY terse

-- Nothing is left of all that.
SELECT (SELECT count(*) FROM t), (SELECT count(*) FROM scratch), nextval('s'), to_regclass('copied'),
       (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'), (SELECT count(*) FROM pg_prepared_statements);
SELECT name FROM (TABLE settings_before EXCEPT SELECT name, setting, source FROM pg_settings) changed;
