-- A recursion whose readers want only its shortest or cheapest rows searches for those.
\set test graph_routes
\i test/prologue.sql

-- Roads between the nine towns of a square, in both directions.
CREATE TABLE town (id int PRIMARY KEY, name text NOT NULL);
INSERT INTO town SELECT i, 'town ' || i FROM generate_series(1, 9) i;
CREATE TABLE road (a int, b int, km int NOT NULL CHECK (km >= 0), toll numeric, hours float8);
INSERT INTO road
SELECT i, j, 1 + i * j % 7, (i + j) % 4 * 0.25, 0.1 * (1 + i * j % 5)
FROM generate_series(1, 9) i, generate_series(1, 9) j WHERE j = i + 3 OR (j = i + 1 AND i % 3 > 0);
CREATE VIEW way AS SELECT * FROM road UNION ALL SELECT b, a, km, toll, hours FROM road;
ANALYZE town, road;

-- Shows the outcome, the rows that c makes (79 on stock), and the rules that it goes by.
CREATE FUNCTION rules(query text) RETURNS text LANGUAGE sql AS $$
    SELECT string_agg(reason, ', ' ORDER BY reason COLLATE "C") FROM decisions(query)
    WHERE reason ~ '^(first_visit|beaten|answer|not_only|unknown_weights|search_or)'
$$;
CALL observe($$rows_produced(query)$$, $$rules(query)$$);

CREATE FUNCTION routes(weight text DEFAULT 'km', test text DEFAULT 'b <> ALL (path)',
                       anchor text DEFAULT NULL, edges text DEFAULT 'way')
RETURNS text LANGUAGE sql AS $$
    SELECT format('WITH RECURSIVE c (at, depth, cost, path) AS (%s UNION ALL
                   SELECT b, depth + 1, cost + %s, path || b FROM c JOIN %s ON a = at WHERE %s) ',
                  coalesce(anchor, format('SELECT 1, 0, 0 * %s, ARRAY[1] FROM road WHERE a = 1 AND b = 2', weight)),
                  weight, edges, test)
$$;
\set cheapest 'SELECT path, cost FROM c WHERE at = 9 ORDER BY cost, path LIMIT 1'
SELECT try(routes() || 'SELECT count(*) FROM c');

-- The least depth, however it is asked for.
SELECT try(routes() || 'SELECT path FROM c WHERE at = 5 ORDER BY depth, path LIMIT 1');
SELECT try(routes() || 'SELECT path, cardinality(path) - 1 AS n FROM c WHERE at = 5 ORDER BY n, path DESC LIMIT 1');
SELECT try(routes() || 'SELECT path FROM c WHERE at = 5 ORDER BY depth FETCH FIRST ROW WITH TIES');
SELECT try(routes() || 'SELECT path FROM c WHERE at = 5 ORDER BY depth, path LIMIT 2 OFFSET 1');
SELECT try(routes() || $$SELECT path FROM c JOIN town ON id = at WHERE name = 'town 5' ORDER BY depth, path LIMIT 1$$);
SELECT try(routes() || 'SELECT path FROM c WHERE at = 5 AND depth = (SELECT min(depth) FROM c WHERE at = 5)');
SELECT try(routes() || 'SELECT path FROM c WHERE depth = (SELECT min(depth) FROM c WHERE at = 5)');
SELECT try(routes() || ', d AS (SELECT * FROM c WHERE at = 5) SELECT path FROM d WHERE depth = (SELECT min(depth) FROM d)');
SELECT try(routes() || ', m AS (SELECT min(depth) AS n FROM c WHERE at = 5) SELECT path FROM m JOIN c ON depth = n WHERE at = 5');
SELECT try(routes() || 'SELECT DISTINCT depth, path FROM c WHERE at = 5 ORDER BY depth, path LIMIT 1');
SELECT try(routes() || 'SELECT path FROM c WHERE 6 = ANY (path) AND at = 2 ORDER BY depth, path LIMIT 1');

-- For that the term may be anything.
SELECT try($$WITH RECURSIVE c (at, depth, path) AS (
    SELECT 1, 0, '1' UNION ALL
    SELECT CASE WHEN a = at THEN b ELSE a END, depth + 1, path || '>' || a + b - at
    FROM c JOIN road ON at IN (a, b) WHERE path NOT LIKE '%' || a + b - at || '%')
    SELECT path FROM c WHERE at = 5 ORDER BY depth, path LIMIT 1$$);
SELECT try($$WITH RECURSIVE c (at, depth, rivals) AS (
    SELECT 1, 0, 0::bigint UNION ALL
    (WITH w AS (SELECT * FROM c WHERE depth < 6)
     SELECT b, depth + 1, count(*) OVER () FROM w JOIN road ON a = at UNION ALL
     SELECT a, depth + 2, rivals FROM w JOIN road ON b = at))
    SELECT depth, rivals FROM c WHERE at = 6 ORDER BY depth, rivals LIMIT 1$$);

