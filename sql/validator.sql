-- The validator accepts sound plans, and rejects damaged ones for the right reason.
\set test validator
\i test/prologue.sql
\pset tuples_only off

\getenv build_dir PG_ABS_BUILDDIR
\getenv suffix PG_DLSUFFIX
\set module :build_dir '/test/module/shared_cte_test' :suffix
CREATE FUNCTION edited_plan(query text, edits text[],
                            OUT kind text, OUT distribution text, OUT broken_rule text)
    RETURNS SETOF record AS :'module' LANGUAGE C STRICT;
CREATE FUNCTION last_join_type() RETURNS int AS :'module' LANGUAGE C;
CREATE FUNCTION break_next_plan() RETURNS void AS :'module' LANGUAGE C;

-- The violations in a query's plan after these edits, or else its top's distribution.
CREATE FUNCTION validated(query text, VARIADIC edits text[] DEFAULT '{}') RETURNS text
LANGUAGE sql AS $$
    SELECT coalesce(string_agg(kind || ' breaks "' || broken_rule || '"', ', '),
                    'valid, ' || (array_agg(distribution))[1])
    FROM edited_plan(query, edits)
$$;

CREATE TABLE big AS SELECT i AS id, i % 50 AS k, i % 7 AS v FROM generate_series(1, 20000) i;
CREATE TABLE small AS SELECT i AS k, i AS w FROM generate_series(30, 69) i;
ALTER TABLE small SET (parallel_workers = 0);
CREATE INDEX ON big (id);
CREATE TEMP TABLE scratch (k int);
ANALYZE big, small;

SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SET min_parallel_index_scan_size = 0;

-- The edits below name core's nodes.
SET shared_cte.enabled = off;

--
-- Classification
--
\set join 'SELECT count(*) FROM big JOIN small USING (k)'
SELECT v.kind, p.kind AS parent, v.distribution, v.broken_rule
FROM shared_cte_validate(:'join') v
LEFT JOIN shared_cte_validate(:'join') p ON p.node_id = v.parent_id
ORDER BY v.node_id;

-- It needs the privileges of EXPLAIN, and does not run the statement.
CREATE ROLE regress_validator;
GRANT USAGE ON SCHEMA validator TO regress_validator;
SET ROLE regress_validator;
SELECT * FROM shared_cte_validate(:'join');
RESET ROLE;
SELECT kind, distribution FROM shared_cte_validate('DELETE FROM small');
SELECT count(*) FROM small;
SELECT * FROM shared_cte_validate('VACUUM');

--
-- Sound plans of every parallel shape pass.
--
SELECT validated(query), shape,
       EXISTS (SELECT FROM shared_cte_validate(query)
               WHERE distribution = 'partitioned') AS parallel
