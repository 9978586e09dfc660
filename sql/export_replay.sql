-- An exported plan runs to stock's answer, in any connection, for a superuser.
\set test export_replay
\i test/prologue.sql
\i test/export/helpers.sql

CREATE TABLE t (id int PRIMARY KEY, k int, v text);
INSERT INTO t SELECT i, i % 10, 'v' || i FROM generate_series(1, 2000) i;
CREATE INDEX ON t (k);
CREATE TABLE p (id int, k int) PARTITION BY RANGE (id);
CREATE TABLE p1 PARTITION OF p FOR VALUES FROM (0) TO (100);
CREATE TABLE p2 PARTITION OF p FOR VALUES FROM (100) TO (200);
INSERT INTO p SELECT i, i % 10 FROM generate_series(0, 199) i;
CREATE INDEX ON p (k);
CREATE VIEW low AS SELECT * FROM t WHERE id < 10;
VACUUM ANALYZE t, p;

-- Each query is run with some kinds of node disabled, to bring out the others.
CREATE TABLE seen (kind text);
CREATE FUNCTION replayed_without(query text, VARIADIC disabled text[] DEFAULT '{}')
RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    PERFORM set_config('enable_' || kind, 'off', true) FROM unnest(disabled) kind;
    INSERT INTO seen SELECT kind FROM shared_cte_nodes(shared_cte_export(query));
    RETURN replayed(query);
END $$;

SELECT replayed_without($$SELECT 1, 'a b' AS ":location 1", NULL::date, '{1,2}'::int[], 1.50, ''$$);
SELECT replayed_without('SELECT * FROM low ORDER BY v DESC LIMIT 3 OFFSET 1');
SELECT replayed_without('SELECT v FROM t ORDER BY k, -id LIMIT 1', 'sort');
SELECT replayed_without('SELECT max(id) FROM t');
SELECT replayed_without('SELECT v FROM t WHERE id < 3 OR id > 1998', 'seqscan', 'indexscan');
SELECT replayed_without('SELECT v FROM t WHERE id < 200 AND k = 1', 'seqscan', 'indexscan');
SELECT replayed_without($$SELECT v FROM t WHERE ctid = '(0,1)' UNION ALL
                          SELECT v FROM t WHERE ctid < '(0,3)'$$, 'seqscan');
SELECT replayed_without('SELECT count(*) > 0 FROM t TABLESAMPLE BERNOULLI (50) REPEATABLE (1)');
SELECT replayed_without('SELECT * FROM generate_series(1, 2) WITH ORDINALITY, (VALUES (1), (2)) v');
SELECT replayed_without('SELECT generate_series(1, id) FROM low');
SELECT replayed_without('SELECT count(*) FROM t JOIN p USING (id)', 'mergejoin', 'nestloop');
SELECT replayed_without('SELECT count(*) FROM t FULL JOIN p USING (k)', 'hashjoin', 'sort');
SELECT replayed_without('SELECT count(t.v) FROM p JOIN t ON t.id = p.k', 'hashjoin', 'mergejoin');
SELECT replayed_without('SELECT count(*) FROM p a JOIN p b ON a.id < b.id');
SELECT replayed_without('SELECT k FROM t GROUP BY k', 'hashagg');
SELECT replayed_without('SELECT DISTINCT ON (k) id FROM t ORDER BY k, id');
SELECT replayed_without($$SELECT grouping(k), string_agg(v, '' ORDER BY id) FILTER (WHERE id < 30)
                          FROM t GROUP BY CUBE (k, id % 2)$$);
SELECT replayed_without('SELECT * FROM (SELECT rank() OVER w AS r, sum(k) OVER w FROM t
                         WINDOW w AS (ORDER BY id ROWS 1 PRECEDING)) s WHERE r < 3');
