-- The tasks of a split plan together give its rows, or there is one task and a reason.
\set test split
\i test/prologue.sql
\i test/export/helpers.sql
\getenv source_dir PG_ABS_SRCDIR

-- a and b are partitioned alike, and c is not.  Each has rows that match no other.
CREATE FUNCTION make(name text, key text, VARIADIC bounds text[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE TABLE %I (id int, k int) PARTITION BY %s', name, key);
    FOR i IN 1 .. cardinality(bounds) LOOP
        EXECUTE format('CREATE TABLE %I PARTITION OF %I %s', name || i, name,
                       coalesce('FOR VALUES ' || bounds[i], 'DEFAULT'));
    END LOOP;
END $$;
SELECT count(make(name, 'RANGE (id)', 'FROM (0) TO (100)', 'FROM (100) TO (200)',
                  'FROM (200) TO (300)', NULL))
FROM unnest(ARRAY['a', 'b']) name;
SELECT make('c', 'HASH (id)', 'WITH (MODULUS 2, REMAINDER 0)', 'WITH (MODULUS 2, REMAINDER 1)'),
       make('e', 'LIST ((id % 3))', 'IN (0)', 'IN (1)', NULL);
CREATE TABLE plain (id int PRIMARY KEY, k int, n numeric, f float8);
INSERT INTO a SELECT nullif(i, 0), i % 7 FROM generate_series(0, 399, 2) i, generate_series(1, 3);
INSERT INTO b SELECT nullif(i, 0), i % 5 FROM generate_series(0, 399, 3) i;
INSERT INTO c SELECT i, i % 5 FROM generate_series(0, 399, 5) i;
INSERT INTO e TABLE c;
INSERT INTO plain SELECT i, i % 3, i, i FROM generate_series(0, 399, 7) i;
CREATE INDEX ON a (id);
ANALYZE a, b, c, e, plain;

-- Checks the tasks' rows against stock's, and says which tables were divided.
CREATE FUNCTION tasks(query text, wanted int DEFAULT 3) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    WITH task AS MATERIALIZED (SELECT * FROM shared_cte_split(shared_cte_export(query), wanted))
    SELECT compared(query, ARRAY(SELECT rows_of(stage, part) FROM task)) || ' in ' || count(*)
           || coalesce(': ' || min(reason),
                       ' dividing ' || (SELECT string_agg(DISTINCT rtrim(relation, '0123456789'), ', ')
                                        FROM task, shared_cte_nodes(part)
                                        WHERE kind <> 'Subquery Scan'), '')
    INTO STRICT result FROM task HAVING count(DISTINCT stage) = 1;
    RETURN result;
END $$;
CREATE FUNCTION reason(query text) RETURNS text
LANGUAGE sql AS $$ SELECT DISTINCT reason FROM shared_cte_split(shared_cte_export(query), 3) $$;

SELECT tasks('TABLE a', wanted) FROM unnest(ARRAY[1, 2, 1000000]) wanted;
SELECT tasks('SELECT * FROM a ORDER BY k');
SELECT tasks('SELECT k FROM plain UNION ALL SELECT count(*) FROM a UNION ALL VALUES (1)');
SELECT tasks('TABLE plain');
SELECT tasks('SELECT * FROM a WHERE id = 2');

-- Every type of join, by every method, with the divided table on each side
CREATE FUNCTION joins(left_side text, right_side text) RETURNS SETOF text
LANGUAGE plpgsql AS $$
DECLARE
    form text;
    method text;
    results text[];
BEGIN
    FOREACH form IN ARRAY ARRAY['JOIN %s r ON l.id = r.id', 'LEFT JOIN %s r ON l.id = r.id',
                                'RIGHT JOIN %s r ON l.id = r.id', 'FULL JOIN %s r ON l.id = r.id',
                                'WHERE EXISTS (SELECT FROM %s r WHERE l.id = r.id)',
                                'WHERE NOT EXISTS (SELECT FROM %s r WHERE l.id = r.id)',
                                'WHERE id NOT IN (SELECT id FROM %s r WHERE id > 0)'] LOOP
        FOREACH method IN ARRAY ARRAY['nestloop', 'mergejoin', 'hashjoin'] LOOP
            PERFORM set_config('enable_' || other, (other = method)::text, true)
            FROM unnest(ARRAY['nestloop', 'mergejoin', 'hashjoin']) other;
            results := results || tasks(format('SELECT * FROM %s l ' || form, left_side, right_side));
        END LOOP;
        RETURN NEXT substring(form FROM '^(.*?)(?: %|\()') || ': ' || results[cardinality(results)];
    END LOOP;
END $$;
SELECT joins('a', 'plain');
SELECT joins('plain', 'a');

-- Partitions are paired if they can be.
SELECT joins('a', 'b');
SELECT tasks('SELECT * FROM a FULL JOIN b ON a.id = b.k');
SELECT tasks('SELECT * FROM a JOIN b USING (id) JOIN a again USING (id)');
SELECT tasks('SELECT * FROM (SELECT * FROM b WHERE id < 150) b FULL JOIN a USING (id)', 4);

-- Otherwise the smaller side is divided, if only that gives the right rows.
-- Either may be divided for EXISTS, depending on the version.
SELECT result FROM joins('c', 'a') result WHERE result !~ '^WHERE EXISTS';

-- Grouping needs the whole partition key.
SELECT tasks('SELECT id, avg(k) FROM a GROUP BY id');
SELECT tasks('SELECT DISTINCT k, id FROM c');
SELECT tasks('SELECT id % 3, count(*) FROM e GROUP BY id % 3');
SELECT tasks('SELECT id, rank() OVER (PARTITION BY id ORDER BY k) FROM a');
SELECT tasks('SELECT a.id, count(*) FROM a JOIN b USING (id) GROUP BY a.id');
SELECT tasks('SELECT b.id, count(*) FROM a LEFT JOIN b USING (id) GROUP BY b.id');
SELECT tasks('SELECT k, count(*) FROM a GROUP BY k');
SELECT tasks('SELECT id, count(*) FROM a GROUP BY ROLLUP (id)');
SELECT tasks('SELECT count(*) FROM a');
SELECT tasks('SELECT id FROM a ORDER BY id LIMIT 4');

SET enable_partitionwise_join = on;
SELECT tasks('SELECT a.id, count(*) FROM a LEFT JOIN b USING (id) GROUP BY a.id');
SELECT tasks('SELECT b.id, count(*) FROM a LEFT JOIN b USING (id) GROUP BY b.id');
RESET enable_partitionwise_join;

-- The subpartitions of one partition stay together only if they must.
CREATE TABLE s (k int, id int) PARTITION BY LIST (k);
CREATE TABLE s1 (id int, k int) PARTITION BY HASH (id);
CREATE TABLE s11 PARTITION OF s1 FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE s12 PARTITION OF s1 FOR VALUES WITH (MODULUS 2, REMAINDER 1);
ALTER TABLE s ATTACH PARTITION s1 FOR VALUES IN (1);
CREATE TABLE s2 PARTITION OF s DEFAULT;
INSERT INTO s SELECT k, id FROM a;
SELECT tasks('TABLE s'), tasks('SELECT k, count(*) FROM s GROUP BY k');

-- A task may have workers of its own.
BEGIN;
SET LOCAL parallel_setup_cost = 0;
SET LOCAL parallel_tuple_cost = 0;
SET LOCAL min_parallel_table_scan_size = 0;
ALTER TABLE a2 SET (parallel_workers = 0);
SELECT tasks('TABLE a', 2), count(*)
FROM shared_cte_nodes(shared_cte_export('TABLE a')) WHERE kind = 'Gather';
SELECT tasks('SELECT id, count(*) FROM a GROUP BY id', 2);
ROLLBACK;

-- A producer is shared within each task, and may itself be divided.
\set shared 'WITH w AS MATERIALIZED (TABLE plain) SELECT a.* FROM a JOIN w x USING (id) JOIN w y ON y.id = a.k'
SELECT tasks(:'shared');
SELECT stage, part FROM shared_cte_split(shared_cte_export(:'shared'), 3) WHERE task = 1 \gset
BEGIN;
SELECT pg_stat_get_xact_numscans('plain'::regclass) AS before \gset
SELECT count(*) > 0 FROM rows_of(:'stage', :'part');
SELECT pg_stat_get_xact_numscans('plain'::regclass) - :before;
COMMIT;
SELECT tasks('WITH w AS MATERIALIZED (TABLE a) SELECT * FROM w x JOIN w y USING (id)');
SELECT tasks('WITH w AS MATERIALIZED (TABLE a) SELECT * FROM w x JOIN w y ON x.id = y.k');
SELECT tasks('WITH w AS MATERIALIZED (TABLE plain)
              SELECT id FROM w UNION ALL SELECT (SELECT max(k) FROM w) UNION ALL SELECT k FROM a');

-- What every task repeats must come out the same in each.
CREATE FUNCTION today() RETURNS date LANGUAGE plpgsql STABLE AS 'BEGIN RETURN current_date; END';
SELECT side || ': ' || coalesce(reason(format('SELECT * FROM a, (%s) s', side)), 'splits')
FROM unnest(ARRAY[
    'SELECT id FROM plain WHERE random() < 0.5',
    'SELECT id FROM plain TABLESAMPLE BERNOULLI (50)',
    'SELECT id FROM plain TABLESAMPLE BERNOULLI (50) REPEATABLE (1)',
    'SELECT id FROM plain LIMIT 2',
    'SELECT id FROM plain ORDER BY k LIMIT 2',
    'SELECT id, n FROM plain ORDER BY k, id LIMIT 2',
    'SELECT max(id) FROM a',
    'SELECT DISTINCT ON (k) id FROM plain ORDER BY k',
    'SELECT id, row_number() OVER (ORDER BY k) FROM plain',
    'SELECT id, rank() OVER (ORDER BY k) FROM plain',
    'SELECT sum(f) FROM plain',
    'SELECT array_agg(id) FROM plain',
    'SELECT ARRAY(SELECT k FROM plain)',
    'SELECT n FROM plain GROUP BY n',
    'SELECT k, sum(n) FROM plain GROUP BY k',
    'SELECT now()',
    'SELECT current_date',
    $$SELECT 'now'::text::timestamp$$,
    'SELECT pg_backend_pid()',
    'SELECT current_user',
    $$SELECT '12:00'::time::timetz$$,
    'SELECT today()']) side;
SELECT reason('SELECT random() FROM a') IS NULL;
SELECT reason('SELECT count(*) OVER (PARTITION BY id ROWS (random() * 3)::int PRECEDING) FROM a');

-- Tasks are balanced by size, and a part has only its own partitions.
INSERT INTO b SELECT 150, 1 FROM generate_series(1, 5000);
ANALYZE b;
CREATE TABLE task AS SELECT * FROM shared_cte_split(shared_cte_export('TABLE b'), 2);
SELECT task, ARRAY(SELECT text_field(bytes, 4) FROM fields(stage) WHERE tag = 9),
       ARRAY(SELECT text_field(bytes, 4) FROM fields(part) WHERE tag = 9)
FROM task;
SELECT shared_cte_graph(stage, 'mermaid'), shared_cte_graph(part, 'mermaid') FROM task WHERE task = 1;

-- The stage does not grow with the number of partitions.
SELECT make('many', 'LIST (id)', VARIADIC array_agg(format('IN (%s)', i))) FROM generate_series(1, 60) i;
SELECT length(stage) < 1.1 * (SELECT length(stage) FROM task LIMIT 1)
FROM shared_cte_split(shared_cte_export('TABLE many'), 10) LIMIT 1;

-- Parameters
SELECT sum(n) FROM shared_cte_split(shared_cte_export('SELECT 1 FROM a WHERE id < $1', '{int}'), 3),
                   shared_cte_execute_using(stage, part, '{11}') AS (n int);

-- Pieces that do not belong together
SELECT failure(format('SELECT * FROM task, shared_cte_execute(%s) AS (id int, k int)', arguments), :'part')
FROM unnest(ARRAY['stage', 'part, stage', 'stage, stage', 'stage, $1']) arguments;
SELECT shared_cte_split(stage, 2) FROM task;
SELECT shared_cte_split(shared_cte_export('TABLE a'), 0);
SELECT shared_cte_split(shared_cte_export('DELETE FROM a'), 2);

-- The example runs the tasks over several connections, under one snapshot.
\setenv PGDATABASE :DBNAME
\setenv RUN_TASKS :source_dir/examples/run-tasks
\! "$RUN_TASKS" 3 'SELECT id, count(*) FROM split.a WHERE id % 100 = 2 GROUP BY id' | sort -n

-- A task checks the tables that it reads, and their parents.
ALTER TABLE b2 ADD CHECK (k > -1);
SELECT task, failure(format('SELECT rows_of(%L, $1)', stage), part) FROM task;
CREATE TABLE b5 PARTITION OF b FOR VALUES FROM (1000) TO (2000);
SELECT task, failure(format('SELECT rows_of(%L, $1)', stage), part) FROM task;

-- It also checks a table whose row type it uses, though another task reads the table.
CREATE TABLE typed_task AS SELECT * FROM shared_cte_split(shared_cte_export(
    $$SELECT p FROM plain p UNION ALL SELECT '(1,2,3,4)'::plain$$), 2);
ALTER TABLE plain ALTER k TYPE bigint;
SELECT task, failure(format('SELECT rows_of(%L, $1)', stage), part) ~ 'split.plain has changed'
FROM typed_task;

SET client_min_messages = warning;
DROP SCHEMA split CASCADE;
