-- A reader that is probed by a range, a list or an OR looks its rows up.
\set test range_lookup
\i test/prologue.sql
CALL keep_stock_plans();
SET shared_cte.enable_caching = off;
SET shared_cte.enable_memoize = off;
SET shared_cte.enable_running = off;

CREATE TABLE price AS
SELECT g AS id, g % 3 AS item, nullif(g / 2, 7) AS day, g / 2 + g % 4 AS until,
       round(g / 4, g % 3) AS amount, 'Tag ' || g % 250 AS tag,
       date '2024-01-01' + g AS since
FROM generate_series(1, 500) g ORDER BY hashint4(g);
CREATE TABLE sale AS
SELECT g AS id, g % 3 AS item, nullif(2 * g, 200) AS day, 'Tag ' || g AS tag,
       timestamp '2024-01-01' + g * interval '30 hours' AS at, (g * 9)::money AS cost
FROM generate_series(1, 130) g;
ANALYZE price, sale;

CREATE FUNCTION statement(subquery text) RETURNS text
RETURN format('WITH c AS MATERIALIZED (SELECT * FROM price) SELECT sum(hashtext((%s)::text) %% 1000) FROM sale s', subquery);
CREATE FUNCTION probe(subquery text) RETURNS text LANGUAGE sql AS $$
    SELECT same_as_stock(q) || ' by ' ||
           coalesce(facts(q, 'Reader', 'Range Cond', 'Range Lookups'), 'stock')
    FROM statement(subquery) q
$$;

-- Some passes scan, which pays for the sorting, and the rest look up.  Rows come in
-- the CTE's own order.
SELECT probe(format('ARRAY(SELECT id FROM c WHERE %s)', condition)) FROM (VALUES
    ('c.day BETWEEN s.day - 3 AND s.day + 3'),
    ('s.day < c.day AND s.day + 3 > c.day'),
    ('c.item = s.item AND c.day BETWEEN s.day - 3 AND s.day'),
    ('c.item <> 1 AND c.amount BETWEEN s.day AND s.day + 1.0'),
    ('c.tag >= s.tag AND c.tag <= s.tag || ''0'''),
    ('c.since > s.at - interval ''2 days'' AND c.since <= s.at'),
    ('c.since = s.at'),
    ('c.day IN (s.day, s.day + 1, s.id, NULL)'),
    ('c.item = s.item AND c.day = ANY (ARRAY[[s.day], [s.id / 2]])'),
    ('c.day = ANY (CASE WHEN s.item > 0 THEN ARRAY[s.day] END)'),
    ('c.day = s.day OR c.tag = s.tag'),
    ('c.day = s.day - 1 OR c.day = s.day + 1 OR c.day IS NULL'),
    ('s.day IS NULL OR c.day = s.day'),
    ('c.item = 1 AND c.day = s.day OR c.item = s.item AND c.until = s.day')) v (condition);

-- So does a search for the intervals that hold a value, or overlap another.
SELECT probe(format('ARRAY(SELECT id FROM c WHERE %s)', condition)) FROM (VALUES
    ('s.day BETWEEN c.day AND c.until'),
    ('c.until > s.day AND c.day < s.day + 2'),
    ('c.item = s.item AND c.day <= s.day AND c.until > s.day')) v (condition);

-- One bound is enough if only the rows nearest to it matter.  Ties stay in their order.
SELECT probe('SELECT max(day) FROM c WHERE c.day < s.day');
SELECT probe('SELECT min(amount) FROM c WHERE c.amount > s.day / 3');
SELECT probe('SELECT max(amount) FROM c WHERE c.amount <= s.day');
SELECT probe('SELECT id FROM c WHERE c.item = s.item AND c.day <= s.day ORDER BY day DESC, id LIMIT 1');
SELECT probe('ARRAY(SELECT id FROM c WHERE c.day > s.day ORDER BY day, id DESC LIMIT 2 OFFSET 3)');

