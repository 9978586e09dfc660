-- A join that adapts raises the errors, and makes the checks, that stock's does.
\set test recursion_safety
\i test/prologue.sql
\pset tuples_only off
SET shared_cte.enable_inlining = off;
SET shared_cte.enable_pruning = off;
SET shared_cte.enable_pushdown = off;
SET shared_cte.enable_estimates = off;
SET shared_cte.debug_ignore_costs = on;
SET max_parallel_workers_per_gather = 0;

CREATE TABLE node (id int, parent int);
INSERT INTO node SELECT g, nullif(g / 2, 0) FROM generate_series(1, 200) g;
CREATE INDEX ON node (parent);
CREATE TABLE orphan (id int, parent int);
INSERT INTO orphan SELECT g, NULL FROM generate_series(1, 20) g;
CREATE INDEX ON orphan (parent);
CREATE INDEX ON orphan (id);
CREATE TABLE waif AS SELECT * FROM orphan;
ANALYZE node, orphan, waif;

CREATE FUNCTION adapts(query text) RETURNS boolean LANGUAGE sql AS $$
    SELECT bool_or(kind = 'SharedCteAdaptiveJoin') FROM plan_nodes(query)
$$;

-- Core gives up on a join whose input has only NULL keys, before the row that divides
-- by zero.  One row with a key is enough to make it go on.
\set countdown 'WITH RECURSIVE r (n, x) AS (SELECT 1, 1 UNION ALL SELECT n - 1, 6 / (n - 1) FROM r) '
SET enable_mergejoin = off;
SET random_page_cost = 1000;
PREPARE hashed AS SELECT same_as_stock(q), adapts(q)
FROM concat(:'countdown', 'SELECT count(x) FROM r JOIN orphan ON parent = n') q;
EXECUTE hashed;
BEGIN;
UPDATE orphan SET parent = 1 WHERE id = 20;
EXECUTE hashed;
ROLLBACK;
RESET enable_mergejoin;

SET enable_hashjoin = off;
SET cpu_tuple_cost = 1;
SELECT same_as_stock(q), adapts(q)
FROM concat(:'countdown', 'SELECT count(x) FROM orphan JOIN r ON parent = n') q;
RESET enable_hashjoin;
RESET cpu_tuple_cost;

-- Nor does it compute the other side's key.
SET enable_mergejoin = off;
SELECT same_as_stock(q), adapts(q) FROM unnest(ARRAY[
    '(SELECT DISTINCT * FROM waif) w ON parent = 6 / n',
    '(SELECT DISTINCT * FROM waif) w ON parent = n + 2147483647',
    'orphan ON id = n AND parent = 6 / (n - 1)'
]) input, format($$
    WITH RECURSIVE r (n) AS (SELECT mod(g, 2) FROM generate_series(1, 50) g
                             UNION ALL SELECT id FROM r JOIN %s)
    SELECT count(*) FROM r$$, input) q;