-- These need the deeper rows too.
SELECT try(routes() || 'SELECT path FROM c WHERE at = 5 ORDER BY depth DESC, path LIMIT 1');
SELECT try(routes() || 'SELECT path FROM c WHERE at = 5 ORDER BY path DESC, depth LIMIT 1');
SELECT try(routes() || 'SELECT min(depth), count(*) FROM c WHERE at = 5');
SELECT try(routes() || 'SELECT count(*) FROM c WHERE depth > (SELECT min(depth) FROM c WHERE at = 5)');
SELECT try(routes() || 'SELECT sum((SELECT min(depth) FROM c WHERE at = id AND path[2] = 4)) FROM town');
SELECT try(routes() || 'SELECT name, path FROM town LEFT JOIN c ON at = id AND depth > 6 ORDER BY depth, 1, 2 LIMIT 40');

-- The least cost, to one node or to each.  Ties are kept if they can show.
SELECT try(routes() || :'cheapest');
SELECT try(routes() || 'SELECT sum(m) FROM (SELECT min(cost) AS m FROM c GROUP BY at) s');
SELECT try(routes() || 'SELECT DISTINCT ON (at) at, path FROM c ORDER BY at, cost, path');
SELECT try(routes() || 'SELECT path FROM c WHERE cost = (SELECT min(cost) FROM c x WHERE x.at = c.at)');
SELECT try(routes() || 'SELECT path FROM c JOIN (SELECT at, min(cost) AS cost FROM c GROUP BY at) m USING (at, cost)');
SELECT try(routes() || 'SELECT path FROM (SELECT *, rank() OVER (PARTITION BY at ORDER BY cost) FROM c) s WHERE rank = 1');
SELECT try(routes() || 'SELECT path FROM (SELECT *, min(cost) OVER (PARTITION BY at) FROM c) s WHERE cost = min');
SELECT try(routes() || 'SELECT path FROM c WHERE (at, cost) IN (SELECT at, min(cost) FROM c GROUP BY at)');
SELECT try(routes() || 'SELECT DISTINCT at FROM c WHERE cost < 9');
SELECT try(routes(anchor => $$SELECT 1, 0, 0, '{1}'::int[]$$) || :'cheapest');
SELECT try(routes(anchor => 'SELECT b, 1, km, ARRAY[a, b] FROM way JOIN (SELECT min(id) FROM town) s ON a = min') || :'cheapest');
SELECT try(replace(routes(anchor => 'SELECT b, 1, km, ARRAY[a] FROM way WHERE a = 1'), 'path || b', 'path || a') || :'cheapest');
SELECT try(routes('km * 0') || 'SELECT path FROM c WHERE at = 9 ORDER BY cost, path DESC LIMIT 1');
SELECT try(routes(test => 'depth < 6') || :'cheapest');
SELECT try(routes(test => 'array_position(path, b) IS NULL AND cost + km <= 30') || :'cheapest');
SELECT try(routes(test => 'NOT path @> ARRAY[b]', anchor => 'SELECT id, 0, id, ARRAY[id] FROM town WHERE id < 3') || :'cheapest');
SELECT try(routes('toll') || :'cheapest');
SELECT try(routes('hours') || :'cheapest');
SELECT try(routes($$km * interval '1 minute'$$) || :'cheapest');

-- A dearer row may matter to the reader, or to a later step.
SELECT try(routes() || 'SELECT path FROM c WHERE at = 9 ORDER BY cost, path LIMIT 3');
SELECT try(routes() || 'SELECT path FROM c WHERE at = 9 AND cost > 20 ORDER BY cost, path LIMIT 1');
SELECT try(routes() || 'SELECT path FROM c WHERE cost = (SELECT min(cost) FROM c WHERE at = 9)');
SELECT try(routes() || 'SELECT path FROM c, (SELECT min(cost) AS m FROM c GROUP BY at) s WHERE cost = m');
SELECT try(routes() || 'SELECT path FROM (SELECT *, rank() OVER (PARTITION BY at ORDER BY cost) FROM c) s WHERE rank = 2');
SELECT try(routes() || 'SELECT path FROM c WHERE cost IN (SELECT min(cost) FROM c GROUP BY at)');
SELECT try(routes(test => 'b <> ALL (path) AND (b < 9 OR cost > 20)') || :'cheapest');
SELECT try(routes('km * depth', anchor => 'SELECT 1, 0, 0, ARRAY[1]') || :'cheapest');
SELECT try(routes(anchor => 'SELECT 1, 0, id, ARRAY[1, id] FROM town WHERE id IN (2, 4)') || :'cheapest');

