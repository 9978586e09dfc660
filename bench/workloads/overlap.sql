-- Pairs of articles in one language that have a tag in common
CREATE TABLE tagged AS
SELECT i / 3 AS article, i / 3 % 2 AS language, abs(hashint4(i) % 9000) AS tag
FROM generate_series(3, 12002) i;

-- query
WITH articles AS (SELECT article, language, array_agg(tag) AS tags FROM tagged GROUP BY 1, 2)
SELECT count(*) FROM articles a JOIN articles b ON b.language = a.language AND b.tags && a.tags;

-- expert
SELECT count(*)
FROM (SELECT DISTINCT a.article, b.article FROM tagged a JOIN tagged b USING (language, tag)) pairs;
