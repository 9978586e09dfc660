\set ECHO none
-- How each regression test begins, once it has set the variable "test" to its name.
CREATE SCHEMA :test;
SET search_path = :test, public;
SET jit = off;
\set VERBOSITY terse
\pset format unaligned
\pset fieldsep ' | '
\pset tuples_only on
\set ECHO all
