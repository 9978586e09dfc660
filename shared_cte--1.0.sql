\echo Use "CREATE EXTENSION shared_cte" to load this file. \quit

CREATE FUNCTION shared_cte_decisions(
    query text,
    OUT cte text,
    OUT optimization text,
    OUT applied boolean,
    OUT detail text
)
RETURNS SETOF record
AS 'MODULE_PATHNAME'
LANGUAGE C STRICT VOLATILE PARALLEL UNSAFE;

COMMENT ON FUNCTION shared_cte_decisions(text) IS
    'what shared_cte would do to a statement, and why not; does not run it';

CREATE FUNCTION shared_cte_validate(
    query text,
    OUT node_id integer,
    OUT parent_id integer,
    OUT node text,
    OUT distribution text,
    OUT broken_rule text,
    OUT detail text
)
RETURNS SETOF record
AS 'MODULE_PATHNAME'
LANGUAGE C STRICT VOLATILE PARALLEL UNSAFE;

COMMENT ON FUNCTION shared_cte_validate(text) IS
    'checks each node of a statement''s plan; does not run it';

-- Defining a C function loads its library, but only if function bodies are
-- checked, and they are not while an extension's script runs.
CREATE FUNCTION shared_cte_welcome() RETURNS void
AS 'MODULE_PATHNAME'
LANGUAGE C;

SELECT shared_cte_welcome();
DROP FUNCTION shared_cte_welcome();
