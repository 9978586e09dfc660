-- What a correlated subquery joins is joined once.
\set test hoisting
\i test/prologue.sql
CALL keep_stock_plans();
SET shared_cte.enable_memoize = off;
SET shared_cte.enable_caching = off;

CREATE TABLE slot AS
SELECT nullif(g, 50) AS id, g + 1 AS next, g % 4 AS room, g % 9 AS n
FROM generate_series(1, 500) g WHERE g % 7 <> 0 AND g % 11 <> 0 ORDER BY hashint4(g);
CREATE TABLE ask AS SELECT nullif(g * 8, 80) AS id, g % 5 AS room FROM generate_series(1, 60) g;
ANALYZE slot, ask;

CREATE FUNCTION statement(subquery text) RETURNS text
RETURN format('WITH c AS MATERIALIZED (TABLE slot) SELECT sum(hashtext((%s)::text) %% 1000) FROM ask t', subquery);
CREATE FUNCTION hoisted(subquery text) RETURNS text LANGUAGE sql AS $$
    SELECT same_as_stock(q) || ' | ' ||
           coalesce('changes over: ' || (facts(q, 'Changeover', 'Indexed Passes')::int > 40), verdict(q, 'hoisting'), '-')
    FROM statement(subquery) q
$$;

-- The conditions on the outer row are tested last, by a lookup if there can be one.
CREATE VIEW subqueries AS SELECT * FROM (VALUES
    ('SELECT min(a.id) FROM c a LEFT JOIN c b ON b.id = a.next WHERE b.id IS NULL AND a.id >= t.id'),
    ('SELECT a.id FROM c a WHERE a.id > t.id - 1 AND NOT EXISTS (SELECT FROM c b WHERE b.id = a.next) ORDER BY 1 LIMIT 1'),
    ('SELECT sum(a.n + b.n) FROM c a JOIN c b ON b.id = a.next WHERE b.room = t.room'),
    ('SELECT sum(b.n) FROM c a JOIN c b ON b.id = a.next WHERE a.id < t.id AND b.room = t.room'),
    ('SELECT count(DISTINCT b.n) FROM c a JOIN c b ON b.id = a.next WHERE a.id + b.id BETWEEN t.id AND t.id + 9')) v (subquery);
SET enable_nestloop = off;
SET enable_mergejoin = off;
SELECT hoisted(subquery) FROM subqueries;
SET enable_hashjoin = off;
RESET enable_mergejoin;
SELECT hoisted(subquery) FROM subqueries;
RESET enable_hashjoin;
SET enable_mergejoin = off;

-- The next row is then one probe.
SELECT facts(statement(subquery), 'Lookup', 'Range Lookups') FROM subqueries OFFSET 1 LIMIT 1;

-- A condition on the side that an outer join may drop must stay below it.
SELECT hoisted('SELECT count(*) FROM c a LEFT JOIN c b ON b.id = a.next AND b.id > t.id WHERE b.id IS NULL');

-- So must one that guards a key.
SELECT hoisted('SELECT count(DISTINCT b.n) FROM c a JOIN c b ON b.id = 72 / a.n WHERE a.n > t.room');

-- A join that is far larger whole than in any call is not completed.
SELECT hoisted('SELECT count(DISTINCT b.n) FROM c a JOIN c b ON b.room = a.room WHERE a.id = t.id');

-- A CTE is read no further than stock reads it.
SET enable_hashjoin = off;
RESET enable_nestloop;
SET join_collapse_limit = 1;
SET shared_cte.debug_ignore_costs = on;
SELECT same_as_stock(q), facts(q, 'Changeover', 'Indexed Passes')
FROM concat('WITH c AS MATERIALIZED (SELECT g AS id, 9 / (900 - g) AS n FROM generate_series(1, 900) g)
             SELECT sum((SELECT a.n FROM c a LEFT JOIN slot b ON b.id = a.id WHERE a.id > t.room LIMIT 1)) FROM ask t') q;

-- A join has one match for a row only as long as it has all of its conditions.
CREATE TABLE seat AS SELECT g / 5 AS room, g % 5 AS place, g AS price FROM generate_series(0, 14) g;
ALTER TABLE seat ADD PRIMARY KEY (room, place);
ANALYZE seat;
SET enable_indexscan = off;
SET enable_bitmapscan = off;
SELECT hoisted('SELECT sum(s.price) FROM c JOIN seat s ON s.room = c.room AND s.place = greatest(c.n, t.room)');
RESET enable_indexscan;
RESET enable_bitmapscan;
RESET shared_cte.debug_ignore_costs;
RESET join_collapse_limit;
RESET enable_hashjoin;
SET enable_nestloop = off;

-- Side effects above the join are as many.
SELECT calls_as_on_stock(statement('SELECT max(counted(b.n)) FROM c a JOIN c b ON b.id = a.next WHERE a.id BETWEEN t.id AND t.id + 3'));

-- A part that ignores the outer row is spooled, even where the rest cannot be.
\set q 'SELECT max(s.id * t.id) FROM (SELECT a.id FROM c a JOIN c b ON b.id = a.next OFFSET 0) s WHERE s.id % 5 = t.room'
SELECT hoisted(:'q'), facts(statement(:'q'), 'Lookup', 'Producer Executions')::int <= 2;
SELECT hoisted(replace(:'q', 'OFFSET', 'AND counted(1) = 1 AND a.id < 9 OFFSET'));

SET shared_cte.enable_hoisting = off;
SELECT hoisted(subquery) FROM subqueries OFFSET 1 LIMIT 1;
