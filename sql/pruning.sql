-- Columns that no reader uses are neither computed nor stored.
\set test pruning
\i test/prologue.sql
SET shared_cte.enable_inlining = off;
SET shared_cte.enable_pushdown = off;
SET shared_cte.enable_fusion = off;
SET shared_cte.debug_ignore_costs = on;

CREATE TABLE t AS SELECT i AS id, i % 5 AS k, i % 7 AS v, 'w' || i AS word FROM generate_series(1, 70) i;
CREATE TABLE named AS SELECT i AS k, 'name ' || i AS name FROM generate_series(0, 4) i;
ALTER TABLE named ADD PRIMARY KEY (k);
ANALYZE t, named;

CREATE FUNCTION by_default(int DEFAULT counted(1)) RETURNS int IMMUTABLE RETURN $1;

CALL observe($$verdict(query, 'pruning')$$);

-- A statement whose two readers use only the column k.
CREATE FUNCTION reading_k(body text) RETURNS text
RETURN 'WITH c AS ' || body || ' SELECT (SELECT sum(k) FROM c), (SELECT count(*) FROM c)';

-- The producer's row has the union of the readers' columns, whatever they call them.
\set q 'WITH c (a, b) AS (SELECT * FROM t) SELECT (SELECT max(word) FROM c), (SELECT sum(y) FROM c r (x, y, z))'
SELECT try(:'q');
CREATE FUNCTION stored_columns(query text) RETURNS int LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (VERBOSE, FORMAT JSON) ' || query INTO plan;
    RETURN jsonb_array_length(jsonb_path_query_first(plan, '$.** ? (@."Relation Name" == "t").Output'));
END $$;
SELECT stored_columns(:'q');
SET shared_cte.enable_pruning = off;
SELECT stored_columns(:'q');
RESET shared_cte.enable_pruning;

-- A sort key stays if it would otherwise move behind a column of variable width.
\set reader ' FROM t ORDER BY k, id DESC) SELECT (SELECT max(word) FROM c), (SELECT min(word) FROM c)'
SELECT try('WITH c AS (SELECT DISTINCT ON (k) k, id, v, word' || :'reader');
SELECT try('WITH c AS (SELECT DISTINCT ON (k) word, k, id, v' || :'reader');

-- Subqueries and removable joins go with their columns.
SELECT try(q), tables_read(q) FROM reading_k('(SELECT k, (SELECT name FROM named n WHERE n.k = t.k) FROM t)') q;
SELECT try(q), tables_read(q) FROM reading_k('(SELECT k, name FROM t LEFT JOIN named USING (k))') q;

-- An unused column is not computed, so its error goes too.
WITH c AS (SELECT k, sum(1 / v) FROM t GROUP BY k) SELECT count(*) FROM c a JOIN c b USING (k);

-- Through UNION ALL, a chain, EXISTS, and a subquery that uses a column for nothing.
SELECT try(reading_k('(SELECT v, k, word FROM t UNION ALL (SELECT 1, k, name FROM named ORDER BY name LIMIT 2))'));
SELECT try($$WITH c AS (SELECT * FROM t), d AS (SELECT a.*, b.v AS bv FROM c a JOIN c b USING (id))
                    SELECT sum(x.bv) FROM d x JOIN d y USING (k)$$);
SELECT try($$WITH c AS (SELECT * FROM t)
                    SELECT count(*) FROM (SELECT k, 1 / coalesce(v + 1, 0) FROM c OFFSET 0) s
                    WHERE EXISTS (SELECT * FROM c WHERE c.id = s.k)$$);
SELECT try('WITH c AS (SELECT * FROM t UNION ALL SELECT * FROM t) SELECT count(*) FROM c a, c b');

