-- An export describes a plan in typed records, each thing once, without running it.
\set test export_records
\i test/prologue.sql
\i test/export/helpers.sql
\getenv source_dir PG_ABS_SRCDIR

CREATE TABLE t AS SELECT i AS id, i % 10 AS k, 'v' || i AS v FROM generate_series(1, 1000) i;
ANALYZE t;

CREATE FUNCTION expressions(plan bytea) RETURNS TABLE (kind text, text text)
LANGUAGE sql AS $$
    SELECT text_field(bytes, 2), text_field(bytes, 4) FROM fields(plan) WHERE tag = 6
$$;

-- Nodes have their kind, children, columns, clauses, relation, estimate and distribution.
SELECT id, is_root, kind, children, relation, columns, column_types, output, clauses, rows,
       distribution
FROM shared_cte_nodes(shared_cte_export('SELECT id + 1 AS next, v FROM t WHERE k = 3 LIMIT 5'));
SELECT kind, join_type, clauses
FROM shared_cte_nodes(shared_cte_export('SELECT FROM t a FULL JOIN t b ON a.id = b.k'))
WHERE join_type IS NOT NULL;

BEGIN;
SET LOCAL parallel_setup_cost = 0;
SET LOCAL min_parallel_table_scan_size = 0;
SELECT kind, distribution FROM shared_cte_nodes(shared_cte_export('SELECT count(*) FROM t'));
COMMIT;

-- protoc needs nothing but the schema.
SELECT encode(shared_cte_export('SELECT v FROM t WHERE k = $1', '{int}'), 'base64') AS plan \gset
\setenv PLAN :plan
\setenv SCHEMA :source_dir/proto
\! echo "$PLAN" | base64 -d | protoc -I "$SCHEMA" --decode=shared_cte.dag.Plan shared_cte.proto | grep -E '^ *(format_version|content|command|kind|text|role|external|description):'

-- A producer appears once, however many readers it has.
\set shared 'WITH c AS MATERIALIZED (SELECT k, count(*) AS n FROM t GROUP BY k) SELECT n FROM c UNION ALL SELECT k FROM c UNION ALL SELECT 1 FROM c'
SELECT id, kind, children, produces, reads FROM shared_cte_nodes(shared_cte_export(:'shared'));
SET shared_cte.enabled = off;
SELECT id, kind, children, produces, reads FROM shared_cte_nodes(shared_cte_export(:'shared'));
RESET shared_cte.enabled;

-- So readers add little to the size.
CREATE FUNCTION size_with_readers(readers int) RETURNS int
LANGUAGE sql AS $$
    SELECT length(shared_cte_export(
        'WITH c AS MATERIALIZED (SELECT a.id, e.v FROM t a JOIN t b ON a.k = b.id
             JOIN t c ON b.k = c.id JOIN t d ON c.k = d.id JOIN t e ON d.k = e.id)
         SELECT count(*) FROM c r1 '
        || string_agg(format('JOIN c r%s USING (id)', i), ' ')))
    FROM generate_series(2, readers) i
$$;
SELECT size_with_readers(8) < 2 * size_with_readers(2);

-- An equal expression appears once, but each call of a volatile function is its own.
SELECT * FROM expressions(shared_cte_export('SELECT id + 1, id+1, (id + 1) * 1 FROM t'));
SELECT * FROM expressions(shared_cte_export('SELECT random(), random(), abs(random())'));

-- The same plan gives the same bytes, however it was spelled, in any connection.
SELECT md5(shared_cte_export(:'shared')) AS first \gset
\c
SET search_path = export_records, public;
SELECT md5(shared_cte_export('  /* again */ ' || lower(:'shared'))) = :'first';

-- Any statement can be exported, and none is run.
CREATE SEQUENCE s;
CREATE UNIQUE INDEX ON t (id);
SELECT (SELECT string_agg(kind, ', ') FROM shared_cte_nodes(shared_cte_export(query)))
FROM unnest(ARRAY[
    $$SELECT nextval('s')$$,
    'INSERT INTO t VALUES (1) ON CONFLICT (id) DO UPDATE SET k = excluded.k WHERE t.k > 0',
    'UPDATE t SET (k, v) = (SELECT 1, v) RETURNING id',
    'DELETE FROM t',
    'MERGE INTO t USING (SELECT 1) s (id) ON t.k = s.id WHEN MATCHED THEN DELETE',
    'SELECT * FROM t FOR UPDATE']) query;
SELECT is_called, (SELECT sum(k) FROM t) FROM s;

SELECT failure(format('SELECT shared_cte_export(%L)', query))
FROM unnest(ARRAY['', 'SELECT 1; SELECT 2', 'VACUUM', 'SELECT $1']) query;
SELECT failure($$SELECT shared_cte_export('SELECT $1', '{anyelement}')$$);
SELECT failure($$SELECT shared_cte_export('SELECT $1', '{NULL}')$$);
CREATE RULE r AS ON DELETE TO t DO INSTEAD NOTHING;
SELECT failure($$SELECT shared_cte_export('DELETE FROM t')$$);

-- Exporting needs the privileges that EXPLAIN needs.  Looking at a plan needs none.
CREATE ROLE regress_exporter;
GRANT USAGE ON SCHEMA export_records TO regress_exporter;
GRANT SELECT (id) ON t TO regress_exporter;
SELECT shared_cte_export('SELECT v FROM t') AS plan \gset
SET ROLE regress_exporter;
SELECT kind FROM shared_cte_nodes(shared_cte_export('SELECT id FROM t'));
SELECT shared_cte_export('SELECT v FROM t');
SELECT shared_cte_export($$SELECT pg_read_file('x')$$);
SELECT kind FROM shared_cte_nodes(:'plan');
RESET ROLE;
DROP OWNED BY regress_exporter;
DROP ROLE regress_exporter;

-- A graph has one box for a producer, and an arrow from it to each reader.
SELECT shared_cte_graph(shared_cte_export(:'shared'));
SELECT shared_cte_graph(shared_cte_export(:'shared'), 'Mermaid');
SELECT shared_cte_graph(shared_cte_export(:'shared'), 'svg');

-- Names stay text.
CREATE TABLE U&"a""];\000ax -> y\\ <b>&lt; `#1;`" (i int);
SELECT shared_cte_graph(shared_cte_export($$TABLE U&"a""];\000ax -> y\\ <b>&lt; `#1;`"$$), format)
FROM unnest(ARRAY['dot', 'mermaid']) format;

SET client_min_messages = warning;
DROP SCHEMA export_records CASCADE;