-- The cheaper way to 2 leaves too few steps for the way on.
CREATE TABLE edge (a int, b int, w float8);
INSERT INTO edge VALUES (1, 2, 9), (1, 3, 1), (3, 2, 1), (2, 9, 1);
\set on_edges 'anchor => ''SELECT 1, 0, 0::float8, ARRAY[1]'', edges => ''edge'''
SELECT try(routes('w', 'depth < 2', :on_edges) || :'cheapest');

-- What constraints do not say about the weights is read from the table.
CALL observe($$facts(query, 'Recursion', 'Rows Removed by Search', 'Weights Checked')$$, $$rules(query)$$);
SELECT try(routes() || :'cheapest');
SELECT try(routes('toll') || :'cheapest');
SELECT try(routes('(km - 2)') || :'cheapest');

-- Only the dearer way to 3 can go on to 2, along the negative edge.
TRUNCATE edge;
INSERT INTO edge VALUES (1, 2, 1), (2, 3, 1), (1, 4, 5), (4, 3, 5), (3, 2, -20), (2, 9, 1);
SELECT try(routes('w', :on_edges) || :'cheapest');
UPDATE edge SET w = 20 WHERE w < 0;
SELECT try(routes('w', :on_edges) || :'cheapest');

-- The last edge makes a tie of the two ways to 5, which the path then settles.
TRUNCATE edge;
INSERT INTO edge VALUES (1, 3, 1), (3, 5, 1), (1, 2, 2), (2, 5, 2), (5, 9, 1);
SELECT try(routes('w', :on_edges) || :'cheapest');
UPDATE edge SET w = 1e20 WHERE b = 9;
SELECT try(routes('w', :on_edges) || :'cheapest');
UPDATE edge SET w = 'Infinity' WHERE b = 9;
SELECT try(routes('w', :on_edges) || :'cheapest');
UPDATE edge SET w = NULL WHERE b = 9;
SELECT try(routes('w', :on_edges) || :'cheapest');

-- CYCLE is a path test, in either form, and so is the mark that people compute by hand.
CALL observe($$rows_produced(query)$$, $$rules(query)$$);
\set walk 'WITH RECURSIVE c (at, name, depth, cost) AS (SELECT id, name, 0, 0 FROM town WHERE id < 3 UNION ALL SELECT id, town.name, depth + 1, cost + km FROM c JOIN way ON a = at JOIN town ON id = b) '
\set cycle :walk 'CYCLE at SET again USING path '
SELECT try(:'cycle' || 'SELECT DISTINCT name FROM c WHERE NOT again');
SELECT try(:'cycle' || 'SELECT name, min(depth) FROM c GROUP BY name');
SELECT try(:'cycle' || 'SELECT path FROM c WHERE at = 9 AND NOT again ORDER BY cost, path LIMIT 1');
SELECT try(:'walk' || $$SEARCH BREADTH FIRST BY at SET turn CYCLE at SET again TO 'y' DEFAULT 'n' USING path
                        SELECT DISTINCT at FROM c WHERE again = 'n'$$);
SELECT try($$WITH RECURSIVE c (at, again, path) AS (
    SELECT 1, false, ARRAY[1] UNION ALL
    SELECT b, b = ANY (path), path || b FROM c JOIN way ON a = at WHERE NOT again)
    SELECT DISTINCT 10 / at FROM c WHERE NOT again$$);
SELECT try($$WITH RECURSIVE c AS (SELECT a, b FROM way WHERE a = 1 UNION ALL SELECT w.a, w.b FROM c JOIN way w ON w.a = c.b)
    CYCLE a SET again USING path SELECT DISTINCT b FROM c WHERE again IS NOT TRUE$$);

-- Not for those who look for the cycles, or for what only some paths can end with.
SELECT try(:'cycle' || 'SELECT DISTINCT at FROM c WHERE again');
SELECT try($$WITH RECURSIVE c (at, came_from) AS (SELECT 1, 0 UNION ALL SELECT b, a FROM c JOIN way ON a = at)
    CYCLE at SET again USING path SELECT DISTINCT at, came_from FROM c WHERE NOT again$$);
SELECT try($$WITH RECURSIVE c (at, name) AS (
    SELECT id, 'start' FROM town WHERE id < 3 UNION ALL
    SELECT id, town.name FROM c JOIN way ON a = at JOIN town ON id = b)
    CYCLE at SET again USING path SELECT DISTINCT at, name FROM c WHERE NOT again$$);

-- A start stands for a later visit to its node only if no reader can tell them apart.
CREATE TABLE link (a numeric(4, 2), b numeric(4, 2));
INSERT INTO link VALUES (1, 3), (2, 3), (3, 1);
SELECT try($$WITH RECURSIVE c (at, again, path) AS (
    SELECT a, NULL::boolean, ARRAY[a::numeric] FROM link WHERE a < 3 UNION ALL
    SELECT b, b = ANY (path), path || b FROM c JOIN link ON a = at WHERE again IS NOT TRUE)
    SELECT DISTINCT at FROM c WHERE NOT again$$);
