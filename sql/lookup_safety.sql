-- A lookup hides no side effect, and raises no error that a scan would not.
\set test lookup_safety
\i test/prologue.sql
SET shared_cte.enable_running = off;
CALL keep_stock_plans();
SET shared_cte.enable_memoize = off;
SET shared_cte.debug_ignore_costs = on;

CREATE TABLE t AS SELECT g AS id, g % 5 AS k FROM generate_series(1, 100) g;
ANALYZE t;

CREATE FUNCTION query(condition text, probes text DEFAULT 'generate_series(0, 9)')
RETURNS text LANGUAGE sql AS $$
    SELECT format('WITH c AS MATERIALIZED (SELECT * FROM t) SELECT sum((SELECT count(*) FROM c WHERE %s)) FROM %s p',
                  condition, probes)
$$;
CALL observe($$SELECT coalesce(min(node ->> 'Lookup Keys'), 'scan') FROM plan_nodes(query)$$);

-- Core tests cheap conditions first; this one is cheap enough to precede a key.
CREATE FUNCTION early(int) RETURNS boolean LANGUAGE plpgsql VOLATILE COST 0.01
AS $$ BEGIN RETURN counted($1) > 0; END $$;

-- A volatile condition before the key must see every row; one after it sees the matches.
SELECT try(q), calls_as_on_stock(q) FROM query('early(id) AND id = p') q;
SELECT try(q), calls_as_on_stock(q) FROM query('id = p AND counted(id) > 0') q;
SELECT try(q), calls_as_on_stock(q) FROM query('id = counted(p)') q;

-- A key that may raise is computed only for rows that pass the filters before it.
SELECT try(query('k <> 0 AND 10 / k = p'));
SELECT try(query('10 / k = p'));

-- If a guard depends on the outer row, it cannot be part of an index.
SELECT try(query('k > p AND 10 / k = p'));
SELECT try(query('id = p AND 10 / k = p', 'generate_series(1, 4)'));

-- A later filter that may raise sees only the rows that match.
SELECT try(q), facts(q, 'Producer', 'Index Builds')
FROM query('k = p AND id < 10 AND 10 / k + 0 > 0',
           '(SELECT g % 4 + 1 FROM generate_series(1, 200) g OFFSET 0) s (p), (SELECT)') q;

-- A probe that may raise is computed only once a row gets as far as the key.
SELECT try(query('k > 9 AND id = 10 / p'));
SELECT try(query('k > 3 AND id = 10 / p'));
SELECT try(query('k < p AND id = 10 / p'));

-- That goes for a probe that would run a subquery, too.
SELECT try(query('k > p + 9 AND id = coalesce(nullif(p, 3), (SELECT id FROM t)) + 0 + 0'));

-- An offset that overflows still raises, and values at the limits still match.
SELECT try(query('id = p + 1', $$unnest('{1, 2, 2147483647}'::int[])$$));
SELECT try(query('id = p - 1', $$unnest('{2, -9223372036854775808}'::bigint[])$$));
SELECT try(query('id = p + 1', $$unnest('{1, 4294967297}'::bigint[])$$));
SELECT try($$WITH c AS MATERIALIZED (SELECT unnest('{infinity, -infinity, 2000-01-01}'::date[]) d)
             SELECT sum((SELECT count(*) FROM c WHERE d + 1 = p - 2))
             FROM unnest('{infinity, -infinity, 2000-01-04, 2000-01-01}'::date[]) p$$);

-- A NULL probe matches nothing, but computes the whole CTE as a scan would.
\set q 'WITH c AS (SELECT counted(id) AS id FROM t) SELECT (SELECT count(*) FROM c WHERE id = p) FROM unnest(ARRAY[NULL::int]) p'
SELECT try(:'q'), calls_as_on_stock(:'q');

-- A stable function is no key if the statement may change the setting that it reads.
SET test.shift = 0;
SELECT try(query($$id + current_setting('test.shift')::int = p$$, probes))
FROM unnest(ARRAY['generate_series(0, 9)',
                  $$(SELECT set_config('test.shift', g::text, true)::int + 1 FROM generate_series(0, 9) g) s (p), (SELECT)$$]) probes;

-- Values that are equal match, whatever their bytes.
SELECT try(format('WITH c AS MATERIALIZED (SELECT unnest(%L::%s[]) v) SELECT sum((SELECT count(*) FROM c WHERE v = p)) FROM unnest(%1$L::%2$s[]) p',
                  list, type))
FROM (VALUES ('{0, -0, NaN}', 'float8'), ('{7, 7.000}', 'numeric'), ('{1 day, 24 hours}', 'interval'),
             ('{"x", "x  "}', 'bpchar'), ('{"[1,3)", "[1,2]"}', 'int4range')) v (list, type);

-- An operator that is not strict may match NULL.
CREATE FUNCTION lenient(int, int) RETURNS boolean LANGUAGE plpgsql IMMUTABLE
AS $$ BEGIN RETURN coalesce($1, 1) = coalesce($2, 1); END $$;
CREATE OPERATOR === (LEFTARG = int, RIGHTARG = int, FUNCTION = lenient, RESTRICT = eqsel, HASHES);
CREATE OPERATOR CLASS lenient_ops FOR TYPE int USING hash AS OPERATOR 1 ===, FUNCTION 1 hashint4(int);
SELECT try(query('id === p', 'unnest(ARRAY[NULL, 2])'));

-- Each refusal has its reason.
SELECT verdict(query(c), 'lookup')
FROM unnest(ARRAY['early(id) AND id = p', 'k > p AND 10 / k = p', 'id === p',
                  'id::money = p::money', 'id < p']) c;

SET client_min_messages = warning;
DROP SCHEMA lookup_safety CASCADE;
