-- The ten best rows of a table, with totals from two others
--
-- PostgreSQL joins and groups all of them before it ranks any.
CREATE TABLE photos AS SELECT i AS id, i * 7919 % 50021 AS views FROM generate_series(1, 50000) i;
ALTER TABLE photos ADD PRIMARY KEY (id);
CREATE TABLE likes AS SELECT 1 + i % 50000 AS photo, i % 997 AS fan FROM generate_series(1, 200000) i;
CREATE TABLE remarks AS SELECT 1 + i % 40000 AS photo, i AS id FROM generate_series(1, 100000) i;
CREATE INDEX ON likes (photo);
CREATE INDEX ON remarks (photo);

-- query
WITH totals AS (
    SELECT p.id, p.views, count(DISTINCT l.fan) AS fans, count(DISTINCT r.id) AS remarks
    FROM photos p LEFT JOIN likes l ON l.photo = p.id LEFT JOIN remarks r ON r.photo = p.id
    GROUP BY p.id, p.views),
ranked AS (SELECT *, row_number() OVER (ORDER BY views DESC) AS place FROM totals)
SELECT id, views, fans, remarks FROM ranked WHERE place <= 10;

-- expert
SELECT p.id, p.views, count(DISTINCT l.fan) AS fans, count(DISTINCT r.id) AS remarks
FROM (SELECT * FROM photos ORDER BY views DESC LIMIT 10) p
LEFT JOIN likes l ON l.photo = p.id LEFT JOIN remarks r ON r.photo = p.id
GROUP BY p.id, p.views;
