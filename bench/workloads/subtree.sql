-- One folder from a recursive view of all folders
--
-- A recursive view of every folder's contents, asked about one folder.
CREATE TABLE folders AS
SELECT i AS id, nullif(i / 8, 0) AS parent, i % 1000 AS bytes FROM generate_series(1, 150000) i;
ALTER TABLE folders ADD PRIMARY KEY (id);
CREATE INDEX ON folders (parent);
CREATE RECURSIVE VIEW contents (top, id, bytes) AS
SELECT id, id, bytes FROM folders
UNION ALL
SELECT c.top, f.id, f.bytes FROM contents c JOIN folders f ON f.parent = c.id;

-- query
SELECT count(*), sum(bytes) FROM contents WHERE top = 200;

-- expert
WITH RECURSIVE contents AS (
    SELECT id, bytes FROM folders WHERE id = 200
    UNION ALL
    SELECT f.id, f.bytes FROM contents c JOIN folders f ON f.parent = c.id
)
SELECT count(*), sum(bytes) FROM contents;
