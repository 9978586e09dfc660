-- A page of groups is chosen before the left joins whose rows they sum up.
\set test paging_groups
\i test/prologue.sql
SET shared_cte.enable_fetch_by_key = off;
SET shared_cte.debug_ignore_costs = on;
SET max_parallel_workers_per_gather = 0;

CREATE TABLE member (id int PRIMARY KEY, karma int, town int);
INSERT INTO member SELECT i, i * 7919 % 601, i % 40 FROM generate_series(1, 600) i;
CREATE TABLE post (id int PRIMARY KEY, author int, score int);
INSERT INTO post SELECT i, 1 + i % 500, i % 7 FROM generate_series(1, 1500) i;
CREATE INDEX ON post (author);
ANALYZE member, post;

CREATE FUNCTION rows_joined(query text) RETURNS numeric LANGUAGE sql AS $$
    SELECT max(round((node -> 'Actual Rows')::numeric)) FROM plan_nodes(query, true)
    WHERE node ->> 'Join Type' IN ('Left', 'Right')
$$;
CALL observe($$verdict(query, 'paging', NULL)$$, 'rows_joined(query) < 100');
\set joined 'FROM member m LEFT JOIN post p ON author = m.id '
CREATE VIEW board AS SELECT m.*, count(p.id) AS posts, 60 / sum(score + 1) AS merit :joined GROUP BY m.id;
CREATE VIEW scores AS SELECT m.*, score, count(*) :joined GROUP BY m.id, score;

-- One group or several for each row; OFFSET; ties that an aggregate breaks
\set page 'SELECT * FROM board ORDER BY karma DESC LIMIT 5 OFFSET 3'
\set several 'SELECT * FROM scores ORDER BY karma, score LIMIT 7 OFFSET 2'
SELECT try(:'page'), try(:'several');
SELECT try('SELECT * FROM board ORDER BY town, merit, id LIMIT 5');

-- These need every group: a sum sorts them, HAVING drops some, or rows share one.
SELECT try('SELECT * FROM board ORDER BY merit, id LIMIT 5');
SELECT try('SELECT * FROM board WHERE posts = 0 ORDER BY karma LIMIT 5');
SELECT try('SELECT * FROM (SELECT town, count(*) ' || :'joined' || 'GROUP BY 1) t ORDER BY town DESC LIMIT 5');
SELECT try('SELECT * FROM (SELECT m.id, count(*) ' || :'joined' || 'GROUP BY ROLLUP (1)) t ORDER BY id DESC LIMIT 5');
SELECT try('SELECT * FROM (SELECT town, count(*) FROM (SELECT town ' || :'joined' || 'GROUP BY m.id) s GROUP BY 1) t ORDER BY town DESC LIMIT 5');

-- A bound on row_number() or rank() is a LIMIT, unless later rows count too.
\set top 'SELECT * FROM (SELECT *, %s AS n FROM board WINDOW w AS (ORDER BY %s)) t WHERE %s'
SELECT calls, keys, bound, try(format(:'top', calls, keys, bound)) FROM (VALUES
    ('row_number() OVER w', 'karma', 'n <= 5'), ('row_number() OVER w', 'town, posts, id', 'n = 17'),
    ('rank() OVER w', 'town', 'n < 17'), ('dense_rank() OVER w', 'town', 'n <= 3'),
    ('lead(id, 9) OVER w, row_number() OVER w', 'karma', 'n <= 5'),
    ('count(*) OVER (), row_number() OVER w', 'karma', 'n <= 5'),
    ('row_number() OVER (PARTITION BY town ORDER BY karma)', 'id', 'n <= 1')) v (calls, keys, bound);
SELECT try($$SELECT * FROM (SELECT *, rank() OVER (ORDER BY town) AS n
    FROM (SELECT * FROM board ORDER BY town, karma) b) t WHERE n <= 2$$);

-- Groups that are formed from sorted rows, and in workers
SET enable_hashagg = off;
SELECT try(:'page'), try(:'several');
SET enable_hashjoin = off;
SELECT try(:'page'), try(:'several');
SET enable_mergejoin = off;
SELECT try(:'page'), try(:'several');
RESET enable_hashagg;
RESET enable_hashjoin;
RESET enable_mergejoin;
SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SELECT same_as_stock(:'page', true), same_as_stock(:'several', true);
SET max_parallel_workers_per_gather = 0;

-- A key does not bind a table's children.
CREATE TABLE guest () INHERITS (member);
INSERT INTO guest SELECT * FROM member WHERE karma > 590;
SELECT try(:'page');
