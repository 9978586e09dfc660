-- A join computes only the groups that it asks for, if those turn out to be few.
\set test fetch_by_key
\i test/prologue.sql
CREATE TABLE people AS
SELECT i AS id, i % 200 AS town, i % 2 AS odd FROM generate_series(1, 2000) i;
ALTER TABLE people ADD PRIMARY KEY (id);
CREATE TABLE visits AS
SELECT i AS id, 1 + i * 7 % 2000 AS person, i % 3 AS door, i / 4000 AS day, i % 10 AS paid
FROM generate_series(1, 30000) i;
CREATE INDEX ON visits (person, day);
CREATE TABLE doors AS SELECT i AS door, 'door ' || i AS name FROM generate_series(0, 2) i;
CREATE TABLE unindexed AS TABLE visits;
VACUUM ANALYZE people, visits, doors, unindexed;
SET max_parallel_workers_per_gather = 0;

-- The rows that were joined by key, and the rows of visits that were read.
CALL observe($$facts(query, 'AdaptiveJoin', 'Rows Joined by Index')$$,
             $$rows_read(query, 'visits')$$);
\set totals 'WITH c AS (SELECT person, 100 * sum(paid) / count(*) AS mean FROM visits GROUP BY 1) '

-- Inner, left, semi and anti joins.  Statistics cannot judge the filter.
SELECT try(:'totals' || 'SELECT * FROM people p JOIN c ON person = id WHERE town + town = 14');
SELECT try(:'totals' || 'SELECT * FROM people p LEFT JOIN c ON person = id WHERE town + town = 14');
SELECT try(:'totals' || $$SELECT * FROM people p WHERE town = 7
    AND EXISTS (SELECT FROM c WHERE person = id AND mean > town)$$);
SELECT try(:'totals' || $$SELECT * FROM people p WHERE town = 7
    AND NOT EXISTS (SELECT FROM c WHERE person = id AND mean > 799)$$);

-- Many keys get core's join, although the filter looks narrow.
SELECT try(:'totals' || 'SELECT * FROM people p LEFT JOIN c ON person = id WHERE town / 200 = 0');

-- A key that comes often is fetched once.
SELECT try(:'totals' || 'SELECT * FROM people p LEFT JOIN c ON person = odd WHERE id <= 500');

-- Without an index there is nothing to choose.
SELECT verdict($$WITH c AS (SELECT person, count(*) FROM unindexed GROUP BY 1)
    SELECT * FROM people JOIN c ON person = id WHERE town = 7$$, 'fetch_by_key', NULL);

-- Several keys, part of the keys, HAVING, DISTINCT, and a window
SELECT try($$WITH c AS (SELECT person, door, count(*) FROM visits GROUP BY 1, 2)
    SELECT * FROM people LEFT JOIN c ON person = id AND door = odd WHERE town = 7$$);
SELECT try($$WITH c AS (SELECT door, person, max(day) FROM visits GROUP BY 1, 2 HAVING sum(paid) > 9)
    SELECT * FROM people JOIN c ON person = id WHERE town = 7$$);
SELECT try($$WITH c AS (SELECT DISTINCT person, door FROM visits)
    SELECT * FROM people JOIN c ON person = id WHERE town = 7$$);
SELECT try($$WITH c AS (SELECT person, sum(paid) OVER (PARTITION BY person ORDER BY id) FROM visits)
    SELECT * FROM people JOIN c ON person = id WHERE town = 7$$);

-- A chain with a join and a subquery; a view; a CTE that has two readers
SELECT try($$WITH daily AS (SELECT person, day, count(DISTINCT name) AS doors
                        FROM visits JOIN doors USING (door)
                        WHERE day >= (SELECT min(door) FROM doors) GROUP BY 1, 2),
         c AS (SELECT person, max(doors) FROM daily GROUP BY 1)
    SELECT * FROM people LEFT JOIN c ON person = id WHERE town = 7$$);
CREATE VIEW visit_counts AS SELECT person, count(*) FROM visits GROUP BY 1;
SELECT try('SELECT * FROM people LEFT JOIN visit_counts ON person = id WHERE town = 7');
SET shared_cte.enable_pushdown = off;
SET shared_cte.enable_inlining = off;
SELECT try(:'totals' || $$SELECT * FROM people p LEFT JOIN c ON c.person = id
    LEFT JOIN c d ON d.person = town WHERE id = 207 OR id = 407$$);
