-- What does not depend on the work table runs once, not once for each step.
\set test recursion_inputs
\i test/prologue.sql
SET shared_cte.enable_inlining = off;
SET shared_cte.enable_pruning = off;
SET shared_cte.enable_estimates = off;
SET max_parallel_workers_per_gather = 0;

-- A chain of links with no index; one in twenty is live.
CREATE TABLE link (id int, next int, live boolean);
INSERT INTO link SELECT g, g + 20, g % 20 = 0 FROM generate_series(1, 4000) g;
ANALYZE link;

-- A walk of 100 steps with the given recursive term.
CREATE FUNCTION walk(term text, reader text DEFAULT 'SELECT count(*), max(id) FROM r')
RETURNS text LANGUAGE sql AS $$
    SELECT format('WITH RECURSIVE r (id, depth) AS (SELECT 20, 0 UNION ALL %s) %s', term, reader)
$$;

CREATE FUNCTION stock_scans(query text) RETURNS numeric SET shared_cte.enabled = off
RETURN scans(query, 'link');

-- The result, how often the table is scanned on stock and by us, and why.
-- Shows the scans of link, on stock and with us, and the decisions.
CALL observe($$stock_scans(query)$$,
             $$scans(query, 'link')$$,
             $$verdict(query, 'recursion', 'r')$$);


-- Each method of joining.  A table that is cheap to scan is stored once scanning
-- it has cost enough.
\set joined 'SELECT next, depth + 1 FROM r JOIN link USING (id) WHERE depth < 100'
SELECT try(walk(:'joined'));
SELECT try(walk(:'joined' || ' AND live'));
SET enable_hashjoin = off;
SET enable_nestloop = off;
SELECT same_as_stock(q), facts(q, 'AdaptiveJoin', 'Rows Joined by Lookup')::int > 90 AS looks_up
FROM walk(:'joined') q;
RESET enable_nestloop;
SET enable_mergejoin = off;
SET enable_material = off;
SELECT try(walk(:'joined'));
RESET enable_hashjoin;
RESET enable_mergejoin;
RESET enable_material;

-- A walk that ends at once does not pay for storing it.
SELECT try(walk('SELECT next, depth + 1 FROM r JOIN link USING (id) WHERE depth < 1'));

-- Outer, semi and anti joins find their unmatched rows afresh in each step.
SELECT try(walk($$
    SELECT coalesce(next, r.id) + 10, depth + 1
    FROM r LEFT JOIN link ON link.id = r.id AND live WHERE depth < 100$$));
SET work_mem = '64kB';
SET hash_mem_multiplier = 1;
SELECT same_as_stock(q), applied(q) ~ 'recursion' AS applied FROM unnest(ARRAY['', 'NOT']) negation, walk(format($$
    SELECT id + 20, depth + 1 FROM r
    WHERE depth < 100 AND %s EXISTS (SELECT FROM link WHERE link.id - 1 = r.id + 3000)$$, negation)) q;

-- An input that outgrows work_mem is looked up in a spool on disk, whether or not
-- the planner sees that coming.
SET enable_nestloop = off;
SET enable_mergejoin = off;
SELECT same_as_stock(q), scans(q, 'link') < 15 AS few_scans,
       facts(q, 'Lookup', 'Spool Disk')::int > 0 AS on_disk
FROM unnest(ARRAY['', ' AND next / 9999 = 0']) filter, walk(:'joined' || filter) q;
RESET enable_nestloop;
RESET enable_mergejoin;
RESET work_mem;
RESET hash_mem_multiplier;

-- A subquery that is computed, a correlated one, and a join without a key.
SELECT try(walk($$
    SELECT next, depth + 1 FROM r
    JOIN (SELECT lag(id) OVER (ORDER BY id) AS id, next FROM link) l USING (id) WHERE depth < 100$$));
SELECT try(walk($$
    SELECT (SELECT next FROM link WHERE link.id = r.id), depth + 1 FROM r WHERE depth < 100$$));
