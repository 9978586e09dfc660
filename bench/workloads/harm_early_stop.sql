-- A page of old rows, with their total
--
-- An inlined reader would walk the primary key backward, past all the newer rows.
CREATE TABLE readings AS
SELECT i AS id, i / 1000 AS hour, abs(hashint4(i) % 500) AS level FROM generate_series(1, 600000) i;
ALTER TABLE readings ADD PRIMARY KEY (id);
CREATE INDEX ON readings (hour);

-- query
WITH early AS (SELECT id, level FROM readings WHERE hour < 24)
SELECT id, level, (SELECT max(level) FROM early) AS peak FROM early ORDER BY id DESC LIMIT 10;
