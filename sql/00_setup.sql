-- The extension, and the functions that the other tests use.
\set VERBOSITY terse
CREATE EXTENSION shared_cte;
DO $$ BEGIN
    EXECUTE format('ALTER DATABASE %I SET session_preload_libraries = shared_cte',
                   current_database());
    EXECUTE format('ALTER DATABASE %I SET shared_cte.error_on_invalid_plan = on',
                   current_database());
END $$;

-- A FOR loop reads through a cursor, which never has workers.  This may have them,
-- but cannot run a statement that modifies data.
CREATE FUNCTION rows_with_workers(query text) RETURNS SETOF text
LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY EXECUTE format('SELECT whole_row::text FROM (%s) whole_row', query);
END $$;

-- A query's rows as text, or its error.  Side effects are rolled back.
CREATE FUNCTION outcome(query text, enabled boolean, workers boolean DEFAULT false)
RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
    result text[] := '{}';
    r record;
BEGIN
    PERFORM set_config('shared_cte.enabled', enabled::text, true);
    IF workers THEN
        result := ARRAY(SELECT rows_with_workers(query));
    ELSE
        FOR r IN EXECUTE query LOOP
            result := result || r::text;
        END LOOP;
    END IF;
    RAISE SQLSTATE 'SCTE0';
EXCEPTION
    WHEN SQLSTATE 'SCTE0' THEN RETURN result;
    WHEN OTHERS THEN RETURN ARRAY['error: ' || SQLERRM];
END $$;

-- Runs a query with the extension on and off, and raises an error unless it
-- gives the same rows, in any order, or the same error.  Returns the only row,
-- the number of rows, or the error.  A FOR loop may get a more cautious plan than
-- a caller that takes all rows at once, so both are tried.
CREATE FUNCTION same_as_stock(query text, workers boolean DEFAULT false) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    ours text[];
    stock text[];
    at_once boolean;
BEGIN
    FOR at_once IN SELECT true UNION SELECT workers ORDER BY 1 DESC LOOP
        ours := ARRAY(SELECT unnest(outcome(query, true, at_once)) COLLATE "C" ORDER BY 1);
        stock := ARRAY(SELECT unnest(outcome(query, false, at_once)) COLLATE "C" ORDER BY 1);
        IF ours <> stock THEN
            RAISE 'not the same as stock: % instead of %', ours[:20], stock[:20];
        END IF;
    END LOOP;
    RETURN CASE cardinality(ours) WHEN 1 THEN ours[1] ELSE cardinality(ours) || ' rows' END;
END $$;

-- How often a query calls counted(), which must be as often as on stock.
CREATE SEQUENCE counted_calls;
CREATE FUNCTION counted(value int) RETURNS int
LANGUAGE plpgsql VOLATILE AS $$ BEGIN PERFORM nextval('counted_calls'); RETURN value; END $$;
CREATE FUNCTION calls_as_on_stock(query text) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    calls bigint[];
    start bigint;
    enabled boolean;
BEGIN
    FOREACH enabled IN ARRAY ARRAY[true, false] LOOP
        start := nextval('counted_calls');
        PERFORM outcome(query, enabled);
        calls := calls || nextval('counted_calls') - start - 1;
    END LOOP;
    IF calls[1] <> calls[2] THEN
        RAISE 'not the same as stock: % calls instead of %', calls[1], calls[2];
    END IF;
    RETURN calls[1];
END $$;

-- Each node of a query's plan, from EXPLAIN (FORMAT JSON), parents first.  kind
-- is the node's type, or its name if it is a custom scan.
CREATE FUNCTION plan_nodes(query text, run boolean DEFAULT false)
RETURNS TABLE (kind text, node jsonb)
LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE format('EXPLAIN (FORMAT JSON, ANALYZE %s, TIMING off, BUFFERS off) %s', run::text, query)
    INTO plan;
    RETURN QUERY
    SELECT coalesce(n ->> 'Custom Plan Provider', n ->> 'Node Type'), n - 'Plans'
    FROM jsonb_path_query(plan, 'strict $.** ? (exists (@."Node Type"))') n;
END $$;

-- Runs a query under EXPLAIN ANALYZE, and gives some keys of its nodes of one kind.
CREATE FUNCTION facts(query text, of_kind text, VARIADIC keys text[]) RETURNS text
LANGUAGE sql AS $$
    SELECT string_agg((SELECT string_agg(coalesce(node ->> key, '-'), ' ') FROM unnest(keys) key),
                      '; ')
    FROM plan_nodes(query, true) WHERE kind = 'SharedCte' || of_kind
$$;

-- The optimizations that are applied to a query, as "optimization of cte".
CREATE FUNCTION applied(query text) RETURNS text
LANGUAGE sql AS $$
    SELECT string_agg(DISTINCT (optimization || ' of ' || cte) COLLATE "C", ', ')
    FROM shared_cte_decisions(query) d WHERE d.applied
$$;