SELECT replayed_without('SELECT k FROM t EXCEPT ALL SELECT k FROM p');
SELECT replayed_without('SELECT (SELECT count(*) FROM p WHERE p.id = low.id), ARRAY(SELECT 1)
                         FROM low WHERE k NOT IN (SELECT id FROM p WHERE id > 5)');
SELECT replayed_without($$SELECT CASE k WHEN 1 THEN v END, (ARRAY[1, 2, 3])[:k], coalesce(v, ''),
                          (id, k) < (5, 5), nullif(k, 1), greatest(id, 3), v COLLATE "C",
                          low, ARRAY[k]::text[], k IN (1, 2), current_user::text > '' FROM low$$);
\set recursive 'WITH RECURSIVE r (id) AS (SELECT 1999 UNION SELECT t.k FROM r JOIN t USING (id)) '
SELECT replayed_without(:'recursive' || 'CYCLE id SET looped USING path TABLE r');
\set shared 'WITH c AS MATERIALIZED (SELECT k, sum(id) AS s FROM t GROUP BY k) '
SELECT replayed_without(:'shared' || 'SELECT (SELECT s FROM c WHERE c.k = t.k) FROM t');
SET shared_cte.enabled = off;
SELECT replayed_without(:'recursive' || 'TABLE r');
SELECT replayed_without(:'shared' || 'SELECT * FROM c a JOIN c b USING (k)');
RESET shared_cte.enabled;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SELECT replayed_without('SELECT count(*) FROM t JOIN p USING (k)');
SELECT replayed_without('SELECT v FROM t ORDER BY v');
RESET ALL;
SET search_path = export_replay, public;
SELECT string_agg(DISTINCT kind COLLATE "C", E'\n') FROM seen WHERE kind !~ '^SharedCte';
SELECT bool_or(kind = 'SharedCteReader'), bool_or(kind = 'SharedCteRecursion') FROM seen;

-- The producer runs once, and one reader's stopping does not affect another.
SELECT shared_cte_export('WITH c AS (SELECT counted(id) AS id FROM low)
    SELECT (SELECT id FROM c LIMIT 1), (SELECT count(*) FROM c), (SELECT sum(id) FROM c)') AS counting,
       shared_cte_export($$SELECT ROW(1, ROW('a'::text, 2.5)), ARRAY[ROW(1), NULL, ROW(2)]$$) AS records
\gset
\c
SET search_path = export_replay, public;
SELECT nextval('counted_calls') AS before \gset
SELECT rows_of(:'counting');
SELECT nextval('counted_calls') - :before - 1;

-- Only the exporting connection knew the types of these constants.
SELECT rows_of(:'records');

-- Likewise where a node repeats a clause in the form that the executor wants.
CREATE TYPE pair AS (a int, b text);
CREATE TABLE pairs AS SELECT (i, 'x')::pair AS p, i FROM generate_series(1, 5) i;
CREATE INDEX ON pairs (p);
SELECT shared_cte_export($$SELECT id FROM p WHERE id = ($1 > ROW(2, 'x'::text))::int$$, '{pair}')
    AS by_pruning \gset
SET enable_seqscan = off;
SET enable_bitmapscan = off;
SELECT shared_cte_export($$SELECT i FROM pairs WHERE p = ROW(2, 'x'::text)$$) AS by_index \gset
SET enable_indexscan = off;
RESET enable_bitmapscan;
SELECT shared_cte_export($$SELECT i FROM pairs WHERE p = ROW(2, 'x'::text)$$) AS by_bitmap \gset
RESET enable_seqscan;
SET enable_nestloop = off;
SET enable_mergejoin = off;
SELECT shared_cte_export($$SELECT count(*) FROM pairs x JOIN pairs y
    ON (x.p > ROW(2, 'x'::text)) = (y.p > ROW(3, 'x'::text))$$) AS by_hash \gset
\c
SET search_path = export_replay, public;
SELECT n FROM shared_cte_execute(:'by_index') AS (n int);
SELECT n FROM shared_cte_execute_using(:'by_pruning', ARRAY['(3,x)']) AS (n int);
SELECT n FROM shared_cte_execute(:'by_bitmap') AS (n int);
SELECT n FROM shared_cte_execute(:'by_hash') AS (n bigint);

-- Parameters are given anew each time, and can still prune partitions.
SELECT shared_cte_export('SELECT count(*) FROM p WHERE id >= $1 AND k = ANY ($2)', '{int,int[]}')
    AS plan \gset
SELECT n FROM unnest(ARRAY['0', '150', NULL]) low,
              shared_cte_execute_using(:'plan', ARRAY[low, '{1,2}']) AS (n bigint);
BEGIN;
SELECT pg_stat_get_xact_numscans('p1'::regclass) AS before \gset
SELECT * FROM shared_cte_execute_using(:'plan', '{150,"{1}"}') AS (n bigint);
SELECT pg_stat_get_xact_numscans('p1'::regclass) - :before;
COMMIT;
SELECT failure('SELECT * FROM shared_cte_execute($1) AS (n bigint)', :'plan');
SELECT failure($$SELECT * FROM shared_cte_execute_using($1, '{x,y}') AS (n bigint)$$, :'plan');

-- The export's settings apply while the plan runs.
SET TimeZone = 'Asia/Tokyo';
SET DateStyle = ISO;
SELECT shared_cte_export('SELECT to_timestamp(id)::text FROM t WHERE id = 1') AS plan \gset
SET TimeZone = 'UTC';
SET DateStyle = German;
SELECT rows_of(:'plan'), current_setting('TimeZone');

-- The caller must declare the plan's columns.
SELECT failure('SELECT * FROM shared_cte_execute($1) AS (a int)', :'plan');
SELECT failure('SELECT * FROM shared_cte_execute($1) AS (a text, b text)', :'plan');
SELECT failure('SELECT shared_cte_execute($1)', :'plan');

-- Tables and indexes stay locked until the transaction ends.
SELECT shared_cte_export('SELECT v FROM low, p WHERE low.id = 1 AND p.id = 1') AS plan \gset
BEGIN;
SELECT rows_of(:'plan');
SELECT relation::regclass::text COLLATE "C", mode FROM pg_locks
WHERE pid = pg_backend_pid() AND relation::regclass::text IN ('low', 'p', 'p1', 't', 't_pkey')
ORDER BY 1;
COMMIT;

-- Only a plain SELECT runs.
SELECT failure('SELECT * FROM shared_cte_execute($1) AS (id int)', shared_cte_export(query))
FROM unnest(ARRAY['DELETE FROM t RETURNING id',
                  'WITH d AS (DELETE FROM t) SELECT 1',
                  'SELECT id FROM t FOR SHARE',
                  'SELECT (SELECT id FROM t LIMIT 1 FOR UPDATE)']) query;

-- Only a superuser may run or split one.
CREATE ROLE regress_replayer;
GRANT ALL ON FUNCTION shared_cte_execute(bytea), shared_cte_split TO regress_replayer;
SET ROLE regress_replayer;
SELECT * FROM shared_cte_execute(:'plan') AS (v text);
SELECT * FROM shared_cte_execute(:'plan', :'plan') AS (v text);
SELECT * FROM shared_cte_execute_using(:'plan', '{}') AS (v text);
SELECT * FROM shared_cte_split(:'plan', 2);
RESET ROLE;
DROP OWNED BY regress_replayer;
DROP ROLE regress_replayer;

SET client_min_messages = warning;
DROP SCHEMA export_replay CASCADE;
