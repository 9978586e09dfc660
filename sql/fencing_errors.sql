-- An expensive column is computed once only for rows that stock computes it for.
\set test fencing_errors
\i test/prologue.sql
SET shared_cte.debug_ignore_costs = on;
SET shared_cte.enable_pushdown = off;

-- The last row is not JSON.
CREATE TABLE message AS
SELECT i AS id, i % 3 AS k, CASE WHEN i < 6 THEN format('{"a": %s, "l": [1]}', i) ELSE 'text' END AS body
FROM generate_series(1, 6) i;
CREATE TABLE known AS SELECT generate_series(1, 5) AS id;
ANALYZE message, known;

CREATE FUNCTION parsed(reader text, source text DEFAULT 'message') RETURNS text LANGUAGE sql AS $$
    SELECT tried(format('WITH c AS (SELECT *, body::jsonb AS doc FROM %s) %s', source, reader), 'column_computed_once')
$$;
\set both 'doc -> ''a'' AS a, doc -> ''l'' AS l'
\set good 'message WHERE id < 6'
SELECT parsed('SELECT ' || :'both' || ' FROM c WHERE id < 6');

-- Something further out spares the last row, or the column.
\set inner '(SELECT id, ' :both ' FROM c) s'
SELECT parsed('SELECT CASE WHEN id < 6 THEN a END, CASE WHEN id < 6 THEN l END FROM ' || :'inner');
SELECT parsed('SELECT a, l FROM ' || :'inner' || ' WHERE id < 6');
SELECT parsed('SELECT id, min(a::text), min(l::text) FROM ' || :'inner' || ' GROUP BY id HAVING id < 6');
SELECT parsed('SELECT id, min(doc ->> 0), max(doc ->> 1) FROM c GROUP BY id HAVING id < 6');
SELECT parsed('SELECT a, l FROM ' || :'inner' || ' LEFT JOIN known ON true', :'good');
SELECT parsed('SELECT EXISTS (SELECT doc -> 0, doc -> 1 FROM c)');
SELECT parsed('SELECT (SELECT min(doc ->> 0) || max(doc ->> 1) FROM c) FROM known WHERE id < 0');
SELECT parsed(', d AS NOT MATERIALIZED (SELECT id, ' || :'both' || ' FROM c WHERE id > 0)
               SELECT a, l FROM d UNION ALL SELECT a, l FROM d', :'good');
SELECT parsed(', d AS (SELECT id, ' || :'both' || ' FROM c) SELECT a, l FROM d WHERE id < 6');
SELECT parsed(', d AS NOT MATERIALIZED (SELECT id, ' || :'both' || ' FROM c)
               SELECT a, l, (SELECT count(*) FROM d WHERE id < 3) FROM d', :'good');
SELECT parsed('SELECT min(a::text), min(l::text) FROM ' || :'inner' || ' HAVING count(*) > 0', :'good');
SELECT parsed('SELECT ' || :'both' || ' FROM c LIMIT 5');
SELECT parsed('SELECT ' || :'both' || ', generate_series(id, 5) + 0 FROM c', :'good');
SELECT parsed($$SELECT doc -> 'l' FROM c WHERE id = 1 OR doc ->> 'a' > '1'$$, :'good');

-- Core replaces a call of a SQL function with its body.
CREATE FUNCTION field(id int, doc jsonb) RETURNS jsonb IMMUTABLE RETURN CASE WHEN id < 6 THEN doc -> 'a' END;
SELECT parsed('SELECT field(id, doc), field(id + 0, doc) FROM c');

-- A join removes the row, or calls a function only for the others.
SELECT parsed($$SELECT doc -> 'a', e FROM c, jsonb_array_elements(doc -> 'l') e$$, :'good');
SELECT parsed($$SELECT doc -> 'a', e FROM c JOIN jsonb_array_elements(doc -> 'l') e ON id < 6$$);
SELECT parsed('SELECT ' || :'both' || ' FROM c, known WHERE c.id = known.id');
SELECT parsed('SELECT ' || :'both' || ' FROM c, unnest(ARRAY[]::int[])');
SELECT parsed($$SELECT CASE WHEN c.id < 6 THEN doc END, CASE WHEN c.id < 6 THEN doc END
                FROM c JOIN jsonb_array_elements(doc -> 'l') e ON id < 6$$, :'good');

-- Another column, too, would be computed for every row.
CREATE FUNCTION beside(value text, source text DEFAULT 'message') RETURNS text LANGUAGE sql AS $$
    SELECT tried(format('WITH c AS (SELECT k, md5(body) AS hash, %s AS v FROM %s)
                         SELECT hash, upper(hash), CASE WHEN k > 0 THEN v END FROM c', value, source),
                 'column_computed_once')
$$;
SELECT beside('id');
SELECT beside('6 / k');
SELECT beside('id IN (TABLE known)');
SELECT beside('md5(id::text)');
SELECT beside('ratio', '(SELECT *, 6 / k AS ratio FROM message) m');

-- Conditions would be tested in another order, and one may guard another.
SELECT parsed($$SELECT doc -> 'l' FROM c WHERE doc ->> 'a' > '0' AND doc ->> 'a' < '9'$$, :'good');
SELECT parsed($$SELECT doc -> 'l' FROM c WHERE doc ->> 'a' > '0' AND 6 / id > 0$$, :'good');
SELECT parsed($$SELECT doc -> 'l' FROM c WHERE doc ->> 'a' > '0'$$, :'good' || ' AND 6 / id > 0');
SELECT parsed($$SELECT doc -> 'l' FROM c WHERE doc ->> 'a' > '0' AND (doc ->> 'a')::int > length(doc::text) - 99$$, :'good');
SELECT parsed($$SELECT doc -> 'l' FROM c WHERE doc ->> 'a' > '0' AND doc ->> 'a' < doc ->> 'l'$$, :'good');

-- These readers cannot be divided in two.
SELECT parsed('SELECT ' || :'both' || ' FROM c WHERE counted(id) < 6');
SELECT parsed('SELECT ' || :'both' || ' FROM c WHERE id IN (TABLE known)');
SELECT verdict('WITH c AS (SELECT *, body::jsonb AS doc FROM message) SELECT ' || :'both' || ' FROM c WHERE id IN (TABLE known)',
               'inlining');
SELECT parsed('SELECT min(doc ->> 0), max(doc ->> 1) FROM c GROUP BY ROLLUP (k)', :'good');
SELECT parsed('SELECT ' || :'both' || ' FROM c JOIN known USING (id) FOR UPDATE OF known');
SELECT parsed($$UPDATE known SET id = length(doc ->> 'a') + length(doc ->> 'l') FROM c WHERE c.id = known.id RETURNING doc$$);

SET client_min_messages = warning;
DROP SCHEMA fencing_errors CASCADE;
