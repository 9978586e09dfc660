-- Aggregates that test a TOASTed column below a join
--
-- One scan for both would fetch an article's text again for each of its views.
CREATE TABLE articles AS
SELECT i AS id, (SELECT string_agg(md5(i || '.' || word), ' ') FROM generate_series(1, 200) word) AS body
FROM generate_series(0, 999) i;
CREATE TABLE views AS SELECT i AS id, abs(hashint4(i) % 1000) AS article FROM generate_series(1, 300000) i;

-- query
SELECT (SELECT count(*) FROM views JOIN articles a ON a.id = article WHERE body LIKE 'a%'),
       (SELECT count(*) FROM views JOIN articles a ON a.id = article WHERE body LIKE '%f');
