-- Without VERBOSE, the text format leaves out idle strategies and notes on estimates.
\set test explain_text
\i test/prologue.sql
CREATE TABLE sale AS SELECT i AS id, i / 15 AS buyer, i % 9 AS amount FROM generate_series(1, 30000) i;
CREATE INDEX ON sale (buyer);
CREATE TABLE buyer AS SELECT i AS id FROM generate_series(0, 1999) i;
VACUUM ANALYZE sale, buyer;

CREATE FUNCTION lines(options text, query text) RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY EXECUTE format('EXPLAIN (COSTS off, BUFFERS off, SUMMARY off, %s) %s', options, query);
END $$;

-- What matches a pattern, under each set of options
CREATE FUNCTION shown(query text, pattern text) RETURNS TABLE (options text, words text)
LANGUAGE sql AS $$
    SELECT o, (SELECT string_agg(substring(line FROM pattern), ', ')
               FROM lines(o, query) l, string_to_table(l, E'\n') line)
    FROM unnest(ARRAY['VERBOSE off', 'VERBOSE', 'ANALYZE', 'ANALYZE, VERBOSE', 'ANALYZE, FORMAT yaml']) o
$$;

-- A note on estimates goes, and with the last note its node.
\set twice 'WITH c AS MATERIALIZED (SELECT id, amount FROM sale) SELECT %s FROM c a JOIN c b USING (id) WHERE a.amount = b.amount'
SET shared_cte.enable_lookup = off;
SET shared_cte.enable_pruning = off;
SET max_parallel_workers_per_gather = 0;
SELECT * FROM shown(format(:'twice', 'count(*)'), 'shared_cte|SharedCteNotes|estimates');
SELECT * FROM lines('VERBOSE off', format(:'twice', 'count(*)'));
RESET shared_cte.enable_pruning;
\set narrow 'WITH c AS (SELECT buyer, sum(amount), max(id) FROM sale GROUP BY 1) SELECT a.sum FROM c a JOIN c b USING (buyer)'
SELECT * FROM shown(:'narrow', 'pruning|estimates');
RESET shared_cte.enable_lookup;

-- An adaptive join shows the strategy that ran, or else the one for few rows.
CALL keep_stock_plans();
SET enable_mergejoin = off;
\set totals 'WITH c AS (SELECT buyer, sum(amount) FROM sale GROUP BY 1) SELECT * FROM (SELECT id AS w FROM buyer WHERE (id < %s)::int = 1) few LEFT JOIN c ON buyer = w %s'
\set joins 'SharedCteAdaptiveJoin|Index Cond|Hash Cond|Rows Joined by \\w+'
SELECT * FROM shown(format(:'totals', 2, ''), :'joins');
SELECT * FROM shown(format(:'totals', 2000, ''), :'joins');
SELECT * FROM shown(format(:'totals', 0, ''), :'joins');

-- A subquery that the strategies share is printed once, under the one that is shown.
SET shared_cte.enable_memoize = off;
SET shared_cte.enable_caching = off;
SET shared_cte.enable_running = off;
\set picky 'AND sum > (SELECT count(*) FROM generate_series(w, w + sum::int % 3) outsider)'
SELECT * FROM shown(format(:'totals', 2, :'picky'), 'Index Cond|Hash Cond|Function Scan');
SELECT * FROM shown(format(:'totals', 2000, :'picky'), 'Index Cond|Hash Cond|Function Scan');

-- A changeover shows its second plan once that has done some work.
RESET shared_cte.enable_running;
\set running 'WITH c AS MATERIALIZED (SELECT * FROM sale WHERE id <= 1000) SELECT (SELECT sum(amount) FROM c WHERE id < w) FROM generate_series(1, %s) w'
\set plans 'Second Plan.*|SharedCteRunningAggregate|\\w+ Passes'
SELECT * FROM shown(format(:'running', 2), :'plans');
SELECT * FROM shown(format(:'running', 100), :'plans');