FROM (VALUES
    ('two-phase aggregate', 'SELECT k, avg(v) FROM big GROUP BY k'),
    ('two-phase GROUP BY', 'SELECT k FROM big GROUP BY k'),
    ('two-phase DISTINCT', 'SELECT DISTINCT k FROM big'),
    ('DISTINCT of a constant', 'SELECT DISTINCT k FROM big WHERE k = 3'),
    ('Gather Merge', 'SELECT * FROM big ORDER BY v LIMIT 5'),
    ('window above Gather', 'SELECT rank() OVER (ORDER BY v) FROM big WHERE k = 1'),
    ('shared hash table', 'SELECT count(*) FROM big a JOIN big b USING (k, v)'),
    ('full join', 'SELECT count(*) FROM (SELECT k FROM big WHERE v = 1) a
                   FULL JOIN big b ON a.k = b.id'),
    ('hashed NOT IN', 'SELECT count(*) FROM big WHERE k NOT IN (SELECT k FROM small)'),
    ('initplan', 'SELECT count(*) FROM big WHERE k < (SELECT min(k) FROM small)'),
    ('arm that runs once', 'SELECT count(*) FROM (SELECT k FROM big
                            UNION ALL SELECT k FROM small) u'),
    ('Gather in the middle', 'SELECT * FROM scratch
                              JOIN (SELECT k, sum(v) FROM big GROUP BY k) g USING (k)'),
    ('Gather in a CTE', 'WITH c AS (SELECT k FROM big WHERE v = 1) SELECT * FROM c, c d'),
    ('initplan that core moved', 'SELECT ARRAY(SELECT w FROM (SELECT w FROM small ORDER BY w) s
                                               WHERE w > (SELECT t.k)) FROM scratch t'),
    ('multiple assignment', 'UPDATE small s SET (k, w) = (SELECT k, v FROM big WHERE id = s.k)')
) AS t (shape, query);

--
-- Joins
--
CREATE VIEW join_types (name, number) AS
    VALUES ('inner', 0), ('left', 1), ('full', 2), ('right', 3), ('semi', 4), ('anti', 5);

-- A partitioned outer side, and a replicated inner side.
SELECT name, validated(:'join', 'Hash Join: join type=' || number) FROM join_types;

-- The reverse.
SELECT name, validated(:'join', 'Hash Join: join type=' || number,
                     'Seq Scan: parallel aware=0', 'Seq Scan#2: parallel aware=1')
FROM join_types;

-- Right anti and right semi joins, where the server has them, are like right joins.
SELECT number FROM generate_series(6, last_join_type()) number
WHERE validated(:'join', 'Hash Join: join type=' || number)
      <> 'Hash Join breaks "replicated side"';

-- A shared hash table makes right, full and right anti joins safe from 16 on, but
-- never a right semi join.
\set shared 'SELECT count(*) FROM big a JOIN big b USING (k, v)'
SELECT number FROM generate_series(0, last_join_type()) number,
     LATERAL (SELECT current_setting('server_version_num')::int / 10000 AS major) m
WHERE (validated(:'shared', 'Hash Join: join type=' || number) = 'valid, single')
      = (major = 15 AND number IN (2, 3) OR major = 18 AND number = 6);

SELECT validated(:'join', 'Seq Scan#2: parallel aware=1') AS both_partitioned;
SELECT validated(:'shared', 'Hash Join: parallel aware=0') AS half_shared;
SELECT validated(:'shared', 'Seq Scan#2: parallel aware=0') AS shared_hash_of_copies;
SELECT validated(:'shared', 'Seq Scan: parallel aware=0') AS shared_probe_of_copies;
SET max_parallel_workers_per_gather = 0;
SELECT validated('SELECT * FROM big JOIN small ON v > w', 'Nested Loop: gather above',
               'Seq Scan#2: parallel aware=1') AS inner_loop;

--
-- Nodes that need their whole input
--
SELECT validated(query, top || ': gather above', 'Seq Scan: parallel aware=1'), query
FROM (VALUES
    ('Aggregate', 'SELECT count(*) FROM big'),
    ('Aggregate', 'SELECT k, sum(v) FROM big GROUP BY k'),
    ('Aggregate', 'SELECT DISTINCT k FROM big'),
    ('Limit', 'SELECT * FROM big LIMIT 5'),
    ('WindowAgg', 'SELECT row_number() OVER () FROM big'),
    ('Recursive Union', 'WITH RECURSIVE r AS (SELECT k FROM big UNION SELECT k FROM r) TABLE r'),
    ('Seq Scan', 'SELECT * FROM big')
) AS t (top, query);

-- A LIMIT is partial only if one above the Gather wants no more rows.
SELECT wanted, validated('SELECT * FROM big LIMIT 5', 'Limit: gather above',
                       'Seq Scan: parallel aware=1', 'Gather: limit above=' || wanted)
FROM (VALUES (4), (5), (6)) AS t (wanted);
SELECT validated('SELECT * FROM big OFFSET 2 LIMIT 5', 'Limit: gather above',
               'Seq Scan: parallel aware=1', 'Gather: limit above=5') AS with_offset;

-- A deduplication is partial only if it is repeated before the rows are counted.
SELECT validated('SELECT count(*) FROM (SELECT DISTINCT k FROM big) d',
               'Aggregate#2: gather above', 'Seq Scan: parallel aware=1');

-- These cannot run in workers.  A single copy may be serial.
SELECT validated('SELECT * FROM scratch', 'Seq Scan: gather above=1') AS temporary_table;
SELECT validated('WITH c AS MATERIALIZED (TABLE small) SELECT count(*) FROM c',
               'CTE Scan: gather above=1') AS cte_scan;
SELECT validated('SELECT * FROM small FOR UPDATE', 'LockRows: gather above=1') AS locking;
SELECT validated('SELECT * FROM small', 'Seq Scan: gather above=1') AS single_copy;
RESET max_parallel_workers_per_gather;

--
-- Gathers
--
\set count 'SELECT count(*) FROM big'
\set arms 'SELECT count(*) FROM (SELECT k FROM big UNION ALL SELECT v FROM big) u'
\set not_in 'SELECT count(*) FROM big WHERE k NOT IN (SELECT k FROM small)'
SELECT validated(:'count', 'Seq Scan: parallel aware=0') AS replicated_input;
SELECT validated(:'count', 'Gather: remove') AS orphan;
SELECT validated(:'count', 'Gather: remove', 'Seq Scan: parallel aware=0') AS clean_removal;
SELECT validated(:'count', 'Aggregate: remove') AS no_final_aggregate;
SELECT validated(:'count', 'Gather: gather above=1') AS nested;
SELECT validated(:'count', 'Seq Scan: id=0') AS same_id;
SELECT validated(:'arms', 'Seq Scan: parallel aware=0') AS replicated_arm;
SELECT validated(:'not_in', 'Seq Scan#2: parallel aware=1') AS partitioned_subplan;
SELECT validated(:'not_in', 'Seq Scan#2: parallel safe=0') AS subplan_not_sent;

-- Another extension's node is unknown, as is what depends on it below the Gather.
SELECT * FROM edited_plan(:'count', '{Seq Scan: stranger above}');

--
-- Readers and parameters
--
\set twice 'WITH c AS (TABLE small) SELECT * FROM c UNION ALL SELECT * FROM c'
\set initplan 'SELECT count(*) FROM big WHERE k < (SELECT min(k) FROM small)'
\set loop 'SELECT * FROM scratch, LATERAL (SELECT * FROM small WHERE w = scratch.k OFFSET 0) s'
SELECT validated(:'twice', 'Append: forget initplans') AS unlisted_producer;
SELECT validated(:'twice', 'Append: forget subplans') AS missing_producer;
SELECT validated('WITH RECURSIVE r (n) AS (SELECT 1 UNION SELECT n FROM r) TABLE r',
               'Recursive Union: keep inner') AS no_recursion;
SELECT validated(:'initplan', 'Aggregate: forget initplans') AS no_initplan;
SELECT validated(:'initplan', 'Gather: forget parameters') AS not_sent;
SELECT validated(:'loop', 'Nested Loop: forget parameters') AS no_loop_parameter;
SELECT validated(:'loop', 'Seq Scan#2: forget parameters') AS not_rescanned;

--
-- Tasks.  "divide=N" deals out an Append's children by column k, in scheme N.
--
SET max_parallel_workers_per_gather = 0;
CREATE TABLE a (k int, v int) PARTITION BY RANGE (k);
CREATE TABLE a1 PARTITION OF a FOR VALUES FROM (0) TO (25);
CREATE TABLE a2 PARTITION OF a FOR VALUES FROM (25) TO (50);
INSERT INTO a SELECT k, v FROM big;
ANALYZE a;

SELECT validated(query, 'Append: divide=1'), query
FROM (VALUES
    ('SELECT k, v FROM a'),
    ('SELECT k, sum(v) FROM a GROUP BY k'),
    ('SELECT sum(k), v FROM a GROUP BY v'),
    ('SELECT k, sum(v) FROM a GROUP BY ROLLUP (k)'),
    ('SELECT k, rank() OVER (PARTITION BY k) FROM a'),
    ('SELECT k, rank() OVER (PARTITION BY v) FROM a'),
    ('SELECT k, sum(w) FROM a LEFT JOIN small USING (k) GROUP BY k'),
    ('SELECT * FROM a FULL JOIN small USING (k)'),
    ('SELECT * FROM small WHERE k NOT IN (SELECT k FROM a)'),
    ('WITH c AS MATERIALIZED (TABLE a) SELECT k, sum(v) FROM c GROUP BY k'),
    ('WITH c AS MATERIALIZED (TABLE a) SELECT sum(v) FROM c')
) AS t (query);
SELECT validated('SELECT k, sum(v) FROM a GROUP BY k', 'Append: divide=0') AS no_keys;

-- Sides that are divided alike may be joined on their keys in any way.
\set paired 'SELECT * FROM a FULL JOIN a b USING (k)'
SELECT validated(:'paired', 'Append: divide=1', 'Append#2: divide=1') AS alike,
       validated(:'paired', 'Append: divide=1', 'Append#2: divide=2') AS unlike;
SELECT validated('SELECT * FROM a JOIN a b USING (v)',
               'Append: divide=1', 'Append#2: divide=1') AS other_column;
SELECT validated('SELECT a.k, count(*) FROM a FULL JOIN a b USING (k) GROUP BY a.k',
               'Append: divide=1', 'Append#2: divide=1') AS null_extended_key;
SELECT validated('TABLE a', 'Seq Scan: divide=1');
RESET max_parallel_workers_per_gather;

--
-- Our own nodes
--
RESET shared_cte.enabled;
RESET parallel_setup_cost;
\set fenced 'WITH c AS MATERIALIZED (TABLE scratch) SELECT * FROM c UNION ALL SELECT * FROM c'
SELECT * FROM edited_plan(:'fenced', '{}');
SELECT validated(:'fenced', 'Append: forget initplans') AS unlisted_producer;
SELECT validated(:'fenced', 'SharedCteProducer: remove') AS no_spool;
SELECT validated(:'fenced', 'SharedCteReader: gather above=1') AS serial_reader;

SET parallel_setup_cost = 0;
SET shared_cte.debug_ignore_costs = on;
\set published 'WITH c AS MATERIALIZED (TABLE scratch) SELECT k FROM c ORDER BY k'
SELECT kind, distribution, broken_rule FROM edited_plan(:'published', '{}')
WHERE kind ~ 'Reader|CTE';
SELECT validated(:'published', 'SharedCteParallelReader: parallel aware=0') AS unpublished;
RESET shared_cte.debug_ignore_costs;
RESET parallel_setup_cost;

--
-- When a plan of ours fails
--
\set faulty 'WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 3) TABLE r'
SELECT break_next_plan();
:faulty;
\echo :LAST_ERROR_SQLSTATE

-- By default, the user gets a warning and stock's plan.
SET shared_cte.error_on_invalid_plan TO off;
SELECT break_next_plan();
:faulty;
SELECT break_next_plan();
EXPLAIN (COSTS OFF) :faulty;
SELECT optimization, applied, code FROM break_next_plan() AS armed,
     LATERAL shared_cte_reasons(:'faulty' || armed::text);

-- We do not answer for plans that we have not changed.
SELECT v.* FROM break_next_plan() AS armed,
     LATERAL shared_cte_validate('TABLE small' || armed::text) v;

SET client_min_messages = warning;
DROP SCHEMA validator CASCADE;
DROP ROLE regress_validator;
