-- Five aggregate subqueries over the same join
--
-- A dashboard, each of whose figures is a subquery over the same join.
CREATE TABLE requests AS
SELECT i AS id, i % 400 AS agent, abs(hashint4(i) % 8) AS state, abs(hashint4(-i) % 600) AS minutes
FROM generate_series(1, 600000) i;
CREATE TABLE agents AS SELECT i AS agent, i % 10 AS team FROM generate_series(0, 399) i;

-- query
SELECT (SELECT count(*) FROM requests JOIN agents USING (agent) WHERE team = 3 AND state = 0) AS new,
       (SELECT count(*) FROM requests JOIN agents USING (agent) WHERE team = 3 AND state = 1) AS open,
       (SELECT max(minutes) FROM requests JOIN agents USING (agent) WHERE team = 3 AND state < 2) AS longest_wait,
       (SELECT avg(minutes) FROM requests JOIN agents USING (agent) WHERE team = 3 AND state = 7) AS time_to_close,
       (SELECT count(*) FROM requests JOIN agents USING (agent) WHERE team = 3 AND minutes > 500) AS overdue;

-- expert
SELECT count(*) FILTER (WHERE state = 0), count(*) FILTER (WHERE state = 1),
       max(minutes) FILTER (WHERE state < 2), avg(minutes) FILTER (WHERE state = 7),
       count(*) FILTER (WHERE minutes > 500)
FROM requests JOIN agents USING (agent)
WHERE team = 3;
