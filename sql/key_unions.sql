-- The join keys of several readers reach a producer as one list, which can use an index.
\set test key_unions
\i test/prologue.sql
SET shared_cte.enable_inlining = off;
SET shared_cte.enable_fusion = off;
SET max_parallel_workers_per_gather = 0;

CREATE TABLE payment AS SELECT g AS id, g / 10 AS customer, g % 1000 AS till FROM generate_series(0, 59999) g;
CREATE INDEX ON payment (customer);
CREATE TABLE complaint AS VALUES (1), (2), (2), (NULL);
CREATE TABLE refund AS VALUES (2), (7);
CREATE TABLE visit AS VALUES (9::bigint), (4294967297);
ANALYZE payment, complaint, refund, visit;

-- Shows the outcome, the rows that a CTE computes, and whether payment is read in full.
CALL observe($$rows_produced(query, cte)$$,
             $$SELECT count(*) FROM plan_nodes(query) WHERE kind = 'Seq Scan' AND node ->> 'Relation Name' = 'payment'$$);
\set totals 'WITH c AS (SELECT customer, sum(id) FROM payment GROUP BY 1) '
\set complaints 'SELECT sum FROM c JOIN complaint ON column1 = customer UNION ALL '

-- A key that is in both lists counts once.
SELECT try(:'totals' || :'complaints' || 'SELECT sum FROM c JOIN refund ON column1 = customer');
SELECT try(:'totals' || :'complaints' || 'SELECT sum FROM c JOIN refund ON column1 = customer UNION ALL
                  SELECT sum FROM c WHERE customer IN (SELECT column1 FROM refund WHERE column1 > 2 ORDER BY column1 / 2)');

-- Many keys are not probed for one by one.
CREATE TABLE coupon AS SELECT g * 7 % 60000 AS payment, g % 4 AS kind FROM generate_series(1, 24000) g;
CREATE INDEX ON payment (id);
ANALYZE coupon;
SELECT same_as_stock(q), (SELECT max((node ->> 'Actual Loops')::int) FROM plan_nodes(q, true))
FROM format($$WITH c AS (SELECT id, max(customer) FROM payment WHERE till < 100 GROUP BY 1)
              SELECT (%1$s = 1), (%1$s = 2)$$, 'SELECT sum(max) FROM coupon JOIN c ON id = payment WHERE kind') q;
DROP INDEX payment_id_idx;

-- Keys of another type, or for another column, are tested separately.
SET shared_cte.debug_ignore_costs = on;
SELECT try(:'totals' || :'complaints' || 'SELECT sum FROM c JOIN visit ON column1 = customer');
SELECT try('WITH c AS (SELECT customer, till, sum(id) FROM payment GROUP BY 1, 2) ' || :'complaints' ||
                  'SELECT sum FROM c JOIN refund ON column1 = till');

-- They still go down a chain of CTEs.
SELECT try('WITH base AS (SELECT * FROM payment), c AS (SELECT customer, sum(id) FROM base GROUP BY 1) ' || :'complaints' ||
                  'SELECT sum FROM c JOIN refund ON column1 = customer UNION ALL SELECT id FROM base WHERE customer = 5', 'base');

SET client_min_messages = warning;
DROP SCHEMA key_unions CASCADE;
