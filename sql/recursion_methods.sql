-- Whichever method core picks for a join with a recursion, ours gives the same rows, errors and calls.
\set test recursion_methods
\i test/prologue.sql
SET shared_cte.debug_ignore_costs = on;
CALL keep_stock_plans();

CREATE TABLE node (id int, parent int, fare money, tag int[]);
INSERT INTO node SELECT i, i / 2, i / 2, ARRAY[i / 2] FROM generate_series(2, 40) i;
CREATE INDEX ON node (parent);
CREATE INDEX ON node (id);
CREATE INDEX ON node (fare);
CREATE TABLE bare AS TABLE node;
CREATE TABLE parted (id int, parent int) PARTITION BY RANGE (id);
CREATE TABLE low PARTITION OF parted FOR VALUES FROM (0) TO (9);
CREATE TABLE high PARTITION OF parted DEFAULT;
INSERT INTO parted SELECT id, parent FROM node;
CREATE INDEX ON parted (parent);
VACUUM ANALYZE node, bare, parted;
SET methods.shift = 0;
CREATE FUNCTION shift() RETURNS int STABLE LEAKPROOF LANGUAGE plpgsql AS
    $$ BEGIN RETURN current_setting('methods.shift'); END $$;

-- Compares with stock under each method with which stock succeeds, and returns the outcome.
CREATE FUNCTION compared(query text) RETURNS text LANGUAGE plpgsql
SET enable_hashjoin = on SET enable_mergejoin = on SET enable_seqscan = on SET random_page_cost = 4 AS $$
DECLARE
    method text;
    results text[];
BEGIN
    FOREACH method IN ARRAY ARRAY['hash', 'merge', 'loop', 'probe'] LOOP
        PERFORM set_config('enable_hashjoin', (method IN ('hash', 'probe'))::text, true),
                set_config('enable_mergejoin', (method = 'merge')::text, true),
                set_config('enable_seqscan', (method <> 'probe')::text, true),
                set_config('random_page_cost', CASE method WHEN 'probe' THEN '0' ELSE '1000' END, true);
        -- Older minor releases try to hash a range whose elements have no hash function.
        CONTINUE WHEN (outcome(query, false))[1] ~ '^error: (division by zero|could not identify a hash)';
        results := results || same_as_stock(query);
        IF query ~ 'counted' THEN
            PERFORM calls_as_on_stock(query);
        END IF;
    END LOOP;
    RETURN results[1];
END $$;
CREATE FUNCTION walk(term text) RETURNS text IMMUTABLE
RETURN format('WITH RECURSIVE r (n) AS (VALUES (1), (41) UNION %s) SELECT n FROM r', term);
CREATE FUNCTION step(term text) RETURNS text RETURN compared(walk(term));

-- Keys that cannot be hashed, that match NULL, or that are not keys
CREATE TYPE fares AS RANGE (subtype = money);
CREATE INDEX ON node (fares(NULL, fare));
SELECT step('SELECT id FROM r JOIN node ON fare = n::money');
SELECT step('SELECT id FROM r JOIN node ON fares(NULL, fare) = fares(NULL, n::money)');
SELECT step('SELECT id FROM r JOIN node ON parent <= n AND id < 2 * n + 2');
SELECT step('SELECT id FROM r JOIN node ON parent = n AND id + n = n + id');
SELECT step('SELECT id FROM r JOIN node ON parent + 0 * n = 1');
SELECT step('SELECT id FROM r JOIN node ON parent = (SELECT max(id) FROM bare WHERE id <= n) OR n = 1 AND id = 2');
SELECT step('SELECT id FROM r JOIN bare ON parent >= n AND 40 / (41 - n) = 40 / (41 - parent)');

-- Side effects in the input, the condition, the recursion's side, or a subquery
SELECT step('SELECT id FROM r JOIN (SELECT * FROM bare WHERE counted(id) > 0 OFFSET 0) b ON parent = n');
SELECT step('SELECT id FROM r JOIN node ON parent = n AND counted(id) > 0');
SELECT step('SELECT id FROM r JOIN node ON parent = n AND counted(id + n) > 0');
SELECT step('SELECT id FROM r JOIN node ON parent = n AND id < 0 WHERE counted(n) > 0');
SELECT step('SELECT id FROM r JOIN node ON parent = n AND id IN (SELECT counted(id) FROM bare) IS TRUE');
SELECT step('SELECT id FROM r JOIN node ON parent = n AND id + n IN (SELECT counted(id) FROM bare) IS NOT NULL');
SELECT step('SELECT (SELECT max(id) FROM bare WHERE counted(id) > 0 AND parent = n) FROM r');
SELECT step($$SELECT (SELECT max(id) FROM bare WHERE id > shift() AND parent = n + 0) FROM r
              WHERE set_config('methods.shift', (n * 4)::text, true) <> ''$$);

-- Inputs that change with the step, or with an outer row
SELECT step('(WITH p AS (TABLE r) SELECT id FROM p JOIN node ON parent = n AND id >= (SELECT 2 * max(n) FROM p WHERE n < 9))');
SELECT step('(WITH p AS (TABLE r) SELECT a.n + b.n FROM p a JOIN p b USING (n) WHERE n < 50)');
SELECT compared(format('SELECT (SELECT sum(n) FROM (%s) w) FROM (VALUES (9), (30), (9)) o (top)', walk(term)))
FROM unnest(ARRAY[
    'SELECT id FROM r JOIN node ON parent = n AND id < top',
    'SELECT id FROM r JOIN node ON parent = n AND id + n < top',
    'SELECT id FROM r JOIN node ON parent = n AND id IN (SELECT id FROM bare WHERE id < top) IS TRUE',
    'SELECT id FROM r JOIN node ON parent = n AND id + n IN (SELECT id FROM bare WHERE id < top) IS TRUE',
    'SELECT id FROM r JOIN (SELECT * FROM node WHERE id < (SELECT top) OFFSET 0) s ON parent = n',
    'SELECT id FROM r JOIN parted ON parent = n AND id < top']) term;