-- A join that gets no rows still needs the right to call its functions, and a table
-- that can be read.
CREATE FUNCTION secret(int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN $1; END';
REVOKE ALL ON FUNCTION secret FROM PUBLIC;
CREATE MATERIALIZED VIEW unfilled AS SELECT * FROM node WITH NO DATA;
CREATE INDEX ON unfilled (parent);
CREATE ROLE regress_recursion_caller;
GRANT USAGE ON SCHEMA recursion_safety TO regress_recursion_caller;
GRANT SELECT ON node, unfilled TO regress_recursion_caller;
SET ROLE regress_recursion_caller;
SELECT same_as_stock(q) FROM unnest(ARRAY[
    'SELECT secret(c.id) FROM r JOIN node c ON c.parent = r.id',
    'SELECT c.id FROM r JOIN node c ON c.parent = r.id AND secret(c.id) > r.id',
    'SELECT c.id FROM r JOIN node c ON c.parent = r.id WHERE secret(c.id) > 0',
    'SELECT c.id FROM r JOIN unfilled c ON c.parent = r.id'
]) term, format('WITH RECURSIVE r (id) AS (SELECT id FROM node WHERE id < 0 UNION ALL %s) '
                'SELECT count(*) FROM r', term) q;
RESET ROLE;

-- An index-only scan needs no right to the function whose results the index holds.
CREATE TABLE coded AS SELECT * FROM node;
CREATE INDEX ON coded (parent, id, secret(id));
GRANT SELECT ON coded TO regress_recursion_caller;
VACUUM ANALYZE coded;
SET enable_seqscan = off;
SET enable_bitmapscan = off;
SET enable_hashjoin = off;
RESET enable_mergejoin;
SET cpu_index_tuple_cost = 100;
SET ROLE regress_recursion_caller;
SELECT same_as_stock(q), array_agg(DISTINCT kind) AS scans FROM (VALUES ($$
    WITH RECURSIVE r (id) AS (SELECT generate_series(1, 200)
                              UNION SELECT c.id FROM r JOIN coded c ON parent = r.id)
    SELECT count(*) FROM r$$)) v (q), plan_nodes(q) WHERE node ? 'Relation Name' GROUP BY q;
RESET ROLE;
RESET enable_seqscan;
RESET enable_bitmapscan;
RESET enable_hashjoin;
RESET cpu_index_tuple_cost;
SET enable_mergejoin = off;

-- A cursor has its tables in use before it reads them.
\set walk 'WITH RECURSIVE r (id) AS (SELECT 1 UNION ALL SELECT c.id FROM r JOIN node c ON c.parent = r.id) SELECT * FROM r'
SELECT adapts(:'walk');
BEGIN;
DECLARE c CURSOR FOR :walk;
TRUNCATE node;
ROLLBACK;

-- A reader may change a setting between steps, and so what a stable function returns.
SET recursion_safety.bound = 1000;
SELECT same_as_stock(q), adapts(q) FROM unnest(ARRAY[
    $$c.parent = r.id AND c.id < current_setting('recursion_safety.bound')::int$$,
    $$c.parent % current_setting('recursion_safety.bound')::int = r.id$$
]) condition, format($$
    WITH RECURSIVE r (id) AS (SELECT 1 UNION SELECT c.id FROM r JOIN node c ON %s)
    SELECT id, CASE id WHEN 8 THEN set_config('recursion_safety.bound', '1', true) END
    FROM r$$, condition) q;
RESET enable_mergejoin;
RESET random_page_cost;

-- A merge join goes back in its inner side, even through a one-time filter.
SET enable_hashjoin = off;
SET enable_nestloop = off;
SET enable_sort = off;
SET enable_material = off;
SET enable_bitmapscan = off;
SELECT same_as_stock(q), applied(q) ~ 'recursion' AS spooled FROM (VALUES ($$
    WITH RECURSIVE r (n) AS (
        SELECT 1::bigint
        UNION ALL
        SELECT (SELECT count(b.id) + n
                FROM (SELECT * FROM node WHERE n > 0) a
                FULL JOIN (SELECT * FROM node WHERE n > -1) b USING (parent))
        FROM r WHERE n < 1000)
    SELECT max(n) FROM r$$)) v (q);

-- A window function that a condition cuts short can be judged like any other input.
SELECT same_as_stock(q), verdict(q, 'recursion', 'r') ~ 'yes: (input_spooled|table_lookup) \(c\)' AS spooled
FROM format('WITH RECURSIVE c AS MATERIALIZED (SELECT n FROM (%s) w (n) WHERE n < 4), r (n) AS (%s) TABLE r',
            'SELECT rank() OVER (ORDER BY g) FROM unnest(ARRAY[5, 6, 7, 8, 9]) g',
            'SELECT 1::bigint UNION ALL SELECT c.n + 1 FROM r JOIN c USING (n)') q;

SET client_min_messages = warning;
DROP SCHEMA recursion_safety CASCADE;
DROP ROLE regress_recursion_caller;