-- What the CTE needs for itself is still computed.
SELECT try(reading_k('(SELECT v, k, count(*) FROM t GROUP BY v, k HAVING sum(id) > 70)'));
SELECT try(reading_k('(SELECT word, k FROM t ORDER BY word DESC LIMIT 3)'));
SELECT try(reading_k('(SELECT DISTINCT ON (v) v, id, k FROM t ORDER BY v, id DESC)'));
SELECT try(reading_k('(SELECT v, rank() OVER (PARTITION BY v ORDER BY id) AS k FROM t)'));
SELECT try(reading_k('(SELECT max(v), 1 AS k FROM t)'));
SELECT try(reading_k('(SELECT word, k, generate_series(1, v) FROM t)'));
SELECT try(reading_k('(SELECT word, v, k FROM t UNION ALL SELECT name, 9, k FROM named ORDER BY v DESC LIMIT 5)'));
SELECT try(reading_k('(SELECT DISTINCT v, k FROM t)'));
SELECT try(reading_k('(SELECT v, k FROM t UNION SELECT 1, 1)'));
SELECT try(reading_k('(SELECT v, k FROM t UNION ALL (SELECT DISTINCT v, k FROM t))'));
SELECT try(reading_k('MATERIALIZED (SELECT v, k FROM t)'));
SELECT try(reading_k('(UPDATE t SET v = 0 RETURNING v, k)'));

-- Side effects stay, even those of a join that would be removable.
SELECT calls_as_on_stock(q), verdict(q, 'pruning') FROM unnest(ARRAY[
    reading_k('(SELECT word, k, counted(v) FROM t)'),
    reading_k('(SELECT word, k, by_default() FROM t)'),
    reading_k('(SELECT k, n FROM t LEFT JOIN (SELECT k, max(counted(k)) AS n FROM named GROUP BY k) g USING (k))'),
    $$WITH v AS MATERIALIZED (SELECT counted(id) FROM t), c AS (SELECT k, (SELECT count(*) FROM v) FROM t)
      SELECT count(*) FROM c a JOIN c b USING (k)$$]) q;

-- A column is used wherever a reader refers to it.
\set c 'WITH c AS (SELECT * FROM t) '
SELECT try(:'c' || 'SELECT max(a::text) FROM c a JOIN c b USING (id)');
SELECT try(:'c' || 'SELECT max(j::text) FROM (c a JOIN c b USING (id)) j');
SELECT try(:'c' || 'SELECT sum(v) FROM c a FULL JOIN c b USING (v)');
SELECT try(:'c' || 'SELECT sum(n) FROM c a, LATERAL (SELECT (SELECT count(*) FROM c WHERE c.k = a.v) AS n) l');
SELECT try(:'c' || 'SELECT a.v + 1, count(*) FILTER (WHERE b.k = 1) FROM c a, c b GROUP BY a.v + 1');
SELECT try(:'c' || 'UPDATE named n SET name = a.word FROM c a, c b WHERE a.id = n.k AND b.id = 1 RETURNING n, b.v');

-- A window that nobody reads stays if its order decides which rows come first.
\set ranked 'SELECT id, row_number() OVER (ORDER BY v DESC, id) FROM t'
\set totals 'SELECT (SELECT sum(id) FROM c), (SELECT max(id) FROM c)'
SELECT try(format('WITH c AS (%s LIMIT 5) %s', :'ranked', :'totals'));
SELECT try(format('WITH c AS (SELECT * FROM (%s) r LIMIT 5) %s', :'ranked', :'totals'));
SELECT try(format('WITH c AS (%s) SELECT (SELECT id FROM c LIMIT 1), (SELECT max(id) FROM c)', :'ranked'));
SELECT try(format('WITH c AS (%s) SELECT (array_agg(id))[:3], (SELECT max(id) FROM c) FROM c', :'ranked'));
SELECT try(format('WITH c AS (%s) %s', :'ranked', :'totals'));
SELECT try(format('WITH c AS (%s ORDER BY id LIMIT 5) %s', :'ranked', :'totals'));

-- In a recursion, a column that feeds only itself is unused.
SELECT try($$WITH RECURSIVE c (trail, a, b, step) AS (
    SELECT '', 0, 1, 1 UNION ALL SELECT trail || a, b, a + b, step + 1 FROM c WHERE step < 10)
    SELECT * FROM (SELECT sum(a) FROM c) total$$);
SELECT try($$WITH RECURSIVE c (a) AS (SELECT 1 UNION ALL SELECT a % 3 + 1 FROM c)
    SEARCH DEPTH FIRST BY a SET place CYCLE a SET looped USING path
    SELECT * FROM (SELECT sum(a) FROM c) total$$);
SELECT try($$WITH RECURSIVE c (a, b) AS (SELECT 1, 0 UNION SELECT a, (b + 1) % 4 FROM c)
    SELECT sum(a) FROM c$$);

SET client_min_messages = warning;
DROP SCHEMA pruning CASCADE;
