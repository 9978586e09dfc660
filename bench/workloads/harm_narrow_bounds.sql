-- Aggregates over short ranges with unknown bounds
--
-- Each range is taken for a third of the table, so one scan for all would look cheaper.
CREATE TABLE trades AS
SELECT i AS id, abs(hashint4(i) % 1000) AS shares FROM generate_series(1, 600000) i;
ALTER TABLE trades ADD PRIMARY KEY (id);
CREATE TABLE bookmarks AS SELECT i AS reader, 600000 - 2000 * i AS last_seen FROM generate_series(1, 5) i;

-- query
SELECT (SELECT sum(shares) FROM trades WHERE id > (SELECT last_seen FROM bookmarks WHERE reader = 1)),
       (SELECT sum(shares) FROM trades WHERE id > (SELECT last_seen FROM bookmarks WHERE reader = 2)),
       (SELECT sum(shares) FROM trades WHERE id > (SELECT last_seen FROM bookmarks WHERE reader = 3)),
       (SELECT sum(shares) FROM trades WHERE id > (SELECT last_seen FROM bookmarks WHERE reader = 4)),
       (SELECT sum(shares) FROM trades WHERE id > (SELECT last_seen FROM bookmarks WHERE reader = 5));
