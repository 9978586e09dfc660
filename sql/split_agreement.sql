-- Work that every task repeats must come out the same in each.
\set test split_agreement
\i test/prologue.sql

CREATE TABLE divided (id int) PARTITION BY LIST (id);
CREATE TABLE first PARTITION OF divided FOR VALUES IN (1);
CREATE TABLE rest PARTITION OF divided DEFAULT;
CREATE TABLE t (id int PRIMARY KEY, k int, n numeric, at timestamptz);
CREATE TABLE deferred (id int PRIMARY KEY DEFERRABLE, k int);
CREATE SEQUENCE serial;

CREATE FUNCTION beside(side text) RETURNS text LANGUAGE sql AS $$
    SELECT DISTINCT coalesce(regexp_replace(reason, '.*because ', ''), 'splits')
    FROM shared_cte_split(shared_cte_export(format('SELECT * FROM divided, (%s) s', side)), 2)
$$;

-- Tasks do not share a clock, and no snapshot applies to a sequence.
SELECT value, beside(format('SELECT %s FROM t', value)) FROM unnest(ARRAY[
    'age(at, at)', 'age(at)', 'age(at::timestamp)', 'age(xmin)', 'transaction_timestamp()',
    'statement_timestamp()', $$at::timetz AT TIME ZONE 'UTC'$$]) value;
SELECT beside('SELECT last_value FROM serial');
SELECT beside('SELECT count(*) OVER (ORDER BY id ROWS BETWEEN CURRENT ROW AND (random() * 3)::int FOLLOWING) FROM t');

-- A LIMIT needs an order without ties, from a sort...
SET enable_indexscan = off;
SELECT beside('SELECT k FROM t ORDER BY k LIMIT 2');
SELECT beside('SELECT n FROM t ORDER BY n LIMIT 2');
SELECT beside('SELECT k, count(*) FROM t GROUP BY k ORDER BY count(*), k LIMIT 2');
SELECT beside('SELECT k, count(*) FROM t GROUP BY k ORDER BY count(*) LIMIT 2');
SELECT beside('SELECT k FROM t GROUP BY k LIMIT 2');
SELECT beside('SELECT id, rank() OVER (ORDER BY k) FROM t LIMIT 2');
SELECT beside('SELECT k FROM t UNION ALL SELECT k FROM deferred LIMIT 2');
RESET enable_indexscan;

-- ... or from an index.
CREATE FUNCTION by_index(definition text, side text) RETURNS text LANGUAGE plpgsql
SET enable_sort = off SET enable_seqscan = off AS $$
DECLARE
    result text;
BEGIN
    EXECUTE 'CREATE INDEX chosen ON t ' || definition;
    result := beside(side);
    DROP INDEX chosen;
    RETURN result;
END $$;
SELECT by_index('(k)', 'SELECT id, k FROM t ORDER BY id LIMIT 2');
SELECT by_index('(k)', 'SELECT k FROM t ORDER BY k LIMIT 2');
SELECT by_index('(k)', 'SELECT id, k FROM t ORDER BY k LIMIT 2');
SELECT by_index('(k)', 'SELECT id, k FROM deferred ORDER BY id LIMIT 2');
SELECT by_index('(k) INCLUDE (id)', 'SELECT id, k FROM t ORDER BY k LIMIT 2');
SELECT by_index('(n)', 'SELECT n FROM t ORDER BY n LIMIT 2');

-- The statement's rows must come from the arms that are divided.
SELECT DISTINCT reason FROM shared_cte_split(shared_cte_export(
    'SELECT count(*) FROM t WHERE k > (SELECT count(*) FROM divided)'), 2);
SELECT DISTINCT reason FROM shared_cte_split(shared_cte_export(
    'WITH c AS MATERIALIZED (TABLE divided) SELECT t.id FROM t LEFT JOIN c ON false'), 2);

-- Groups stay in one task, even if that leaves nothing to divide.
CREATE TABLE nested (k int, id int) PARTITION BY LIST (k);
CREATE TABLE nested_all PARTITION OF nested DEFAULT PARTITION BY HASH (id);
CREATE TABLE nested_even PARTITION OF nested_all FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE nested_odd PARTITION OF nested_all FOR VALUES WITH (MODULUS 2, REMAINDER 1);
SELECT task, reason FROM shared_cte_split(shared_cte_export('SELECT k, count(*) FROM nested GROUP BY k'), 2);

-- A declared length or precision must be the plan's.
\set VERBOSITY default
SELECT * FROM shared_cte_execute(shared_cte_export($$SELECT 'abc'::varchar(3)$$)) AS (v varchar(2));

SET client_min_messages = warning;
DROP SCHEMA split_agreement CASCADE;
