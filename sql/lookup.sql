-- A reader that is probed by equality looks its rows up.
\set test lookup
\i test/prologue.sql
CALL keep_stock_plans();
SET shared_cte.enable_caching = off;
SET shared_cte.enable_memoize = off;

CREATE TABLE sale AS
SELECT g AS id, nullif(g % 200, 0) AS shop, g % 7 AS day, 'shop ' || g % 200 AS label
FROM generate_series(1, 2000) g;
CREATE TABLE shop AS SELECT g AS id, g % 7 AS day, 'Shop ' || g AS label
FROM generate_series(0, 249) g UNION ALL SELECT NULL, NULL, NULL;
ANALYZE sale, shop;

-- Each form of probe gives stock's rows.  The first pass scans, and the rest look up.
CREATE FUNCTION probe(subquery text) RETURNS text LANGUAGE sql AS $$
    SELECT same_as_stock(q) || ' by ' ||
           coalesce(facts(q, 'Reader', 'Lookup Keys', 'Scans', 'Lookups'), 'stock')
    FROM format('WITH c AS MATERIALIZED (SELECT * FROM sale) SELECT sum(hashtext((%s)::text) %% 100) FROM shop s',
                subquery) q
$$;
SELECT probe('SELECT sum(id) FROM c WHERE c.shop = s.id');
SELECT probe('SELECT sum(id) FROM c WHERE s.day = c.day AND s.id = c.shop');
SELECT probe('SELECT sum(id) FROM c WHERE c.label = lower(s.label)');
SELECT probe('SELECT sum(id) FROM c WHERE c.id % 300 = s.id');
SELECT probe('SELECT sum(id) FROM c WHERE c.shop = s.id::bigint');
SELECT probe('SELECT sum(id) FROM c WHERE c.shop::numeric = s.id * 1.00');
SELECT probe('SELECT sum(id) FROM c WHERE c.shop IS NOT DISTINCT FROM s.id');
SELECT probe('SELECT sum(id) FROM c WHERE c.day = s.day AND c.shop + 2 = s.id - 1');
SELECT probe('EXISTS (SELECT FROM c WHERE c.shop = s.id AND c.day > s.day)');
SELECT probe('SELECT n FROM LATERAL (SELECT count(*) n FROM c WHERE c.shop = s.id) l');

-- Matches come in the CTE's own order.
SELECT probe('ARRAY(SELECT id FROM c WHERE c.day = s.day)');

-- These are not keys.
SELECT probe('SELECT sum(id) FROM c WHERE c.shop + s.day = s.id');
SELECT probe('SELECT sum(id) FROM c WHERE c.shop::money = s.id::money');
SELECT probe($$SELECT sum(id) FROM c WHERE ARRAY[c.shop::money] = ARRAY[s.id::money]$$);

-- Readers with the same keys share an index, whatever their order or offsets.
\set with 'WITH c AS MATERIALIZED (SELECT * FROM sale) '
SELECT same_as_stock(q), facts(q, 'Producer', 'Index Builds')
FROM (VALUES ('a.shop = s.id AND a.day = s.day', 'b.day = s.day AND b.shop + 1 = s.id'),
             ('a.shop = s.id AND a.day < 6', 'b.shop = s.id AND b.day > 0'),
             ('a.shop = s.id', 'b.id = s.id')) v (a, b),
     format(:'with' || 'SELECT sum((SELECT count(*) FROM c a WHERE %s) + (SELECT count(*) FROM c b WHERE %s)) FROM shop s', a, b) q;

-- A single probe builds nothing.
\set q 'SELECT (SELECT count(*) FROM c WHERE c.shop = g) FROM generate_series(5, 5) g'
SELECT same_as_stock(:'with' || :'q'), facts(:'with' || :'q', 'Producer', 'Index Builds');

-- With few keys and a strict filter, a reader indexes only the rows that pass it.
\set q 'SELECT sum((SELECT count(*) FROM c WHERE c.day = s.day AND c.shop < 3)) FROM shop s'
SELECT same_as_stock(:'with' || :'q'), facts(:'with' || :'q', 'Producer', 'Index Builds'),
       facts(:'with' || :'q', 'Reader', 'Rows Removed by Filter')::numeric < 100;

-- An endless recursion can be probed, and is computed no further than on stock.
\set q 'WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT counted(n) + 1 FROM r) SELECT sum((SELECT n FROM r WHERE n = g * 3 LIMIT 1)) FROM generate_series(1, 200) g'
SELECT same_as_stock(:'q'), calls_as_on_stock(:'q'), facts(:'q', 'Producer', 'Index Builds');

-- IN and NOT IN look up their value if core expects too many rows to hash.  Without
-- a match they give NULL if the subquery has a NULL, or if the value is NULL and
-- the subquery has rows.
SET work_mem = '64kB';
SET hash_mem_multiplier = 1;
SELECT same_as_stock(q), facts(q, 'Lookup', 'Producer Executions', 'Lookup Keys')
FROM unnest(ARRAY['shop', 'id', 'id WHERE id + 0 <> id OR day >= 0 AND id + 1 < id OR id + 0 <> id']) s,
     format(:'with' || 'SELECT count(*) FILTER (WHERE x), count(*) FILTER (WHERE NOT x) FROM (SELECT s.id NOT IN (SELECT %s FROM c, generate_series(1, 2) %s) x FROM shop s OFFSET 0) s',
            split_part(s, ' ', 1), substring(s, 'WHERE.*')) q;
