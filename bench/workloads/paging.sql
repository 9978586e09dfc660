-- A late page, with a subquery and a lateral join for each row
--
-- PostgreSQL runs both for every row that OFFSET skips.
CREATE TABLE recipes AS SELECT i AS id, 'recipe ' || i AS title FROM generate_series(1, 30000) i;
ALTER TABLE recipes ADD PRIMARY KEY (id);
CREATE TABLE steps AS
SELECT 1 + i % 30000 AS recipe, i AS position, i % 40 AS minutes FROM generate_series(1, 240000) i;
CREATE INDEX ON steps (recipe);

-- query
SELECT r.title, total.minutes,
       (SELECT string_agg(position::text, ',' ORDER BY position) FROM steps WHERE recipe = r.id)
FROM recipes r
LEFT JOIN LATERAL (SELECT sum(minutes) AS minutes FROM steps WHERE recipe = r.id) total ON true
ORDER BY r.id
LIMIT 40 OFFSET 15000;

-- expert
SELECT r.title, total.minutes,
       (SELECT string_agg(position::text, ',' ORDER BY position) FROM steps WHERE recipe = r.id)
FROM (SELECT * FROM recipes ORDER BY id LIMIT 40 OFFSET 15000) r
LEFT JOIN LATERAL (SELECT sum(minutes) AS minutes FROM steps WHERE recipe = r.id) total ON true
ORDER BY r.id;