-- Each decision as its code and, in parentheses, what is at fault or what it applies to.
-- Only the English has the latter, so this is the one place that picks words out of it.
CREATE FUNCTION decisions(query text)
RETURNS TABLE (cte text, optimization text, applied boolean, reason text) LANGUAGE sql AS $$
    SELECT cte, optimization, applied, concat(code, ' (' || coalesce(culprit, particulars) || ')')
    FROM shared_cte_reasons(query), LATERAL (
        SELECT string_agg(words[1], ', ') FROM regexp_matches(detail, CASE
            WHEN code = 'filters_pushed' THEN 'filters|join keys|anchor'
            WHEN code = 'columns_pruned' THEN 'uses (.*)'
            WHEN code = 'reader_lookup' THEN ' by (.*)'
            WHEN code = 'column_computed_once' THEN '"(.*)"'
            WHEN code = 'setting_off' THEN 'shared_cte\.(\w+)'
            WHEN code ~ '^rows_(split|replicated)' THEN '\w+$'
            WHEN code ~ '(table|remote)_lookup|input_spooled|index_probed' THEN '^\w+'
            WHEN applied THEN '\m\d+\M'
        END, 'g') words) p (particulars)
$$;

-- What was decided about one optimization of one CTE, or of all if that is NULL.
CREATE FUNCTION verdict(query text, about text, of_cte text DEFAULT 'c') RETURNS text
LANGUAGE sql AS $$
    SELECT string_agg(line, '; ' ORDER BY line COLLATE "C")
    FROM decisions(query), concat(CASE WHEN of_cte IS NULL THEN cte || ': ' END,
                                  CASE WHEN applied THEN 'yes: ' ELSE 'no: ' END, reason) line
    WHERE optimization = about AND (of_cte IS NULL OR cte = of_cte)
$$;

-- The number of rows that a CTE computes when the query is run.
CREATE FUNCTION rows_produced(query text, cte text DEFAULT 'c') RETURNS bigint
LANGUAGE sql AS $$
    SELECT sum((node -> 'Actual Rows')::numeric * (node -> 'Actual Loops')::numeric)
    FROM plan_nodes(query, true) WHERE node ->> 'Subplan Name' = 'CTE ' || cte
$$;

-- How often the tables whose names match a pattern are scanned when the query is run.
CREATE FUNCTION scans(query text, tables text) RETURNS numeric LANGUAGE sql AS $$
    SELECT sum((node -> 'Actual Loops')::numeric)
    FROM plan_nodes(query, true) WHERE node ->> 'Relation Name' SIMILAR TO tables
$$;

-- The rows that those scans read.  PostgreSQL 18 reports fractions of a row.
CREATE FUNCTION rows_read(query text, tables text DEFAULT '%') RETURNS numeric LANGUAGE sql AS $$
    SELECT sum((node -> 'Actual Loops')::numeric *
               (round((node -> 'Actual Rows')::numeric) +
                coalesce((node -> 'Rows Removed by Filter')::numeric, 0)))
    FROM plan_nodes(query, true) WHERE node ->> 'Relation Name' SIMILAR TO tables
$$;

-- The tables in a query's plan.
CREATE FUNCTION tables_read(query text) RETURNS text LANGUAGE sql AS $$
    SELECT string_agg(DISTINCT node ->> 'Relation Name', ', ') FROM plan_nodes(query)
$$;

-- How often a query is planned, if core folds one call of counted() each time.
CREATE FUNCTION plannings(query text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    start bigint := nextval('counted_calls');
BEGIN
    EXECUTE 'EXPLAIN (COSTS off) ' || query;
    RETURN nextval('counted_calls') - start - 1;
END $$;

-- For tests of what is done to core's finished plan: nothing changes that plan first.
CREATE PROCEDURE keep_stock_plans() LANGUAGE sql AS $$
    SET shared_cte.enable_inlining = off;
    SET shared_cte.enable_pushdown = off;
    SET shared_cte.enable_pruning = off;
    SET shared_cte.enable_estimates = off;
    SET max_parallel_workers_per_gather = 0;
$$;

-- A query's outcome, which must be stock's, and whether anything was done to it that
-- matches a pattern, as "optimization: reason".
CREATE FUNCTION tried(query text, pattern text) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    result text := same_as_stock(query);
BEGIN
    PERFORM FROM decisions(query) d WHERE d.applied AND optimization || ': ' || reason ~ pattern;
    RETURN result || CASE WHEN FOUND THEN ', changed' ELSE ', left alone' END;
END $$;

-- Chooses what try() shows from now on: expressions or subqueries over its arguments.
CREATE PROCEDURE observe(VARIADIC observations text[]) LANGUAGE sql AS $$
    SELECT set_config('regress.observations', observations::text, false)
$$;

-- A query's outcome, which must be stock's, and then each observation, or "-" for NULL.
CREATE FUNCTION try(query text, cte text DEFAULT 'c') RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    line text := same_as_stock(query);
    observation text;
    value text;
BEGIN
    -- Without the privileges to run a query, one cannot look at its plan either.
    IF line LIKE 'error: permission denied%' THEN
        RETURN line;
    END IF;
    FOREACH observation IN ARRAY current_setting('regress.observations')::text[] LOOP
        EXECUTE format('SELECT (%s)::text FROM (VALUES ($1, $2)) arguments (query, cte)', observation)
        INTO value USING query, cte;
        line := line || ' | ' || coalesce(value, '-');
    END LOOP;
    RETURN line;
END $$;

-- The helpers themselves
SELECT same_as_stock('SELECT 1, 2'), same_as_stock('VALUES (1), (2)'),
       same_as_stock('SELECT 1 / 0');
SELECT same_as_stock($$SELECT current_setting('shared_cte.enabled')$$);
SELECT kind FROM plan_nodes('SELECT count(*) FROM generate_series(1, 3)');
CALL observe('length(query)', 'NULL', 'SELECT cte');
SELECT try('SELECT 1'), try('SELECT 1 / 0', 'd');
SELECT try($$SELECT current_setting('shared_cte.enabled')$$);