SELECT verdict($$WITH c AS MATERIALIZED (SELECT person, count(*) FROM visits GROUP BY 1)
    SELECT * FROM people JOIN c ON person = id WHERE town = 7$$, 'fetch_by_key');
RESET shared_cte.enable_pushdown;
RESET shared_cte.enable_inlining;

-- The newest of each: only the first rows of a key are read, and a rank keeps its ties.
\set ranked 'SELECT * FROM people LEFT JOIN (SELECT person, day, %s OVER (PARTITION BY person ORDER BY %s) AS n FROM visits) c ON person = id AND n <= %s WHERE town = 7'
SELECT try(format(:'ranked', 'row_number()', 'day DESC', 1));
SELECT try(format(:'ranked', 'row_number()', 'day DESC, id', 3));
SELECT try(format(:'ranked', 'rank()', 'day ROWS UNBOUNDED PRECEDING', 1));

-- With the default frame, 15 also reads the next group of peers.
SELECT same_as_stock(query), rows_read(query, 'visits') <= 50
FROM format(:'ranked', 'rank()', 'day', 1) query;

SELECT try($$WITH c AS (SELECT DISTINCT ON (person) person, day FROM visits ORDER BY 1, 2 DESC)
    SELECT * FROM people JOIN c ON person = id WHERE town = 7$$);
SELECT try($$WITH c AS (SELECT person, lead(day, 3) OVER w, row_number() OVER w AS n FROM visits
                    WINDOW w AS (PARTITION BY person ORDER BY day))
    SELECT * FROM people JOIN c ON person = id AND n = 1 WHERE town = 7$$);
SET shared_cte.enable_first_rows = off;
SELECT try(format(:'ranked', 'row_number()', 'day DESC', 1));
RESET shared_cte.enable_first_rows;

-- One prepared plan suits few keys and many.
SET plan_cache_mode = force_generic_plan;
PREPARE towns(int) AS :totals SELECT count(mean) FROM people LEFT JOIN c ON person = id WHERE town < $1;
SELECT n, facts(format('EXECUTE towns(%s)', n), 'AdaptiveJoin', 'Rows Joined by Index')
FROM unnest('{1, 200}'::int[]) n;
RESET plan_cache_mode;

-- A few keys may have most of the rows, whatever the statistics say.
UPDATE visits SET person = 207 WHERE id > 3000;
VACUUM FULL visits;
SELECT try(:'totals' || 'SELECT * FROM people p LEFT JOIN c ON person = id WHERE town = 7');
SELECT try(:'totals' || 'SELECT * FROM people p LEFT JOIN c ON person = id WHERE town = 8');

-- Core's merge join stops at the last key, and so is best for the first keys alone.
TRUNCATE visits;
INSERT INTO visits TABLE unindexed;
ANALYZE visits;
SET enable_hashjoin = off;
SET enable_hashagg = off;
SET enable_sort = off;
SELECT try(:'totals' || 'SELECT * FROM people p LEFT JOIN c ON person = id WHERE id <= 20 ORDER BY id');
SELECT try(:'totals' || 'SELECT * FROM people p LEFT JOIN c ON person = id WHERE id > 1980 ORDER BY id');
RESET enable_hashjoin;
RESET enable_hashagg;
RESET enable_sort;

-- Where each worker would compute the whole input, each fetches its own keys.
CREATE TABLE crowd WITH (parallel_workers = 2) AS SELECT id, town FROM people, generate_series(1, 20);
ANALYZE crowd;
SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
\set q 'SELECT sum(doors) FROM crowd LEFT JOIN (SELECT person, count(DISTINCT door) AS doors FROM visits GROUP BY 1) c ON person = id WHERE town + town = 14'
SELECT same_as_stock(:'q', true), rows_read(:'q', 'visits') <= 450,
       ARRAY(SELECT kind FROM plan_nodes(:'q') WHERE kind ~ 'Gather|Adaptive');
SET max_parallel_workers_per_gather = 0;

SET shared_cte.enable_fetch_by_key = off;
SELECT verdict(:'totals' || 'SELECT * FROM people JOIN c ON person = id WHERE town = 7', 'fetch_by_key', NULL);
RESET shared_cte.enable_fetch_by_key;
