-- shared_cte_advice gives a few rows, the weightiest first, and says what to change.
\set test advice
\i test/prologue.sql
SET max_parallel_workers_per_gather = 0;
CREATE TABLE big AS SELECT i AS id, i % 2000 AS k, i::text AS note FROM generate_series(1, 30000) i;
CREATE TABLE half AS SELECT * FROM big WHERE id <= 12000;
CREATE TABLE tiny AS SELECT * FROM big WHERE id <= 50;
ANALYZE big, half, tiny;

CREATE FUNCTION obstacles(query text) RETURNS TABLE (cte text, code text, culprit text)
LANGUAGE sql AS $$ SELECT cte, code, culprit FROM shared_cte_advice(query) WHERE NOT applied $$;
CREATE FUNCTION twice(definition text) RETURNS text LANGUAGE sql AS $$
    SELECT format('WITH c AS %s SELECT a.n, b.n FROM c a, c b WHERE a.k = 1 AND b.k = 2', definition)
$$;
\set grouped '(SELECT k, count(*) AS n FROM big GROUP BY k)'

-- One obstacle to several optimizations is one row, and following the advice removes it.
SELECT cte, optimization ~ 'pushdown', optimization ~ 'inlining', code, advice
FROM shared_cte_advice(twice('MATERIALIZED ' || :'grouped')) WHERE NOT applied;
SELECT * FROM obstacles(twice(:'grouped'));
SELECT code, advice IS NULL FROM shared_cte_advice(twice(:'grouped')) LIMIT 1;

-- The expression at fault.
SELECT * FROM obstacles(twice('(SELECT k, max(counted(id)) AS n FROM big GROUP BY k)'));

-- The costlier CTE comes first, wherever it is written, and a cheap one is left out.
CREATE FUNCTION three(fenced text, firsts text, limited text) RETURNS text LANGUAGE sql AS $$
    SELECT format('WITH f AS MATERIALIZED (SELECT k, count(*) FROM %s GROUP BY k),
                        d AS (SELECT DISTINCT ON (k) k, id AS n FROM %s ORDER BY k, id),
                        l AS (SELECT k FROM %s GROUP BY k ORDER BY k LIMIT 40)
                   SELECT count(*) FROM f WHERE k = 1 UNION ALL SELECT count(*) FROM f WHERE k = 2
                   UNION ALL SELECT count(*) FROM d WHERE n = 1 UNION ALL SELECT count(*) FROM d WHERE n = 2
                   UNION ALL SELECT count(*) FROM l WHERE k = 1 UNION ALL SELECT count(*) FROM l WHERE k = 2',
                  fenced, firsts, limited)
$$;
SELECT cte, code FROM obstacles(three('big', 'tiny', 'half'));
SELECT cte, code FROM obstacles(three('half', 'tiny', 'big'));

