-- An order that the statement spells out survives wherever stock's plan keeps it.
\set test written_order
\i test/prologue.sql
SET shared_cte.debug_ignore_costs = on;
SET max_parallel_workers_per_gather = 0;

CREATE TABLE node (id int PRIMARY KEY, parent int, weight int);
INSERT INTO node SELECT i, nullif(i / 3, 0), i * 37 % 101 FROM generate_series(1, 5000) i;
CREATE INDEX ON node (parent);
CREATE TABLE ranking (place serial, id int);
ANALYZE node;

-- Does the query give stock's rows in stock's order, and is it rewritten?
CREATE FUNCTION ordered(query text) RETURNS text LANGUAGE sql AS $$
    SELECT CASE WHEN outcome(query, true) = outcome(query, false) THEN 'same' ELSE 'DIFFERENT' END ||
           CASE WHEN applied(query) ~ 'pushdown|pruning|inlining|estimates' THEN ', rewritten' ELSE ', left alone' END
$$;
CREATE FUNCTION sorted(reader text) RETURNS text LANGUAGE sql AS $$
    SELECT ordered('WITH c AS (SELECT *, id % 7 AS unread FROM node ORDER BY weight DESC, id),
                         few AS NOT MATERIALIZED (SELECT id, parent FROM c WHERE parent IN (5, 6, 7) AND id > (SELECT min(id) FROM c WHERE parent = 5)) ' || reader)
$$;

-- Another plan could lose the order in a join or a grouping, and these would show it.
SELECT reader, sorted(reader) FROM unnest(ARRAY[
    'SELECT array_agg(id) FROM few GROUP BY parent ORDER BY parent',
    'SELECT id FROM few JOIN node USING (id)',
    'SELECT id FROM few WHERE id IN (SELECT parent FROM node)',
    'SELECT DISTINCT parent FROM few',
    'SELECT string_agg(id::text, '' '') FROM few JOIN node USING (id)',
    'SELECT id, row_number() OVER () FROM few JOIN node USING (id) ORDER BY id',
    'SELECT id, lag(id) OVER (PARTITION BY parent) FROM few ORDER BY id',
    'SELECT ARRAY(SELECT id FROM few JOIN node USING (id))',
    'SELECT * FROM (SELECT id FROM few JOIN node USING (id) LIMIT 2) l ORDER BY id']) reader;
SELECT applied('WITH c AS MATERIALIZED (SELECT id FROM node ORDER BY weight, id LIMIT 500)
                INSERT INTO ranking (id) SELECT id FROM c JOIN node USING (id)');

-- Every plan keeps it for these, or nobody could tell.
SELECT reader, sorted(reader) FROM unnest(ARRAY[
    'SELECT id FROM few',
    'SELECT array_agg(id) FROM few',
    'SELECT id FROM few UNION ALL SELECT parent FROM few',
    'SELECT id FROM few JOIN node USING (id) ORDER BY id',
    'SELECT array_agg(id ORDER BY id) FROM few GROUP BY parent ORDER BY parent',
    'SELECT count(*), sum(id) FROM few JOIN node USING (id)']) reader;

-- A breadcrumb keeps its direction.  Where no aggregate shows it, the join adapts.
\set up 'WITH RECURSIVE c AS (SELECT id, parent FROM node WHERE id = 4999 UNION ALL SELECT n.id, n.parent FROM c JOIN node n ON n.id = c.parent) '
SET random_page_cost = 40;
SELECT same_as_stock(q), verdict(q, 'recursion') ~ 'no: written_order'
FROM unnest(ARRAY[
    :'up' || $$SELECT string_agg(n.weight::text, '>') FROM c JOIN node n USING (id)$$,
    :'up' || $$SELECT string_agg(n.weight::text, '>' ORDER BY id) FROM c JOIN node n USING (id)$$]) q;
RESET random_page_cost;

-- A filter stays out of a recursion whose sorted rows are grouped.
\set paths 'WITH RECURSIVE c AS (SELECT id AS leaf, id, parent, 0 AS depth FROM node UNION ALL SELECT leaf, n.id, n.parent, depth + 1 FROM c JOIN node n ON n.id = c.parent) '
SELECT same_as_stock(q), verdict(q, 'recursion') ~ 'filters_pushed .*anchor'
FROM unnest(ARRAY[
    :'paths' || $$SELECT string_agg(id::text, '>') FROM (TABLE c ORDER BY depth DESC) s WHERE leaf BETWEEN 4998 AND 4999 GROUP BY leaf ORDER BY leaf LIMIT 1$$,
    :'paths' || $$SELECT string_agg(id::text, '>') FROM c WHERE leaf = 4999$$]) q;

-- What shows an open order is blamed, and not a volatile column on the way to it.
SELECT same_as_stock(q), verdict(q, 'inlining')
FROM unnest(ARRAY['(SELECT max(id) FROM node TABLESAMPLE SYSTEM (100))', 'random()']) volatile,
     format($$WITH c AS (TABLE node)
              SELECT length(string_agg((v < 0)::text, ''))
              FROM (SELECT %s AS v FROM c JOIN c d USING (parent) WHERE c.id = 7) s$$, volatile) q;

-- Workers do not mix the rows of a sorted arm with others.
SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SET shared_cte.enable_parallel = off;
SELECT verdict(format('WITH c AS (TABLE node) (SELECT * FROM (VALUES (2), (1)) v %s)
                       UNION ALL SELECT id FROM c UNION ALL SELECT weight FROM c', sort), 'inlining')
FROM unnest(ARRAY['ORDER BY 1', '']) sort;

SET client_min_messages = warning;
DROP SCHEMA written_order CASCADE;
