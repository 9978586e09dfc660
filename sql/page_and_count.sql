-- A page and its count each get a copy of a CTE that has a division and an outer join.
\set test page_and_count
\i test/prologue.sql
SET shared_cte.debug_ignore_costs = on;
SET max_parallel_workers_per_gather = 0;

CREATE TABLE item (id int PRIMARY KEY, maker int, price int, units int);
INSERT INTO item SELECT i, i % 7, i, 1 + i % 3 FROM generate_series(1, 60) i;
CREATE TABLE maker (id int PRIMARY KEY, name text);
INSERT INTO maker SELECT i, 'maker ' || i FROM generate_series(1, 5) i;
ANALYZE item, maker;
CALL observe($$verdict(query, 'inlining')$$);
\set c 'WITH c AS (SELECT i.id, coalesce(price / units, 0) AS each, name FROM item i LEFT JOIN maker m ON m.id = maker) '
SELECT try(:'c' || 'SELECT *, (SELECT count(*) FROM c) FROM c ORDER BY id LIMIT 1');
SELECT try(:'c' || 'SELECT * FROM (TABLE c ORDER BY id LIMIT 1) p RIGHT JOIN (SELECT count(*) FROM c) n ON true');
SELECT try(:'c' || $$SELECT json_build_array((SELECT count(*) FROM c), (SELECT sum(each) FROM (TABLE c ORDER BY id LIMIT 2) p))::text$$);
SELECT try(:'c' || 'SELECT * FROM (TABLE c ORDER BY id LIMIT 3) p, (SELECT count(*) FROM c) n');
SELECT try(:'c' || ', p AS (TABLE c ORDER BY id LIMIT 3) SELECT *, (SELECT count(*) FROM c) FROM p');

-- Not if a join may be hashed and so lose the page's order,
SELECT try(:'c' || 'SELECT * FROM (TABLE c ORDER BY id LIMIT 3) p RIGHT JOIN (SELECT count(*) FROM c) n ON id = count');

-- if an outer join may null the CTE's own columns, or if stock may not compute every row.
SELECT try(:'c' || 'SELECT each, (SELECT count(*) FROM c) FROM maker m LEFT JOIN c USING (id) ORDER BY m.id LIMIT 1');
SELECT try(:'c' || $$SELECT (SELECT count(*) FROM c) + NULL, (SELECT sum(each) FROM (SELECT * FROM c WHERE id = 3 ORDER BY id LIMIT 1) p)$$);