SELECT try($$WITH RECURSIVE c (at, other, path) AS (
    SELECT a, b, ARRAY[a::numeric] FROM link WHERE a < 3 UNION ALL
    SELECT b, b, path || b FROM c JOIN link ON a = at WHERE b <> ALL (path))
    SELECT DISTINCT at, other FROM c$$);
SELECT try($$WITH RECURSIVE c (at, path) AS (
    SELECT id::numeric, ARRAY[id::numeric] FROM town WHERE id < 3 UNION ALL
    SELECT b, path || b FROM c JOIN link ON a = at WHERE b <> ALL (path))
    SELECT DISTINCT at::text FROM c$$);

-- Every row ties on a depth that is NULL, and is as cheap as itself.
SELECT same_as_stock(routes(anchor => 'SELECT 1, NULL::int, 0, ARRAY[1]')
    || 'SELECT path FROM c WHERE at = 5 ORDER BY depth, path DESC LIMIT 1');
SELECT try(routes() || 'SELECT count(*) FROM c WHERE cost = (SELECT c.cost FROM c x ORDER BY 1 LIMIT 1)');

-- A guard, and a side effect before a test of the rank, see the rows that lose.
CREATE FUNCTION within_reach(depth int) RETURNS int STABLE LANGUAGE plpgsql AS
$$ BEGIN IF depth > 6 THEN RAISE 'too far'; END IF; RETURN 1; END $$;
SELECT same_as_stock(routes('within_reach(depth)', anchor => 'SELECT 1, 0, 0, ARRAY[1]') || reader)
FROM unnest(ARRAY['SELECT path FROM c ORDER BY depth, path LIMIT 1', 'SELECT DISTINCT at FROM c']) reader;
SELECT same_as_stock(routes() || ', d AS (SELECT *, within_reach(depth) FROM c)
                                  SELECT path FROM d WHERE depth = (SELECT min(depth) FROM d)');
CREATE FUNCTION noted(value int) RETURNS boolean COST 0.5 LANGUAGE plpgsql AS
$$ BEGIN RETURN counted(value) >= 0; END $$;
SELECT calls_as_on_stock(routes() || 'SELECT path FROM (SELECT *, min(cost) OVER (PARTITION BY at) FROM c) s
                                      WHERE noted(depth) AND cost = min');

-- A search stops recording places while none is reached twice, and starts again in time.
CREATE TABLE comb AS
SELECT i / 2 AS a, i AS b, 1 AS w FROM generate_series(2, 1023) i
UNION ALL SELECT a, 1000 + a % 400 + 400 * (a / 1400 + 1), w FROM generate_series(512, 1023) a, generate_series(1, 2) w
UNION ALL SELECT a, a + 400, w FROM generate_series(1400, 3399) a, generate_series(1, 2) w;
CREATE INDEX ON comb (a);
ANALYZE comb;
SELECT same_as_stock(query), rules(query), rows_produced(query) < 8000
FROM (VALUES ('WITH RECURSIVE c (at, cost) AS (SELECT 1, 0 UNION ALL SELECT b, cost + w FROM c JOIN comb ON a = at)
               SELECT sum(least) FROM (SELECT min(cost) AS least FROM c GROUP BY at) s')) v (query);

-- Each run has an answer of its own, and a generic plan its own LIMIT.
SELECT same_as_stock('SELECT string_agg((' || routes(anchor => 'SELECT id, 0, 0, ARRAY[id]')
    || $$SELECT path::text FROM c WHERE at = 1 ORDER BY cost, path LIMIT 1), ' ' ORDER BY id) FROM town$$);
SET plan_cache_mode = force_generic_plan;
SELECT routes() || 'SELECT path FROM c WHERE at = $1 ORDER BY depth, path LIMIT $2' AS statement \gset
PREPARE nearest (int, int) AS :statement;
SELECT try('EXECUTE nearest (5, 1)') FROM (SELECT set_config('regress.observations', '{rows_produced(query)}', false)) s;
SELECT try('EXECUTE nearest (5, 3)');
SELECT try('EXECUTE nearest (5, NULL)');
RESET plan_cache_mode;

-- A side effect sees every row, and MATERIALIZED is a fence.
SELECT calls_as_on_stock(routes() || 'SELECT path FROM c WHERE counted(at) = 5 ORDER BY depth, path LIMIT 1');
SELECT calls_as_on_stock(routes('counted(km)') || 'SELECT path FROM c WHERE at = 5 ORDER BY depth, path LIMIT 1');
SELECT try(replace(routes(), 'AS (', 'AS MATERIALIZED (') || :'cheapest');

SET client_min_messages = warning;
DROP SCHEMA graph_routes CASCADE;
