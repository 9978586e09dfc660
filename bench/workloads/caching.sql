-- A correlated subquery over a table, with repeating keys
--
-- Products that cost more than the average of their category.  Stock scans the
-- table again for each product.
CREATE TABLE products AS
SELECT i AS id, i % 300 AS category, abs(hashint4(i) % 1000) AS price
FROM generate_series(1, 5000) i;

-- query
SELECT category, count(*)
FROM products p
WHERE price > (SELECT avg(price) FROM products WHERE category = p.category)
GROUP BY category;

-- expert
SELECT category, count(*)
FROM products
JOIN (SELECT category, avg(price) AS usual FROM products GROUP BY category) a USING (category)
WHERE price > usual
GROUP BY category;
