CREATE TABLE items AS SELECT g AS id, 'item ' || g AS name FROM generate_series(1, 12000) g;
CREATE TABLE serial_items WITH (parallel_workers = 0) AS TABLE items;
CREATE TABLE probes AS SELECT g AS p FROM generate_series(1, 25) g;
ANALYZE;

CREATE FUNCTION exhaust_temp_file_limit() RETURNS void AS :'module' LANGUAGE C PARALLEL SAFE;

-- Returns its argument, once the test lets it.
CREATE FUNCTION pause(value int) RETURNS int LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
BEGIN
    RAISE WARNING 'paused';
    PERFORM pg_advisory_xact_lock_shared(1);
    IF current_setting('test.exhaust_limit', true) = 'on' THEN
        PERFORM exhaust_temp_file_limit();
    END IF;
    RETURN value;
END $$;

-- Only an index hashes item 6000, since no probe looks for it.
CREATE FUNCTION pausing_hash(value int) RETURNS int LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
AS $$ BEGIN RETURN CASE value WHEN 6000 THEN pause(value) ELSE value END; END $$;
CREATE FUNCTION same(int, int) RETURNS boolean LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
AS 'int4eq';
CREATE OPERATOR === (FUNCTION = same, LEFTARG = int, RIGHTARG = int, COMMUTATOR = ===, HASHES);
CREATE OPERATOR CLASS pausing_ops FOR TYPE int USING hash AS OPERATOR 1 ===, FUNCTION 1 pausing_hash;

-- Not pg_ls_tmpdir(), which leaves out the folders of files that workers share.
CREATE VIEW temporary_files AS
SELECT name FROM pg_ls_dir('base/pgsql_tmp', true, false) name WHERE name LIKE 'pgsql_tmp%';
CREATE VIEW segments AS SELECT pg_ls_dir('pg_dynshmem');
