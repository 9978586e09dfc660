-- A reader stays serial if workers could change the outcome, or would not pay.
\set test parallel_refusals
\i test/prologue.sql

CREATE TABLE big AS
SELECT i AS id, i % 60 AS k, i % 7 AS v, 'order ' || i || repeat(' was late', 10) AS body
FROM generate_series(1, 60000) i;
CREATE TABLE small AS SELECT id, k, v FROM big WHERE id <= 600;
CREATE TABLE nothing (k int);
ANALYZE big, small, nothing;
CREATE FUNCTION restricted(int) RETURNS bool
LANGUAGE plpgsql STABLE PARALLEL RESTRICTED AS 'BEGIN RETURN $1 > 3; END';
CREATE FUNCTION costly(int) RETURNS bool
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE COST 1000 AS 'BEGIN RETURN $1 % 100 = 0; END';

CALL observe($$verdict(query, 'parallel', NULL)$$);

--
-- Costs, at the default settings
--
\set c 'WITH c AS MATERIALIZED (TABLE big) '
SELECT verdict(:'c' || 'SELECT count(*) FROM c WHERE costly(id)', 'parallel') AS costly_filter;
SELECT verdict(:'c' || 'SELECT count(*) FROM c WHERE body ~ ''7 w.*e''', 'parallel') AS pattern;
SELECT verdict(:'c' || 'SELECT sum(CASE WHEN body ~ ''7 w.*e'' THEN v END) FROM c', 'parallel') AS first_test;
SELECT verdict(:'c' || 'SELECT sum(CASE WHEN v > 9 THEN (body ~ ''7 w.*e'')::int END) FROM c', 'parallel') AS branch;
SELECT verdict(:'c' || 'SELECT count(*) FROM c JOIN small USING (id) WHERE costly(c.k)', 'parallel') AS joined;
SELECT verdict(:'c' || 'SELECT k, sum(v) FROM c WHERE v > 1 GROUP BY k', 'parallel') AS cheap_filter;
SELECT verdict(:'c' || 'SELECT count(*) FROM c JOIN small USING (id) WHERE 7 / c.id = 0', 'parallel') AS cheap_joined;
SELECT verdict('WITH c AS MATERIALIZED (TABLE small) SELECT count(*) FROM c', 'parallel') AS few_rows;

-- No worker starts for a few index probes, although each is estimated to wait for a disk.
CREATE FUNCTION launched(query text) RETURNS text LANGUAGE sql AS $$
    SELECT string_agg((node ->> 'Workers Launched' <> '0')::text, ', ') FROM plan_nodes(query, true)
$$;
CREATE TABLE probed WITH (parallel_workers = 0) AS SELECT i AS id, i * 7919 % 60000 AS k FROM generate_series(1, 60000) i;
CREATE INDEX ON probed (k);
ANALYZE probed;
SET random_page_cost = 40;
SET seq_page_cost = 40;
SET enable_mergejoin = off;
SET enable_hashjoin = off;
SELECT rows, same_as_stock(query, workers => true), launched(query)
FROM unnest('{200,15000}'::int[]) rows,
     format('WITH c AS MATERIALIZED (SELECT id AS k FROM big WHERE id <= %s) SELECT sum(id) FROM c JOIN probed USING (k)', rows) query;
-- Nor does any for a few such rows of a table, which constants have brought to light.
CREATE TABLE spread WITH (parallel_workers = 2) AS SELECT i AS id, i * 7919 % 60000 AS k FROM generate_series(1, 60000) i;
CREATE INDEX ON spread (id);
ANALYZE spread;
SET cpu_tuple_cost = 0.00001; -- which makes planning cheap
\set q 'WITH p AS (SELECT 1 AS a, 900 AS b) SELECT sum(probed.id) FROM spread JOIN probed USING (k) WHERE spread.id BETWEEN (SELECT a FROM p) AND (SELECT b FROM p) AND spread.k BETWEEN (SELECT -a FROM p) AND (SELECT b * 99 FROM p)'
SELECT same_as_stock(:'q', workers => true), verdict(:'q', 'inlining', 'p'), launched(:'q');
RESET cpu_tuple_cost;
RESET random_page_cost;
RESET seq_page_cost;
RESET enable_mergejoin;
RESET enable_hashjoin;

