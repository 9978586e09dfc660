-- Aggregates over the rows before or after each outer row come from sorted rows.
\set test running
\i test/prologue.sql
CALL keep_stock_plans();
SET shared_cte.enable_memoize = off;
SET shared_cte.enable_caching = off;

-- Keys are null, tied and repeated, and so are whole rows.
CREATE TABLE entry AS
SELECT g / 2 AS id, nullif(g % 3, 2) AS book, nullif(g / 4, 7) AS day, nullif(g / 2 % 11, 5) - 3 AS n,
       round(g / 7.0, g % 3) AS amount, (g % 8 / 4.0)::float8 AS weight, 'Tag ' || g % 90 AS tag,
       g % 5 * interval '1 day 1 hour' AS span
FROM generate_series(1, 400) g ORDER BY hashint4(g);
CREATE TABLE cut AS
SELECT g / 2 AS id, nullif(g % 4, 3) AS book, nullif(g / 2 * 3 - 9, 30) AS day, 'Tag ' || g AS tag
FROM generate_series(1, 80) g ORDER BY hashint4(g);
ANALYZE entry, cut;

CREATE FUNCTION digest(query text) RETURNS text
RETURN format('WITH c AS MATERIALIZED (TABLE entry) SELECT count(*), sum(hashtext(r::text) %% 1000) FROM (%s) r', query);
CREATE FUNCTION check_running(query text) RETURNS text LANGUAGE sql AS $$
    SELECT same_as_stock(q) || ' | ' ||
           coalesce(facts(q, 'RunningAggregate', 'Range Lookups', 'Scans'), verdict(q, 'running'), '-')
    FROM digest(query) q
$$;
CREATE FUNCTION total(aggregates text, condition text) RETURNS text
RETURN check_running(format('SELECT (SELECT ROW(%s)::text FROM c WHERE %s) FROM cut t', aggregates, condition));

-- A subquery's first twelve calls scan.
\set all 'count(*), count(n), sum(n), avg(n), min(n), max(tag), sum(amount), avg(amount), sum(id::int8), sum(weight), avg(span), bool_and(n > -3)'
SELECT total(:'all', condition) FROM (VALUES
    ('c.day < t.day'), ('c.day <= t.day'), ('c.day > t.day'), ('t.day <= c.day'),
    ('c.book = t.id % 2 AND c.day <= t.day'),
    ('c.book = t.book AND c.n <> 0 AND c.day > t.day - 20'),
    ('c.day BETWEEN t.day - 40 AND t.day'),
    ('c.day > t.day - 2 AND c.day < t.day + 2 AND t.book > 0'),
    ('c.tag < t.tag'),
    ('c.day + 1 < t.day')) v (condition);

-- Later columns may break the ties of a bound, and be null.
SELECT total('count(*), sum(id)', condition) FROM (VALUES
    ('(c.day, c.n) <= (t.day, t.book)'), ('(t.day, t.book, t.tag) < (c.day, c.n, c.tag)'),
    ('(c.book, c.day) >= (t.book, t.day)'), ('(c.book, c.day) < (t.book, t.day)'),
    ('c.day < t.day OR c.day = t.day AND c.n <= t.book'),
    ('c.book = t.book AND c.n > t.id OR c.book > t.book'),
    ('c.day < t.day OR c.day = t.day AND c.n > t.book'),
    ('c.day < t.day OR c.day = t.id AND c.n < t.book')) v (condition);

SELECT total('sum(n) FILTER (WHERE book = 1), stddev(amount), regr_count(weight, n)', 'c.day < t.day');
SELECT check_running('SELECT t.id, l.* FROM cut t, LATERAL (SELECT sum(n) FROM c WHERE c.day < t.day HAVING count(*) > 9) l');

-- A few calls sort nothing.
SELECT check_running('SELECT (SELECT sum(n) FROM c WHERE c.day < t.day) FROM cut t WHERE t.id < 4');

-- An argument is computed only for rows that some outer row aggregates.
SELECT total('sum(1000 / (id - 199))', 'c.day < t.day - 20');
SELECT total('sum(1000 / (id - 100))', 'c.day BETWEEN t.day / 50 * 55 AND t.day / 50 * 55 + 40');

