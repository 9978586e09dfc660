-- One folder's path, from a view of the whole tree
--
-- The view works out every path from the roots down.
CREATE TABLE folders AS
SELECT i AS id, nullif(i / 6, 0) AS parent, 'f' || i AS name
FROM generate_series(1, 300000) i;
ALTER TABLE folders ADD PRIMARY KEY (id);
CREATE INDEX ON folders (parent);
CREATE RECURSIVE VIEW folder_paths (id, path) AS
SELECT id, name FROM folders WHERE parent IS NULL
UNION ALL
SELECT f.id, p.path || '/' || f.name FROM folder_paths p JOIN folders f ON f.parent = p.id;

-- query
SELECT path FROM folder_paths WHERE id = 271828;

-- expert
WITH RECURSIVE up (parent, path) AS (
    SELECT parent, name FROM folders WHERE id = 271828
    UNION ALL
    SELECT f.parent, f.name || '/' || u.path FROM up u JOIN folders f ON f.id = u.parent
)
SELECT path FROM up WHERE parent IS NULL;
