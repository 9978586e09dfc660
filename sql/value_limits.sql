-- A value at the limit of its type is not made to overflow where stock spares it.
\set test value_limits
\i test/prologue.sql
SET shared_cte.debug_ignore_costs = on;
SET max_parallel_workers_per_gather = 0;

CREATE TABLE tier (id int PRIMARY KEY, plan int, rank int2, low int, high int, big int8, day date, at timestamp, shape circle, doc json);
INSERT INTO tier SELECT i, i / 10, i % 10, i, i, i, date '2024-01-01' + i, date '2024-01-01' + i, circle('(0,0)', i), '1'
FROM generate_series(1, 2000) i;
UPDATE tier SET high = 2147483647, big = 9223372036854775807, day = '5874897-12-31', at = '294276-12-31',
                shape = circle('(0,0)', 1e200) WHERE rank = 9;
CREATE INDEX ON tier (plan, low);
CREATE INDEX ON tier (low);
ANALYZE tier;

-- Only the last tier of a plan has such values, and it has no higher tier to meet.
CREATE FUNCTION joined(condition text) RETURNS text LANGUAGE sql AS $$
    SELECT tried('WITH c AS (TABLE tier) SELECT count(*) FROM c a JOIN c b ON b.plan = a.plan AND b.rank > a.rank
                  WHERE a.id BETWEEN 420 AND 429 AND ' || condition, '^inlining')
$$;
SELECT condition, joined(condition) FROM unnest(ARRAY[
    'b.low > a.high + 1', 'b.big > a.big + 1', 'b.day > a.day + 1', $$b.at > a.at + interval '1 day'$$,
    'b.low > a.rank + 1', 'b.low > a.high::int8 + 1', 'b.low > a.rank * 1000', 'b.low > a.rank * 100000']) condition;

-- A cast to numeric(p, s) may have room for any integer, and any time has a midnight before it.
SELECT condition, joined(condition) FROM unnest(ARRAY[
    'b.low > a.high::numeric(12, 2) / 100', 'b.low > a.high::numeric(11, 2) / 100', 'b.low > a.big::numeric(18)',
    'b.low > a.high::numeric(3, -2)',
    $$b.at > date_trunc('day', a.at)$$, $$b.at > date_trunc('month', a.at)$$]) condition;

-- An equality needs no such refusal: a sum that overflows equals nothing.
SET enable_hashjoin = off;
SET enable_mergejoin = off;
SELECT condition, joined(condition) FROM unnest(ARRAY[
    'b.low = a.high + 1', 'b.big = a.big + 1', 'b.day = a.day + 1', 'b.low - 1 = a.high',
    'NOT b.low = a.high + 1']) condition;
RESET enable_hashjoin;
RESET enable_mergejoin;

-- Every sum that fits still finds its match.
CREATE TABLE edge (day date, n int, step int);
INSERT INTO edge VALUES ('5874897-12-30', 2147483646, 1), ('5874897-12-31', 2147483647, 0), ('infinity', NULL, 1),
                        ('4714-11-25 BC', -2147483647, -1), ('4714-11-24 BC', -2147483648, 0), ('-infinity', NULL, -1);
SELECT tried(format('WITH c AS (TABLE edge) SELECT count(*) FROM c a JOIN c b ON b.%1$s = a.%1$s + %2$s WHERE a.step = %2$s',
                    key, step), '^inlining')
FROM unnest('{day, n}'::text[]) key, unnest('{1, -1}'::int[]) step;

-- These can fail on a row that another plan reads, and the last ones cannot.
SET shared_cte.enable_inlining = off;
CREATE FUNCTION computing(expression text) RETURNS text LANGUAGE sql AS $$
    SELECT tried(format('WITH c AS (SELECT id, %s AS x FROM tier WHERE rank < 9)
                         SELECT count(a.x) FROM c a, tier t WHERE a.id = 5 AND t.id = a.id AND EXISTS (SELECT FROM c WHERE id = 6)',
                        expression), '^pushdown')
$$;
SELECT expression, computing(expression) FROM unnest(ARRAY[
    'day::timestamp', $$date_trunc('year', at)$$, $$shape < circle '<(0,0),9>'$$,
    'at::date', 'length(id::text) + 1', 'rank + id::int8']) expression;
CREATE FUNCTION claimed(int) RETURNS int IMMUTABLE LEAKPROOF LANGUAGE plpgsql AS 'BEGIN RETURN 1 / $1; END';
SELECT computing('claimed(id)');
RESET shared_cte.enable_inlining;

-- A sort compares the fields of a record only when it meets them.
SELECT key, verdict(format('WITH c AS (TABLE tier), s AS MATERIALIZED (SELECT id FROM tier ORDER BY %s)
                            SELECT count(*) FROM c a, c b, s WHERE a.id = 1 AND b.id = s.id', key), 'inlining')
FROM unnest(ARRAY['ROW(rank, doc)', 'rank']) key;

-- A recursion's counter is safe if it starts low and grows slowly, and its path if it is flat.
CREATE FUNCTION walking(start text, step text) RETURNS text LANGUAGE sql AS $$
    SELECT verdict(format('WITH RECURSIVE c (root, id, x) AS (
                               SELECT id, id, %s FROM tier
                               UNION ALL SELECT root, t.id, %s FROM c JOIN tier t ON t.low = c.id AND t.id > c.id)
                           SELECT count(x) FROM c, tier t WHERE root = 5 AND t.id = c.id', start, step), 'recursion')
           ~ 'filters_pushed .*anchor'
$$;
SELECT start, step, walking(start, step) FROM (VALUES
    ('0', 'x + 1'), ('100', 'x - 1'), ('rank::int', 'x + 2'), ('low::int8', 'x + 1000'),
    ('high', 'x + 1'), ('2147483640', 'x + 1'), ('0', 'x + 1000000'), ('1', 'x * 2'), ('1', 'x + x'),
    ('ARRAY[id]', 'x || t.id'), ('ARRAY[id]', 'ARRAY[t.id] || x'), ($$'{}'::int[]$$, 't.id || x'),
    ('ARRAY[[id]]', 'x || t.id'), ($$'[2147483646:2147483646]={1}'::int[]$$, 'x || t.id')
) v (start, step);

-- Stock never adds to the key, since it finds the table empty.  A probe cannot know that.
SET random_page_cost = 400;
\set probing 'WITH RECURSIVE c (n) AS (SELECT high FROM tier WHERE plan < 9 UNION ALL SELECT t.id FROM c JOIN tier t ON t.low = n + 1 WHERE t.day IS NULL) SELECT count(*) FROM c'
SELECT same_as_stock(:'probing'), facts(:'probing', 'AdaptiveJoin', 'Strategies') ~ 'Index';

SET client_min_messages = warning;
DROP SCHEMA value_limits CASCADE;
