-- Correlated subqueries with the same FROM and correlation run once for each outer row.
\set test coalescing
\i test/prologue.sql
SET shared_cte.enable_caching = off;
SET shared_cte.debug_ignore_costs = on;
SET max_parallel_workers_per_gather = 0;

CREATE TABLE ticket AS SELECT nullif(g, 7) AS id, g % 2 AS open FROM generate_series(1, 20) g;
CREATE TABLE reply AS
SELECT g AS id, nullif(g % 16, 3) AS ticket, g % 5 AS state, nullif(g % 9, 4) AS words,
       'Agent ' || g % 7 AS agent, (g % 4 / 2.0)::float8 AS hours
FROM generate_series(1, 200) g;
ANALYZE ticket, reply;

-- The outcome, how often reply is read, and what was decided.  @ stands for the latest reply.
CREATE FUNCTION listing(columns text, rest text DEFAULT '') RETURNS text
RETURN replace(format('SELECT %s FROM ticket t %s', columns, rest), '@',
               'FROM reply r WHERE r.ticket = t.id ORDER BY r.id DESC LIMIT 1');
CREATE FUNCTION listed(columns text, rest text DEFAULT '') RETURNS text LANGUAGE sql AS $$
    SELECT concat_ws(' | ', same_as_stock(q), scans(q, 'reply'), verdict(q, 'coalescing', 'reply'))
    FROM listing(columns, rest) q
$$;

-- They may differ in their column, in being EXISTS, and in their aliases.
SELECT listed('(SELECT state @), (SELECT agent @), EXISTS (SELECT 1 @), (SELECT words + t.open @)');
SELECT listed('EXISTS (SELECT FROM reply x WHERE x.ticket = t.id), (SELECT 1 @), (SELECT words / (state + 1) @)');
SELECT listed('CASE WHEN EXISTS (SELECT @) THEN (SELECT agent @) ELSE ''none'' END');

-- They may stand anywhere.
SELECT listed('(SELECT agent @)', 'WHERE (SELECT state @) > 1 ORDER BY (SELECT words @), id');
SELECT listed('open, max((SELECT agent @)), sum((SELECT words @))', 'GROUP BY open');

