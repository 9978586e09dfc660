-- Another extension's codec exports its scan's private data, identities and all.
\set test export_codecs
\i test/prologue.sql
\i test/export/helpers.sql

CREATE TABLE t (id int) PARTITION BY RANGE (id);
CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (0) TO (10);
CREATE TABLE t2 PARTITION OF t FOR VALUES FROM (10) TO (20);
CREATE TABLE t3 PARTITION OF t DEFAULT;
INSERT INTO t SELECT generate_series(0, 29);
CREATE TABLE setting AS SELECT 3 AS step;

\getenv build_dir PG_ABS_BUILDDIR
\set example :build_dir '/examples/codec/watch_scan'
LOAD :'example';

-- The scan's private data and its child's filter both have the subquery's value.
SELECT shared_cte_export('SELECT count(*) FROM t1 WHERE id % (SELECT step FROM setting) = 0')
    AS plan \gset
SELECT kind FROM shared_cte_nodes(:'plan');
SELECT count(*) FROM fields(:'plan') WHERE tag = 6 AND text_field(bytes, 2) = 'PARAM';

-- After a round trip they are one object, and a new value shows through both.
SELECT rows_of(:'plan');
UPDATE setting SET step = 5;
SELECT rows_of(:'plan');

-- Likewise for a parameter of the caller's, and for one that changes as the plan runs.
SELECT shared_cte_export('SELECT id FROM t WHERE id % $1 = 0', '{int}') AS partitioned \gset
SELECT count(*) FROM shared_cte_execute_using(:'partitioned', '{7}') AS (id int);
SELECT rows_of(shared_cte_export(
    'SELECT (SELECT count(*) FROM t1 WHERE id % step = 0) FROM generate_series(2, 3) step'));

-- In a split, the codec is told of one task's partitions.
SELECT count(*) FROM shared_cte_split(:'partitioned', 2),
                     shared_cte_execute_using(stage, part, '{10}') AS (id int);

-- Its node may not be repeated in every task, even by way of a producer.
SELECT task, reason FROM shared_cte_split(shared_cte_export(
    'WITH w AS MATERIALIZED (SELECT id FROM t1 WHERE id % $1 = 0) TABLE w UNION ALL TABLE w',
    '{int}'), 2);

-- A connection without the codec can show the plan, but not run or split it.
\c
SET search_path = export_codecs, public;
SELECT count(*) FROM shared_cte_nodes(:'plan');
SELECT rows_of(:'plan');
SELECT shared_cte_split(:'partitioned', 2);

-- Nor can a scan be exported without one.
SET watch_scan.register_codec = off;
LOAD :'example';
SELECT shared_cte_export('SELECT id FROM t1 WHERE id = $1', '{int}');

SET client_min_messages = warning;
DROP SCHEMA export_codecs CASCADE;
