-- A join whose keys pair each row with many looks up its rows by its other conditions.
\set test coarse_joins
\i test/prologue.sql
CALL keep_stock_plans();
SET enable_nestloop = off;

CREATE TABLE scan AS
SELECT g AS id, nullif(g % 3, 2) AS depot, nullif(g / 2, 9) AS code, ARRAY[g, g + 1, g] AS tags
FROM generate_series(1, 600) g ORDER BY hashint4(g);
CREATE TABLE parcel AS
SELECT g / 2 AS id, g % 2 AS depot, nullif(g / 2, 5) AS code, CASE WHEN g % 3 > 0 THEN g / (g % 3) END AS old
FROM generate_series(1, 900) g ORDER BY hashint4(g);
ANALYZE scan, parcel;

-- The outcome, and whether a hash join and a merge join changed over.
CREATE FUNCTION joined(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    q text := format('WITH RECURSIVE c AS MATERIALIZED (TABLE scan)
                      SELECT count(*), sum(hashtext(r::text) %% 1000) FROM (%s OFFSET 0) r', query);
    passes text := '';
    hashes boolean;
BEGIN
    FOREACH hashes IN ARRAY ARRAY[true, false] LOOP
        PERFORM set_config('enable_hashjoin', hashes::text, true), set_config('enable_mergejoin', (NOT hashes)::text, true);
        PERFORM same_as_stock(q);
        passes := passes || ' ' || coalesce(facts(q, 'Changeover', 'Indexed Passes'), '-');
    END LOOP;
    RETURN same_as_stock(q) || ' |' || passes;
END $$;

-- A pair that both arms find comes out once.
\set either 'c.depot = p.depot AND (c.code = p.code OR c.code = p.old)'
SELECT joined(format(query, :'either')) FROM (VALUES
    ('SELECT p.id, c.id FROM parcel p JOIN c ON %s'),
    ('SELECT p.id, c.id FROM parcel p LEFT JOIN c ON %s'),
    ('SELECT p.id, c.id FROM c LEFT JOIN parcel p ON %s'),
    ('SELECT p.id FROM parcel p LEFT JOIN c ON %s WHERE c.id IS NULL'),
    ('SELECT c.id FROM c WHERE NOT EXISTS (SELECT FROM parcel p WHERE %s)')) v (query);
SELECT joined('SELECT p.id, c.id FROM parcel p JOIN c ON c.depot = p.depot AND ' || condition) FROM (VALUES
    ('c.tags && ARRAY[p.code, p.old]'), ('p.code = ANY (c.tags)'), ('c.code IN (p.code, p.old)'),
    ('c.code >= p.code AND c.code <= p.id')) v (condition);

-- With fine keys, or a filter that most pairs pass, stock's join runs to its end.
SELECT joined('SELECT p.id, c.id FROM parcel p JOIN c ON c.code = p.id AND (c.id = p.code OR c.id = p.old)');
SELECT joined('SELECT p.id FROM parcel p JOIN c ON c.depot = p.depot AND (c.id / 500 = p.id / 500 OR c.code = p.old) WHERE p.id < 99');

-- Nothing is read ahead under a LIMIT, and nothing volatile runs twice.
SELECT joined('SELECT 1 / (c.id - 600) FROM parcel p JOIN c ON ' || :'either' || ' LIMIT 1') ~ '- -$';
SELECT calls_as_on_stock('WITH c AS MATERIALIZED (TABLE scan) SELECT counted(c.id) FROM parcel p JOIN c ON ' || :'either');

-- The outer side's order survives.
SET enable_mergejoin = off;
SELECT same_as_stock(q), facts(q, 'Changeover', 'Indexed Passes')
FROM concat('WITH c AS MATERIALIZED (TABLE scan) SELECT md5(string_agg(p.id::text, '','')) FROM (SELECT p.* FROM parcel p, generate_series(1, 3) ORDER BY id DESC) p
             LEFT JOIN c ON ', :'either') q;

-- A hash join meets the later of two matches first, and never tests the earlier.
CREATE TABLE twice AS SELECT g % 2 AS depot, g % 200 AS code, -1 AS old, (g > 200)::int AS n FROM generate_series(1, 400) g;
ANALYZE twice;
SELECT same_as_stock('WITH c AS MATERIALIZED (TABLE twice) SELECT count(*) FROM twice t WHERE NOT EXISTS (
    SELECT FROM c WHERE c.depot = t.depot AND (c.code = t.code OR c.old = t.code) AND t.old / c.n < 0)');

-- An initplan that is listed above the join runs neither for a row that is read ahead,
BEGIN;
DECLARE pairs CURSOR FOR WITH c AS MATERIALIZED (SELECT * FROM scan ORDER BY id)
SELECT a.id, CASE WHEN a.id > 9 THEN (SELECT id FROM parcel) END
FROM c a JOIN c b ON a.depot = b.depot AND (a.id = b.id OR a.id = b.code) OFFSET 1;
MOVE 1 IN pairs;
\echo :ROW_COUNT
COMMIT;

-- nor for one that is unmatched only since a right join was cut short.
SELECT same_as_stock('WITH c AS MATERIALIZED (TABLE scan)
    SELECT coalesce(c.id, (SELECT id FROM parcel)) FROM (SELECT * FROM scan WHERE depot = id % 3 LIMIT 200) s
    LEFT JOIN c ON c.depot = s.depot AND (c.id = s.id OR c.id = s.code) ORDER BY 1');

-- In a recursion the index lasts from step to step.
SELECT same_as_stock(q), facts(q, 'Changeover', 'Indexed Passes')::int > 100
FROM concat('WITH RECURSIVE c AS MATERIALIZED (TABLE scan), r (depot, a, b) AS (
                 VALUES (0, 3, 6) UNION SELECT c.depot, c.id + 3, -c.id FROM r JOIN c ON c.depot = r.depot AND (c.id = r.a OR c.id = r.b))
             SELECT count(*), sum(a) FROM r') q;

-- A hash join with batches is cut short too.
SET work_mem = '64kB';
CREATE TABLE wide AS SELECT g % 8 AS depot, g AS code, repeat('x', 100) AS pad FROM generate_series(1, 2000) g;
ANALYZE wide;
SELECT same_as_stock(q), facts(q, 'Changeover', 'Indexed Passes')
FROM concat('WITH c AS MATERIALIZED (TABLE wide) SELECT count(*), max(length(a.pad || b.pad))
             FROM c a JOIN c b ON a.depot = b.depot AND (a.code = b.code OR a.code = b.code % 64)') q;
