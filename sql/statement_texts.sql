-- What a statement that is passed as text may be.
\set test statement_texts
\i test/prologue.sql
SET shared_cte.debug_ignore_costs = on;
CREATE TABLE t AS
SELECT i AS id, i % 10 AS k, i::text AS name, date '2020-01-01' + i AS day, now() AS at, i / 3.0 AS price
FROM generate_series(1, 100) i;
ANALYZE t;
\set q 'WITH c AS MATERIALIZED (TABLE t) SELECT a.id FROM c a, c b'

CREATE FUNCTION planned(query text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM shared_cte_advice(query) WHERE applied) THEN
        RETURN 'left alone';
    END IF;
    RETURN verdict(query, 'sharing');
EXCEPTION WHEN OTHERS THEN
    RETURN SQLSTATE || ' ' || SQLERRM;
END $$;
CREATE FUNCTION planned_as_cte(body text) RETURNS text LANGUAGE sql AS $$
    SELECT planned(format('WITH c AS MATERIALIZED (%s) SELECT FROM c a, c b', body))
$$;

-- Statements that have a query within.  None creates anything.
CREATE MATERIALIZED VIEW m AS :q WITH NO DATA;
SELECT planned(format(form, :'q')), form FROM unnest(ARRAY[
    'CREATE TABLE made AS %s', 'CREATE TEMP TABLE made (x) AS %s LIMIT $1 WITH NO DATA', 'CREATE TABLE t AS %s',
    'CREATE MATERIALIZED VIEW made AS %s WHERE a.k = $1', 'REFRESH MATERIALIZED VIEW m',
    'DECLARE made NO SCROLL CURSOR FOR %s WHERE a.k = $1', 'PREPARE made (int) AS %s WHERE a.k = $1 + $2',
    'PREPARE made (date) AS %s WHERE a.k = $1', 'REFRESH MATERIALIZED VIEW t', 'REFRESH MATERIALIZED VIEW missing',
    'COPY (%s) TO STDOUT', 'COPY t TO STDOUT',
    'CREATE TABLE made AS EXECUTE p', 'DECLARE made CURSOR FOR WITH d AS (DELETE FROM t) SELECT 1']) form;
SELECT planned(replace(:'q', 'FROM c a', 'INTO made FROM c a') || ' UNION SELECT 1');
SELECT to_regclass('made') IS NULL, relispopulated, (SELECT count(*) FROM pg_cursors),
       (SELECT count(*) FROM pg_prepared_statements)
FROM pg_class WHERE oid = 'm'::regclass;

-- A cursor is planned as one, which has no workers.
\set wide 'WITH c AS MATERIALIZED (TABLE t) SELECT count(*) FROM c a JOIN c b USING (id)'
SELECT verdict('DECLARE made CURSOR FOR ' || :'wide', 'parallel') ~ 'no_workers',
       verdict(:'wide', 'parallel') ~ 'no_workers';

