-- A CTE with one reader is not computed over and over.
\set test harmful_inlining
\i test/prologue.sql
SET shared_cte.enable_running = off;
SET max_parallel_workers_per_gather = 0;

CREATE TABLE customer (id int PRIMARY KEY, attributes jsonb);
INSERT INTO customer SELECT i, '{"kind": "shop", "state": "open"}' FROM generate_series(1, 20) i;
CREATE TABLE payment (id int, customer int, amount int);
INSERT INTO payment SELECT i, i % 100, i % 13 FROM generate_series(1, 20000) i;
ANALYZE customer, payment;

-- Where stock computes it for each outer row, that goes on until it has paid for a spool.
CREATE TABLE plan AS SELECT i AS customer, i % 7 || '%' AS pattern FROM generate_series(0, 99) i;
ANALYZE plan;
CALL observe($$applied(query)$$, $$scans(query, 'payment')$$);
\set total 'WITH total AS (SELECT customer, sum(amount) AS s FROM payment GROUP BY customer) '
\set by_key 'SELECT sum((SELECT s FROM total WHERE customer = n)) FROM generate_series(1, %s) n'
SELECT try(:'total' || format(:'by_key', 90));
SELECT try(:'total' || $$SELECT sum(best) FROM generate_series(1, 90) n,
    LATERAL (SELECT max(s + s) AS best FROM total WHERE customer < n) l$$);

-- A few rows cost what they do on stock, whatever their estimate.
SELECT try(:'total' || format(:'by_key', 90) || ' WHERE n + n < 7');

-- Its columns may have casts and arithmetic, and its reader a condition that may raise.
-- Calls for each row of a whole table are sure to come, so the first pays for the spool.
SELECT try($$WITH coded AS (SELECT l.customer::text AS who, (amount / 4)::text || l.pattern AS code
                           FROM payment p JOIN plan l USING (customer))
    SELECT length(string_agg(pattern, '')),
           sum((SELECT count(*) FROM coded WHERE who = o.customer::text AND code LIKE o.pattern))
    FROM plan o$$);

-- No group is computed that nobody asks for, if that may raise an error.
SELECT try($$WITH total AS (SELECT customer, sum(100 / customer) AS s FROM payment GROUP BY customer) $$
           || format(:'by_key', 90));
SET shared_cte.enable_caching = off;

-- An expensive column is computed once for each row.
CREATE TABLE message (id int, customer int, kind text, body text);
INSERT INTO message
SELECT i, i % 100, 'json', format('{"a": %s, "b": %s, "list": [1, 2, 3]}', i % 2, i)
FROM generate_series(1, 200) i;
CREATE TABLE mixed AS TABLE message UNION ALL VALUES (0, 0, 'text', 'not JSON');
ANALYZE message, mixed;

CREATE FUNCTION parse(body text) RETURNS jsonb LANGUAGE plpgsql IMMUTABLE COST 10000 AS $$
BEGIN
    PERFORM nextval('counted_calls');
    RETURN body;
END $$;

-- Compares with stock, and counts the calls of parse() with and without the extension.
CREATE FUNCTION parses(reader text, source text DEFAULT 'message') RETURNS SETOF text
LANGUAGE plpgsql AS $$
DECLARE
    query text := format('WITH parsed AS (SELECT *, parse(body) AS doc, 1 / id AS inverse FROM %s) %s',
                         source, reader);
    start bigint := nextval('counted_calls');
    ours bigint;
BEGIN
    EXECUTE query;
    ours := nextval('counted_calls') - start - 1;
    PERFORM outcome(query, false);
    RETURN NEXT format('%s calls, %s on stock', ours, nextval('counted_calls') - start - ours - 2);
    RETURN NEXT same_as_stock(query);
    RETURN QUERY SELECT verdict(query, 'inlining', NULL);
END $$;

SELECT parses($$SELECT doc -> 'a', doc -> 'b', doc -> 'c' FROM parsed$$);
SELECT parses($$SELECT doc -> 'b' FROM parsed WHERE doc ->> 'a' = '1' AND kind = 'json'$$, 'mixed');
SELECT parses($$SELECT doc ->> 'a', sum((doc ->> 'b')::int) FROM parsed GROUP BY 1 ORDER BY 2 DESC LIMIT 1$$);
SELECT parses($$SELECT doc -> 'b', item FROM parsed, jsonb_array_elements(doc -> 'list') item$$);
SELECT parses($$, fields AS (SELECT doc -> 'a' AS a, doc -> 'b' AS b FROM parsed) SELECT a, b FROM fields$$);

-- With a join, only for the rows that find a partner
SELECT parses($$SELECT c.id, doc -> 'a', doc -> 'b', (SELECT p.id + c.id)
                FROM parsed p JOIN customer c ON c.id = p.customer$$, 'mixed');
SELECT parses($$SELECT doc ->> 'a', c.id < 9, max(doc ->> 'b')
                FROM parsed p LEFT JOIN customer c ON c.id = p.customer GROUP BY 1, 2 HAVING count(c.id) > 1$$);

-- Parsing by a cast counts as expensive, although its cost says otherwise.
SET shared_cte.debug_ignore_costs = on;
SELECT verdict($$WITH parsed AS (SELECT body::jsonb AS doc FROM message) SELECT doc -> 'a', doc -> 'b' FROM parsed$$, 'inlining', NULL);
SELECT verdict($$WITH parsed AS (SELECT id + 1 AS next FROM message) SELECT next, next FROM parsed$$, 'inlining', NULL);

-- No row is parsed, and no other column computed, that stock would pass over.
SELECT parses($$SELECT CASE kind WHEN 'json' THEN doc -> 'a' END, CASE kind WHEN 'json' THEN doc -> 'b' END FROM parsed$$, 'mixed');
SELECT parses($$SELECT count(doc -> 'a') FILTER (WHERE id > 0), count(doc -> 'b') FILTER (WHERE id > 0) FROM parsed$$, 'mixed');
SELECT parses($$SELECT doc -> 'a', doc -> 'b' FROM parsed ORDER BY id DESC LIMIT 1$$, 'mixed');
SELECT parses($$SELECT generate_series(1, sign(id)::int) + 1, doc -> 'a', doc -> 'b' FROM parsed$$, 'mixed');
SELECT parses($$SELECT a, b FROM (SELECT kind, doc -> 'a' AS a, doc -> 'b' AS b FROM parsed) s WHERE kind = 'json'$$, 'mixed');
SELECT parses($$SELECT doc -> 'b' FROM parsed WHERE kind = 'text' OR doc ->> 'a' = '2'$$, '(SELECT * FROM message) m');
SELECT parses($$SELECT doc -> 'a', doc -> 'b', CASE WHEN id > 0 THEN inverse END FROM parsed$$,
              '(SELECT id - 1 AS id, body FROM message) m');
SELECT parses($$SELECT doc -> 'b' FROM parsed WHERE doc ->> 'a' = '1' AND 10 / customer > 0 + 0 * id$$,
              '(SELECT * FROM message WHERE id < 99) m');

SET client_min_messages = warning;
DROP SCHEMA harmful_inlining CASCADE;
