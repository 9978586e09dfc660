-- The rows of a page are chosen before left joins and expensive columns.
\set test paging
\i test/prologue.sql
SET shared_cte.enable_fetch_by_key = off;
SET max_parallel_workers_per_gather = 0;
SET shared_cte.enable_caching = off;

CREATE TABLE member (id int PRIMARY KEY, name text, karma int, town int);
INSERT INTO member SELECT i, 'M' || i, i * 7919 % 3001, i % 40 FROM generate_series(1, 3000) i;
CREATE TABLE post (id int PRIMARY KEY, author int, score int, words int);
INSERT INTO post SELECT i, 1 + i % 2900, i % 17, 1 + i % 5 FROM generate_series(1, 9000) i;
CREATE INDEX ON post (author);
ANALYZE member, post;

-- The most rows that any left join returns, and how often subqueries run.
CREATE FUNCTION rows_joined(query text) RETURNS numeric LANGUAGE sql AS $$
    SELECT max(round((node -> 'Actual Rows')::numeric)) FROM plan_nodes(query, true)
    WHERE node ->> 'Join Type' IN ('Left', 'Right')
$$;
CREATE FUNCTION subquery_runs(query text) RETURNS numeric LANGUAGE sql AS $$
    SELECT max((node -> 'Actual Loops')::numeric) FROM plan_nodes(query, true)
    WHERE node ->> 'Parent Relationship' = 'SubPlan'
$$;
CALL observe($$verdict(query, 'paging', NULL)$$, 'rows_joined(query)');

CREATE VIEW board AS
WITH w AS (SELECT author, count(*) AS posts, sum(score) / sum(words) AS merit FROM post GROUP BY 1)
SELECT m.*, posts, merit FROM member m LEFT JOIN w ON author = id;
\set q 'SELECT * FROM board ORDER BY karma DESC, id LIMIT 5'
SELECT try(:'q');
:q;
SET shared_cte.enable_paging = off;
SELECT try(:'q');
RESET shared_cte.enable_paging;

-- Computed keys, ties, and a later key from the joined side
SET shared_cte.debug_ignore_costs = on;
SELECT try('SELECT * FROM board ORDER BY lower(name) DESC NULLS LAST LIMIT 5');
SELECT try('SELECT * FROM board ORDER BY town FETCH FIRST 5 ROWS WITH TIES');
SELECT try('SELECT * FROM board ORDER BY town, merit DESC, id LIMIT 5 OFFSET 80');

-- Not if the first key comes from there, or a condition or a join drops rows.
SELECT try('SELECT * FROM board ORDER BY merit, id LIMIT 5');
SELECT try('SELECT * FROM board WHERE posts IS NULL ORDER BY karma LIMIT 5');
SELECT try('SELECT * FROM board WHERE posts = 4 ORDER BY karma LIMIT 5');

-- OFFSET moves too, unless the join may repeat a row.
SET enable_hashjoin = off;
SET enable_nestloop = off;
SELECT try('SELECT * FROM board ORDER BY karma LIMIT 5 OFFSET 100');
SELECT try('SELECT m.id, p.id FROM member m LEFT JOIN (TABLE post) p ON author = m.id ORDER BY karma, p.id LIMIT 5 OFFSET 100');

-- Merge joins get the page in their own order, and so end no later than on stock.
SET enable_hashagg = off;
INSERT INTO post VALUES (9001, 3500, 1, 1), (9002, 3600, 1, 0);
SELECT try('SELECT b.*, c.name FROM board b LEFT JOIN member c USING (id) ORDER BY b.karma LIMIT 50');
DELETE FROM post WHERE id > 9000;
RESET enable_hashagg;
RESET enable_hashjoin;
RESET enable_nestloop;

-- Rows that come in order are skipped before a lateral subquery runs for them.
\set q 'SELECT m.id, n FROM member m LEFT JOIN LATERAL (SELECT count(*) AS n FROM post WHERE author = m.id) p ON true ORDER BY m.id LIMIT 3 OFFSET 2000'
SELECT same_as_stock(:'q'), verdict(:'q', 'paging', NULL), scans(:'q', 'post');

-- Bounds that are parameters
SET plan_cache_mode = force_generic_plan;
PREPARE page (bigint, bigint) AS
SELECT count(*), min(karma) FROM (SELECT karma, merit FROM board ORDER BY karma LIMIT $1 OFFSET $2) p
WHERE merit IS DISTINCT FROM -1;
SELECT rows_joined('EXECUTE page (2, NULL)');
EXECUTE page (2, 3);
EXECUTE page (NULL, 2990);
EXECUTE page (9223372036854775807, 2990);
EXECUTE page (0, -1);
EXECUTE page (-1, 0);
RESET plan_cache_mode;

-- Each worker chooses among its own rows.
SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
\set q 'SELECT p.id, name FROM post p LEFT JOIN (TABLE member) m ON m.id = author ORDER BY score, p.id LIMIT 5 OFFSET 10'
SELECT same_as_stock(:'q', true), verdict(:'q', 'paging', NULL);
SELECT same_as_stock(replace(:'q', 'p.id LIMIT', 'name, p.id LIMIT'), true);
SET max_parallel_workers_per_gather = 0;
RESET shared_cte.debug_ignore_costs;

-- A column's subquery runs only for the page, and may use an initplan or an aggregate.
CALL observe($$verdict(query, 'paging', NULL)$$, 'subquery_runs(query)');
SELECT try('SELECT id, (SELECT sum(score) FROM post WHERE author = m.id) FROM member m ORDER BY id LIMIT 4 OFFSET 500');
SELECT try('SELECT (SELECT sum(score) FROM post WHERE author = m.id) + (SELECT max(town) FROM member) FROM member m ORDER BY karma LIMIT 4 OFFSET 500');
SELECT try('SELECT town, (SELECT count(*) FROM post WHERE author = max(m.id)) FROM member m GROUP BY town ORDER BY town LIMIT 4 OFFSET 30');

-- Not if the page is sorted by it.
SELECT try('SELECT id, (SELECT sum(score) FROM post WHERE author = m.id) FROM member m ORDER BY 2, 1 LIMIT 4 OFFSET 500');

-- A column that PostgreSQL takes to be cheap waits until after the sort.
SELECT try('WITH c AS (SELECT id, score, md5(id::text) FROM post) SELECT * FROM c ORDER BY score, id LIMIT 4');

-- A cursor still scrolls.
BEGIN;
DECLARE c SCROLL CURSOR FOR
SELECT id, (SELECT sum(score) FROM post WHERE author = m.id) FROM member m ORDER BY id LIMIT 3 OFFSET 500;
FETCH ALL c;
FETCH BACKWARD 2 c;
COMMIT;

-- Side effects and guards happen for the other rows too.
SELECT calls_as_on_stock('SELECT counted(id), (SELECT sum(score) FROM post WHERE author = m.id) FROM member m ORDER BY id LIMIT 4 OFFSET 500');
SELECT calls_as_on_stock('SELECT * FROM member m LEFT JOIN LATERAL (SELECT counted(m.id)) c ON true ORDER BY karma LIMIT 4');
CALL observe($$verdict(query, 'paging', NULL)$$);
SELECT try($$WITH auth AS (SELECT current_setting('no.such') AS who)
             SELECT (SELECT count(*) || (TABLE auth) FROM post WHERE author = m.id) FROM member m ORDER BY id LIMIT 4 OFFSET 5000$$);
