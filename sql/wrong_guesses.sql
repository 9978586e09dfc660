-- A rewrite is made only if it wins even when the guesses behind its cost are wrong.
\set test wrong_guesses
\i test/prologue.sql
SET max_parallel_workers_per_gather = 0;
SET cpu_tuple_cost = 0.0001; -- which makes planning cheap
SET seq_page_cost = 10;
SET random_page_cost = 10;

-- The ids of tickets rise with their days.
CREATE TABLE ticket AS
SELECT i AS id, i / 100 AS day, i % 200 AS manual, i % 50 = 0 AS is_spam, i % 7 AS minutes, 0 AS status
FROM generate_series(1, 30000) i;
ALTER TABLE ticket ADD PRIMARY KEY (id);
CREATE INDEX ON ticket (day);

-- The text of a manual is in the TOAST table.
CREATE TABLE manual (id int PRIMARY KEY, title text, body text);
ALTER TABLE manual ALTER body SET STORAGE EXTERNAL;
INSERT INTO manual SELECT i, 'title ' || i % 2, repeat((i % 2)::text, 3000) FROM generate_series(0, 199) i;
VACUUM ANALYZE ticket, manual;

-- An early stop is counted on only if few rows can come before those that it waits for.
CALL observe($$rows_read(query, 'ticket')$$, $$verdict(query, 'inlining')$$);
\set last ') SELECT (SELECT max(id) FROM c), (SELECT id FROM c ORDER BY id DESC OFFSET 1 LIMIT 1)'
SELECT try('WITH c AS (SELECT * FROM ticket WHERE NOT is_spam' || :'last');
SELECT try('WITH c AS (SELECT * FROM ticket WHERE day < 40' || :'last');
SELECT try('WITH c AS (SELECT 40 AS until) SELECT max(id) FROM ticket WHERE day < (SELECT until FROM c)');

-- Nor may our estimates lead to such a bet.  These ids are many, but all of them old.
\set q 'WITH c AS MATERIALIZED (SELECT DISTINCT id, status FROM ticket WHERE day < 20) SELECT t.day FROM ticket t JOIN c USING (id) WHERE c.status = 0 AND t.minutes >= 0 ORDER BY t.day DESC LIMIT 1'
SELECT same_as_stock(:'q'), rows_read(:'q', 'ticket'), verdict(:'q', 'estimates', NULL);

-- A bound that is unknown while planning may be narrow.
CALL observe($$rows_read(query, 'ticket')$$, $$verdict(query, 'fusion', NULL)$$);
CREATE FUNCTION since(bound text) RETURNS text LANGUAGE sql AS $$
    SELECT 'SELECT ' || string_agg(format('(SELECT sum(minutes) FROM ticket WHERE id > %s - %s)', bound, i), ', ')
    FROM generate_series(1, 6) i
$$;
SELECT try(since('15000'));
SELECT try(since('(SELECT 30000)'));

-- A value is not fetched from the TOAST table for each row that it is joined to.
CREATE FUNCTION counts(test text) RETURNS text LANGUAGE sql AS $$
    SELECT 'SELECT ' || string_agg(format('(SELECT count(*) FROM ticket JOIN manual m ON m.id = manual WHERE %s ''%%%s'')',
                                          test, i), ', ')
    FROM generate_series(0, 1) i
$$;
SELECT try(counts('title LIKE'));
SELECT try(counts('body LIKE'));
SELECT try(counts('left(body, 9) LIKE'));

-- From 17 on, core knows enough about c to find that dearer in any case.
CALL observe($$verdict(query, 'inlining') ~ 'risky_guess|costs_more'$$);
SET shared_cte.enable_estimates = off;
\set pairs ' AS x FROM manual) SELECT max(a.x), min(b.x) FROM ticket JOIN c a ON a.id = manual JOIN c b ON b.id = minutes'
SELECT try('WITH c AS (SELECT id, left(body, 1)' || :'pairs');
RESET shared_cte.enable_estimates;

-- A more honest estimate does not bring on JIT that stock would do without.
CREATE FUNCTION compiles(query text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
    RETURN plan -> 0 ? 'JIT';
END $$;
SET jit = on;
SET jit_above_cost = 100000;
\set q 'WITH c AS (SELECT 0 AS a, 200 AS b) SELECT (SELECT minutes FROM ticket WHERE id = t.id + 1) FROM ticket t WHERE day BETWEEN (SELECT a FROM c) AND (SELECT b FROM c)'
SELECT verdict(:'q', 'inlining'), compiles(:'q'),
       (SELECT (node -> 'Total Cost')::float8 > 100000 FROM plan_nodes(:'q') LIMIT 1) AS is_costly;
SET jit_above_cost = 100;
SELECT compiles(:'q') = pg_jit_available() AS as_on_stock;

SET client_min_messages = warning;
DROP SCHEMA wrong_guesses CASCADE;
