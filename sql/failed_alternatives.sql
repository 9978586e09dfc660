-- Which errors of an alternative plan are hidden, and which are not.
\set test failed_alternatives
\i test/prologue.sql
SET shared_cte.debug_ignore_costs = on;
SET shared_cte.enable_inlining = off;

CREATE TABLE t AS SELECT i AS id, i AS v FROM generate_series(1, 1000) i;
ANALYZE t;

-- Core folds this for stock's plan, and again for each alternative, where it fails.
CREATE FUNCTION fail_later(code text, first text) RETURNS int
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    IF nextval('counted_calls') = 1 THEN
        RETURN 0;
    END IF;
    BEGIN
        IF first = 'cancel' THEN
            PERFORM pg_cancel_backend(pg_backend_pid());
        END IF;
        IF first <> '' THEN
            PERFORM pg_sleep(60);
        END IF;
    EXCEPTION WHEN query_canceled THEN
    END;
    RAISE 'the alternative failed' USING ERRCODE = code;
END $$;
CREATE FUNCTION query(code text, first text DEFAULT '') RETURNS text LANGUAGE sql AS $$
    SELECT setval('counted_calls', 1, false);
    SELECT format('WITH c AS (TABLE t) SELECT max(fail_later(%L, %L) + a.v + b.v)
                   FROM c a, c b WHERE a.id = 1 AND b.id = 2', code, first);
$$;

-- An ordinary error only ends the alternative.  So does a foreign server's timeout.
SELECT query('22012') \gexec
SELECT verdict(query('22012'), 'pushdown');
SELECT query('57014') \gexec

-- An internal error is raised in the tests, and otherwise logged.
SELECT query('XX000') \gexec
SET shared_cte.error_on_invalid_plan = off;
SET shared_cte.enable_pruning = off;
SET client_min_messages = log;
SELECT query('XX000') \gexec
RESET client_min_messages;
RESET shared_cte.error_on_invalid_plan;

-- Core reports a cancellation that meets a lock's timeout as just that timeout.
SELECT query('55P03', 'cancel') \gexec
SELECT query('55P03', 'sleep') AS sleeper \gset
SET statement_timeout = '1s';
:sleeper;
RESET statement_timeout;

SET client_min_messages = warning;
DROP SCHEMA failed_alternatives CASCADE;