-- Nor for rows that turn out to take longer to copy than to test.
SELECT width, same_as_stock(query, workers => true), launched(query)
FROM unnest('{10,1000}'::int[]) width,
     format($$WITH c AS MATERIALIZED (SELECT id::text AS label, repeat('x', %s + id %% 2) AS filler FROM big)
              SELECT length(max(filler)) FROM c WHERE label ILIKE '1%%' AND label ~ '0$'$$, width) query;

-- No worker starts if far fewer rows turn up than were expected.
SELECT rows, node ->> 'Workers Launched' <> '0' AS launched
FROM unnest('{10,60000}'::int[]) rows,
     plan_nodes(format('WITH c AS MATERIALIZED (SELECT id FROM big WHERE id + 0 <= %s)
                        SELECT count(*) FROM c WHERE costly(id)', rows), true)
WHERE kind = 'Gather';

-- A costly recursion is ready for far more rows than were expected.
CREATE FUNCTION subtree(root int) RETURNS text LANGUAGE sql AS $$
    SELECT format('WITH RECURSIVE r AS (SELECT %s AS id, '''' AS body UNION ALL
                                        SELECT b.id, b.body FROM r JOIN tree b ON b.parent = r.id)
                   SELECT count(*) FROM r WHERE to_tsvector(''simple'', body) @@ ''77''', root)
$$;
CREATE TABLE tree AS SELECT id, id / 2 AS parent, left(body, 12) AS body FROM big WHERE id > 1;
ANALYZE tree;
SET seq_page_cost = 4;
SELECT root, same_as_stock(subtree(root), workers => true),
       node ->> 'Workers Launched' <> '0' AS launched
FROM unnest('{2,9000}'::int[]) root, plan_nodes(subtree(root), true)
WHERE kind = 'Gather' AND node ->> 'Plan Rows' = '1';
RESET seq_page_cost;

-- No reader gives each worker all rows for it to index.
SELECT count(*) AS replicated
FROM plan_nodes(:'c' || 'SELECT count(*) FROM c a JOIN c b ON a.k IS NOT DISTINCT FROM b.id')
WHERE node ->> 'Distribution' = 'replicated';

SET shared_cte.enable_parallel = off;
SELECT verdict(:'c' || 'SELECT count(*) FROM c WHERE costly(id)', 'parallel');
RESET shared_cte.enable_parallel;

--
-- Safety, whatever the cost
--
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET shared_cte.debug_ignore_costs = on;
SET shared_cte.enable_inlining = off;
\set c 'WITH c AS MATERIALIZED (TABLE small) '
\set trap 'WITH c AS MATERIALIZED (SELECT id, k, 1000 / (500 - id) AS q FROM small) '

-- Work that belongs to the leader
SELECT try(:'c' || 'SELECT count(*) FROM c WHERE restricted(v)');
SELECT try(:'c' || 'SELECT count(*) FROM (TABLE c UNION ALL SELECT 1, 2, 3) u');
\set modifying 'WITH c AS (UPDATE small SET v = v RETURNING v) SELECT sum(v) FROM c'
SELECT same_as_stock(:'modifying') AS result, verdict(:'modifying', 'parallel');

-- Rows that stock does not read
SELECT try(:'trap' || 'SELECT q FROM c LIMIT 1');
SELECT try(:'trap' || 'SELECT sum(q) FROM (SELECT q FROM c LIMIT 3) l');
SELECT try(:'trap' || 'SELECT EXISTS (SELECT FROM c WHERE q > 2)');
SELECT try('WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r)
                   SELECT count(*) FROM (SELECT n FROM r LIMIT 3) l');
SELECT try(:'trap' || 'SELECT sum(q) FROM (
    SELECT q FROM c WHERE now() < ''2000-01-01'' UNION ALL SELECT k FROM small) u');
SELECT try(:'trap' || 'SELECT sum(q) FROM c JOIN nothing USING (k)');
SELECT try(:'trap' || 'SELECT count(*) FROM small s
                              WHERE s.id < 5 AND EXISTS (SELECT FROM c WHERE c.q + s.id > 2)');

-- From version 17, a sorted CTE needs no Sort above it, which would have read it all.
\set sorted 'WITH c AS MATERIALIZED (SELECT id, 1000 / (500 - id) AS q FROM (SELECT id FROM small ORDER BY id OFFSET 0) s ORDER BY id) SELECT q FROM c ORDER BY id LIMIT 400'
SELECT (same_as_stock(:'sorted', workers => true) = '400 rows') = lazy AS stops_early,
       (verdict(:'sorted', 'parallel') ~ 'may_stop_early') = lazy AS refused
FROM (SELECT current_setting('server_version_num')::int >= 170000) v (lazy);

-- A filter with a Gather of its own is not started if the join has nothing to match.
SELECT try(:'c' || 'SELECT count(*) FROM c JOIN nothing USING (k) WHERE 1000 / (500 - id) > 0');

-- Stock tries one row first here, and the filter must not run on to the others.
\set unmatched 'SELECT count(*) FROM c JOIN small s USING (k) WHERE 1000 / (500 - c.id) > 0 AND s.id < 0'
SET enable_nestloop = off;
SET enable_mergejoin = off;
SELECT try(:'c' || :'unmatched');

-- That one row may have a side effect.
SELECT try('WITH c AS MATERIALIZED (SELECT * FROM small WHERE random() < 2) ' || :'unmatched');

-- A join still tries its outer side first when a lookup has made its table cheap.
SELECT same_as_stock(:'c' || 'SELECT count(*)
    FROM (SELECT k AS id FROM big WHERE id + 0 < 0 ORDER BY body OFFSET 0) o
    JOIN (SELECT DISTINCT id FROM small s
          WHERE 1 / (s.id - 3) < (SELECT count(*) FROM c WHERE c.id = s.id)) i USING (id)');
RESET enable_nestloop;
RESET enable_mergejoin;

-- It gets none if the join would then build a hash table that stock does not.
SELECT try(:'c' || 'SELECT count(*) FROM c JOIN small s USING (k)
                           WHERE 1000 / c.id < 0 AND s.id < 30 AND 1 / (s.id - 3) = 0');

-- Nor does it get one where the join may stop early.
SELECT try(:'c' || 'SELECT count(*) FROM small s WHERE s.id < 5
                           AND EXISTS (SELECT FROM c WHERE c.k >= s.k AND 1000 / (500 - c.id) > 0)');

-- A Sort below a merge join does read it all.
SET enable_hashjoin = off;
SET enable_nestloop = off;
SELECT try(:'c' || 'SELECT count(*) FROM c JOIN small USING (k) WHERE 1000 / (1 + c.id) > 0');
RESET enable_hashjoin;
RESET enable_nestloop;

-- A cheap condition that may raise an error stays behind a costly one.
SELECT try('WITH c AS MATERIALIZED (SELECT id, body FROM big WHERE id < 100)
                   SELECT count(*) FROM c WHERE body ~ ''early'' AND 1 / (id - 3) = 0');

-- A subquery that stock does not reach
SELECT try(:'c' || 'SELECT sum(CASE WHEN v > 9 THEN (SELECT k FROM small) ELSE 1 END) FROM c');
SELECT try(:'c' || 'SELECT count(*) FROM c WHERE v > 9 AND k = (SELECT min(1 / k) FROM small)');
SELECT try(:'c' || 'SELECT count(*) FROM c WHERE v >= 0 OR EXISTS (
    WITH RECURSIVE endless (done) AS (SELECT false UNION ALL TABLE endless) SELECT FROM endless WHERE done)');
SELECT try(:'c' || 'SELECT count(*) FROM c WHERE k > (SELECT avg(k) FROM small)');

-- Readers that run many times
SELECT try('SELECT (WITH c AS MATERIALIZED (SELECT k * x AS y FROM small) SELECT sum(y) FROM c)
                   FROM (VALUES (1), (2), (0)) t (x)');
SELECT try('WITH RECURSIVE c AS MATERIALIZED (TABLE small),
                   r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r, (SELECT max(v) FROM c) m WHERE n < max)
                   SELECT array_agg(n) FROM r');

-- Results that depend on the order of rows
SELECT try(:'c' || 'SELECT md5(string_agg(id::text, '''')) FROM c');
SELECT try(:'c' || 'SELECT md5(json_agg(id)::text) FROM c');
SELECT try(:'c' || 'SELECT sum(n * id) FROM (SELECT id, row_number() OVER () AS n FROM c) w');
SELECT try(:'c' || 'SELECT (ARRAY(SELECT DISTINCT v FROM c))[1] >= 0');
SELECT try('WITH c AS MATERIALIZED (SELECT id FROM small ORDER BY v, id) TABLE c');
SELECT try('WITH c AS MATERIALIZED (SELECT id FROM small ORDER BY v, id) SELECT sum(id) FROM c');

SET client_min_messages = warning;
DROP SCHEMA parallel_refusals CASCADE;
