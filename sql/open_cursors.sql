-- What we set up on first use is safe from what a session does between two fetches.
\set test open_cursors
\i test/prologue.sql
SET shared_cte.enable_running = off;
CALL keep_stock_plans();
SET shared_cte.enable_memoize = off;

CREATE TABLE tree AS SELECT i AS id, i / 2 AS parent FROM generate_series(1, 30000) i;
CREATE INDEX tree_parent ON tree (parent);
CREATE TABLE small AS SELECT i AS id FROM generate_series(1, 200) i;
ANALYZE tree, small;

-- Fetches one row, runs a command, and counts the rest.  The command is rolled back.
CREATE FUNCTION interrupted(query text, command text, enabled boolean) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    c refcursor;
    result text := '';
    rest bigint;
BEGIN
    PERFORM set_config('shared_cte.enabled', enabled::text, true);
    OPEN c NO SCROLL FOR EXECUTE query;
    MOVE c;
    BEGIN
        EXECUTE command;
    EXCEPTION WHEN object_in_use THEN result := 'in use, ';
    END;
    MOVE FORWARD ALL IN c;
    GET DIAGNOSTICS rest = ROW_COUNT;
    result := result || rest || ' more rows';
    RAISE SQLSTATE 'SCTE0';
EXCEPTION
    WHEN SQLSTATE 'SCTE0' THEN RETURN result;
END $$;
CREATE FUNCTION both_sides(query text, command text, OUT ours text, OUT stock text)
LANGUAGE sql AS $$ SELECT interrupted(query, command, true), interrupted(query, command, false) $$;

-- An index that a join has yet to probe is in use, like those of any plan.
\set q 'WITH RECURSIVE r AS (SELECT id FROM tree WHERE id % 7000 = 0 UNION ALL SELECT t.id FROM r JOIN tree t ON t.parent = r.id) TABLE r'
SELECT facts(:'q', 'AdaptiveJoin', 'Rows Joined by Index');
SELECT * FROM both_sides(:'q', 'DROP INDEX tree_parent');

-- A function that needs no catalog to run may be dropped, as on stock.
CREATE FUNCTION magnitude(int) RETURNS int LANGUAGE internal IMMUTABLE STRICT LEAKPROOF AS 'int4abs';
\set with 'WITH c AS MATERIALIZED (TABLE small) '
\set by_key :with 'SELECT (SELECT count(*) FROM c WHERE magnitude(id) = s.id) FROM small s'
\set by_range :with 'SELECT (SELECT count(*) FROM c WHERE id BETWEEN s.id AND magnitude(s.id)) FROM small s'
\set in_step 'WITH RECURSIVE r AS (SELECT id FROM tree WHERE id % 7000 = 0 UNION ALL SELECT magnitude(t.id) FROM r JOIN tree t ON t.parent = r.id) TABLE r'
SELECT facts(:'by_key', 'Reader', 'Lookups'), facts(:'by_range', 'Reader', 'Range Lookups'),
       facts(:'in_step', 'AdaptiveJoin', 'Strategies');
SELECT t.* FROM unnest(ARRAY[:'by_key', :'by_range', :'in_step']) q, both_sides(q, 'DROP FUNCTION magnitude') t;

-- The right to call it was checked when the cursor was opened.
CREATE ROLE regress_open_cursors;
REVOKE ALL ON FUNCTION magnitude FROM PUBLIC;
SELECT t.* FROM unnest(ARRAY[:'by_key', :'by_range', :'in_step']) q, both_sides(q, 'SET LOCAL ROLE regress_open_cursors') t;

SET client_min_messages = warning;
DROP SCHEMA open_cursors CASCADE;
DROP ROLE regress_open_cursors;
