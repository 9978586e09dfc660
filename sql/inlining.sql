-- A CTE with several readers is inlined where that is clearly cheaper.
\set test inlining
\i test/prologue.sql
SET max_parallel_workers_per_gather = 0;
SET shared_cte.enable_pushdown = off;

CREATE TABLE account (id int PRIMARY KEY, branch int, balance int, closed boolean);
INSERT INTO account SELECT i, i % 100, i % 977, i % 50 = 0 FROM generate_series(1, 40000) i;
CREATE TABLE transfer (id int PRIMARY KEY, payer int, payee int);
INSERT INTO transfer SELECT i, i * 7, i * 11 FROM generate_series(1, 2000) i;
ANALYZE account, transfer;

-- Readers that are joined by key use the table's index.
\set open 'WITH open AS (SELECT * FROM account WHERE NOT closed) '
\set pair 'SELECT a.balance, b.balance FROM transfer t JOIN open a ON a.id = t.payer JOIN open b ON b.id = t.payee WHERE t.id = 3'
\set q :open :pair
SELECT same_as_stock(:'q'), verdict(:'q', 'inlining', NULL), rows_read(:'q', 'account');
SELECT node -> 'Rewrites' FROM plan_nodes(:'q') WHERE kind = 'SharedCteNotes';

SET shared_cte.enable_inlining = off;
SELECT verdict(:'q', 'inlining', NULL), rows_read(:'q', 'account');
RESET shared_cte.enable_inlining;

-- The key may be a sum.
\set q :open 'SELECT b.balance - a.balance FROM open a JOIN open b ON b.id = a.id + 1 WHERE a.id = 7'
SELECT same_as_stock(:'q'), verdict(:'q', 'inlining', NULL), rows_read(:'q', 'account');

-- Readers with a LIMIT use it too.
\set q :open '(SELECT id FROM open ORDER BY id LIMIT 2) UNION ALL (SELECT id FROM open ORDER BY id DESC LIMIT 2)'
SELECT same_as_stock(:'q'), verdict(:'q', 'inlining', NULL), rows_read(:'q', 'account');

-- One reader can leave while the others stay.
\set q 'WITH open AS (SELECT * FROM account WHERE branch + balance < 1000) SELECT (SELECT count(*) FROM open), (SELECT max(balance) FROM open), (SELECT min(balance) FROM open), sum((SELECT count(*) FROM open WHERE id BETWEEN payer AND payee)) FROM transfer WHERE id <= 20'
SELECT same_as_stock(:'q'), verdict(:'q', 'inlining', NULL), rows_read(:'q', 'account') < 41000;

-- A chain is inlined as a whole, since neither link pays by itself.
\set q 'WITH base AS (SELECT * FROM account WHERE NOT closed), open AS (SELECT x.id, y.balance FROM base x JOIN base y USING (id)) ' :pair
SELECT same_as_stock(:'q'), rows_read(:'q', 'account') <= 4;
SELECT verdict(:'q', 'inlining', NULL);

-- Work that the readers have in common stays shared.
\set q 'WITH total AS (SELECT branch, sum(balance) AS s FROM account GROUP BY branch) SELECT count(*) FROM total a JOIN total b ON a.s < b.s'
SELECT same_as_stock(:'q'), verdict(:'q', 'inlining', NULL), rows_read(:'q', 'account');
SELECT verdict($$WITH total AS (SELECT branch, sum(balance) AS s FROM account GROUP BY branch)
                 SELECT max(s) FROM total UNION ALL SELECT min(s) FROM total$$, 'inlining', NULL);
SELECT verdict($$WITH total AS (SELECT branch, sum(balance) AS s FROM account GROUP BY branch)
                 SELECT s FROM total WHERE branch = 1 AND s > (SELECT avg(s) FROM total)$$, 'inlining', NULL);

-- Readers that gain parallel workers
SET max_parallel_workers_per_gather = 4;
SET parallel_setup_cost = 0;
SET min_parallel_table_scan_size = 0;
\set q :open 'SELECT sum(balance) FROM open UNION ALL SELECT sum(branch) FROM open'
SELECT same_as_stock(:'q'), verdict(:'q', 'inlining', NULL),
       EXISTS (SELECT FROM plan_nodes(:'q') WHERE kind = 'Gather');
