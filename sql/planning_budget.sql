-- Planning alternatives takes a small share of what a statement costs to run.
\set test planning_budget
\i test/prologue.sql
SET max_parallel_workers_per_gather = 0;

CREATE TABLE small (id int PRIMARY KEY, v int);
INSERT INTO small SELECT i, i FROM generate_series(1, 100) i;
CREATE TABLE large (id int PRIMARY KEY, v int);
INSERT INTO large SELECT i, i % 10 FROM generate_series(1, 50000) i;
ANALYZE small, large;

-- Core folds a call of this each time that it plans the statement.
CREATE FUNCTION folded() RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    PERFORM nextval('counted_calls');
    RETURN 0;
END $$;

-- A cheap statement is planned once, and so is one without a CTE.
\set pair 'SELECT folded(), a.v, b.v FROM c a, c b WHERE a.id = 1 AND b.id = 2'
\set q 'WITH c AS (TABLE small) ' :pair
SELECT plannings(:'q'), verdict(:'q', 'inlining', NULL);
SELECT plannings('SELECT folded(), count(*) FROM large');

-- The search ends once the best plan is cheap.
\set q 'WITH c AS (TABLE large) ' :pair
SELECT plannings(:'q'), applied(:'q') LIKE '%pushdown%';

-- A large producer is cheap if its readers stop early.
\set q 'WITH c AS (SELECT * FROM large ORDER BY id) SELECT folded(), * FROM ((TABLE c LIMIT 3) UNION ALL (TABLE c LIMIT 5)) s'
SELECT plannings(:'q');

-- The more CTEs, the fewer plannings, whatever their cost.  Nor do copies multiply.
CREATE FUNCTION chain(length int) RETURNS text LANGUAGE sql AS $$
    SELECT 'WITH first AS MATERIALIZED (SELECT folded() FROM small), c0 AS (TABLE large)'
           || string_agg(format(', c%s AS (SELECT a.id, greatest(a.v, b.v) AS v FROM c%s a JOIN c%2$s b USING (id))',
                                i, i - 1), '' ORDER BY i)
           || format(' SELECT (SELECT count(*) FROM first), v FROM c%s WHERE id = 7', length)
    FROM generate_series(1, length) i
$$;
SET shared_cte.enable_pushdown = off;
SELECT length, plannings(chain(length)) BETWEEN 2 AND most
FROM (VALUES (3, 11), (20, 10), (60, 4), (200, 2)) v (length, most);
SET shared_cte.debug_ignore_costs = on;
SELECT count(*) < 500 FROM plan_nodes(chain(30)) WHERE kind LIKE '%Scan';
SELECT verdict(chain(30), 'inlining', NULL) ~ 'too_large';
RESET shared_cte.debug_ignore_costs;

-- An alternative that takes much longer to plan than the statement did is abandoned.
CREATE TABLE heap AS TABLE large;
ANALYZE heap;
\set q 'WITH c AS (SELECT a.id FROM heap a JOIN heap b USING (id) JOIN heap c USING (id) JOIN heap d USING (id)) SELECT folded() FROM c a JOIN c b USING (id)'
SELECT plannings(:'q'), verdict(:'q', 'inlining', NULL);

RESET shared_cte.enable_pushdown;

-- Long lists make planning dear.  Each of these is planned again only while it is short.
CREATE FUNCTION listed(pattern text, length int, separator text) RETURNS text
RETURN (SELECT string_agg(format(pattern, i), separator) FROM generate_series(1, length) i);
SELECT kind, array_agg(plannings('WITH c AS (TABLE heap) SELECT folded(), (SELECT min(v) FROM c), ' || rest) > 1 ORDER BY n)
FROM unnest(ARRAY[2, 2000]) n, LATERAL (VALUES
    ('elements', format('id FROM c WHERE id IN (%s)', listed('%s', n, ','))),
    ('array', format('id FROM c WHERE id = ANY (''{%s}'')', listed('%s', n, ','))),
    ('branches', format('CASE (SELECT max(id) FROM c) %s END', listed('WHEN %s THEN 0', n, ' '))),
    ('rows', format('(SELECT max(id) FROM c), x FROM (VALUES %s) v (x)', listed('(%s)', 5 * n, ',')))
) v (kind, rest)
GROUP BY kind ORDER BY kind;

-- Partitions that the executor may prune pay for nothing.
CREATE TABLE parted (id int, v int, part int) PARTITION BY LIST (part);
DO $$ BEGIN
    EXECUTE listed('CREATE TABLE parted_%1$s PARTITION OF parted FOR VALUES IN (%1$s)', 20, ';');
END $$;
INSERT INTO parted SELECT id, v, 1 + id % 20 FROM large;
ANALYZE parted;
SELECT condition, plannings(format('WITH c AS (SELECT * FROM parted WHERE %s) %s', condition, :'pair')) > 1
FROM unnest(ARRAY['part + 0 >= (SELECT 7)', 'part = (SELECT 7)', 'part >= (SELECT 2)',
                  'part >= length(current_user) * 0 + 2', 'part >= length(current_user) * 0 + 20']) condition;
SELECT gate, plannings(format('WITH c AS (%s) %s',
                              listed('SELECT id, v FROM parted_%1$s WHERE ' || gate, 20, ' UNION ALL '), :'pair')) > 1
FROM unnest(ARRAY['part = (SELECT %1$s)', '%1$s = (SELECT 7)']) gate;

-- Nor does reading from disk what is likely to be cached.
CREATE INDEX ON heap (id);
SET enable_seqscan = off;
SET enable_bitmapscan = off;
\set q 'WITH c AS (SELECT s.id, (SELECT max(v) FROM heap WHERE id = s.v) AS v FROM small s WHERE id > 0) ' :pair
SELECT plannings(:'q'), (node -> 'Total Cost')::numeric > 600 FROM plan_nodes(:'q') LIMIT 1;

-- A recursion that may raise is planned again, for a caller who reads it all, only if that is
-- quick and may do much good.
\set walk 'WITH RECURSIVE c (n) AS (SELECT 11 UNION ALL SELECT h.v FROM c JOIN %s h ON h.id = c.n WHERE h.id > 9 AND h.v NOT IN (%s)) SELECT folded(), 100 / n FROM c'
RESET enable_seqscan;
ANALYZE heap;
SELECT plannings(format(:'walk', 'heap', 0));
SET enable_nestloop = off;
SELECT length, plannings(format(:'walk', 'small', listed('-%s', length, ','))) FROM unnest(ARRAY[2, 3000]) length;

SET client_min_messages = warning;
DROP SCHEMA planning_budget CASCADE;
