-- A view or subquery with a WITH list is merged into the query that reads it.
\set test flattening
\i test/prologue.sql
SET max_parallel_workers_per_gather = 0;

CREATE TABLE sale (id int PRIMARY KEY, buyer int, note text);
INSERT INTO sale SELECT i, i % 2000, i FROM generate_series(1, 8000) i;
CREATE TABLE receipt (id int PRIMARY KEY, sale int, cents int, parts int);
INSERT INTO receipt SELECT i, 1 + i % 8000, i % 977, 1 + i % 3 FROM generate_series(1, 24000) i;
CREATE INDEX ON sale (buyer);
CREATE INDEX ON receipt (sale);
ANALYZE sale, receipt;

CREATE VIEW sales AS
WITH source AS (TABLE sale), renamed AS (SELECT id AS sale_id, buyer FROM source) TABLE renamed;
CREATE VIEW receipts AS
WITH source AS (TABLE receipt), unread AS (TABLE sale),
     renamed AS (SELECT id, sale AS sale_id, (cents / 100.0)::numeric(8, 2) AS amount,
                        coalesce(cents / parts, 0) AS share FROM source)
TABLE renamed;
CREATE VIEW doubled AS WITH r AS (TABLE receipts) SELECT id, sale_id, 2 * amount AS amount FROM r;
CALL observe($$verdict(query, 'flattening', NULL)$$, $$rows_read(query, 'receipt') < 100$$);

-- A join probes the index, although a column has a cast.
\set q 'SELECT s.sale_id, r.amount FROM sales s JOIN receipts r USING (sale_id) WHERE buyer = 7 ORDER BY 2'
SELECT try(:'q');
SELECT node -> 'Rewrites' FROM plan_nodes(:'q') WHERE kind = 'SharedCteNotes';
SET shared_cte.enable_flattening = off;
SELECT try(:'q');
RESET shared_cte.enable_flattening;

-- Through several views, below an outer join, and under an aggregate without an order
SELECT try('SELECT r.amount FROM sales JOIN doubled r USING (sale_id) WHERE buyer = 7');
SELECT try('SELECT r.amount FROM sales LEFT JOIN doubled r USING (sale_id) WHERE buyer = 7');
SELECT try($$SELECT length(string_agg(amount::text, '')) FROM sales JOIN receipts USING (sale_id) WHERE buyer = 7$$);

-- A subquery, a CTE, a UNION ALL, EXISTS, and an order
SELECT try('SELECT r.id FROM sale s JOIN (WITH c AS (TABLE receipt) TABLE c) r ON r.sale = s.id WHERE buyer = 7');
SELECT try('WITH r AS (WITH c AS (TABLE receipt) TABLE c) SELECT r.id FROM sale s JOIN r ON r.sale = s.id WHERE buyer = 7');
SELECT try('SELECT r.id FROM sale s JOIN (WITH c AS (TABLE receipt) TABLE c UNION ALL TABLE receipt) r ON r.sale = s.id WHERE buyer = 7');
SELECT try('SELECT id FROM sale s WHERE buyer = 7 AND id IN (WITH c AS (TABLE receipt) SELECT sale FROM c)');
SELECT try('SELECT id, sale_id FROM receipts ORDER BY id DESC LIMIT 3');

-- Conditions alone reach the table without us.
SELECT try('SELECT amount FROM receipts WHERE sale_id = 7');

-- A shared CTE stays shared, beside any namesake.
CREATE VIEW rated AS
WITH low AS (SELECT buyer FROM sale WHERE id < 5),
     c AS MATERIALIZED (SELECT max(buyer) AS most FROM low)
SELECT r.*, (SELECT most FROM c) + (SELECT most FROM c) AS rate FROM receipt r;
\set q 'WITH c AS MATERIALIZED (SELECT 7 AS buyer) SELECT a.id, b.rate FROM c JOIN sale s USING (buyer) JOIN rated a ON a.sale = s.id JOIN rated b ON b.id = a.id'
SELECT try(:'q');
SELECT node ->> 'Subplan Name' FROM plan_nodes(:'q') WHERE node ->> 'Subplan Name' ~ '^CTE' ORDER BY 1;

