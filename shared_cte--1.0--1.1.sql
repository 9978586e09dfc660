\echo Use "ALTER EXTENSION shared_cte UPDATE TO '1.1'" to load this file. \quit

CREATE FUNCTION shared_cte_compare(
    query text,
    time_limit interval DEFAULT NULL,
    OUT stock_ms double precision,
    OUT shared_cte_ms double precision,
    OUT same_rows boolean,
    OUT applied text[],
    OUT stopped text,
    OUT note text
)
RETURNS record
AS 'MODULE_PATHNAME'
LANGUAGE C VOLATILE PARALLEL UNSAFE;

COMMENT ON FUNCTION shared_cte_compare(text, interval) IS
    'runs a query without and with shared_cte, and compares the times and the rows';

CREATE FUNCTION shared_cte_reasons(
    query text,
    OUT cte text,
    OUT optimization text,
    OUT applied boolean,
    OUT code text,
    OUT culprit text,
    OUT detail text
)
RETURNS SETOF record
AS 'MODULE_PATHNAME'
LANGUAGE C STRICT VOLATILE PARALLEL UNSAFE;

COMMENT ON FUNCTION shared_cte_reasons(text) IS
    'like shared_cte_decisions, with a stable code and what is at fault';