-- Aggregates may differ in their filters too.
\set replies 'FROM reply WHERE ticket = t.id'
SELECT listed(format('(SELECT count(*) %1$s AND state = 1), (SELECT sum(hours) %1$s AND words > 2),
                      (SELECT round(avg(10 / state), 1) %1$s AND state <> 0)', :'replies'));
SELECT listed(format('(SELECT count(*) %1$s GROUP BY ticket), (SELECT max(agent) %1$s GROUP BY ticket)', :'replies'));

-- They stay lazy, and so do their errors.
SELECT listed('CASE WHEN id > 18 THEN (SELECT agent @) END, CASE WHEN id > 17 THEN (SELECT state @) END');
SELECT listed('(SELECT state @), CASE WHEN id > 16 THEN (SELECT 10 / state @) END');
SELECT listed(format('(SELECT count(*) %1$s), CASE WHEN id > 16 THEN (SELECT sum(10 / state) %1$s) END', :'replies'));
SELECT listed(format('(SELECT count(*) %1$s AND state = 1), CASE WHEN id < 3 THEN (SELECT count(*) %1$s) END', :'replies'));

-- Core may drop a subquery, or put it under a CASE.  A cursor would hide that here.
CREATE FUNCTION iif(test boolean, a bigint, b bigint) RETURNS bigint RETURN CASE WHEN test THEN a ELSE b END;
SELECT format('WITH c AS MATERIALIZED (TABLE reply)
               SELECT %s, (SELECT count(*) %2$s), (SELECT sum(words) %2$s)
               FROM (SELECT id, NULL::int AS nothing FROM ticket) t WHERE id = 1',
              format(call, '(SELECT sum(10 / state) FROM c WHERE ticket = t.id)'), 'FROM c WHERE ticket = t.id')
FROM unnest(ARRAY['iif(id < 0, %s, 0)', 'NULL + %s', 'nothing + %s', 'nullif(1, 1) + %s']) call \gexec

-- Or it may drop an aggregate from a column.
SELECT format('SELECT (SELECT %s %2$s), (SELECT count(*) %2$s), (SELECT sum(words) %2$s) FROM ticket t WHERE id = 1',
              part, :'replies')
FROM unnest(ARRAY['NULL + sum(10 / state)', 'CASE WHEN 1 = 0 THEN sum(10 / state) / count(*) END',
                  'coalesce(5, sum(10 / state) / count(*))']) part \gexec
SELECT listed(format('(SELECT count(*) %1$s), (SELECT CASE WHEN count(*) > 0 THEN sum(words * state) / count(*) + t.id END %1$s)',
                     :'replies'));

-- A column may use an aggregate from further out.
SELECT tried(format('SELECT (%s) FROM ticket o GROUP BY open',
                    listing('(SELECT 99 * words / max(o.id) @) + (SELECT state @)', 'WHERE id = o.open + 1')),
             'coalescing');
SELECT listed(format('(SELECT count(*) %1$s GROUP BY ticket), (SELECT 6 / (grouping(ticket) + 1) %1$s GROUP BY ticket)', :'replies'));

-- EXPLAIN can show JSON_ARRAYAGG, which 15 lacks, only in one piece.
CREATE FUNCTION is_explained(query text) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE 'EXPLAIN (VERBOSE) ' || query;
    RETURN true;
END $$;
SELECT is_explained(q), verdict(q, 'coalescing', 'reply')
FROM listing(format('(SELECT count(*) %1$s), (SELECT %2$s(id ORDER BY id)::text %1$s)', :'replies',
    CASE WHEN current_setting('server_version_num')::int < 160000 THEN 'json_agg' ELSE 'json_arrayagg' END)) q;

-- These two pairs differ only in which outer column their FROM uses.
SELECT same_as_stock(listing(format(
    '(SELECT count(*) %1$s %2$s), (SELECT sum(id) %1$s %2$s), (SELECT count(*) %1$s %3$s), (SELECT sum(id) %1$s %3$s)',
    'FROM (SELECT * FROM reply WHERE words > t.id OFFSET 0) r WHERE',
    'ticket > t.id AND state > t.open', 'ticket > t.open AND state > t.id')));

-- A second row is still an error, but not for EXISTS.
SELECT same_as_stock(listing(format('(SELECT state %1$s), (SELECT words %1$s)', :'replies')));
SELECT listed(format('EXISTS (SELECT %1$s), CASE WHEN id > 16 THEN (SELECT words %1$s) END', :'replies')) ~ 'yes';

-- Where core has put a constant in some of them, the others' plan is not theirs.
SELECT same_as_stock(replace(listing('(SELECT state @), (SELECT words @)'), 'ticket t',
                             '(SELECT 1 AS id UNION ALL SELECT 2 UNION ALL SELECT id FROM ticket) t'));

-- These are not alike, or must each run.
SELECT listed('(SELECT state @), (SELECT state FROM reply r WHERE r.ticket = t.id ORDER BY r.id LIMIT 1)');
SELECT calls_as_on_stock(listing('(SELECT counted(state) @), (SELECT counted(words) @)'));

-- Every column is checked, even that of a subquery which never runs.
CREATE ROLE regress_coalescing;
GRANT USAGE ON SCHEMA coalescing TO regress_coalescing;
GRANT SELECT ON ticket TO regress_coalescing;
GRANT SELECT (id, ticket, state) ON reply TO regress_coalescing;
SET ROLE regress_coalescing;
SELECT same_as_stock(listing('(SELECT state @), EXISTS (SELECT agent @)'));
SELECT listed('(SELECT state @), EXISTS (SELECT id @)');
RESET ROLE;
DROP OWNED BY regress_coalescing;
DROP ROLE regress_coalescing;

-- It pays from the first row, even if a lookup within would only pay later.
RESET shared_cte.debug_ignore_costs;
RESET shared_cte.enable_caching;
INSERT INTO reply (id, ticket) SELECT g, g FROM generate_series(201, 30000) g;
ANALYZE reply;
SELECT verdict(listing('(SELECT state @), (SELECT agent @)'), 'coalescing', 'reply');

SET shared_cte.enable_caching = off;
SET shared_cte.enable_coalescing = off;
SELECT listed('(SELECT state @), (SELECT agent @)');