-- What must stay apart
SET shared_cte.debug_ignore_costs = on;
CALL observe($$verdict(query, 'flattening', NULL)$$);
CREATE VIEW barrier WITH (security_barrier) AS WITH c AS (TABLE receipt) SELECT * FROM c WHERE parts = 1;
SELECT try('SELECT r.id FROM sale s JOIN barrier r ON r.sale = s.id WHERE buyer = 7');
SELECT try('SELECT r.id FROM sale s, LATERAL (WITH c AS MATERIALIZED (SELECT * FROM receipt WHERE sale = s.id) TABLE c) r WHERE buyer = 7');
SELECT try('SELECT r.n FROM sale s JOIN (WITH RECURSIVE c (n) AS (SELECT 1 UNION SELECT 7 FROM c) TABLE c) r ON r.n = s.id');
SELECT calls_as_on_stock('SELECT r.id FROM sale s JOIN (WITH c AS (SELECT * FROM receipt WHERE counted(id) > 0 AND id < 50) TABLE c) r ON r.sale = s.id WHERE buyer = 7');

-- Another plan could compute these for rows that stock does not reach.
SELECT try('SELECT r.id FROM sales JOIN receipts r USING (sale_id) WHERE buyer = 7 AND amount > 1');
SELECT try('SELECT r.share FROM sale s LEFT JOIN receipts r ON r.sale_id = s.id WHERE buyer = 7');
SELECT try('SELECT r FROM sale s LEFT JOIN doubled r ON r.sale_id = s.id WHERE buyer = 7');
SELECT try($$SELECT r.n FROM sale s LEFT JOIN (WITH c AS (SELECT * FROM receipt WHERE id < 0)
             SELECT sale, cents * current_setting('no.such')::int AS n FROM c) r ON r.sale = s.id WHERE buyer = 7$$);

-- A guard runs for rows that the join drops.
CREATE FUNCTION checked(id int) RETURNS int STABLE LANGUAGE plpgsql
AS $$ BEGIN IF id = 99 THEN RAISE 'refused'; END IF; RETURN id; END $$;
CREATE VIEW guarded AS WITH c AS (SELECT *, checked(id) FROM receipt) TABLE c;
SELECT try('SELECT r.checked FROM sale s JOIN guarded r ON r.sale = s.id WHERE buyer = 7');
SELECT try('SELECT r.id FROM sale s JOIN guarded r ON r.sale = s.id WHERE buyer = 7');

-- A column that doubles at each level is not expanded without bound.
CREATE VIEW twice0 AS SELECT id, id::numeric AS n FROM sale;
DO $$ BEGIN
    FOR i IN 1..30 LOOP
        EXECUTE format('CREATE VIEW twice%s AS WITH c AS (TABLE twice%s) SELECT id, n + n AS n FROM c', i, i - 1);
    END LOOP;
END $$;
\set q 'SELECT n FROM twice30 JOIN sale USING (id) WHERE buyer = 0 AND id = 2000'
SELECT same_as_stock(:'q'), verdict(:'q', 'flattening', 'twice30');

-- Privileges are those of the view's owner, and row security applies.
CREATE ROLE regress_flattening;
GRANT USAGE ON SCHEMA flattening TO regress_flattening;
GRANT SELECT ON sales TO regress_flattening;
CREATE VIEW own_receipts WITH (security_invoker) AS WITH c AS (TABLE receipt) TABLE c;
GRANT SELECT ON own_receipts TO regress_flattening;
\set q 'SELECT r.id FROM sales JOIN own_receipts r ON r.sale = sale_id WHERE buyer = 7'
SET ROLE regress_flattening;
SELECT try('SELECT r.id FROM sales JOIN receipts r USING (sale_id) WHERE buyer = 7');
SELECT try(:'q');
RESET ROLE;
GRANT SELECT ON receipt TO regress_flattening;
ALTER TABLE receipt ENABLE ROW LEVEL SECURITY;
CREATE POLICY whole ON receipt USING (parts = 1);
SET ROLE regress_flattening;
SELECT try(:'q');
RESET ROLE;
DROP OWNED BY regress_flattening;
DROP ROLE regress_flattening;