-- These need other rows too.
SELECT probe('SELECT sum(day) FROM c WHERE c.day < s.day');
SELECT probe('SELECT max(day) - min(day) FROM c WHERE c.day < s.day');
SELECT probe('SELECT max(day) - max(id) FROM c WHERE c.day < s.day');
SELECT probe('SELECT max(day) FROM c WHERE c.day < s.day HAVING count(*) > 5');
SELECT probe('SELECT max(day) FILTER (WHERE item = 1) FROM c WHERE c.day < s.day');
SELECT probe('SELECT max(-day) FROM c WHERE c.day < s.day');
SELECT probe('SELECT max(amount) FROM c WHERE c.day < s.day');
SELECT probe('SELECT max(day) FROM c WHERE c.day < s.day AND c.item <> s.item');
SELECT probe('SELECT max(day) FROM c WHERE c.day < s.day AND c.id * 2 < 50');
SELECT probe('SELECT max(tag COLLATE "POSIX") FROM c WHERE c.tag COLLATE "C" < s.tag');
SELECT probe('ARRAY(SELECT day FROM c WHERE c.day > s.day ORDER BY day LIMIT s.item + 1)');
SELECT probe('ARRAY(SELECT max(day) FROM c WHERE c.day < s.day GROUP BY item ORDER BY 1)');
SELECT probe('SELECT max(day) FROM c WHERE c.day <= s.day AND c.until > s.day + 1');

-- No index serves these.
SELECT probe(format('SELECT count(*) FROM c WHERE %s', condition)) FROM (VALUES
    ('c.day = s.day OR c.id + s.id = 100'),
    ('c.day < s.day OR c.until > s.day'),
    ('c.day = ALL (ARRAY[s.day, s.id])'),
    ('c.day < ANY (ARRAY[s.day, s.id])'),
    ('c.day = ANY (ARRAY[s.day, c.until])'),
    ('c.day + s.item BETWEEN s.day AND s.id')) v (condition);

-- A pass with a wide range is a scan, and a few passes sort nothing.
SELECT probe('SELECT count(*) FROM c WHERE c.day BETWEEN s.day - 400 AND s.day + 400');
SELECT facts(statement('SELECT count(*) FROM c WHERE c.day IN (s.day, s.id)') || ' WHERE id < 20',
             'Reader', 'Range Lookups', 'Range Index Memory');

-- A nested loop looks up too, in a reader or in a spool of its own.
SELECT same_as_stock(q), facts(q, kind, 'Range Cond', 'Range Lookups')
FROM (VALUES ('c', 'Reader'), ('(SELECT * FROM c ORDER BY id OFFSET 0) c', 'Lookup')) v (inner_side, kind),
     format('WITH c AS MATERIALIZED (SELECT * FROM price) SELECT count(*), sum(c.id) FROM sale s LEFT JOIN %s ON s.day BETWEEN c.day AND c.until',
            inner_side) q;
SELECT verdict(statement(subquery), 'lookup', NULL) FROM (VALUES
    ('SELECT count(*) FROM c WHERE c.item = s.item AND c.day IN (s.day, s.id)'),
    ('SELECT count(*) FROM c WHERE c.item = s.item OR c.day = s.day'),
    ('SELECT max(day) FROM c WHERE c.day < s.day')) v (subquery);

-- So does an IN that stock cannot hash.
SELECT same_as_stock(q), facts(q, 'Lookup', 'Range Lookups')
FROM (VALUES ('id'), ('day')) v (col),
     format('WITH c AS MATERIALIZED (SELECT * FROM price) SELECT count(*) FROM sale WHERE cost NOT IN (SELECT m FROM (SELECT %s::money FROM c OFFSET 0) o (m))', col) q;

-- Rows beyond the memory limit are scanned, and the spool may be on disk.
SET work_mem = '64kB';
SET hash_mem_multiplier = 1;
SELECT same_as_stock(q), facts(q, 'Reader', 'Range Lookups'),
       facts(q, 'Reader', 'Range Index Memory')::int <= 128 AS is_bounded
FROM format('WITH c AS MATERIALIZED (SELECT g, lpad(g::text, 20) AS t FROM generate_series(1, 1500) g) %s',
            'SELECT sum((SELECT sum(g) FROM c WHERE t IN (lpad(s.id::text, 20), lpad(s.id || ''5'', 20)))) FROM sale s') q;
RESET work_mem;
RESET hash_mem_multiplier;

-- From here on, every pass that can look up does.
SET shared_cte.debug_ignore_costs = on;

-- The producer runs no further than on stock, and a correlated one is sorted anew.
SELECT same_as_stock(q), facts(q, 'Reader', 'Range Lookups'), rows_produced(q)
FROM format('WITH RECURSIVE c (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c) %s',
            'SELECT sum((SELECT n FROM c WHERE n BETWEEN s.id AND s.id + 2 LIMIT 1)) FROM sale s') q;
