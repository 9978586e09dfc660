-- A rewrite is judged by the rows that the statistics foretell, where core expects fewer.
\set test underestimates
\i test/prologue.sql
SET max_parallel_workers_per_gather = 0;

-- Five buyers make a tenth of the purchases.
CREATE TABLE purchase WITH (fillfactor = 30) AS
SELECT i AS id, CASE WHEN i % 10 = 0 THEN i / 10 % 5 ELSE i % 4001 END AS buyer,
       timestamp '2022-01-01' + i * interval '1 hour' AS paid, nullif(i % 3, 0) AS coupon,
       CASE WHEN i % 1000 = 0 THEN 'Void' ELSE 'Paid' END AS status
FROM generate_series(1, 24000) i;
CREATE TABLE line AS SELECT i AS id, i / 2 AS purchase, i % 5 AS units FROM generate_series(1, 30000) i;
ALTER TABLE purchase ADD PRIMARY KEY (id);
CREATE INDEX ON purchase (buyer);
CREATE INDEX ON line (purchase);
VACUUM ANALYZE purchase, line;

-- Core expects one row in 200 to pass each of these.  Copies probe for each that does.
CREATE FUNCTION pairs(test text) RETURNS text LANGUAGE sql AS $$
    SELECT 'WITH c AS (SELECT p.*, units FROM purchase p JOIN line ON purchase = p.id)
            SELECT count(*) FROM c a JOIN c b ON b.id = a.id AND b.units <> a.units WHERE ' || test
$$;
CREATE FUNCTION loops(query text) RETURNS int LANGUAGE sql AS $$
    SELECT max((node ->> 'Actual Loops')::int) FROM plan_nodes(query, true)
$$;
SELECT test, same_as_stock(pairs(test)), loops(pairs(test)) < 100,
       (SELECT bool_or(applied) FROM shared_cte_decisions(pairs(test)) WHERE optimization = 'inlining')
FROM unnest(ARRAY[$$lower(a.status) = 'void'$$,
                  $$lower(a.status) = 'paid'$$,
                  $$date_trunc('day', a.paid) = '2022-01-01'$$,
                  $$extract(year FROM a.paid) IN (2022, 2023)$$,
                  $$a.paid::date BETWEEN '2022-01-01' AND '2024-01-01'$$,
                  $$coalesce(a.coupon, 1) = 1$$]) test;

-- No function of the user's is called for that, and no value tried that pg_stats would hide.
CREATE FUNCTION noisy(text) RETURNS text IMMUTABLE LEAKPROOF COST 1 LANGUAGE plpgsql AS $$ BEGIN
    RAISE NOTICE 'called for %', $1;
    RETURN $1;
END $$;
SELECT count(*) > 0 FROM shared_cte_decisions(pairs($$noisy(a.status) = 'Paid'$$));

CREATE ROLE regress_underestimates;
GRANT USAGE ON SCHEMA underestimates TO regress_underestimates;
GRANT SELECT ON purchase, line TO regress_underestimates;
\set inlines 'SELECT bool_or(applied) FROM shared_cte_decisions(pairs($$lower(a.status) = ''paid''$$)) WHERE optimization = ''inlining'''
SET ROLE regress_underestimates;
:inlines;
RESET ROLE;
ALTER TABLE purchase ENABLE ROW LEVEL SECURITY;
CREATE POLICY everyone ON purchase USING (true);
SET ROLE regress_underestimates;
:inlines;
RESET ROLE;
ALTER TABLE purchase DISABLE ROW LEVEL SECURITY;

-- The keys that a function returns are not just 200.
SET random_page_cost = 1.1;
SET shared_cte.enable_fusion = off;
SELECT keys, same_as_stock(q), loops(q)
FROM unnest(ARRAY[20, 12000]) keys,
     format($$WITH c AS (SELECT purchase, sum(id) FROM line WHERE units = 1 GROUP BY 1)
              SELECT (SELECT sum(sum) FROM generate_series(1, %1$s) g JOIN c ON purchase = g),
                     (SELECT max(sum) FROM generate_series(1, %1$s) g JOIN c ON purchase = g)$$, keys) q;

-- A probe by a row's own key finds far more than the average number of rows.
SELECT same_as_stock(q), rows_read(q, 'purchase')
FROM unnest(ARRAY[$$WITH c AS (TABLE purchase)
                    SELECT count(*) FROM c a JOIN c b ON b.buyer = a.buyer AND b.paid < a.paid AND b.status <> a.status
                    WHERE extract(quarter FROM a.paid) = 4$$]) q;

SET client_min_messages = warning;
DROP SCHEMA underestimates CASCADE;
DROP ROLE regress_underestimates;
