-- Bytes that are not a valid plan get a clear error from every function.
\set test export_bad_input
\i test/prologue.sql
\i test/export/helpers.sql
\getenv source_dir PG_ABS_SRCDIR

CREATE FUNCTION refusal(plan bytea) RETURNS text
LANGUAGE sql AS $$
    SELECT string_agg(DISTINCT failure(call, plan), E'\n')
    FROM unnest(ARRAY['SELECT shared_cte_graph($1)',
                      'SELECT shared_cte_nodes($1)',
                      'SELECT shared_cte_split($1, 2)',
                      'SELECT * FROM shared_cte_execute($1) AS (i int)']) call
$$;
SELECT shared_cte_export('SELECT 1') AS plan \gset
SELECT refusal(:'plan');

-- Every truncation, and damage to any byte, is noticed.
SELECT DISTINCT failure('SELECT shared_cte_graph($1)', substr(:'plan'::bytea, 1, size))
FROM generate_series(0, length(:'plan'::bytea) - 1) size ORDER BY 1;
SELECT DISTINCT failure('SELECT shared_cte_graph($1)', set_byte(:'plan', i, get_byte(:'plan', i) # 16))
FROM generate_series(0, length(:'plan'::bytea) - 1) i ORDER BY 1;

-- The usual accidents in saving a plan are named.
\set VERBOSITY default
SELECT shared_cte_graph(convert_to(:'plan', 'UTF8'));
SELECT shared_cte_graph(:'plan'::bytea || '\x0a');
\set VERBOSITY terse

SELECT refusal(sealed(field(1, 2)));
SELECT refusal(sealed(field(1, 1) || '\x2aff'));
SELECT refusal(sealed(field(1, 1)));
SELECT refusal(sealed(field(1, 1) || field(2, 1)));
SELECT refusal(sealed(field(1, 1) || field(2, 3)));

-- Forged records, with a true checksum.  The plan has node 1 and expression 1.
CREATE FUNCTION node(id int, rest bytea DEFAULT '') RETURNS bytea
LANGUAGE sql RETURN field(5, field(1, id) || rest);
CREATE FUNCTION expression(id int, rest bytea DEFAULT '') RETURNS bytea
LANGUAGE sql RETURN field(6, field(1, id) || rest);

SELECT name || ': ' || refusal(amended(:'plan', records))
FROM (VALUES
    ('repeated id', node(1)),
    ('huge id', node(2000000000)),
    ('missing child', node(2, field(3, 7))),
    ('missing column', node(2, field(4, field(3, 7)))),
    ('missing relation', node(2, field(6, 7))),
    ('missing producer', node(2, field(7, 7))),
    ('missing subplan', node(2, field(8, 7))),
    ('missing argument', expression(2, field(5, 7))),
    ('missing parameter', expression(2, field(8, 7))),
    ('missing root', extended(:'plan', 4, field(2, 7))),
    ('own child', node(2, field(3, 2))),
    ('cycle of nodes', node(2, field(3, 3)) || node(3, field(3, 2))),
    ('cycle of expressions', expression(2, field(5, 3)) || expression(3, field(5, 2))),
    ('cycle through a producer', node(2, field(7, 1)) || extended(:'plan', 4, field(6, 1))
                                 || field(7, field(1, 1) || field(3, 2))),
    ('shared child', node(2) || node(3, field(3, 2) || field(3, 2))),
    ('divided outside a stage', node(2, field(19, 1))),
    ('bad string', node(2, field(2, '\xff'::bytea))),
    ('empty records', decode(repeat('2a00', 20000), 'hex'))
) forgery (name, records);

-- Deep nesting, and a DAG that doubles at each level
SELECT refusal(amended(:'plan', string_agg(expression(id, field(5, id - 1)), '')))
FROM generate_series(2, 10001) id;
SELECT refusal(amended(:'plan', string_agg(node(id, field(3, id - 1)), '')))
FROM generate_series(2, 10001) id;
SELECT refusal(amended(:'plan', string_agg(expression(id, field(5, id - 1) || field(5, id - 1)), '')))
FROM generate_series(2, 100) id;

-- Nodes that are too large together are refused before the rest, such as node 99, are read.
SELECT refusal(amended(:'plan', expression(2, field(4, repeat('x', 20000)::bytea))
                                || string_agg(node(id, field(5, field(2, repeat(E'\x02', 20000)::bytea))), '')
                                || node(99, field(3, 98))))
FROM generate_series(2, 4) id;
SELECT failure('SELECT shared_cte_graph($1)', repeat(repeat('x', 1024), 128 * 1024 + 1)::bytea);

-- A real plan may be deep too.
SELECT replayed('SELECT i' || repeat(' + i', 300) || ' FROM generate_series(1, 1) i');

-- Listing and drawing never read a native field, and skip fields from the future.
SELECT amended(:'plan', node(2, field(2, 'Novel'::bytea) || field(15, '\xffff'::bytea)
                                || field(11, 99) || field(13, 99) || field(500, 1))) AS odd \gset
SELECT id, kind, join_type, distribution FROM shared_cte_nodes(:'odd');
SELECT shared_cte_graph(:'odd') LIKE '%Novel%';
SELECT failure('SELECT rows_of($1)', :'odd');
SELECT failure('SELECT rows_of($1)', amended(:'plan', node(2)));

-- Files in version 1 of the format must always open.  Never write them anew.
\cd :source_dir/test/export
\set old `base64 <version1.plan`
SELECT * FROM shared_cte_nodes(decode(:'old', 'base64'));
SELECT failure('SELECT rows_of($1)', decode(:'old', 'base64')) ~ '^55000 plan was exported';
\set old `base64 <version1-stage.plan`
SELECT shared_cte_graph(decode(:'old', 'base64'), 'mermaid');
\set old `base64 <version1-part.plan`
SELECT shared_cte_graph(decode(:'old', 'base64'), 'mermaid');

SET client_min_messages = warning;
DROP SCHEMA export_bad_input CASCADE;