SELECT same_as_stock(q), facts(q, 'Reader', 'Range Lookups')
FROM format('SELECT sum((WITH c AS MATERIALIZED (SELECT day + o.id AS day FROM price) %s)) FROM sale o WHERE id < 5',
            'SELECT sum((SELECT sum(day) FROM c WHERE c.day IN (s.day, s.id + 1))) FROM sale s') q;

-- A probe that may raise an error is evaluated only if stock evaluates it.
SELECT probe(format('SELECT count(*) FROM c WHERE %s', condition)) FROM (VALUES
    ('c.day > s.day AND c.day < 1000 / (125 - least(s.id, 125))'),
    ('c.id > 500 AND c.day BETWEEN s.day AND 1 / (s.id - 99)'),
    ('c.item < s.item AND c.day BETWEEN 9 / s.item AND 12 / s.item'),
    ('c.id + s.id < 0 AND c.day IN (1 / (s.id - 99), s.day + 1)'),
    ('c.id + s.id < 0 AND (c.day = 1 / (s.id - 99) OR c.day = s.day)'),
    ('s.item = 0 OR c.day = 100 / s.item')) v (condition);

-- Stock does not get past an arm that accepts its first row.
SELECT probe(format('EXISTS (SELECT FROM c WHERE c.id = greatest(s.id, %s) OR c.day = 1 / (s.id - 99))', id))
FROM (SELECT id FROM price LIMIT 1) first_row;
SELECT probe('EXISTS (SELECT FROM c WHERE c.item = s.item OR c.id = s.id AND c.day = 1 / (s.id - 99))');

-- A key or a filter that may raise an error is not computed for all rows.
SELECT probe(format('SELECT count(*) FROM c WHERE %s', condition)) FROM (VALUES
    ('c.item > s.item AND 6 / c.item IN (s.day, s.id)'),
    ('c.item > s.item AND c.day IN (s.day, s.id) AND 6 / c.item > 1'),
    ('c.day = s.day OR c.item > s.item AND 6 / c.item = s.day')) v (condition);

-- No row is hidden from a volatile call.
SELECT calls_as_on_stock(statement(subquery) || ' WHERE id < 10') FROM (VALUES
    ('SELECT count(*) FROM c WHERE c.day IN (s.day, counted(s.id))'),
    ('SELECT count(*) FROM c WHERE c.day = s.day OR counted(c.id) = s.id'),
    ('SELECT max(day) FROM c WHERE c.day < s.day AND counted(c.id) > 0'),
    ('SELECT max(day ORDER BY counted(id)) FROM c WHERE c.day < s.day'),
    ('SELECT n FROM (SELECT day, counted(id) AS n FROM c WHERE c.day < s.day OFFSET 0) o ORDER BY day DESC, n LIMIT 1'),
    ('SELECT counted(day) FROM c WHERE c.day < s.day ORDER BY day DESC, 1 LIMIT 1')) v (subquery);

-- A comparison that depends on the time zone is not sorted by if that may change.
SELECT probe($$SELECT count(*) || set_config('timezone', 'Etc/GMT' || s.id % 2 * -14, true) FROM c WHERE c.since BETWEEN s.at::timestamptz AND s.at$$);

-- Where clocks skip an hour, local times are out of order.  Where they skip a day, two
-- dates are the same moment.
CREATE TABLE clock AS
SELECT g AS id, timestamp '2024-03-10 01:00' + g * interval '1 minute' AS local,
       timestamptz '2024-03-10 06:00Z' + g * interval '1 minute' AS moment,
       date '2011-12-30' + g % 2 AS day
FROM generate_series(1, 200) g;
ANALYZE clock;
CREATE FUNCTION clocked(condition text) RETURNS text LANGUAGE sql AS $$
    SELECT same_as_stock(q) || ' by ' || coalesce(facts(q, 'Reader', 'Range Cond'), 'stock')
    FROM format('WITH c AS MATERIALIZED (SELECT * FROM clock)
                 SELECT sum((SELECT count(*) FROM c WHERE %s)) FROM clock s', condition) q
$$;
SET timezone = 'America/New_York';
SELECT clocked($$c.local BETWEEN s.moment AND s.moment + interval '5 minutes'$$);
SELECT clocked($$c.moment BETWEEN s.local AND s.local + interval '5 minutes'$$);
SET timezone = 'Pacific/Apia';
SELECT clocked('c.day = s.day::timestamptz AND c.id BETWEEN s.id AND s.id + 3');
RESET timezone;

SET client_min_messages = warning;
DROP SCHEMA range_lookup CASCADE;
