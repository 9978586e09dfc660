-- A reader whose filter keeps most rows
--
-- The filters keep most of the CTE's rows, as its table's statistics would tell.
-- Expecting few, stock probes an index for each.
CREATE TABLE parcels AS
SELECT i AS id, abs(hashint4(i) % 400000) AS address,
       CASE WHEN i % 50 = 0 THEN 'lost' ELSE 'delivered' END AS status
FROM generate_series(1, 300000) i;
CREATE TABLE addresses AS SELECT i AS id, i % 30 AS district FROM generate_series(0, 399999) i;
ALTER TABLE addresses ADD PRIMARY KEY (id);

-- query
WITH shipped AS MATERIALIZED (SELECT address, status FROM parcels)
SELECT district, count(*)
FROM shipped JOIN addresses ON addresses.id = shipped.address
WHERE status = 'delivered'
GROUP BY district;

-- expert
SELECT district, count(*)
FROM parcels JOIN addresses ON addresses.id = parcels.address
WHERE status = 'delivered'
GROUP BY district;
