-- A correlated subquery over a CTE runs once for each distinct key.
\set test memoize
\i test/prologue.sql
CALL keep_stock_plans();

CREATE TABLE t AS SELECT g AS id, g % 10 AS k FROM generate_series(1, 200) g;
ANALYZE t;

\set c 'WITH c AS MATERIALIZED (SELECT * FROM t) '
CALL observe($$facts(query, 'Memoize', 'Cache Misses', 'Cache Hits')$$);

-- Every kind of subquery is cached.
SELECT try(:'c' || 'SELECT sum((SELECT sum(id) FROM c WHERE c.k < t.k)) FROM t');
SELECT try(:'c' || 'SELECT sum(cardinality(ARRAY(SELECT id FROM c WHERE c.k < t.k))) FROM t');
SELECT try(:'c' || 'SELECT count(*) FILTER (WHERE EXISTS (SELECT FROM c WHERE c.k > t.k)) FROM t');
SELECT try(:'c' || 'SELECT count(*) FROM t WHERE (id, k) > (SELECT max(id) - 9, 0 FROM c WHERE c.k < t.k)');
BEGIN;
SELECT try(:'c' || 'UPDATE t SET (id, k) = (SELECT max(id), 0 FROM c WHERE c.k < t.k) RETURNING *');
ROLLBACK;
SET enable_memoize = off;
SELECT try(:'c' || 'SELECT sum(s) FROM t, LATERAL (SELECT sum(id) s FROM c WHERE c.k < t.k) l');

-- A result that was read in part serves until a caller wants more of it.
SELECT try(:'c' || 'SELECT count(*) FILTER (WHERE 201 - id = ANY (SELECT id FROM c WHERE c.k <> t.k)) FROM t');
SELECT try(:'c' || 'SELECT count(*) FILTER (WHERE id >= ALL (SELECT id FROM c WHERE c.k = t.k)) FROM t');

-- But never a caller that would then see rows twice.
SELECT try(:'c' || 'SELECT sum((SELECT sum(l.id) FROM (SELECT l.id FROM generate_series(1, 1) o, LATERAL (SELECT id FROM c WHERE c.k > o OFFSET 0) l LIMIT n) l)) FROM generate_series(1, 5) n');

-- A second row is still an error.
SELECT same_as_stock('WITH c AS MATERIALIZED (TABLE t) SELECT (SELECT id FROM c WHERE c.k = t.k) FROM t');

-- Keys are compared by their bytes, and NULL is a key like any other.
SELECT try(:'c' || $$SELECT string_agg((SELECT p || ':' || count(*) FROM c WHERE k = p), ' ')
             FROM unnest('{2, 2.0, 2, NULL, 2.0, NULL}'::numeric[]) p$$);

-- A value from further out is not in the key, so a change in it empties the cache.
SELECT try(:'c' || 'SELECT sum((SELECT sum((SELECT count(*) FROM c WHERE c.k < t.k AND c.id > n)) FROM t)) FROM generate_series(1, 3) n');

-- A value that only an initplan uses is in the key.
SELECT try(:'c' || 'SELECT sum((ARRAY(SELECT k FROM (SELECT k FROM c GROUP BY k) s WHERE k = (SELECT t.k + 1)))[1]) FROM t');

-- Side effects happen as often as on stock.
SELECT try(:'c' || q), calls_as_on_stock('WITH c AS MATERIALIZED (SELECT * FROM t) ' || q)
FROM (VALUES ('SELECT sum((SELECT counted(max(id)) FROM c WHERE c.k < t.k)) FROM t'),
             ('SELECT count(*) FILTER (WHERE counted(id) = ANY (SELECT id FROM c WHERE c.k = t.k)) FROM t')) v (q);
SELECT verdict(format('WITH c AS MATERIALIZED (TABLE t) SELECT (SELECT count(*) FROM c, %s WHERE c.k < t.k) FROM t', f), 'memoize')
FROM unnest(ARRAY['t x TABLESAMPLE BERNOULLI (50)', '(SELECT * FROM t FOR SHARE) x']) f;

-- A stable function is cached, unless the statement may change what it returns.
SET test.value = 0;
SELECT try(:'c' || $$SELECT sum((SELECT max(id) + current_setting('test.value')::int FROM c WHERE c.k < t.k)) FROM t$$);
SELECT try(:'c' || $$SELECT sum(set_config('test.value', id::text, true)::int * 0 +
                        (SELECT max(id) + current_setting('test.value')::int FROM c WHERE c.k < t.k)) FROM t$$);

-- A memoized subquery is not traded for copies of the CTE with a cache over its table.
CREATE TABLE sale AS SELECT g % 5000 AS buyer, g % 5000 % 50 AS town, g AS amount
FROM generate_series(1, 100000) g;
ANALYZE sale;
SET shared_cte.enable_inlining = on;
SELECT applied('WITH c AS (SELECT buyer, town, sum(amount) FROM sale GROUP BY 1, 2) SELECT * FROM c a WHERE sum > (SELECT avg(sum) FROM c WHERE town = a.town)');
SET shared_cte.enable_inlining = off;

-- The cache stands down if keys do not repeat, and resumes once they do.
\set with 'WITH c AS MATERIALIZED (SELECT * FROM t LIMIT 2) '
SELECT same_as_stock(q), (node ->> 'Cache Misses')::int < 10000 AS few_misses,
       (node ->> 'Cache Hits')::int > 20000 AS many_hits
FROM unnest(ARRAY['generate_series(1, 60000)', 'generate_series(1, 60000) % 12000']) keys,
     format(:'with' || 'SELECT sum((SELECT count(*) FROM c WHERE id < p)) FROM (SELECT %s) s (p)', keys) q,
     plan_nodes(q, true)
WHERE kind = 'SharedCteMemoize';

-- It keeps to hash_mem, even if one result is larger.
SET work_mem = '64kB';
SELECT same_as_stock(q), facts(q, 'Memoize', 'Cache Memory')::int <= 128 AS within_memory
FROM (VALUES ('SELECT sum((SELECT count(*) FROM c WHERE id < p / 2)) FROM generate_series(1, 5000) p'),
             ('SELECT sum(cardinality(ARRAY(SELECT generate_series(id, 5000) FROM c WHERE id <= p))) FROM unnest(ARRAY[1, 2, 1, 2]) p')) v (s),
     concat(:'with', s) q;

SET client_min_messages = warning;
DROP SCHEMA memoize CASCADE;
