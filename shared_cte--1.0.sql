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
    OUT kind text,
    OUT distribution text,
    OUT broken_rule text,
    OUT detail text
)
RETURNS SETOF record
AS 'MODULE_PATHNAME'
LANGUAGE C STRICT VOLATILE PARALLEL UNSAFE;

COMMENT ON FUNCTION shared_cte_validate(text) IS
    'checks each node of a statement''s plan; does not run it';

CREATE FUNCTION shared_cte_export(query text) RETURNS bytea
AS 'MODULE_PATHNAME'
LANGUAGE C STRICT VOLATILE PARALLEL UNSAFE;

COMMENT ON FUNCTION shared_cte_export(text) IS
    'a statement''s plan as a protobuf message; does not run it';

CREATE FUNCTION shared_cte_export(query text, parameter_types regtype[]) RETURNS bytea
AS 'MODULE_PATHNAME'
LANGUAGE C STRICT VOLATILE PARALLEL UNSAFE;

COMMENT ON FUNCTION shared_cte_export(text, regtype[]) IS
    'a statement''s plan, for any values of its parameters; does not run it';

CREATE FUNCTION shared_cte_graph(plan bytea, format text DEFAULT 'dot') RETURNS text
AS 'MODULE_PATHNAME'
LANGUAGE C STRICT STABLE PARALLEL SAFE;

COMMENT ON FUNCTION shared_cte_graph(bytea, text) IS
    'draws an exported plan as dot or mermaid';

CREATE FUNCTION shared_cte_nodes(
    plan bytea,
    OUT id integer,
    OUT is_root boolean,
    OUT kind text,
    OUT join_type text,
    OUT children integer[],
    OUT subplans integer[],
    OUT relation text,
    OUT produces text,
    OUT reads integer,
    OUT columns text[],
    OUT column_types text[],
    OUT output text[],
    OUT clauses text[],
    OUT rows double precision,
    OUT total_cost double precision,
    OUT distribution text
)
RETURNS SETOF record
AS 'MODULE_PATHNAME'
LANGUAGE C STRICT STABLE PARALLEL SAFE;

COMMENT ON FUNCTION shared_cte_nodes(bytea) IS 'lists the nodes of an exported plan';

-- The functions that run or split a plan refuse anyone but a superuser, whatever
-- is granted.
CREATE FUNCTION shared_cte_execute(plan bytea) RETURNS SETOF record
AS 'MODULE_PATHNAME'
LANGUAGE C STRICT VOLATILE PARALLEL UNSAFE;

COMMENT ON FUNCTION shared_cte_execute(bytea) IS 'runs an exported plan';

CREATE FUNCTION shared_cte_execute(stage bytea, part bytea) RETURNS SETOF record
AS 'MODULE_PATHNAME'
LANGUAGE C STRICT VOLATILE PARALLEL UNSAFE;

COMMENT ON FUNCTION shared_cte_execute(bytea, bytea) IS 'runs one task of a split plan';

CREATE FUNCTION shared_cte_execute_using(plan bytea, parameters text[])
RETURNS SETOF record
AS 'MODULE_PATHNAME'
LANGUAGE C STRICT VOLATILE PARALLEL UNSAFE;

COMMENT ON FUNCTION shared_cte_execute_using(bytea, text[]) IS
    'runs an exported plan that has parameters';

CREATE FUNCTION shared_cte_execute_using(stage bytea, part bytea, parameters text[])
RETURNS SETOF record
AS 'MODULE_PATHNAME'
LANGUAGE C STRICT VOLATILE PARALLEL UNSAFE;

COMMENT ON FUNCTION shared_cte_execute_using(bytea, bytea, text[]) IS
    'runs one task of a split plan that has parameters';

CREATE FUNCTION shared_cte_split(
    plan bytea,
    tasks integer,
    OUT task integer,
    OUT stage bytea,
    OUT part bytea,
    OUT reason text
)
RETURNS SETOF record
AS 'MODULE_PATHNAME'
LANGUAGE C STRICT VOLATILE PARALLEL UNSAFE;

COMMENT ON FUNCTION shared_cte_split(bytea, integer) IS
    'divides an exported plan into tasks that can run apart';

-- Defining a C function loads its library, but only if function bodies are
-- checked, and they are not while an extension's script runs.
CREATE FUNCTION shared_cte_welcome() RETURNS void
AS 'MODULE_PATHNAME'
LANGUAGE C;

SELECT shared_cte_welcome();
DROP FUNCTION shared_cte_welcome();
