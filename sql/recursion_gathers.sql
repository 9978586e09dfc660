-- No step of a recursion launches parallel workers, unless it is large.
\set test recursion_gathers
\i test/prologue.sql
\pset tuples_only off
SET shared_cte.enable_inlining = off;
SET shared_cte.enable_pruning = off;
SET shared_cte.enable_estimates = off;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SET max_parallel_workers_per_gather = 1;

CREATE TABLE link AS
SELECT g AS id, g + 100 AS next, g % 100 = 0 AS live FROM generate_series(1, 5000) g;
ANALYZE link;

CREATE FUNCTION shaky(x int) RETURNS int VOLATILE PARALLEL SAFE LANGUAGE plpgsql
AS $$ BEGIN RETURN x; END $$;
CREATE FUNCTION costly(x int) RETURNS int VOLATILE PARALLEL SAFE COST 100000 LANGUAGE plpgsql
AS $$ BEGIN RETURN x; END $$;

-- The workers that are asked for; a busy server might launch fewer.
CREATE FUNCTION workers(query text, enabled boolean) RETURNS numeric LANGUAGE sql AS $$
    SELECT set_config('shared_cte.enabled', enabled::text, true);
    SELECT coalesce(sum((node ->> 'Actual Loops')::numeric * (node ->> 'Workers Planned')::int), 0)
    FROM plan_nodes(query, true)
$$ SET shared_cte.enabled = on;

-- A parallel plan runs only if all of its rows are fetched at once.
CREATE FUNCTION only_row(query text, enabled boolean) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    answer text;
BEGIN
    PERFORM set_config('shared_cte.enabled', enabled::text, true);
    EXECUTE format('CREATE TEMP TABLE result AS %s', query);
    SELECT result.*::text INTO STRICT answer FROM result;
    DROP TABLE result;
    RETURN answer;
END $$ SET shared_cte.enabled = on;

CREATE FUNCTION report(term text, anchor text DEFAULT 'SELECT 100, 0', OUT same_as_stock boolean,
                       OUT stock_workers numeric, OUT workers numeric, OUT decisions text)
LANGUAGE sql AS $$
    SELECT only_row(q, true) = only_row(q, false), workers(q, false), workers(q, true),
           verdict(q, 'recursion', 'r')
    FROM format('WITH RECURSIVE r (id, depth) AS (%s UNION ALL %s) SELECT count(*), sum(id) FROM r',
                anchor, term) q
$$;
\set joined 'SELECT next, depth + 1 FROM r JOIN link USING (id) WHERE depth < 3 AND live'

-- An input that runs once keeps its workers, and so does the anchor.
SELECT * FROM report(:'joined');
SELECT * FROM report(:'joined', 'SELECT id, 0 FROM link WHERE next = 200');
SELECT * FROM report($$
    SELECT id + (SELECT max(next) FROM link WHERE live), depth + 1 FROM r WHERE depth < 3$$);

-- One that cannot be spooled loses them: in the term,
SET enable_nestloop = off;
SET enable_mergejoin = off;
SELECT * FROM report($$
    SELECT next, depth + 1 FROM r
    JOIN (SELECT * FROM link WHERE id % 2 = 0 OR shaky(id) < 0 OFFSET 0) l USING (id) WHERE depth < 3$$);
RESET enable_nestloop;
RESET enable_mergejoin;
-- in a subplan, under a Gather Merge,
SELECT * FROM report($$
    SELECT (SELECT next FROM (SELECT next FROM link WHERE live AND shaky(id) > 0 ORDER BY 1 OFFSET 0) l
            WHERE next > r.id LIMIT 1), depth + 1 FROM r WHERE depth < 3$$);
-- and in the anchor of an inner recursion.
SELECT * FROM report($$
    SELECT (WITH RECURSIVE i (n) AS (
                SELECT r.id + c FROM (SELECT count(*) c FROM link WHERE live AND shaky(id) > 0) l
                UNION SELECT n FROM i)
            SELECT n::int FROM i), depth + 1 FROM r WHERE depth < 3$$);

-- Nor can an input be spooled that is told about the work table by an initplan.
SELECT * FROM report($$(
    WITH p AS MATERIALIZED (SELECT * FROM r WHERE depth < 3)
    SELECT next, (SELECT max(depth) + 1 FROM p) FROM link WHERE id = (SELECT max(id) FROM p))$$);

-- A step that is expected to take long keeps its workers.
SELECT * FROM report($$
    SELECT (SELECT max(next) + r.id FROM (SELECT next FROM link WHERE live AND costly(id) > 0 OFFSET 0) l),
           depth + 1 FROM r WHERE depth < 3$$);

SET client_min_messages = warning;
DROP SCHEMA recursion_gathers CASCADE;
