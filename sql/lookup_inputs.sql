-- Rows are kept for later passes only if every pass would compute the same ones.
\set test lookup_inputs
\i test/prologue.sql
SET shared_cte.debug_ignore_costs = on;
CALL keep_stock_plans();
SET shared_cte.enable_memoize = off;

CREATE TABLE t AS SELECT i AS id, i % 3 AS k FROM generate_series(1, 9) i;
CREATE TABLE log (id int);
ANALYZE t;
SET inputs.shift = 0;
CREATE FUNCTION shift() RETURNS int STABLE LEAKPROOF LANGUAGE plpgsql AS
    $$ BEGIN RETURN current_setting('inputs.shift'); END $$;
CREATE FUNCTION set_shift(int) RETURNS int VOLATILE RETURN set_config('inputs.shift', $1::text, true)::int;
CREATE FUNCTION quietly_counted(value int) RETURNS int VOLATILE LEAKPROOF RETURN counted(value);
\set c 'WITH c AS MATERIALIZED (TABLE t) '

-- An index holds no filter that depends on the outer row, even through a subquery.
CREATE FUNCTION probing(condition text, value text DEFAULT 'count(*)') RETURNS text LANGUAGE sql AS $$
    SELECT tried(format('WITH c AS MATERIALIZED (TABLE t)
                         SELECT sum((SELECT %s FROM c WHERE %s)) FROM generate_series(0, 9) p', value, condition),
                 '^lookup')
$$;
SELECT probing('k = p % 3 AND id IN (SELECT id FROM t WHERE id < p OFFSET 0) IS TRUE');
SELECT probing('k = p % 3 AND id < (SELECT max(id) FROM t WHERE id < p)');
SELECT probing('greatest(id, (SELECT p)) = p');
SELECT probing('(id IN (SELECT id FROM t WHERE id < p)) = (p > 4)');

-- A probe is computed once, and early.
SELECT probing('k > p + 9 AND id = coalesce(nullif(p, 3), (SELECT id FROM t))');
SELECT probing('(k > 0) = (p IN (SELECT id FROM t))');
SELECT probing('id = greatest(p, shift())', 'sum(set_shift(id + 1))');
SELECT probing('id - k = p - k');

-- Its key must be fit for hashing.
CREATE TYPE fares AS RANGE (subtype = money);
SELECT probing('fares(NULL, id::money) = fares(NULL, p::money)');
CREATE TABLE clash AS SELECT id::text COLLATE "C" AS c, id::text COLLATE "POSIX" AS posix FROM t;
SELECT tried('WITH c AS MATERIALIZED (SELECT * FROM clash WHERE c IS NULL)
              SELECT (SELECT count(*) FROM c WHERE c.c = o.posix) FROM clash o', '^lookup');

-- The inner side of a nested loop runs for each outer row if it may differ.
SET enable_hashjoin = off;
SET enable_mergejoin = off;
SET enable_material = off;
SELECT calls_as_on_stock(:'c' || 'SELECT FROM c LEFT JOIN (SELECT * FROM t WHERE counted(id) > 0 OFFSET 0) s USING (k)');
SELECT same_as_stock(:'c' || 'SELECT set_shift(c.id) FROM c LEFT JOIN (SELECT * FROM t WHERE id > shift()) s USING (k)');
SELECT same_as_stock(:'c' || 'SELECT FROM c LEFT JOIN LATERAL (SELECT * FROM t WHERE id > c.id OFFSET 0) s USING (k)');

-- So does the subquery of NOT IN, which core expects to be too large to hash.
CREATE FUNCTION many() RETURNS SETOF t STABLE ROWS 10000000 LANGUAGE plpgsql AS
    'BEGIN RETURN QUERY SELECT * FROM t WHERE id < 4; END';
CREATE FUNCTION absent(test text) RETURNS text LANGUAGE sql AS $$
    SELECT tried(query, 'in_lookup') || ', ' || calls_as_on_stock(query) || ' calls'
    FROM concat('WITH c AS MATERIALIZED (SELECT * FROM many()) SELECT count(*) FROM t WHERE ', test) query
$$;
SELECT absent('id NOT IN (SELECT id FROM c)');
SELECT absent('id NOT IN (SELECT counted(id) FROM c)');
SELECT absent('(id, k) NOT IN (SELECT id, k FROM c)');
SELECT absent('id::numeric NOT IN (SELECT id FROM c)');
SELECT absent('NOT id > ANY (SELECT id FROM c)');
SELECT absent('NOT id <> ANY (SELECT id FROM c)');
SELECT absent('3 / k NOT IN (SELECT id FROM c WHERE id > 9)');
SELECT absent('quietly_counted(id) NOT IN (SELECT id FROM c)');
SELECT absent('(k IN (SELECT id FROM log)) NOT IN (SELECT id > 0 FROM c)');

-- Whether it has a NULL may change with an outer row.
SELECT tried('SELECT sum((WITH c AS MATERIALIZED (SELECT nullif(id, p) AS id FROM many())
                          SELECT count(*) FROM t WHERE id NOT IN (TABLE c))) FROM unnest(ARRAY[0, 2, 0, 3]) p', 'in_lookup');
RESET enable_material;

-- A cached subquery has no side effect, and reads nothing that the statement may change.
RESET shared_cte.enable_memoize;
\set each '(SELECT max(id + shift()) FROM c WHERE c.k = t.k)'
SELECT tried(:'c' || 'SELECT ' || :'each' || ' FROM t', '^memoize');
SELECT tried(:'c' || 'SELECT ' || :'each' || ', set_shift(id) FROM t', '^memoize');
SELECT tried(:'c' || 'INSERT INTO log SELECT ' || :'each' || ' FROM t RETURNING id', '^memoize');
SELECT tried(:'c' || ', d AS (DELETE FROM log) SELECT ' || :'each' || ' FROM t', '^memoize');
SELECT calls_as_on_stock(:'c' || 'SELECT (SELECT max(counted(id)) FROM c WHERE c.k = t.k) FROM t');
SELECT calls_as_on_stock(:'c' || 'SELECT (SELECT max(id) FROM c WHERE c.k = t.k AND id > (SELECT counted(t.k))) FROM t');
SELECT calls_as_on_stock(:'c' || 'SELECT (SELECT max(id) FROM c WHERE c.k = t.k AND id > (SELECT counted(c.k))) FROM t');
SELECT tried(:'c' || 'SELECT (SELECT max(i.id) FROM c, (SELECT * FROM t FOR SHARE) i WHERE c.k = t.k) FROM t', '^memoize');
SELECT tried('WITH c AS (' || body || ') SELECT (SELECT max(id) FROM c WHERE id > t.k) FROM t', '^memoize')
FROM unnest(ARRAY['SELECT counted(id) AS id FROM t', 'INSERT INTO log VALUES (1) RETURNING id']) body;

-- A recursion's rows are stored if its reader may be rescanned or rechecked.
\set r 'WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 3) '
SET enable_material = off;
SELECT tried(:'r' || query, 'streamed') FROM unnest(ARRAY[
    'TABLE r', 'SELECT FROM t LEFT JOIN r ON n > id', 'SELECT FROM r LEFT JOIN log ON n > id',
    'SELECT FROM t WHERE id = (SELECT max(n) FROM r) FOR UPDATE',
    'UPDATE t SET k = (SELECT max(n) FROM r) RETURNING k',
    ', d AS (DELETE FROM log) TABLE r']) query;

SET client_min_messages = warning;
DROP SCHEMA lookup_inputs CASCADE;
