-- A walk of a deep tree with no index on the parent
--
-- A walk of a whole tree that is narrow and deep, with no index on the parent.
CREATE TABLE comments AS
SELECT i AS id, CASE WHEN i > 500 THEN i - 500 END AS parent, i % 280 AS length
FROM generate_series(1, 100000) i;
ALTER TABLE comments ADD PRIMARY KEY (id);

-- query
WITH RECURSIVE thread AS (
    SELECT id, length, 0 AS depth FROM comments WHERE id <= 500
    UNION ALL
    SELECT c.id, c.length, t.depth + 1 FROM thread t JOIN comments c ON c.parent = t.id
)
SELECT count(*), max(depth), sum(length) FROM thread;