-- A cheap CTE weighs much if it is scanned for every row.  Being scanned once costs nothing.
SELECT * FROM obstacles('WITH c AS (TABLE tiny)
    SELECT (SELECT count(*) FROM c WHERE c.k <> big.k) FROM big UNION ALL SELECT count(*) FROM c');
\set served 'WITH c AS (SELECT id, k FROM half) SELECT (SELECT max(id) FROM c b WHERE b.k = a.k) FROM c a'
SELECT optimization, code FROM shared_cte_reasons(:'served') WHERE code IN ('no_key', 'no_filter') ORDER BY 1;
SELECT count(*) FROM obstacles(:'served');

-- A condition that cannot be copied is an obstacle, though having none is not.
SELECT * FROM obstacles(format('WITH c AS %s SELECT a.n, b.n FROM c a, c b WHERE 10 / a.k = 1 AND b.k = 2', :'grouped'))
WHERE code = 'no_filter';

-- Nothing stands in the way of pruning if every column is read.
\set united 'WITH c AS (SELECT id, k FROM big UNION SELECT id, k FROM half) SELECT %s FROM c UNION ALL SELECT id FROM c'
SELECT columns, ARRAY(SELECT code FROM obstacles(format(:'united', columns)) WHERE code = 'compares_all_columns')
FROM unnest('{id, k}'::text[]) columns;

-- Nor of dropping duplicates, in a counter or a tree.  A recursion needs its UNION to end.
CREATE TABLE keyed AS TABLE big;
ALTER TABLE keyed ADD PRIMARY KEY (id);
ANALYZE keyed;
SELECT ARRAY(SELECT code FROM obstacles(format('WITH RECURSIVE r (id, x) AS (SELECT 1, 0 %s) SELECT count(id) FROM r', term)))
FROM unnest(ARRAY['UNION ALL SELECT id + 1, x FROM r WHERE id < 9',
                  'UNION ALL SELECT t.id, x FROM r JOIN keyed t ON t.k = r.id',
                  'UNION ALL SELECT t.k, x FROM r JOIN half t ON t.id / 2 = r.id',
                  'UNION SELECT t.k, 1 FROM r JOIN half t ON t.id / 2 = r.id']) term;

-- A CTE that is only read in a recursive term cannot be moved out of it.
\set stepping 'WITH RECURSIVE c AS (TABLE big), r AS (SELECT id FROM c WHERE id = 1 UNION SELECT c.id FROM r JOIN c ON k = r.id) TABLE r'
SELECT EXISTS (SELECT FROM shared_cte_reasons(:'stepping') WHERE code = 'in_recursion'),
       EXISTS (SELECT FROM obstacles(:'stepping') WHERE code = 'in_recursion');

-- An index is advised for a join that wants a few groups, not for one that wants all.
SELECT driver, ARRAY(SELECT code FROM obstacles(format('WITH c AS %s SELECT * FROM %s JOIN c USING (k)', :'grouped', driver)))
FROM unnest('{tiny, half}'::text[]) driver;

-- Nobody can change a CTE that only a rejected plan had.
SELECT 'SELECT ' || string_agg(format('(SELECT sum(k) FROM keyed WHERE id > (SELECT max(id) - %s FROM keyed))', 10 ^ i), ', ')
    AS ranges FROM generate_series(1, 4) i \gset
SELECT ARRAY(SELECT cte FROM shared_cte_reasons(:'ranges') WHERE optimization = 'pruning'),
       ARRAY(SELECT cte FROM shared_cte_advice(:'ranges') WHERE optimization ~ 'pruning');

-- It stays short.
SELECT format('WITH %s %s',
              string_agg(format('c%s AS MATERIALIZED (SELECT k, %s AS n FROM half GROUP BY k)', i, i), ', '),
              string_agg(format('SELECT a.n FROM c%s a, c%s b WHERE a.k = 1 AND b.k = a.n', i, i), ' UNION ALL '))
    AS long FROM generate_series(1, 18) i \gset
SELECT count(*) > 100 FROM shared_cte_decisions(:'long');
SELECT count(*) BETWEEN 2 AND 8, array_agg(cost) = array_agg(cost ORDER BY cost DESC),
       bool_and((advice IS NULL) = applied)
FROM shared_cte_advice(:'long');
SELECT cardinality(string_to_array(cte, ', ')), code FROM obstacles(:'long');

-- Nothing to say.
SELECT count(*) FROM shared_cte_advice('TABLE big');
SELECT count(*) FROM shared_cte_advice(NULL);
SET shared_cte.enabled = off;
SELECT code, detail, advice FROM shared_cte_advice(twice(:'grouped'));
RESET shared_cte.enabled;

-- A recorded text that cannot be planned gives a row, where any other gives an error.
SELECT FROM shared_cte_advice('TABLE missing');
SELECT applied IS NULL, code, detail
FROM unnest(ARRAY['SELEC', 'TABLE missing', 'VACUUM', '', 'SELECT 1 / 0', NULL, '<insufficient privilege>']) q,
     shared_cte_advice(q, NULL, NULL);
SELECT code, detail FROM shared_cte_advice('SELECT 1', 1, NULL);
SELECT ARRAY(SELECT a::text FROM shared_cte_advice(:'served') a)
     = ARRAY(SELECT a::text FROM pg_database d, shared_cte_advice(:'served', d.oid, NULL) a
             WHERE datname = current_database());

-- One that writes is planned too, and is not run.  What would be applied shows while observing.
SET shared_cte.observe_only = on;
SELECT bool_or(applied), count(*) FILTER (WHERE applied IS NOT true)
FROM shared_cte_advice('INSERT INTO tiny ' || :'served', NULL, NULL);
RESET shared_cte.observe_only;
SELECT count(*) FROM tiny;

-- It leaves no locks, and a timeout ends it.
BEGIN;
SELECT count(*) > 0 FROM shared_cte_advice(:'served', NULL, NULL);
SELECT count(*) FROM pg_locks WHERE relation = 'half'::regclass AND pid = pg_backend_pid();
COMMIT;
CREATE FUNCTION slow() RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(60); RETURN 1; END';
SET statement_timeout = 100;
SELECT code FROM shared_cte_advice('SELECT slow()', NULL, NULL);
RESET statement_timeout;

-- Functions that planning calls get the rights of the text's author, and cannot write.
CREATE ROLE regress_advice;
GRANT USAGE ON SCHEMA advice TO regress_advice;
CREATE FUNCTION who() RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$ BEGIN
    RAISE 'author: %, read-only: %', current_user = 'regress_advice', current_setting('transaction_read_only');
END $$;
SELECT detail FROM shared_cte_advice('SELECT who()', NULL, 'regress_advice'::regrole);
SELECT current_user = session_user, current_setting('transaction_read_only');

-- Naming a role lends no rights, either way.  Nor is another role's view given away.
SELECT oid AS owner FROM pg_roles WHERE rolname = current_user \gset
CREATE VIEW secret AS SELECT k, max(counted(id + 42)) AS n FROM big GROUP BY k;
GRANT SELECT ON secret TO regress_advice;
SELECT code, culprit FROM shared_cte_advice(twice('(TABLE secret)'), NULL, 'regress_advice'::regrole)
WHERE NOT applied;
SET ROLE regress_advice;
SELECT code, detail FROM shared_cte_advice('SELECT who()', NULL, :owner);
SELECT FROM shared_cte_advice(:'served');
SELECT code, culprit FROM obstacles(twice('(TABLE secret)'));
RESET ROLE;

SET client_min_messages = warning;
DROP SCHEMA advice CASCADE;
DROP ROLE regress_advice;
