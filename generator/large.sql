-- For --slowdowns, after schema.sql: tables on which a rewrite is worth planning, and
-- on which the planner's estimates go wrong.  None has more rows than ANALYZE samples,
-- so the statistics are always the same.  Half-empty pages give a table the cost of a
-- larger one, without the time that it would take to read.

CREATE FUNCTION scatter(i int, salt int, n int) RETURNS int IMMUTABLE
RETURN 1 + abs(hashint4(i * 31 + salt) % n);

-- One buyer has a fifth of the sales.  Days follow ids, and only new sales are open.
CREATE TABLE sales WITH (fillfactor = 20) AS
SELECT i AS id, CASE WHEN i % 5 = 0 THEN 1 ELSE scatter(i, 1, 1500) END AS buyer,
       scatter(i, 2, 300) AS item, date '2024-01-01' + (i - 1) * 360 / 12000 AS day,
       timestamptz '2024-01-01+00' + (i - 1) * interval '2592 s' AS at,
       CASE WHEN i > 11800 THEN 'open' WHEN i % 9 = 0 THEN 'void' ELSE 'paid' END AS status,
       (scatter(i, 3, 100000) / 100.0)::numeric(10, 2) AS amount,
       scatter(i, 4, 9) AS units, md5(i::text) AS note
FROM generate_series(1, 12000) i;
ALTER TABLE sales ADD PRIMARY KEY (id);
CREATE INDEX ON sales (buyer);
CREATE INDEX ON sales (day);

-- Its statistics, below, are those of a table ten times as large.
CREATE TABLE archive (LIKE sales INCLUDING INDEXES)
WITH (fillfactor = 20, autovacuum_enabled = off);
INSERT INTO archive TABLE sales;

-- A city determines its country.  Sponsors form a tree, with one large family.
CREATE TABLE buyers WITH (fillfactor = 30) AS
SELECT i AS id, CASE WHEN i > 1200 THEN 1 WHEN i > 10 THEN i / 3 END AS sponsor,
       city, 1 + (city - 1) / 10 AS country, date '2024-01-01' + i * 359 / 1500 AS day,
       md5(i::text) AS note
FROM generate_series(1, 1500) i, scatter(i, 5, 50) city;
ALTER TABLE buyers ADD PRIMARY KEY (id);
CREATE INDEX ON buyers (sponsor);

-- Each document is TOASTed.
CREATE TABLE items (id int PRIMARY KEY, units int, amount numeric(10, 2), doc jsonb);
ALTER TABLE items ALTER doc SET STORAGE EXTERNAL;
INSERT INTO items
SELECT i, scatter(i, 6, 9), scatter(i, 7, 1000),
       jsonb_build_object('status', (ARRAY['open', 'paid', 'void'])[1 + i % 3],
                          'text', repeat(md5(i::text), 200))
FROM generate_series(1, 300) i;

-- Analyzed when it had the first days of a few buyers.
CREATE TABLE visits (id int PRIMARY KEY, buyer int, item int, day date, units int)
WITH (fillfactor = 10, autovacuum_enabled = off);
CREATE INDEX ON visits (buyer, day);
CREATE INDEX ON visits (item);
INSERT INTO visits SELECT id, 1 + id % 20, item, day, 1 FROM sales WHERE id <= 400;
ANALYZE visits;
INSERT INTO visits
SELECT id, scatter(id, 8, 1500), item, day, units FROM sales WHERE id BETWEEN 401 AND 10000;

-- Analyzed when all of its values were different.
CREATE TABLE refunds WITH (fillfactor = 20, autovacuum_enabled = off) AS
SELECT id * 3 AS sale, id AS buyer, day, status, amount FROM sales WHERE id <= 4000;
ANALYZE refunds;
UPDATE refunds SET buyer = 1 + buyer % 40, status = 'open';
CREATE INDEX ON refunds (sale);

-- Never analyzed, and without an index.
CREATE TABLE imports WITH (autovacuum_enabled = off) AS
SELECT id AS sale, buyer, item, amount, note FROM sales WHERE id % 6 = 1;

CREATE TABLE ledger (sale int, buyer int, day date, amount numeric(10, 2))
PARTITION BY RANGE (day);
SELECT format('CREATE TABLE ledger_%s PARTITION OF ledger FOR VALUES FROM (%L) TO (%L)'
              ' WITH (fillfactor = 20)',
              i, date '2024-01-01' + i * 45, date '2024-01-01' + i * 45 + 45)
FROM generate_series(0, 7) i \gexec
INSERT INTO ledger SELECT id, buyer, day, amount FROM sales WHERE id % 2 = 0;
CREATE INDEX ON ledger (buyer);

-- A graph of buyers, with cycles and one hub.
CREATE TABLE follows WITH (fillfactor = 20) AS
SELECT CASE WHEN i % 20 = 0 THEN 1 ELSE scatter(i, 9, 1500) END AS buyer,
       scatter(i, 10, 1500) AS idol, scatter(i, 11, 9) AS units
FROM generate_series(1, 3000) i;
CREATE INDEX ON follows (buyer);

-- The other kinds of statement read schema.sql's tables.  These gain copies of their
-- rows, with other values, so that a row still has as many partners in a join.
INSERT INTO indexed
SELECT id + 40 * k, a + 6 * k, b + 6 * k, l + 6 * k, n + 6 * k, f + 6 * k, s || k
FROM indexed, generate_series(1, 99) k;
INSERT INTO tree
SELECT id + 30 * k, parent + 30 * k, a + 6 * k, n + 6 * k FROM tree, generate_series(1, 49) k;
INSERT INTO parted
SELECT a + 6 * k, b + 6 * k, l + 6 * k, n + 6 * k, w || k FROM parted, generate_series(1, 39) k;

GRANT SELECT ON sales, archive, buyers, items, visits, refunds, imports, ledger, follows
TO shared_cte_visitor;
VACUUM ANALYZE sales, archive, buyers, items, ledger, follows, indexed, tree, parted;
VACUUM visits, refunds;
UPDATE pg_class SET reltuples = reltuples * 10 WHERE relname LIKE 'archive%';
