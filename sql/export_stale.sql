-- An exported plan is refused, by name, once anything that it assumes has changed.
\set test export_stale
\i test/prologue.sql
\i test/export/helpers.sql

CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE TYPE pair AS (a int, b int);
CREATE DOMAIN small AS int;
CREATE TABLE t (id int PRIMARY KEY, k int CHECK (k >= 0), m mood, pairs pair[]);
INSERT INTO t SELECT i, i, 'sad' FROM generate_series(1, 1000) i;
CREATE TABLE u (id int CONSTRAINT u_key UNIQUE);
CREATE TABLE p (id int) PARTITION BY LIST (id);
CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1);
CREATE TABLE p2 PARTITION OF p FOR VALUES IN (2);
CREATE VIEW v AS SELECT id FROM t;
CREATE SEQUENCE s;
CREATE POLICY visible ON u USING (id > 0);
ALTER TABLE u ENABLE ROW LEVEL SECURITY;
CREATE FUNCTION called(int) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN 1; END';
CREATE FUNCTION folded() RETURNS int LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN 1; END';
CREATE FUNCTION innermost(int) RETURNS int LANGUAGE sql AS 'SELECT $1 + 1';
CREATE FUNCTION inlined(int) RETURNS int LANGUAGE sql AS 'SELECT innermost($1)';
CREATE AGGREGATE total(int) (sfunc = int4pl, stype = int);
ANALYZE t;

-- What becomes of a query's plan after a change, which is then undone.
CREATE FUNCTION after(query text, change text) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    plan bytea := shared_cte_export(query);
    result text;
BEGIN
    PERFORM rows_of(plan);
    EXECUTE change;
    result := failure('SELECT rows_of($1)', plan);
    RAISE SQLSTATE 'SCTE0';
EXCEPTION WHEN SQLSTATE 'SCTE0' THEN
    RETURN result;
END $$;
SET client_min_messages = warning;

-- Tables
SELECT after('TABLE u', 'DROP TABLE u');
SELECT after('TABLE u', 'ALTER TABLE u RENAME TO w');
SELECT after('TABLE u', 'ALTER TABLE u ADD x int');
SELECT after('TABLE u', 'ALTER TABLE u ALTER id SET NOT NULL');
SELECT after('SELECT k FROM t', 'ALTER TABLE t ALTER k TYPE bigint');
SELECT after('SELECT k FROM t', 'ALTER TABLE t DROP CONSTRAINT t_k_check');
SELECT after('TABLE u', 'CREATE TABLE child () INHERITS (u)');
SELECT after('TABLE u', 'ALTER POLICY visible ON u USING (id > 1)');
SELECT after('TABLE u', 'ALTER TABLE u DISABLE ROW LEVEL SECURITY');
SELECT after('TABLE v', 'CREATE OR REPLACE VIEW v AS SELECT k AS id FROM t');
SELECT after('TABLE v', 'ALTER VIEW v SET (security_invoker)');
SELECT after($$SELECT nextval('s')$$, 'DROP SEQUENCE s');

-- Indexes, even one that only proved a join needless
SELECT after('SELECT k FROM t WHERE id = 1', 'ALTER TABLE t DROP CONSTRAINT t_pkey');
SELECT after('SELECT k FROM t LEFT JOIN u USING (id)', 'ALTER TABLE u DROP CONSTRAINT u_key');

-- Partitions, even one that was pruned
SELECT after('TABLE p', 'CREATE TABLE p3 PARTITION OF p DEFAULT');
SELECT after('TABLE p', 'DROP TABLE p2');
SELECT after('SELECT id FROM p WHERE id = 3',
             'ALTER TABLE p DETACH PARTITION p2; ALTER TABLE p ATTACH PARTITION p2 FOR VALUES IN (3)');

-- A partition that is read by its own name may be skipped for its bound.
SET constraint_exclusion = on;
SELECT after('SELECT id FROM p1 WHERE id = 3', 'ALTER TABLE p DETACH PARTITION p1');
RESET constraint_exclusion;

-- Constraints that are added again, but promise less.  Only 18 has NOT NULL NOT VALID.
SELECT after('SELECT k FROM t', 'ALTER TABLE t DROP CONSTRAINT t_k_check, ADD CHECK (k >= 0) NO INHERIT');
CREATE TABLE filled (id int NOT NULL);
SELECT after('SELECT id FROM filled WHERE id IS NULL',
             'ALTER TABLE filled ALTER id DROP NOT NULL;'
             || CASE WHEN current_setting('server_version_num')::int >= 180000
                     THEN 'ALTER TABLE filled ADD NOT NULL id NOT VALID' ELSE '' END);

-- Types
SELECT after($$SELECT id FROM t WHERE m = 'sad'$$, $$ALTER TYPE mood RENAME VALUE 'sad' TO 'low'$$);
SELECT after('SELECT pairs FROM t', 'ALTER TYPE pair DROP ATTRIBUTE b');
SELECT after('SELECT id::small + 1 FROM t', 'ALTER DOMAIN small ADD CHECK (VALUE < 5)');

-- Functions, even those that planning removed
SELECT after('SELECT called(1)', 'DROP FUNCTION called');
SELECT after('SELECT called(1)', 'ALTER FUNCTION called STRICT');
SELECT after('SELECT folded()', $$CREATE OR REPLACE FUNCTION folded() RETURNS int
                                  LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN 2; END'$$);
SELECT after('SELECT inlined(id) FROM t', $$CREATE OR REPLACE FUNCTION innermost(int)
                                            RETURNS int LANGUAGE sql AS 'SELECT $1 + 2'$$);
SELECT after('SELECT total(id) FROM t',
             'CREATE OR REPLACE AGGREGATE total(int) (sfunc = int4larger, stype = int)');

-- These leave a plan right.
SELECT after('SELECT called(k) FROM t WHERE id = 1', change)
FROM unnest(ARRAY['TRUNCATE t', 'ANALYZE t', 'REINDEX TABLE t', 'GRANT SELECT ON t TO PUBLIC',
                  'ALTER TABLE t ALTER k SET DEFAULT 1', 'ALTER FUNCTION called COST 5',
                  'DROP TABLE u']) change;

-- Plans from elsewhere.  The fields are those of Origin.
SELECT failure('SELECT rows_of($1)', amended(plan, extended(plan, 3, origin)))
FROM shared_cte_export('SELECT 1') plan,
     unnest(ARRAY[field(1, 14), field(2, 1), field(3, 999),
                  '\x210100000000000000' || field(6, 'there'::bytea),
                  field(5, 1) || field(6, 'there'::bytea)]) origin;

CREATE TEMP TABLE mine (i int);
SELECT replayed('TABLE mine');

SET client_min_messages = warning;
DROP SCHEMA export_stale CASCADE;