SET max_parallel_workers_per_gather = 0;

-- The user's word is obeyed.
\set q 'WITH open AS MATERIALIZED (SELECT * FROM account WHERE NOT closed) ' :pair
SELECT verdict(:'q', 'inlining', NULL), rows_read(:'q', 'account');
\set q 'WITH total AS NOT MATERIALIZED (SELECT branch, sum(balance) AS s FROM account GROUP BY branch) SELECT count(*) FROM total a JOIN total b ON a.s < b.s'
SELECT verdict(:'q', 'inlining', NULL), rows_read(:'q', 'account');

-- Within a view
\set q :open :pair
CREATE VIEW pair (payer, payee) AS :q;
SELECT same_as_stock('TABLE pair'), rows_read('TABLE pair', 'account');

-- Within a set-returning SQL function, whose query core merges into the caller's
CREATE FUNCTION pair_of(wanted int DEFAULT 3) RETURNS TABLE (payer int, payee int)
LANGUAGE sql STABLE AS $$
    WITH open AS (SELECT * FROM account WHERE NOT closed)
    SELECT a.balance, b.balance
    FROM transfer t JOIN open a ON a.id = t.payer JOIN open b ON b.id = t.payee
    WHERE t.id = wanted
$$;
SELECT same_as_stock('SELECT p FROM pair_of() p'), rows_read('SELECT p FROM pair_of() p', 'account');
\set q 'SELECT * FROM transfer t, pair_of(wanted => t.id) WHERE t.id = 5'
SELECT same_as_stock(:'q'), rows_read(:'q', 'account');

-- A cached plan follows a change to that function.
PREPARE from_function AS SELECT * FROM pair_of();
EXECUTE from_function;
CREATE OR REPLACE FUNCTION pair_of(wanted int DEFAULT 3) RETURNS TABLE (payer int, payee int)
LANGUAGE sql STABLE AS 'SELECT -1, -1';
EXECUTE from_function;

-- Within PL/pgSQL, and with a generic plan
CREATE FUNCTION balances(first int, second int) RETURNS int LANGUAGE plpgsql AS $$
BEGIN
    RETURN (WITH open AS (SELECT * FROM account WHERE NOT closed)
            SELECT a.balance + b.balance FROM open a, open b WHERE a.id = first AND b.id = second);
END $$;
BEGIN;
SET LOCAL plan_cache_mode = force_generic_plan;
SELECT seq_scan AS scans FROM pg_stat_xact_user_tables WHERE relid = 'account'::regclass \gset
SELECT balances(1, 2), balances(3, 4), balances(5, 50);
SELECT seq_scan - :scans FROM pg_stat_xact_user_tables WHERE relid = 'account'::regclass;
COMMIT;

-- Within statements that modify data
\set q :open 'UPDATE transfer t SET payer = a.balance, payee = b.balance FROM open a, open b WHERE a.id = t.payer AND b.id = t.payee AND t.id = 201 RETURNING t.*'
SELECT same_as_stock(:'q'), applied(:'q');
\set q :open ', gone AS (DELETE FROM transfer WHERE id = 4 RETURNING *) SELECT a.balance, b.balance FROM gone t JOIN open a ON a.id = t.payer JOIN open b ON b.id = t.payee'
SELECT same_as_stock(:'q');
SELECT verdict(:'q', 'inlining', NULL);

-- The statement keeps its identifier.
SET compute_query_id = on;
CREATE FUNCTION query_id(query text, enabled boolean) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    PERFORM set_config('shared_cte.enabled', enabled::text, true);
    EXECUTE 'EXPLAIN (VERBOSE, FORMAT JSON) ' || query INTO plan;
    RETURN plan -> 0 ->> 'Query Identifier';
END $$;
\set q :open :pair
SELECT query_id(:'q', true) = query_id(:'q', false);

SET client_min_messages = warning;
DROP SCHEMA inlining CASCADE;
