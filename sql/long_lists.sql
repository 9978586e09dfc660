-- Generated SQL, with thousands of values or conditions, is rewritten like any other.
\set test long_lists
\i test/prologue.sql
SET shared_cte.debug_ignore_costs = on;
SET shared_cte.enable_inlining = off;

CREATE TABLE t AS SELECT i AS id, i * 100 AS k, 'v' || i * 100 AS word FROM generate_series(1, 400) i;
ANALYZE t;
CREATE FUNCTION listed(pattern text, first int, last int, separator text) RETURNS text
RETURN (SELECT string_agg(format(pattern, i), separator ORDER BY i) FROM generate_series(first, last) i);

-- The outcome for two readers, the rows computed, and the values in the producer's filter.
CALL observe($$rows_produced(query)$$,
             $$SELECT count(*) FROM plan_nodes(query), regexp_matches(node ->> 'Filter', '\d+', 'g')
               WHERE node ->> 'Relation Name' = 't'$$);
CREATE FUNCTION filters(a text, b text) RETURNS text
RETURN format('WITH c AS (TABLE t) SELECT id FROM c WHERE %s UNION ALL SELECT id FROM c WHERE %s', a, b);

-- Lists become one, in which each value comes once.
SELECT try(filters('word IN (' || listed('''v%s''', 1, 15000, ',') || ')',
                  'word IN (' || listed('''v%s''', 10001, 25000, ',') || ')'));
SELECT try(filters(listed('k = %s', 1, 1000, ' OR '), listed('k = %s', 501, 1500, ' OR ')));

-- The conditions that both readers have are copied once.
SELECT try(filters(listed('k <> %s', 1, 2000, ' AND '), listed('k <> %s', 1001, 3000, ' AND ')));

SET client_min_messages = warning;
DROP SCHEMA long_lists CASCADE;
