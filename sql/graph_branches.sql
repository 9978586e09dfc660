-- A recursion whose readers name a few nodes walks only to those.
\set test graph_branches
\i test/prologue.sql

-- Three trees, in which each node has three children.
CREATE TABLE node (id int PRIMARY KEY, parent int, name text NOT NULL);
INSERT INTO node SELECT i, nullif((i - 1) / 3, 0), 'node ' || i FROM generate_series(1, 3000) i;
CREATE INDEX ON node (parent);
CREATE INDEX ON node (name);
CREATE TABLE wish (id bigint, urgent boolean);
INSERT INTO wish VALUES (2000, true), (2999, true), (NULL, true), (9999, true), (77, false);
ANALYZE node, wish;
CREATE VIEW tree AS
WITH RECURSIVE c (id, depth, path) AS (
    SELECT id, 0, ARRAY[id] FROM node WHERE parent IS NULL
    UNION ALL
    SELECT n.id, depth + 1, path || n.id FROM c JOIN node n ON n.parent = c.id)
SELECT * FROM c;

-- Shows the outcome, whether c made under a tenth of its rows, and the ancestors found.
CALL observe($$rows_produced(query) < 300$$, $$facts(query, 'Recursion', 'Branch Nodes')$$);
SELECT try('SELECT path FROM tree WHERE id = 2000');
SELECT try('SELECT path FROM tree WHERE id IN (2000, 2001, NULL) OR id = 5000000000');
SELECT try($$SELECT path FROM tree WHERE id = (SELECT id FROM node WHERE name = 'node 2000')$$);
SELECT try($$SELECT name, path FROM tree JOIN node USING (id) WHERE name = 'node 2000'$$);
SELECT try('SELECT w.id, path FROM wish w LEFT JOIN tree USING (id) WHERE urgent');
SELECT try('SELECT path FROM tree WHERE id IN (SELECT id FROM wish)');
SELECT try('SELECT id FROM wish w WHERE NOT EXISTS (SELECT FROM tree WHERE id = w.id)');
SELECT try('SELECT (SELECT path FROM tree WHERE id = w.id) FROM wish w WHERE urgent');
SELECT try('SELECT path FROM wish w, LATERAL (SELECT path FROM tree WHERE id = w.id LIMIT 1) l');
SELECT try('WITH w AS MATERIALIZED (TABLE wish) SELECT path FROM w JOIN tree USING (id)');
SELECT try('WITH d AS (TABLE tree) SELECT x.path, y.depth FROM d x, d y WHERE x.id = 2000 AND y.id = 77');
SET plan_cache_mode = force_generic_plan;
PREPARE paths (int[]) AS SELECT path FROM tree WHERE id = ANY ($1);
SELECT try($$EXECUTE paths ('{2000}')$$);
SELECT try('EXECUTE paths (NULL)');

-- It gives way to the full walk if the nodes are many.
SELECT try(format('EXECUTE paths (%L)', array_agg(i))) FROM generate_series(1001, 3000) i;
RESET plan_cache_mode;

-- These readers want other rows as well.
SELECT try('SELECT count(*) FROM tree WHERE id = 2000 OR depth = 3');
SELECT try('SELECT count(urgent), count(*) FROM tree LEFT JOIN wish USING (id)');
SELECT try('SELECT count(*) FROM tree WHERE NOT EXISTS (SELECT FROM wish WHERE id = tree.id)');
SELECT try('SELECT n FROM (SELECT id, row_number() OVER (ORDER BY path) AS n FROM tree) s WHERE id = 2000');
SELECT try('WITH d AS (TABLE tree) SELECT path, (SELECT count(*) FROM d) FROM d WHERE id = 2000');

-- A key is not computed where stock would not compute it, or if a second time might differ.
SELECT try('SELECT path FROM tree WHERE depth < 0 AND id + 0 > 0 AND id = (SELECT id FROM wish)');
SELECT try('SELECT count(*) FROM tree JOIN (SELECT id FROM node LIMIT 2) s USING (id)');
SELECT calls_as_on_stock('SELECT path FROM (SELECT * FROM tree WHERE counted(depth) >= 0) t JOIN wish USING (id)');
SELECT calls_as_on_stock('SELECT path FROM tree JOIN wish USING (id) WHERE counted(wish.id::int) > 0');

-- Edges of their own, with several parents, a cycle and a node that is its own parent.
CREATE TABLE link (above varchar(20), below text, live boolean);
INSERT INTO link SELECT 'node ' || parent, name, true FROM node WHERE parent IS NOT NULL;
CREATE TABLE shortcut (LIKE link);
INSERT INTO shortcut VALUES ('node 5', 'node 666', true), ('node 6', 'node 666', false),
    ('node 2000', 'node 221', true), ('node 2000', 'node 2000', true), (NULL, 'node 2000', true);
CREATE INDEX ON link (above);
CREATE INDEX ON link (below);
ANALYZE link, shortcut;
\set graph 'WITH RECURSIVE e AS (TABLE link UNION ALL TABLE shortcut), c (name) AS (SELECT name FROM node WHERE parent IS NULL UNION ALL SELECT below FROM c JOIN e ON above = name AND live) CYCLE name SET again USING path SELECT path FROM c WHERE name = ''node 2000'''
SELECT try(:'graph'), verdict(:'graph', 'recursion') ~ 'no_way_up';
CREATE INDEX ON shortcut (below);
SELECT try(:'graph');

-- The executor does not read rows that a policy hides, or that are in a child table.
CREATE TABLE more_nodes () INHERITS (node);
INSERT INTO more_nodes VALUES (3001, 2000, 'child');
SELECT try('SELECT path FROM tree WHERE id = 3001');
DROP TABLE more_nodes;
CREATE ROLE regress_graph_reader;
GRANT USAGE ON SCHEMA graph_branches TO regress_graph_reader;
GRANT SELECT ON link, shortcut, node TO regress_graph_reader;
ALTER TABLE link ENABLE ROW LEVEL SECURITY;
CREATE POLICY not_that ON link USING (below <> 'node 221');
SET ROLE regress_graph_reader;
SELECT try(:'graph');
RESET ROLE;

SET client_min_messages = warning;
DROP SCHEMA graph_branches CASCADE;
DROP ROLE regress_graph_reader;
