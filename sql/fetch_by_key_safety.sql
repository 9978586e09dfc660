-- Fetching by key gives stock's rows, order and errors.
\set test fetch_by_key_safety
\i test/prologue.sql
CREATE TABLE t AS SELECT i AS id, i % 4 AS k, i - 9 AS n FROM generate_series(1, 12) i;
CREATE TABLE facts AS
SELECT i AS id, i % 20 AS k, i % 3 AS part, round(i % 20, i % 3) AS price, i % 20 - 15 AS n
FROM generate_series(1, 400) i ORDER BY hashint4(i);
CREATE INDEX ON facts (k, part);
CREATE INDEX ON facts (price);
ANALYZE t, facts;
CALL keep_stock_plans();
SET shared_cte.debug_ignore_costs = on;
SET enable_mergejoin = off;
SET enable_material = off;
CALL observe($$verdict(query, 'fetch_by_key', NULL)$$);

-- An error in a group that nobody asks for may vanish.  One in a wanted group stays.
\set shares 'WITH c AS (SELECT k, 60 / sum(n) AS share FROM facts GROUP BY k) '
SELECT outcome(:'shares' || 'SELECT count(share) FROM t JOIN c USING (k) WHERE id < 4', true);
SELECT try(:'shares' || 'SELECT count(share) FROM t JOIN c ON c.k = id + 10');

-- The other side is not read ahead to an error that stock never reaches.
CREATE TABLE counts AS SELECT i AS id, i % 4 AS k, 900 - i AS n FROM generate_series(1, 1000) i;
ANALYZE counts;
SELECT try($$SELECT id, total FROM counts LEFT JOIN (SELECT k, sum(n) AS total FROM facts GROUP BY k) c
    USING (k) WHERE 1 / n < 5 LIMIT 1$$);
SELECT try($$SELECT count(total) FROM counts
    JOIN (SELECT k, sum(n) AS total FROM facts WHERE n + n > 90 GROUP BY k) c USING (k) WHERE 1 / n < 5$$);

-- Nor is a group computed that lies beyond the end of a merge join.
SET enable_hashjoin = off;
SET enable_hashagg = off;
SET enable_mergejoin = on;
SELECT try($$SELECT count(share) FROM t
    JOIN (SELECT k, part, 60 / (k + part - 5 + count(*) * 0) AS share FROM facts GROUP BY 1, 2) c
    ON c.k = t.k AND c.part = t.id * 0$$);
RESET enable_hashjoin;
RESET enable_hashagg;
SET enable_mergejoin = off;

-- Nor one for rows that lack another key, which stock does not start its input for.
SELECT try($$SELECT count(*)
    FROM (SELECT k, part, 60 / sum(n) AS share FROM facts GROUP BY k, part) c
    JOIN t ON c.k = id + 10 AND share = nullif(n, n)$$);
SET enable_hashjoin = off;
SET enable_mergejoin = on;
SELECT try(:'shares' || 'SELECT count(c.k) FROM t LEFT JOIN c ON c.k = id + 10 AND share = nullif(n, n)');
SELECT try($$SELECT count(c.k) FROM t LEFT JOIN (SELECT k, 60 / count(*) AS share FROM facts GROUP BY k) c
    ON c.k = id AND share = nullif(3, id)$$);
RESET enable_hashjoin;
SET enable_mergejoin = off;

-- Nor is a subquery run for a side of a join that stock leaves unread.
\set zero '(SELECT 1 / min(n) FROM facts WHERE k = 15)'
SELECT try(format($$SELECT count(total) FROM t LEFT JOIN (SELECT f.k, sum(f.n) AS total
    FROM facts f JOIN counts USING (id) WHERE counts.k > counts.id AND f.n > %s
    GROUP BY 1) c USING (k)$$, :'zero'));
CREATE TABLE pairs AS SELECT i AS id, i % 4 AS k, i / 4 AS part FROM generate_series(0, 11) i;
CREATE UNIQUE INDEX ON pairs (id);
CREATE UNIQUE INDEX ON pairs (k, part);
ANALYZE pairs;
SET enable_hashjoin = off;
SET enable_mergejoin = on;
SELECT try(format($$SELECT count(total)
    FROM (SELECT k, part, sum(n) AS total FROM facts WHERE price < n GROUP BY 1, 2) c
    JOIN pairs p ON p.id = c.k WHERE p.k > %s$$, :'zero'));
RESET enable_hashjoin;
SET enable_mergejoin = off;

-- An index's predicate protects its expression.
CREATE INDEX inverses ON facts ((60 / n)) WHERE n <> 0;
SET enable_seqscan = off;
SET random_page_cost = 10;
SELECT try($$SELECT count(total) FROM t LEFT JOIN (SELECT k, sum(id) AS total FROM facts
    WHERE n <> 0 AND 60 / n IN (12, 20, 30) GROUP BY k) c ON c.k = t.id + 12$$);
RESET enable_seqscan;
RESET random_page_cost;
DROP INDEX inverses;

-- Side effects, guards, grouping sets, a key that is no group's, and equal keys that differ
SELECT calls_as_on_stock($$SELECT * FROM t
    JOIN (SELECT k, sum(counted(n)) FROM facts GROUP BY k) c USING (k)$$);
SELECT try($$WITH c AS (SELECT k, max(nextval('counted_calls')) m FROM facts GROUP BY k)
    SELECT count(m) FROM t JOIN c USING (k)$$);
