-- A caller may stop before the last row, and need not tell the planner so.
\set test early_stops
\i test/prologue.sql
SET max_parallel_workers_per_gather = 0;

CREATE TABLE t (id int PRIMARY KEY, k int, d int, note text);
INSERT INTO t SELECT i, i % 2000, CASE WHEN i / 2000 = 17 THEN 0 ELSE 1 END, 'new' FROM generate_series(0, 59999) i;
CREATE INDEX ON t (k);
VACUUM ANALYZE t;

-- Stock follows the primary key, and so computes one row.  With the constant known, it
-- is cheaper to compute and sort all of them.
\set q 'WITH c AS (SELECT 3 AS n) SELECT 7 / d FROM t WHERE k < (SELECT n FROM c) ORDER BY id'
SELECT same_as_stock(:'q'), verdict(:'q', 'inlining');
SELECT format('CREATE FUNCTION by_into() RETURNS int LANGUAGE plpgsql AS %L',
              format('DECLARE r int; BEGIN %s INTO r; RETURN r; END', :'q')),
       format('CREATE FUNCTION by_sql() RETURNS int STABLE LANGUAGE sql AS %L', :'q'),
       format('CREATE FUNCTION by_loop() RETURNS int LANGUAGE plpgsql AS %L',
              format('DECLARE r int; BEGIN FOR r IN %s LOOP RETURN r; END LOOP; END', :'q')) \gexec
SELECT by_into(), by_sql(), by_loop() FROM generate_series(1, 2);
BEGIN;
DECLARE first CURSOR FOR :q;
FETCH first;
COMMIT;

-- A caller that wants all rows gets the faster plan.
SELECT string_agg(kind, ', ') FROM plan_nodes(:'q') WHERE kind ~ 'Sort|CTE';

-- A cursor that stock can update stays so.
CREATE VIEW odd AS SELECT id, k FROM t WHERE md5(note || id) LIKE '%abc%';
CREATE FUNCTION updates(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    rows refcursor;
    changed int;
BEGIN
    OPEN rows NO SCROLL FOR EXECUTE query;
    MOVE rows;
    UPDATE t SET note = note WHERE CURRENT OF rows RETURNING id INTO changed;
    RETURN changed;
END $$;
SELECT updates(q), applied(q) ~ 'inlining|reuse' FROM unnest(ARRAY[
    'WITH c AS (SELECT 3 AS n) SELECT id FROM t WHERE k < (SELECT n FROM c) ORDER BY id',
    'SELECT * FROM odd WHERE k > (SELECT avg(k) FROM odd)']) q;

-- Within a step, another join method would reach the failing row first.
SET shared_cte.debug_ignore_costs = on;
SET random_page_cost = 400;
CREATE TABLE link (id int, parent int, d int);
INSERT INTO link VALUES (10, 2, 1), (11, 1, 0);
INSERT INTO link SELECT i, i + 9000, 1 FROM generate_series(100, 3000) i;
CREATE INDEX ON link (parent);
ANALYZE link;
CREATE FUNCTION walk(value text, reader text) RETURNS text LANGUAGE sql AS $$
    SELECT format('WITH RECURSIVE c (id, x) AS (VALUES (1, 0), (2, 0) UNION ALL
                       SELECT l.id, %s FROM c JOIN link l ON l.parent = c.id) %s', value, reader)
$$;
SELECT tried(walk('1 / d', 'SELECT max(id) FROM (TABLE c LIMIT 3) l'), 'index_probed'),
       tried(walk('d', 'SELECT EXISTS (SELECT FROM c WHERE id > 2 AND 1 / x = 1)'), 'index_probed'),
       tried(walk('x + 1', 'SELECT count(*) FROM (TABLE c LIMIT 3) l'), 'index_probed'),
       tried(walk('1 / (d + 1)', 'TABLE c'), 'index_probed');
RESET random_page_cost;

-- A reader that never starts reads nothing for the others.
CREATE FUNCTION beside(reader text) RETURNS text LANGUAGE sql AS $$
    SELECT tried(format('WITH c AS (TABLE link), r AS MATERIALIZED (SELECT id, 1 / (id + 1) AS x FROM link)
                         SELECT count(x) FROM c a, c b, r WHERE a.id = 10 AND b.id = a.id AND r.id = a.id
                         UNION ALL (%s)', reader), '^(inlining|estimates)')
$$;
SELECT reader, beside(reader) FROM unnest(ARRAY[
    'SELECT count(*) FROM r WHERE id = 10',
    'SELECT count(*) FROM r LIMIT 0',
    'SELECT count(*) FROM r WHERE id = 10 AND id = 11',
    $$SELECT count(*) FROM (SELECT 'a' AS arm FROM r UNION ALL SELECT 'b') u WHERE arm = 'b'$$]) reader;

SET client_min_messages = warning;
DROP SCHEMA early_stops CASCADE;