-- A sum that overflows in another order keeps stock's.
CREATE TABLE huge AS
SELECT g % 2 AS day, (1 - g % 2 * 2) * 1e308::float8 AS x, (1 - g % 2 * 2) * interval '2000000000 days' AS i
FROM generate_series(1, 300) g;
SELECT same_as_stock(q), facts(q, 'RunningAggregate', 'Scans')::int > 60
FROM unnest('{x,i}'::text[]) col, format('WITH c AS MATERIALIZED (TABLE huge)
    SELECT count((SELECT sum(%s) FROM c WHERE c.day <= t.id + 1)) FROM cut t', col) q;

-- These are left alone.
SELECT total(aggregate, 'c.day < t.day') FROM (VALUES
    ('count(DISTINCT n)'), ('string_agg(tag, '''')'), ('sum(n * t.id)')) v (aggregate);
SELECT total('sum(n)', 'c.day < t.day AND c.id <> t.id');
SELECT total('sum(n)', 'c.day < t.day AND c.id > t.id');
SELECT calls_as_on_stock(digest('SELECT (SELECT sum(counted(n)) FROM c WHERE c.day < t.day AND c.id < 9) FROM cut t'));

-- The sorted rows go when a value from further out changes them.
SELECT check_running('SELECT (SELECT sum((SELECT sum(n) FROM c WHERE c.day < t.day AND c.id % 3 = o)) FROM cut t)
                      FROM generate_series(0, 2) o');

-- A table's index is no obstacle.
CREATE INDEX ON entry (day);
SET enable_seqscan = off;
RESET shared_cte.enable_caching;
SELECT same_as_stock(q), facts(q, 'RunningAggregate', 'Range Lookups')::int > 0
FROM concat('SELECT sum((SELECT sum(n) FROM entry e WHERE e.day < t.day)) FROM cut t, generate_series(1, 3)') q;
RESET enable_seqscan;
SET shared_cte.enable_caching = off;
DROP INDEX entry_day_idx;

-- A join is left once its pairs have paid for the sort, whatever its method and sides.
CREATE FUNCTION joined(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    q text := digest(query);
    passes text := '';
    method text;
BEGIN
    FOREACH method IN ARRAY '{hashjoin,mergejoin,nestloop}'::text[] LOOP
        PERFORM set_config('enable_' || m, (m = method)::text, true)
        FROM unnest('{hashjoin,mergejoin,nestloop}'::text[]) m;
        PERFORM same_as_stock(q);
        passes := passes || ' ' || coalesce(facts(q, 'Changeover', 'Indexed Passes'), verdict(q, 'running'), '-');
    END LOOP;
    RETURN same_as_stock(q) || ' |' || passes;
END $$;
CREATE VIEW grouped AS SELECT * FROM (VALUES
    ('SELECT a.id, count(*), sum(b.n), avg(b.amount) FROM c a JOIN c b ON a.book = b.book AND b.day <= a.day GROUP BY a.id'),
    ('SELECT b.id, count(*), sum(a.n), avg(a.amount) FROM c a JOIN c b ON a.book = b.book AND b.day < a.day GROUP BY b.id'),
    ('SELECT a.book, min(b.tag), max(a.tag) FROM c a JOIN c b ON a.book = b.book AND b.day BETWEEN a.day - 30 AND a.day GROUP BY 1'),
    ('SELECT a.id, count(*), count(b.id), sum(coalesce(b.n, 7)) FROM c a LEFT JOIN c b ON a.book = b.book AND b.day < a.day GROUP BY 1'),
    ('SELECT t.id, count(*), sum(c.n) FROM cut t LEFT JOIN c ON c.book = t.book AND c.day > t.day GROUP BY 1'),
    ('SELECT count(*) FROM c a JOIN c b ON b.day < a.day'),
    -- The groups of the join that is cut short are incomplete, and must not be seen.
    ('SELECT a.book, 1 / (count(*) / 8000) FROM c a JOIN c b ON a.book = b.book AND b.day <= a.day GROUP BY 1')) v (query);
SELECT joined(query) FROM grouped;
SET enable_hashagg = off;
SELECT joined(query) FROM grouped;
RESET enable_hashagg;

-- So is a merge join that goes back and forth in an index.
CREATE INDEX ON entry (book);
SET enable_sort = off;
SELECT joined('SELECT a.id, sum(b.n) FROM entry a JOIN entry b ON a.book = b.book AND b.day <= a.day GROUP BY a.id');
RESET enable_sort;

-- The groups may come from an incremental sort of a merge join's rows.
BEGIN;
SET LOCAL enable_hashagg = off;
SET LOCAL enable_hashjoin = off;
SET LOCAL enable_nestloop = off;
SET LOCAL enable_sort = off;
SELECT same_as_stock(q), facts(q, 'Changeover', 'Indexed Passes'),
       EXISTS (SELECT FROM plan_nodes(q) WHERE kind = 'Incremental Sort')
FROM digest($$SELECT a.book, a.id, 1 / (count(*) - 9000), sum(b.n) FROM c a
              JOIN c b ON a.book = b.book AND b.day <= a.day GROUP BY 1, 2$$) q;
COMMIT;

-- A Sort that keeps its rows must hear of a parameter that only an aggregate uses.
SET enable_hashagg = off;
SET enable_material = off;
SELECT check_running('SELECT (SELECT sum(s.most) FROM generate_series(1, 2) g LEFT JOIN (
                          SELECT a.id, max(greatest(a.id, o)) AS most, count(*) FROM c a JOIN c b ON b.day <= a.day GROUP BY a.id) s
                          ON s.count > g) FROM generate_series(50, 150, 50) o');
RESET enable_hashagg;
RESET enable_material;

-- With fine keys, stock's join runs to its end.
SELECT joined('SELECT a.id, sum(b.n) FROM c a JOIN c b ON a.id = b.id AND b.day <= a.day GROUP BY a.id');

-- A merge join ends before the rest of its input is computed, and must not read on.
SET enable_hashjoin = off;
SET enable_nestloop = off;
SELECT check_running('SELECT a.id, sum(b.n) FROM c a JOIN (
    SELECT book, day, 1 / (6 - rank() OVER (ORDER BY book) / 60) AS n
    FROM (SELECT coalesce(book, id) AS book, day FROM c) e ORDER BY book OFFSET 0) b
    ON a.book = b.book AND b.day <= a.day GROUP BY a.id');
RESET enable_hashjoin;
RESET enable_nestloop;

-- These are left alone.
SELECT joined('SELECT a.id, sum(a.n * b.n) FROM c a JOIN c b ON a.book = b.book AND b.day <= a.day GROUP BY a.id');
SELECT joined('SELECT a.id, b.n, count(*) FROM c a JOIN c b ON a.book = b.book AND b.day <= a.day GROUP BY 1, 2');

-- The rows and the states spill, and the probes stay as few.
SET work_mem = '64kB';
CREATE TABLE long AS SELECT hashint4(g) % 9000 AS day, g % 100 / 10.0 AS amount, md5(g::text) AS tag FROM generate_series(1, 6000) g;
ANALYZE long;
SELECT same_as_stock(q), node -> 'Range Lookups', node -> 'Scans', (node -> 'Range Index Disk')::int > 0
FROM unnest(ARRAY['c.day < t.day * 50', 'c.day BETWEEN t.day * 50 - 4000 AND t.day * 50']) condition,
     format('WITH c AS MATERIALIZED (TABLE long)
             SELECT sum(hashtext((SELECT sum(amount) || min(tag) FROM c WHERE %s))) FROM cut t', condition) q,
     plan_nodes(q, true) WHERE kind = 'SharedCteRunningAggregate';

-- Without room for them, a join that was cut short starts again.
CREATE TABLE padded AS SELECT g AS day, repeat(md5(g::text), 9) AS tag FROM generate_series(1, 400) g;
ANALYZE padded;
SET temp_file_limit = 0;
SET enable_material = off;
SET enable_sort = off;
SET hash_mem_multiplier = 1;
SELECT same_as_stock(q), facts(q, 'Changeover', 'Indexed Passes')
FROM concat('WITH c AS (TABLE padded) SELECT a.day % 2, count(*), left(min(b.tag), 4)
             FROM padded a JOIN c b ON b.day <= a.day GROUP BY 1') q;
RESET temp_file_limit;
RESET enable_material;
RESET enable_sort;
RESET work_mem;

-- A subquery that is sure to read few rows has no second plan.
SELECT size, same_as_stock(q), (SELECT count(*) FROM plan_nodes(q) WHERE kind LIKE '%Changeover')
FROM unnest(ARRAY[3, 60]) size,
     format('WITH c (day) AS MATERIALIZED (VALUES %s)
             SELECT sum((SELECT count(*) FROM c WHERE day < t)) FROM generate_series(1, 100) t',
            (SELECT string_agg(format('(%s)', i), ', ') FROM generate_series(1, size) i)) q;

SET shared_cte.enable_running = off;
SELECT total('sum(n)', 'c.day < t.day');

-- Workers would only share out the quadratic join, so they get it only if it must stay one.
SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
\set q 'SELECT a.id, sum(b.n) FROM c a JOIN c b ON b.day <= a.day GROUP BY a.id'
SELECT verdict(digest(:'q'), 'parallel') ~ 'serial_is_faster' AS is_kept_serial;
RESET shared_cte.enable_running;
SELECT verdict(digest(:'q'), 'parallel'), check_running(:'q');
