-- A reader whose arrays are probed looks up its rows by their elements.
\set test element_lookup
\i test/prologue.sql
CALL keep_stock_plans();
SET shared_cte.enable_memoize = off;

-- Arrays are null, empty or nested, and have null and repeated elements.
CREATE TABLE doc AS
SELECT g AS id, g % 2 AS shelf,
       CASE g % 20 WHEN 0 THEN NULL WHEN 1 THEN '{}' WHEN 2 THEN '{NULL}' WHEN 3 THEN ARRAY[g, g]
                   ELSE ARRAY[g / 2, nullif(g % 97, 5), g] END AS tags,
       CASE WHEN g % 3 > 0 THEN ARRAY[g + 1] END AS more, ARRAY[[g], [g + 2]] AS grid,
       concat('w', g, ',w', g / 3) AS words
FROM generate_series(1, 300) g;
ANALYZE doc;

CREATE FUNCTION probe(condition text) RETURNS text LANGUAGE sql AS $$
    SELECT same_as_stock(q) || ' | ' || coalesce(facts(q, 'Reader', 'Range Lookups'), '-')
    FROM format('WITH c AS MATERIALIZED (TABLE doc)
                 SELECT sum(hashtext(ARRAY(SELECT id FROM c WHERE %s)::text) %% 1000) FROM doc t WHERE id <= 120', condition) q
$$;

-- Each row comes once, and in the CTE's order.
SELECT probe(condition) FROM (VALUES
    ('c.tags && t.tags'), ('c.tags @> t.tags'), ('c.tags <@ t.tags'), ('t.tags @> c.tags'),
    ('t.id = ANY (c.tags)'), ('t.id::int8 = ANY (c.grid)'), ('c.shelf = t.shelf AND c.tags && t.grid'),
    ('c.id <> t.id AND c.tags || c.more && (t.tags || t.id)'),
    ('(c.id || c.tags) @> t.more'),
    ('string_to_array(c.words, '','') && string_to_array(t.words, '','')'),
    ('c.id = t.id OR c.more && t.tags')) v (condition);

-- No index serves these.
SELECT probe(condition) FROM (VALUES
    ('t.id = ALL (c.tags)'), ('t.id < ANY (c.more)'), ('NOT c.tags && t.tags'),
    ('c.id > t.id AND ARRAY[1 / (c.id - 1)] && t.tags')) v (condition);

-- A recursion's join looks them up too.
SELECT same_as_stock(q), facts(q, 'Reader', 'Range Lookups')
FROM concat('WITH RECURSIVE c AS MATERIALIZED (TABLE doc), r AS (
                 SELECT id, grid FROM doc WHERE id = 1 UNION SELECT c.id, c.grid FROM r JOIN c ON c.grid && r.grid)
             SELECT count(*) FROM r') q;

-- An index that outgrows its memory spills, and still serves every pass.
SET work_mem = '64kB';
SET shared_cte.debug_ignore_costs = on;
SET shared_cte.enable_running = off;
CREATE TABLE long AS SELECT g AS id, md5(g::text) AS lo, md5(g::text) || 'z' AS hi, ARRAY[g, -g] AS tags FROM generate_series(1, 6000) g;
ANALYZE long;
SELECT same_as_stock(q), node -> 'Range Lookups', (node -> 'Range Index Disk')::int > 0
FROM unnest(ARRAY['t.id = ANY (c.tags)', 'md5(t.id::text) BETWEEN c.lo AND c.hi', 'c.hi >= md5(t.id::text) AND c.lo <= md5(t.id::text)']) condition,
     format('WITH c AS MATERIALIZED (TABLE long) SELECT sum((SELECT sum(id) FROM c WHERE %s)) FROM doc t WHERE id <= 20', condition) q,
     plan_nodes(q, true) WHERE kind = 'SharedCteReader';
