-- A join with a recursion is offered only the strategies that nobody could tell from core's.
\set test recursion_strategies
\i test/prologue.sql
SET shared_cte.debug_ignore_costs = on;
CALL keep_stock_plans();

CREATE TABLE node (id int, parent int, fare money);
INSERT INTO node SELECT i, i / 2, i / 2 FROM generate_series(2, 3000) i;
CREATE TABLE bare AS SELECT * FROM node WHERE id < 400;
CREATE TYPE fares AS RANGE (subtype = money);
CREATE INDEX ON node (parent);
CREATE INDEX ON node (fare);
CREATE INDEX ON node (fares(NULL, fare));
CREATE INDEX ON node ((parent + 0));
CREATE TABLE part AS TABLE node;
CREATE INDEX ON part (parent, id) WHERE id % 3 <> 0;
CREATE TABLE parted (id int, parent int) PARTITION BY RANGE (id);
CREATE TABLE low PARTITION OF parted FOR VALUES FROM (0) TO (9);
CREATE TABLE high PARTITION OF parted DEFAULT;
INSERT INTO parted SELECT id, parent FROM bare;
CREATE INDEX ON parted (parent);
VACUUM ANALYZE node, bare, part, parted;

-- Shows the outcome, and the strategies that the plan has.
CALL observe($$SELECT coalesce(min(node ->> 'Strategies'), min(kind) FILTER (WHERE kind = 'SharedCteLookup'),
                               'as core planned')
               FROM plan_nodes(query)$$);
CREATE FUNCTION walk(term text, reader text DEFAULT 'SELECT count(*) FROM r') RETURNS text IMMUTABLE
RETURN format('WITH RECURSIVE r (n) AS (VALUES (40), (41) UNION %s) %s', term, reader);
CREATE FUNCTION step(term text) RETURNS text RETURN try(walk(term));
CREATE FUNCTION correlated(term text) RETURNS text
RETURN try(format('SELECT sum((%s)) FROM (VALUES (90), (330)) o (top)', walk(term)));

--
-- Core probes an index.
--
SET enable_seqscan = off;
SET enable_bitmapscan = off;
SET enable_mergejoin = off;
SET random_page_cost = 0;
SELECT step('SELECT id FROM r JOIN node ON parent = n');

-- Rows that it does not probe for may fail, or be missing from a partial index.
SELECT step('SELECT id FROM r JOIN node ON parent = n AND 1 / (id - 30) < 9');
SELECT step('SELECT id FROM r JOIN node ON parent = n AND 1 / (id - 30) = 1 / n');
SELECT step('SELECT id FROM r JOIN node ON parent + 0 = n');
SELECT step('SELECT id FROM r JOIN part ON parent = n AND id % 3 <> 0');

-- Side effects and subqueries stay where they are.
SELECT step('SELECT id FROM r JOIN node ON parent = n AND counted(id + n) > 0');
SELECT step('SELECT id FROM r JOIN node ON parent = n WHERE counted(n) > 0');
SELECT step('SELECT id FROM r JOIN node ON parent = n AND id IN (SELECT id FROM node) IS TRUE');

-- A key has one side in each relation, and need not be fit for hashing.
SELECT step('SELECT id FROM r JOIN node ON parent = n AND id = greatest(id, n)');
SELECT step('SELECT id FROM r JOIN node ON parent = n AND (id > n) = (now() IS NOT NULL)');
SELECT step('SELECT id FROM r JOIN node ON parent = n AND (now() IS NOT NULL) = (id > n)');
SELECT step('SELECT id FROM r JOIN node ON fare = n::money');
SELECT step('SELECT id FROM r JOIN node ON fares(NULL, fare) = fares(NULL, n::money)');

-- A hash join may change the order of rows, so what is above must not depend on it.
CREATE AGGREGATE alternating(int) (SFUNC = int4mi, STYPE = int);
SELECT value, try(format('WITH RECURSIVE r (n) AS (SELECT 40 UNION SELECT 41 FROM r WHERE n = 40)
                              SELECT %s FROM r JOIN node ON parent = n', value))
FROM unnest(ARRAY['sum(id)', 'array_agg(id)', 'alternating(id)']) value;

-- Hashing a step's rows reads them all, and needs a join that can be turned round.
SET work_mem = '64kB';
SET hash_mem_multiplier = 1;
\set first 'SELECT count(*) FROM (TABLE r LIMIT 9) l'
SELECT try(walk('SELECT id FROM r JOIN node ON parent = n', :'first'));
SELECT try(walk('SELECT id FROM r JOIN node ON parent = n WHERE 1 / n < 9', :'first'));
SELECT try(walk('SELECT id FROM r JOIN node ON parent = n + 0', :'first'));
SELECT step('SELECT n + 1 FROM r WHERE n < 50 AND NOT EXISTS (SELECT FROM node WHERE parent = n AND id < 81)');
RESET work_mem;
RESET hash_mem_multiplier;
RESET enable_seqscan;

--
-- Core hashes.  A second strategy needs a second copy of the input and of the conditions.
--
SET random_page_cost = 1000;
SELECT correlated('SELECT id FROM r JOIN node ON parent = n AND id < top');
SELECT correlated('SELECT id FROM r JOIN node ON parent = n AND id IN (SELECT id FROM bare WHERE id < top) IS TRUE');
SELECT correlated('SELECT id FROM r JOIN node ON parent = n AND id + n IN (SELECT id FROM bare WHERE id < top) IS TRUE');
SELECT correlated('SELECT id FROM r JOIN parted ON parent = n AND id < top');
SELECT correlated('SELECT id FROM r JOIN (SELECT * FROM node WHERE id < (SELECT top) OFFSET 0) s ON parent = n');

--
-- Core merges, and so may stop before the end of the input.
--
SET random_page_cost = 0;
SET enable_mergejoin = on;
SET enable_hashjoin = off;
SET enable_nestloop = off;
SELECT step('SELECT id FROM r JOIN node ON parent = n AND n < 50');
SELECT step('SELECT id FROM r JOIN node ON parent = n AND n < 50 AND 1 / (id - 300) < 9');
SELECT step('SELECT id FROM r JOIN node ON parent + 0 = n AND n < 50');
SELECT step('SELECT id FROM r JOIN (SELECT * FROM node ORDER BY parent LIMIT -1 + length(user) * 999) s ON parent = n AND n < 50');
SELECT step('SELECT id FROM r JOIN (SELECT *, count(*) OVER (ORDER BY parent RANGE 1 PRECEDING) AS c FROM node) s
             ON parent = n AND n < 50 AND c > 0');

-- A Sort reads it all at once, but only if the join is sure to start it.
SELECT step('SELECT id FROM r JOIN bare ON parent = n AND 1 / id < 9');
SELECT step('SELECT id FROM r JOIN bare ON parent = nullif(n, n) AND 1 / (id - 300) < 9');
SELECT step('SELECT id FROM r JOIN (SELECT parent, max(id) AS id FROM node GROUP BY parent HAVING max(1 / (id - 300)) < 9) s
             ON parent = n AND n < 50');

SET client_min_messages = warning;
DROP SCHEMA recursion_strategies CASCADE;
