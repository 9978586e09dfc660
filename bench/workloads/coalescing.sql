-- A listing that asks for each column of a ticket's longest reply by itself
CREATE TABLE tickets AS SELECT i AS id FROM generate_series(1, 3000) i;
CREATE TABLE replies AS
SELECT i AS id, abs(hashint4(i) % 3000) AS ticket, i % 40 AS agent, i % 7 AS state, i % 300 AS words
FROM generate_series(1, 60000) i;
ALTER TABLE replies ADD PRIMARY KEY (id);
CREATE INDEX ON replies (ticket);

-- query
SELECT t.id,
       (SELECT id FROM replies WHERE ticket = t.id ORDER BY words DESC, id LIMIT 1),
       (SELECT agent FROM replies WHERE ticket = t.id ORDER BY words DESC, id LIMIT 1),
       (SELECT state FROM replies WHERE ticket = t.id ORDER BY words DESC, id LIMIT 1),
       (SELECT words FROM replies WHERE ticket = t.id ORDER BY words DESC, id LIMIT 1)
FROM tickets t;

-- expert
SELECT t.id, r.id, agent, state, words
FROM tickets t
LEFT JOIN LATERAL (SELECT * FROM replies WHERE ticket = t.id ORDER BY words DESC, id LIMIT 1) r ON true;
