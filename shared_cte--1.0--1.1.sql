\echo Use "ALTER EXTENSION shared_cte UPDATE TO '1.1'" to load this file. \quit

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