SELECT try(walk($$
    (SELECT r.id + l.step, depth + 1
     FROM (SELECT next - id AS step FROM link WHERE id = 7 OFFSET 0) l,
          LATERAL (SELECT * FROM r WHERE depth < 5 * l.step OFFSET 0) r)$$));

-- The input is computed again when a parameter from outside the recursion changes.
SELECT try(format('SELECT array_agg((%s)) FROM (VALUES (500), (900), (300)) o (k)',
    walk(:'joined' || ' AND live AND next < k', 'SELECT count(*) FROM r')));

-- Volatile functions are called as often as on stock.
SELECT calls_as_on_stock(q), verdict(q, 'recursion', 'r')
FROM unnest(ARRAY[
    'SELECT next, depth + 1 FROM r JOIN link USING (id) WHERE depth < 4 AND live AND counted(next) > 0',
    'SELECT next, depth + 1 FROM r JOIN link USING (id) WHERE depth < 4 AND counted(next + depth) > 0',
    'SELECT next, depth + 1 FROM r JOIN link USING (id) WHERE counted(depth) < 4',
    'SELECT counted(next), depth + 1 FROM r JOIN link USING (id) WHERE depth < 4',
    'SELECT (SELECT next FROM link WHERE live AND counted(link.id) = r.id), depth + 1 FROM r WHERE depth < 4'
]) term, walk(term) q;

-- A stable function may see what a volatile one did in the step before.
SET recursion_inputs.floor = 0;
SELECT same_as_stock(walk($$
    SELECT set_config('recursion_inputs.floor', (next * 2)::text, true)::int / 2, depth + 1
    FROM r JOIN link USING (id)
    WHERE depth < 100 AND live AND next > current_setting('recursion_inputs.floor')::int$$));

-- Rows that stock does not reach raise no error: those after a LIMIT is met,
SET shared_cte.debug_ignore_costs = on;
SET enable_nestloop = off;
SET enable_mergejoin = off;
\set risky '(SELECT * FROM link WHERE 9 / (3000 - id) < 10) l'
SELECT same_as_stock(q), applied(q) ~ 'recursion' AS applied
FROM walk('SELECT next, depth + 1 FROM r JOIN ' || :'risky' || ' USING (id)', 'SELECT * FROM r LIMIT 2') q;
-- also when an earlier run, with another parameter, has read all of the input;
RESET shared_cte.debug_ignore_costs;
SELECT same_as_stock(format('SELECT array_agg((%s)) FROM (VALUES (9999, 50), (3000, 2)) o (k, n)',
    walk('SELECT next, depth + 1 FROM r JOIN ' || replace(:'risky', '3000', 'k') || ' USING (id)',
         'SELECT max(id) FROM (SELECT * FROM r LIMIT n) s')));
SET shared_cte.debug_ignore_costs = on;
-- the whole input, if no key of the work table could match,
SELECT same_as_stock(q), applied(q) ~ 'recursion' AS applied
FROM replace(walk('SELECT next, depth + 1 FROM r JOIN ' || :'risky' || ' USING (id)'),
             'SELECT 20', 'SELECT nullif(1, (random() * 0)::int + 1)') q;
-- and the work table, if the input is empty.
SELECT same_as_stock(q), applied(q) ~ 'recursion' AS applied FROM walk($$
    SELECT next, depth + 1 FROM r JOIN link USING (id) WHERE next < link.id AND 1 / depth > 0$$) q;
RESET enable_nestloop;
-- Nor is an input read to its end if it may have none.
SET enable_hashjoin = off;
SET enable_hashagg = off;
SET enable_sort = off;
SELECT same_as_stock(walk($$
    SELECT id, depth + 1 FROM r WHERE depth < 9 AND id IN (
        WITH RECURSIVE endless (id) AS (SELECT 20 UNION ALL TABLE endless) TABLE endless)$$));
RESET enable_hashjoin;
RESET enable_hashagg;
RESET enable_sort;
RESET enable_mergejoin;
RESET shared_cte.debug_ignore_costs;

SET shared_cte.enable_recursion = off;
SELECT try(walk(:'joined'));

SET client_min_messages = warning;
DROP SCHEMA recursion_inputs CASCADE;