-- A scan that is given up half way starts afresh.
SELECT compared(format('SELECT (SELECT sum(n) FROM (%s LIMIT 4 + top) w) FROM (VALUES (0), (3), (1)) o (top)',
                       walk('SELECT n + 2 FROM r JOIN node ON id = n + 2 + 0 * top')));
SELECT compared('WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 9)
                 SELECT (SELECT count(*) + top FROM r JOIN node ON parent = n AND id + n > top) FROM (VALUES (0), (9)) o (top)');

-- Rows of the input that may fail are read only if core would read them.
SELECT compared(format('WITH RECURSIVE r (n) AS (SELECT %s UNION SELECT n + 1 FROM r WHERE n < 3) %s', anchor, reader))
FROM unnest(ARRAY['1', 'NULL::int']) anchor, unnest(ARRAY[
    'SELECT id FROM r JOIN node ON parent = n WHERE 1 / (id - 30) < 9',
    'SELECT id FROM r JOIN node ON parent = n WHERE 1 / (id - 30) < 9 LIMIT 1']) reader;
SELECT step(term) FROM unnest(ARRAY[
    'SELECT id FROM r JOIN node ON parent = n AND n < 5 WHERE 1 / (id - 30) < 9',
    'SELECT id FROM r JOIN node ON parent = n AND n < 0 WHERE 1 / (id - 30) < 9',
    'SELECT id FROM r JOIN node ON parent = nullif(n, n) WHERE 1 / (id - 30) < 9',
    'SELECT id FROM r JOIN node ON parent + 1 / (id - 30) = n AND n < 5',
    'SELECT id FROM r JOIN node ON parent = 1 / (n - 41) AND id < 0',
    'SELECT id FROM r JOIN node ON parent = n AND id < 0 WHERE 1 / (n - 41) < 9',
    'SELECT n FROM r WHERE n < 5 AND EXISTS (SELECT FROM bare WHERE parent = n AND 1 / (id - 30) < 9)']) term;

-- A plan leaves out what its index's predicate implies.
CREATE TABLE part AS TABLE node;
CREATE INDEX ON part (parent, id) WHERE id % 3 <> 0;
VACUUM ANALYZE part;
SELECT step('SELECT id FROM r JOIN part ON parent = n WHERE id % 3 <> 0');
SELECT step('SELECT id FROM r JOIN part ON parent = n WHERE id % 3 <> 0 AND fare > 0::money');
SELECT step('SELECT id FROM r JOIN part ON parent = n');

-- Not every index can be probed.
SET enable_mergejoin = off;
SET random_page_cost = 1000;
CREATE FUNCTION by_index(definition text, condition text DEFAULT 'parent = n') RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    EXECUTE 'CREATE INDEX chosen ON bare ' || definition;
    result := tried(walk('SELECT id FROM r JOIN bare ON ' || condition), 'index_probed');
    DROP INDEX chosen;
    RETURN result;
END $$;
SELECT by_index('(parent)'), by_index('((id / 2))', 'id / 2 = n'), by_index('(parent)', 'parent = n + 0');
SELECT by_index('((id / 3))', 'id / 2 = n');
SELECT by_index('USING brin (parent int4_bloom_ops)');
SELECT by_index('((parent::text) COLLATE "POSIX")', 'parent::text = n::text');
SELECT by_index('(parent oid_ops)');

-- A probe's key and operator come ahead of the table's own conditions, so they must not fail.
CREATE FUNCTION plus(int, text) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN $1; END';
CREATE OPERATOR + (FUNCTION = plus, LEFTARG = int, RIGHTARG = text);
SELECT by_index('(parent)', 'parent = n * 1');
SELECT by_index('(parent)', $$parent = n + ''::text$$);
SELECT by_index('((parent::numeric))', 'parent = n::text::numeric');
SELECT by_index('(tag)', 'tag = ARRAY[n]');
SELECT by_index('(tag, parent)', $$parent = n AND tag = '{1}'$$);

-- An input that is a join is probed from the side that has the key, if nothing in it may fail.
SET join_collapse_limit = 1;
SELECT tried(walk(format('SELECT a.id FROM r JOIN (%s) ON %s = n', input, key)), 'index_probed')
FROM (VALUES ('node a JOIN node b USING (id)', 'a.parent'),
             ('node a JOIN node b ON a.id = b.id AND a.id / b.id = 1', 'a.parent'),
             ('node a JOIN node b USING (id)', 'least(a.parent, b.parent)'),
             ('node a FULL JOIN node b USING (id)', 'coalesce(a.parent, 0)')) v (input, key);
RESET join_collapse_limit;

-- An index may lack rows: it is invalid, or too new for some snapshots.
SET client_min_messages = error;
\set VERBOSITY sqlstate
CREATE UNIQUE INDEX CONCURRENTLY invalid ON bare (parent);
SELECT tried(walk('SELECT id FROM r JOIN bare ON parent = n'), 'index_probed');
DROP INDEX invalid;
BEGIN;
UPDATE bare SET id = id;
SELECT by_index('(parent)');
ROLLBACK;

SET client_min_messages = warning;
DROP SCHEMA recursion_methods CASCADE;
