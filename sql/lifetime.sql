-- A spool belongs to one execution, and lasts as long as that does.
\set test lifetime
\i test/prologue.sql
CALL keep_stock_plans();
SET work_mem = '64kB';

CREATE TABLE t AS SELECT g AS id, repeat('x', g % 50) AS pad FROM generate_series(1, 3000) g;
ANALYZE t;

-- The rows that a series of FETCHes returns, which must be stock's.
CREATE FUNCTION fetches(query text, VARIADIC moves text[]) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    seen text[] := ARRAY['', ''];
    move text;
    r record;
BEGIN
    FOR side IN 1..2 LOOP
        PERFORM set_config('shared_cte.enabled', (side = 2)::text, true);
        EXECUTE 'DECLARE c SCROLL CURSOR FOR ' || query;
        FOREACH move IN ARRAY moves LOOP
            FOR r IN EXECUTE format('FETCH %s FROM c', move) LOOP
                seen[side] := seen[side] || ' ' || r.id;
            END LOOP;
            seen[side] := seen[side] || ';';
        END LOOP;
        EXECUTE 'CLOSE c';
    END LOOP;
    ASSERT seen[1] = seen[2], seen;
    RETURN seen[2];
END $$;

-- Readers scroll both ways, in memory and on disk, and past either end.
\set q 'WITH c AS (SELECT * FROM t) SELECT * FROM c UNION ALL SELECT * FROM c WHERE id % 1000 = 0'
SELECT applied(:'q');
SELECT fetches(:'q', 'PRIOR', '2', 'BACKWARD 3', 'NEXT', 'ABSOLUTE 2999', 'BACKWARD 2', '7',
               'BACKWARD 4', 'ABSOLUTE 400', 'LAST', 'FIRST');

-- A rewind does not compute a recursion again, though its only reader could stream.
\set q 'WITH RECURSIVE r (id) AS (SELECT 1 UNION ALL SELECT counted(id) + 1 FROM r WHERE id < 4) TABLE r'
SELECT nextval('counted_calls') AS before \gset
SELECT fetches(:'q', 'ALL', 'FIRST', 'ALL', 'BACKWARD 2');
SELECT nextval('counted_calls') - :before - 1 AS calls_on_both_sides;

-- Files that were first written inside a savepoint outlive its rollback, and a commit.
BEGIN;
DECLARE held CURSOR WITH HOLD FOR
WITH c AS (SELECT * FROM t)
SELECT id, (SELECT length(pad) FROM c b WHERE b.id = 3001 - a.id) FROM c a WHERE id % 100 = 7;
SAVEPOINT s;
MOVE 20 IN held;
ROLLBACK TO s;
FETCH 1 FROM held;
COMMIT;
FETCH 2 FROM held;
CLOSE held;

-- Each execution of a cached plan sees its own parameters and data.
SET plan_cache_mode = force_generic_plan;
PREPARE p (int) AS WITH c AS (SELECT id FROM t WHERE id <= $1)
SELECT sum((SELECT count(*) FROM c b WHERE b.id = a.id + 1)) FROM c a;
EXECUTE p(500);
DELETE FROM t WHERE id = 100;
EXECUTE p(500);
EXECUTE p(50);
SELECT facts('EXECUTE p(500)', 'Producer', 'Producer Executions', 'Index Builds');

-- A plan may be running several times at once.
CREATE FUNCTION nested(depth int) RETURNS bigint LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (WITH c AS (SELECT id FROM t WHERE id <= depth)
            SELECT count(*) + coalesce(sum(nested(a.id - 1)), 0) FROM c a JOIN c b USING (id));
END $$;
SELECT same_as_stock('SELECT nested(6)');

SET client_min_messages = warning;
DROP SCHEMA lifetime CASCADE;