SELECT try($$SELECT count(m) FROM t LEFT JOIN (SELECT k, count(*) m FROM facts
    WHERE id > -(SELECT nextval('counted_calls')) GROUP BY k) c ON c.k = t.id + 100$$);
CREATE FUNCTION allowed(k int) RETURNS int STABLE LANGUAGE plpgsql
AS $$ BEGIN IF k = 19 THEN RAISE 'not allowed'; END IF; RETURN k; END $$;
SELECT try('SELECT sum(m) FROM t JOIN (SELECT k, max(allowed(k)) m FROM facts GROUP BY k) c USING (k)');
SELECT try($$SELECT sum(m) FROM t LEFT JOIN (SELECT k, count(*) m FROM facts GROUP BY k
    HAVING count(*) > (SELECT allowed(max(k)) FROM facts)) c ON c.k = t.id + 100 WHERE id < 3$$);
SELECT try('SELECT sum(m) FROM t JOIN (SELECT k, count(*) m FROM facts GROUP BY ROLLUP (k)) c USING (k)');
SELECT try($$SELECT sum(m) FROM t
    JOIN (SELECT k, count(*) OVER (PARTITION BY part) m FROM facts) c USING (k)$$);
SELECT try($$SELECT count(*) FROM t
    JOIN (SELECT DISTINCT ON (part) * FROM facts ORDER BY part, id) c USING (k)$$);
SELECT try('SELECT sum(m) FROM t JOIN (SELECT price, count(*) m FROM facts GROUP BY 1) c ON price = k');

-- The join gives way to core's in the middle, unless ties could then fall another way.
CALL observe($$facts(query, 'AdaptiveJoin', 'Rows Joined by Index')$$);
SELECT try('SELECT sum(m) FROM t LEFT JOIN (SELECT k, count(*) m FROM facts GROUP BY k) c USING (k)');
SELECT try($$SELECT count(DISTINCT c.id) FROM t
    LEFT JOIN (SELECT DISTINCT ON (k) * FROM facts ORDER BY k, part) c USING (k)$$);

-- A written order survives the join, and reaches an aggregate.
SELECT try($$SELECT string_agg(c.k::text, ' ') FROM (SELECT DISTINCT ON (k) k FROM facts ORDER BY k DESC, id) c
    JOIN (VALUES (2), (7), (4), (2)) t (k) USING (k)$$);
SELECT try($$SELECT max(ids) FROM (VALUES (3), (4)) t (k)
    LEFT JOIN (SELECT part, k, string_agg(id::text, ' ') AS ids
               FROM (SELECT * FROM facts ORDER BY id DESC) s GROUP BY 1, 2) c USING (k)$$);

-- It does so through a Sort that finds nothing to do,
SET enable_hashagg = off;
SELECT try($$SELECT max(ids) FROM (VALUES (3), (4)) t (k)
    LEFT JOIN (SELECT k, left(string_agg(id::text, ' '), 20) AS ids
               FROM (SELECT * FROM facts ORDER BY k * 1000 - id) s GROUP BY 1) c USING (k)$$);
RESET enable_hashagg;

-- and where core relies on it beyond the keys of a merge join.
CALL observe($$verdict(query, 'fetch_by_key', NULL)$$);
SET enable_hashjoin = off;
SET enable_mergejoin = on;
SELECT try($$SELECT ARRAY(SELECT s
    FROM (SELECT k, part, sum(id) s FROM facts GROUP BY 1, 2 ORDER BY k, s DESC) c
    JOIN pairs p ON p.id = c.k WHERE p.id < 3 ORDER BY c.k, s DESC)$$);
SELECT try($$SELECT (ARRAY(SELECT n
    FROM (SELECT k, part, id, count(*) OVER (PARTITION BY k ORDER BY id) n FROM facts) c
    JOIN pairs p USING (k, part) WHERE p.id % 4 = 0 ORDER BY k, c.id))[:9]$$);
RESET enable_hashjoin;
SET enable_mergejoin = off;
CALL observe($$facts(query, 'AdaptiveJoin', 'Rows Joined by Index')$$);

-- Row security and a security barrier come before any function of the reader's.
CREATE ROLE regress_fetch_by_key;
GRANT USAGE ON SCHEMA fetch_by_key_safety TO regress_fetch_by_key;
CREATE VIEW visible WITH (security_barrier) AS
SELECT k, count(*) AS m FROM facts WHERE part = 0 GROUP BY k;
GRANT SELECT ON t, visible TO regress_fetch_by_key;
ALTER TABLE facts ENABLE ROW LEVEL SECURITY;
CREATE POLICY early ON facts USING (id < 100);
SET ROLE regress_fetch_by_key;
SELECT try('SELECT sum(m) FROM t LEFT JOIN visible USING (k)');
\set counts 'SELECT sum(m) FROM t LEFT JOIN (SELECT k, count(*) m FROM facts GROUP BY k) c USING (k)'
SELECT try(:'counts');
RESET ROLE;
GRANT SELECT ON facts TO regress_fetch_by_key;
SET ROLE regress_fetch_by_key;
SELECT try(:'counts');
RESET ROLE;
DROP OWNED BY regress_fetch_by_key;
DROP ROLE regress_fetch_by_key;

-- A statement that writes the table sees none of its own changes.
\set update 'UPDATE facts f SET n = m FROM (SELECT k, sum(n) m FROM facts GROUP BY k) c WHERE c.k = f.k AND f.id < 30 RETURNING f.id, n'
SELECT outcome(:'update', true) @> outcome(:'update', false), cardinality(outcome(:'update', true)),
       applied(:'update');
