# An object may change after the planner has looked at it, if the change needs no
# lock that conflicts with a query's.  The export must not then pair the old plan
# with the new object's fingerprint.

setup
{
    CREATE SCHEMA concurrent_change;
    SET search_path = concurrent_change, public;
    CREATE EXTENSION shared_cte;
    CREATE TABLE p (id int) PARTITION BY LIST (id);
    CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1);
    CREATE TABLE p2 (id int);
    INSERT INTO p1 VALUES (1);
    INSERT INTO p2 VALUES (2);
    CREATE TABLE saved (plan bytea);
    CREATE FUNCTION folded() RETURNS int LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN 1; END';
    CREATE FUNCTION pause() RETURNS int LANGUAGE plpgsql IMMUTABLE
    AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN 0; END';
}

teardown
{
    SET client_min_messages = warning;
    DROP SCHEMA concurrent_change CASCADE;
}

session changer
setup { SET search_path = concurrent_change, public; }
step hold { BEGIN; DO 'BEGIN PERFORM pg_advisory_xact_lock(1); END'; }
step attach { ALTER TABLE p ATTACH PARTITION p2 FOR VALUES IN (2); COMMIT; }
step replace
{
    CREATE OR REPLACE FUNCTION folded() RETURNS int LANGUAGE plpgsql IMMUTABLE
    AS 'BEGIN RETURN 2; END';
    COMMIT;
}

# Subqueries are planned in order, so the planner waits when it has seen p and folded.
session exporter
setup { SET search_path = concurrent_change, public; }
step export
{
    INSERT INTO saved
    SELECT shared_cte_export('SELECT (SELECT max(id * folded()) FROM p), (SELECT pause())');
}
step run { SELECT result FROM saved, shared_cte_execute(plan) AS (result int, paused int); }

permutation hold export attach run
permutation hold export replace run