-- Parameters, wherever pg_stat_statements puts them.  This lists those that fail.
SELECT body, planned_as_cte(body) FROM unnest(ARRAY[
    'SELECT * FROM t WHERE k = $1 AND name LIKE $2 AND $3 ORDER BY id LIMIT $4 OFFSET $5',
    'SELECT $3, $7 IS NULL, count($1) FROM t WHERE k IN ($2 /*, ... */)',
    'SELECT * FROM t WHERE k = ANY (ARRAY[$1, $2]) OR id = ANY ($3) OR (k, name) IN (($4, $5))',
    'SELECT ''$1'' FROM t WHERE day BETWEEN date $1 AND DATE $2 + interval $13 day',
    'SELECT extract($1 FROM at), timestamp with time zone $2, numeric(5, 2) $3 FROM t',
    'SELECT * FROM t WHERE k BETWEEN $1 AND $2 + $3 * $4',
    'SELECT * FROM t WHERE at > now() - $1 AND day < day + $2 AND at > $3 - $4',
    'SELECT sum(CASE WHEN k = $1 THEN $2 ELSE $3 END) / sum(coalesce($4, $5)), round($6 / $7, $8) FROM t',
    'SELECT a / b + c FROM (SELECT $1 AS a, $2 AS b, $3 AS c, $4 AS d) s WHERE d = $5',
    'SELECT * FROM generate_series($1, $2) g, unnest($3) u, (VALUES ($4), ($5)) v (x) JOIN t ON k = x',
    'SELECT * FROM generate_series($1::date, $2, $3)',
    'SELECT sum(k) OVER (ORDER BY id RANGE $1 PRECEDING), lag(k, $2, $3) OVER (), to_json($4) FROM t',
    'WITH RECURSIVE r (id, depth, cost, path, seen) AS (
         SELECT id, $1, $2, ARRAY[$3], $4 FROM t UNION ALL
         SELECT t.id, depth + $5, cost + price, path || t.id, t.id = ANY (path)
         FROM r JOIN t ON k = r.id WHERE depth < $6 AND NOT seen) TABLE r',
    'SELECT date_trunc($1, at), count(*) FROM t GROUP BY date_trunc(''day'', t.at) ORDER BY date_trunc(''day'', at)',
    'SELECT k / $1 + $2 FROM t GROUP BY ROLLUP (k / $3, name) HAVING k / $4 > $5',
    'SELECT DISTINCT substr(name, $1, $2) FROM t ORDER BY substr(name, 1, 2)',
    'SELECT DISTINCT ON (k % $1) id FROM t ORDER BY k % 3, id',
    'UPDATE t SET k = $1 + $2, day = date $3 RETURNING id']) body
WHERE planned_as_cte(body) IS DISTINCT FROM 'yes: spooled (2)';

-- The plan is generic, and a culprit has the parameter's number.
SET shared_cte.enable_inlining = off;
SELECT verdict('WITH c AS (SELECT k, $3 / k AS x FROM t) SELECT * FROM c a, c b WHERE a.x = $1 AND b.x = $2',
               'pushdown');
SELECT verdict('WITH c AS (TABLE t) SELECT * FROM c a, c b WHERE a.day = date $1 AND b.day = date $2', 'pushdown');
SELECT verdict('WITH c AS (SELECT 1 / extract($1 FROM day) AS x FROM t GROUP BY extract(year FROM day))
                SELECT * FROM c a, c b WHERE a.x = 1 AND b.x = 2', 'pushdown');
RESET shared_cte.enable_inlining;

-- No guess hides a mistake.
SELECT planned(q) FROM unnest(ARRAY[
    'SELECT $0', 'SELECT $70000', 'SELECT 1 $1', 'SELECT date $1 FROM', 'SELECT $1 + $2, missing FROM t',
    'SELECT missing($1, $2, $3, $4)', 'SELECT name + $1 FROM t', 'SELECT k + $1 FROM t GROUP BY id + $2']) q;
\set VERBOSITY default
SELECT FROM shared_cte_decisions('SELECT interval $1, date $22, missing');
\set VERBOSITY terse

-- An export needs the types, and a bare statement.
SELECT shared_cte_export('SELECT $1');
SELECT shared_cte_export('SELECT 1 INTO made');

-- Each form needs the privileges on what it reads, and a refresh needs the view's owner.
CREATE ROLE regress_statement_texts;
GRANT USAGE ON SCHEMA statement_texts TO regress_statement_texts;
GRANT SELECT ON m TO regress_statement_texts;
SET ROLE regress_statement_texts;
SELECT planned(format(form, :'q')) FROM unnest(ARRAY[
    'CREATE TABLE made AS %s', 'DECLARE made CURSOR FOR %s', '%s WHERE a.k = $1 + $2',
    'REFRESH MATERIALIZED VIEW m']) form;
RESET ROLE;

-- A refresh reads with the rights of the owner, not of the caller.
ALTER MATERIALIZED VIEW m OWNER TO regress_statement_texts;
SELECT planned('REFRESH MATERIALIZED VIEW m');
GRANT SELECT ON t TO regress_statement_texts;
SELECT planned('REFRESH MATERIALIZED VIEW m'), current_user = session_user;

SET client_min_messages = warning;
DROP SCHEMA statement_texts CASCADE;
DROP ROLE regress_statement_texts;
