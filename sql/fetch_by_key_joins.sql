-- Keys find their way through the joins within a grouped CTE.
\set test fetch_by_key_joins
\i test/prologue.sql
CREATE TABLE buyer AS SELECT i AS id FROM generate_series(0, 2) i;
CREATE TABLE sale (id int PRIMARY KEY, buyer int, item int);
INSERT INTO sale SELECT i, nullif(i % 200, 7), i % 5 FROM generate_series(1, 1000) i;
CREATE TABLE payment AS SELECT i AS id, i % 1100 AS sale, i % 9 AS amount FROM generate_series(1, 3300) i;
CREATE TABLE item AS SELECT i AS id, i + 1 AS parts FROM generate_series(0, 4) i;
CREATE INDEX ON sale (buyer);
CREATE INDEX ON sale (coalesce(buyer, 0));
CREATE INDEX ON payment (sale);
VACUUM ANALYZE buyer, sale, payment, item;
CALL keep_stock_plans();
SET shared_cte.debug_ignore_costs = on;
SET enable_mergejoin = off;
CALL observe($$verdict(query, 'fetch_by_key', NULL)$$);
\set wanted 'WITH c AS (%s) SELECT * FROM buyer b LEFT JOIN c ON k = b.id'

-- A column that core does not group by, since a primary key decides it
SELECT try(format(:'wanted', $$SELECT s.id, buyer AS k, sum(amount)
    FROM sale s LEFT JOIN payment ON sale = s.id GROUP BY s.id, buyer$$));

-- The key is on the nullable side.  Rows without a match have none, unless one is made up.
SELECT try(format(:'wanted', $$SELECT buyer AS k, sum(amount)
    FROM payment LEFT JOIN sale s ON sale = s.id GROUP BY 1$$));
SELECT try(format(:'wanted', $$SELECT coalesce(buyer, 0) AS k, sum(amount)
    FROM payment LEFT JOIN sale s ON sale = s.id GROUP BY 1$$));

-- An input without an index may raise an error, if stock is sure to hash all of it.
SELECT try(format(:'wanted', $$SELECT buyer AS k, sum(share) FROM sale
    LEFT JOIN (SELECT id, 60 / sum(parts) AS share FROM item GROUP BY 1) i ON i.id = item GROUP BY 1$$));

-- EXPLAIN VERBOSE can name a sort key that is no column of its subquery.
\set latest 'SELECT k, total FROM (SELECT id AS k, row_number() OVER (PARTITION BY id ORDER BY -parts) AS n FROM item) i LEFT JOIN (SELECT buyer AS k, sum(item) AS total FROM sale GROUP BY 1) c USING (k) WHERE n = 1'
CREATE FUNCTION verbose_plan(query text) RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY EXECUTE 'EXPLAIN (VERBOSE) ' || query;
END $$;
SET enable_hashjoin = off;
SELECT try(:'latest'), count(*) > 0 FROM verbose_plan(:'latest') line WHERE line LIKE '%SharedCteFeed%';
RESET enable_hashjoin;

-- A join below one that adapts to the rows of a recursion
SET join_collapse_limit = 1;
SELECT try($$WITH RECURSIVE r (id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM r WHERE id < 3),
        c AS (SELECT sale, sum(amount) FROM payment GROUP BY 1)
    SELECT * FROM r LEFT JOIN c ON sale = r.id LEFT JOIN (SELECT id, item FROM sale) s ON s.id = c.sum$$);