SELECT calls_as_on_stock(q), facts(q, 'Lookup', 'Lookup Keys') IS NOT NULL
FROM unnest(ARRAY['s.id IN (SELECT counted(id) FROM c, generate_series(1, 2))',
                  'counted(s.id) IN (SELECT id FROM c, generate_series(1, 2))']) t,
     format(:'with' || 'SELECT %s FROM shop s WHERE s.id BETWEEN 1 AND 50', t) q;
\set many 'WITH c AS MATERIALIZED (SELECT generate_series(1, 5000) AS id) '
SELECT calls_as_on_stock(:'many' || 'SELECT g IN (SELECT counted(id) FROM c) FROM generate_series(1, 3) g');

-- An index condition has a copy of the test that is all its own.
CREATE INDEX shop_id ON shop (id);
SET enable_seqscan = off;
\set q 'SELECT sum((SELECT day FROM shop WHERE id = CASE WHEN g IN (TABLE c) THEN 1 ELSE 2 END)) FROM generate_series(4990, 5010) g'
SELECT same_as_stock(:'many' || :'q'), applied(:'many' || :'q') ~ 'lookup';
RESET enable_seqscan;
DROP INDEX shop_id;
RESET work_mem;

-- A nested loop that filters looks up instead, with every type of join.
SET enable_hashjoin = off;
SET enable_mergejoin = off;
SELECT same_as_stock(q), sum((node ->> 'Lookups')::int) > 100 AS looks_up
FROM (VALUES ('JOIN c ON c.shop = s.id'),
             ('LEFT JOIN c ON c.shop = s.id AND c.day > s.day'),
             ('LEFT JOIN c ON c.shop = s.id AND s.day = 3 WHERE coalesce(c.day, 0) < 2'),
             ('WHERE EXISTS (SELECT FROM c WHERE c.shop = s.id)'),
             ('WHERE NOT EXISTS (SELECT FROM c WHERE c.shop = s.id)'),
             ('LEFT JOIN (SELECT shop, max(id) FROM c GROUP BY 1) m ON m.shop = s.id WHERE coalesce(max, 0) < 1900')) v (j),
     format(:'with' || 'SELECT count(*), sum(s.id) FROM shop s %s', j) q, plan_nodes(q, true)
GROUP BY j, q ORDER BY j COLLATE "C";

-- A key may span two inputs.
\set q 'WITH c AS (SELECT * FROM sale WHERE id <= 60) SELECT count(*) FROM c a CROSS JOIN c b LEFT JOIN c d ON d.id = a.id + b.id'
SELECT same_as_stock(:'q'), facts(:'q', 'Reader', 'Lookup Keys');

-- The CTE may be on the outer side, or inlined by core.
\set q 'WITH c AS MATERIALIZED (SELECT * FROM shop) SELECT count(sale.id) FROM c LEFT JOIN sale ON sale.shop = c.id'
SELECT same_as_stock(:'q'), facts(:'q', 'Lookup', 'Lookup Keys', 'Producer Executions');
\set q 'WITH c AS (SELECT shop, count(*) FROM sale GROUP BY 1) SELECT sum(count) FROM shop s LEFT JOIN c ON c.shop = s.id'
SELECT same_as_stock(:'q'), facts(:'q', 'Lookup', 'Producer Executions');

-- Where stock expects one pass, little is stored until there is a second.
SET enable_material = off;
SELECT same_as_stock(q), facts(q, 'Lookup', 'Producer Executions'),
       facts(q, 'Lookup', 'Spool Memory')::int < 50 AS stores_little
FROM unnest(ARRAY[1, 100]) n,
     format('WITH c AS MATERIALIZED (SELECT * FROM shop LIMIT %s) SELECT count(sale.label) FROM c LEFT JOIN sale ON sale.shop = c.id', n) q;

-- The inner side is spooled again when an outer query's value changes.
\set q 'WITH c AS MATERIALIZED (SELECT * FROM shop) SELECT (SELECT sum(t.id) FROM c LEFT JOIN (SELECT * FROM sale WHERE day = g OFFSET 0) t ON t.shop = c.id) FROM generate_series(1, 3) g'
SELECT same_as_stock(:'q'), facts(:'q', 'Lookup', 'Index Builds');

-- An inner side with side effects runs for each outer row.
\set q 'WITH c AS MATERIALIZED (SELECT * FROM shop LIMIT 20) SELECT count(t.id) FROM c LEFT JOIN (SELECT counted(id) AS id FROM shop) t ON t.id = c.id'
SELECT calls_as_on_stock(:'q'), applied(:'q') IS NULL;
RESET enable_material;

-- The plan's cost falls with the work.
CREATE FUNCTION cost(query text, enabled boolean) RETURNS float8 LANGUAGE sql AS $$
    SELECT set_config('shared_cte.enable_lookup', enabled::text, true);
    SELECT (node ->> 'Total Cost')::float8 FROM plan_nodes(query) LIMIT 1
$$;
SELECT cost(:'with' || q, true) < cost(:'with' || q, false) / 10
FROM (VALUES ('SELECT (SELECT count(*) FROM c WHERE c.shop = s.id) FROM shop s'),
             ('SELECT c.id FROM shop s LEFT JOIN c ON c.shop = s.id')) v (q);

-- But not below that of a CTE which is declared where it is looked up.
SELECT cost('SELECT (WITH c AS MATERIALIZED (SELECT * FROM sale) SELECT id FROM c WHERE id = s.id) FROM shop s', true)
       > cost('SELECT * FROM sale', true);

SET client_min_messages = warning;
DROP SCHEMA lookup CASCADE;
