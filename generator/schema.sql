-- Most values are between 0 and 5, so that joins match and groups have several
-- rows.  Rows are stored out of order, so that an index returns another order.
CREATE EXTENSION shared_cte;

CREATE FUNCTION digit(i int, salt int, n int) RETURNS int IMMUTABLE
RETURN nullif(abs(hashint4(i * 31 + salt) % (n + 1)), n);

-- Without ICU, upper and lower case simply differ.
DO $$ BEGIN
    CREATE COLLATION nocase (provider = icu, locale = 'und-u-ks-level1', deterministic = off);
EXCEPTION WHEN feature_not_supported THEN
    CREATE COLLATION nocase FROM "POSIX";
END $$;
CREATE DOMAIN nocase AS text COLLATE nocase;
CREATE DOMAIN whole AS int CHECK (VALUE >= 0);

CREATE VIEW sample AS
SELECT i AS id, digit(i, 1, 6) AS a, digit(i, 2, 4) AS b, digit(i, 3, 6)::bigint AS l,
       round(digit(i, 4, 4), i % 3) AS n,
       ('{0,-0,1,2.5,NaN}'::float8[])[digit(i, 5, 5) + 1] AS f,
       ('{a,b,ab,"",1,2}'::text[])[digit(i, 6, 6) + 1] AS s,
       ('{a,A,b,B,1}'::text[])[digit(i, 7, 5) + 1]::nocase AS w
FROM generate_series(1, 1200) i ORDER BY hashint4(i);

CREATE TABLE few AS SELECT id, a, b, n, s::varchar(5) FROM sample WHERE id <= 6;
ALTER TABLE few ADD PRIMARY KEY (id);

-- Never analyzed, and with rows that are duplicates in full.
CREATE TABLE repeats AS
SELECT a, b::whole, n, f, s, w
FROM sample, generate_series(0, id % 2) WHERE id BETWEEN 11 AND 22;

CREATE TABLE indexed AS SELECT id, a, b, l, n, f, s FROM sample WHERE id <= 40;
ALTER TABLE indexed ADD PRIMARY KEY (id);
CREATE INDEX ON indexed (a, b);
CREATE INDEX ON indexed (n);
CREATE INDEX ON indexed (s);

CREATE TABLE parted (a int, b smallint, l bigint, n numeric, w nocase)
PARTITION BY LIST (a);
CREATE TABLE parted_low PARTITION OF parted FOR VALUES IN (0, 1);
CREATE TABLE parted_mid PARTITION OF parted FOR VALUES IN (2, 3);
CREATE TABLE parted_rest PARTITION OF parted DEFAULT;
INSERT INTO parted SELECT a, b, l, n, w FROM sample WHERE id BETWEEN 51 AND 75;
CREATE INDEX ON parted (b);
CREATE INDEX ON parted (w);

-- These do not fit in the smallest work_mem.
CREATE TABLE many AS SELECT id, a, id % 50 AS b, n FROM sample;
ALTER TABLE many ADD PRIMARY KEY (id);
CREATE INDEX ON many (b);
CREATE TABLE huge AS
SELECT i AS id, digit(i, 1, 6) AS a, digit(i, 2, 3000) AS b,
       round(digit(i, 3, 900), i % 3) AS n, digit(i, 4, 500)::text AS s
FROM generate_series(1, 15000) i ORDER BY hashint4(i);
CREATE TABLE wide AS
SELECT a, b, repeat(md5((id % 9)::text), 55 + id % 9 / 8 * 300) AS s
FROM sample WHERE id <= 60;

CREATE TABLE tree AS
SELECT id, nullif(id / 3, 0) AS parent, a, n FROM sample WHERE id <= 30;
ALTER TABLE tree ADD PRIMARY KEY (id);
CREATE INDEX ON tree (parent);

-- Each plan's first tier starts at the type's least value, and its last ends at the
-- greatest.
CREATE TABLE tiers AS
SELECT plan * 5 + tier AS id, plan, tier, bounds.*
FROM generate_series(0, 119) plan, generate_series(0, 4) tier,
LATERAL (VALUES (tier * 10, tier * 10 + 9)) plain (lo, hi),
LATERAL (SELECT
    CASE tier WHEN 0 THEN -2147483648 ELSE lo END AS lo_int,
    CASE tier WHEN 4 THEN 2147483647 ELSE hi END AS hi_int,
    CASE tier WHEN 0 THEN -9223372036854775808 ELSE lo END AS lo_bigint,
    CASE tier WHEN 4 THEN 9223372036854775807 ELSE hi END AS hi_bigint,
    CASE tier WHEN 0 THEN '4714-11-24 BC' ELSE date '2000-01-01' + lo END AS lo_date,
    CASE tier WHEN 4 THEN '5874897-12-31' ELSE date '2000-01-01' + hi END AS hi_date,
    CASE tier WHEN 0 THEN '4714-11-24 BC'
        ELSE (date '2000-01-01' + lo)::timestamp END AS lo_timestamp,
    CASE tier WHEN 4 THEN '294276-12-31'
        ELSE (date '2000-01-01' + hi)::timestamp END AS hi_timestamp,
    CASE tier WHEN 0 THEN -1.7e308 ELSE lo END::float8 AS lo_float8,
    CASE tier WHEN 4 THEN 1.7e308 ELSE hi END::float8 AS hi_float8,
    circle('(0,0)', CASE tier WHEN 4 THEN 1e200 ELSE hi END) AS reach,
    CASE tier WHEN 4 THEN ARRAY[[plan]] ELSE ARRAY[plan] END AS path) bounds
ORDER BY hashint4(plan * 5 + tier);
ALTER TABLE tiers ADD PRIMARY KEY (id);
CREATE INDEX ON tiers (plan, lo_int);
CREATE INDEX ON tiers (plan, lo_bigint);
CREATE INDEX ON tiers (plan, lo_date);
CREATE INDEX ON tiers (plan, lo_timestamp);
CREATE INDEX ON tiers (plan, lo_float8);

CREATE VIEW barrier WITH (security_barrier) AS
SELECT id, a, n, s FROM indexed WHERE b <> 1;

CREATE SEQUENCE calls;
CREATE FUNCTION counted(x int) RETURNS int VOLATILE LANGUAGE plpgsql
AS $$ BEGIN PERFORM nextval('calls'); RETURN x; END $$;

-- The planner can see through neither of these.
CREATE FUNCTION opaque(x int) RETURNS int STABLE PARALLEL SAFE COST 500 LANGUAGE plpgsql
AS $$ BEGIN RETURN x; END $$;
CREATE FUNCTION never() RETURNS boolean STABLE PARALLEL SAFE LANGUAGE plpgsql
AS $$ BEGIN RETURN false; END $$;

-- Guards.  Each raises the SQLSTATE that it is given, if its test is true.
CREATE FUNCTION guard(test boolean, code text) RETURNS boolean STABLE PARALLEL SAFE
LANGUAGE plpgsql
AS $$ BEGIN IF test THEN RAISE 'refused' USING ERRCODE = code; END IF; RETURN true; END $$;
CREATE FUNCTION inlined_guard(test boolean, code text) RETURNS boolean STABLE
RETURN guard(test, code);
CREATE FUNCTION volatile_guard(test boolean, code text) RETURNS boolean VOLATILE
LANGUAGE plpgsql AS $$ BEGIN RETURN guard(test, code); END $$;

CREATE PROCEDURE for_each_row(c refcursor, command text) LANGUAGE plpgsql
AS $$ BEGIN LOOP MOVE c; EXIT WHEN NOT found; EXECUTE command; END LOOP; END $$;

-- A user who lacks a table, two columns and a function, and sees only some rows.
DROP ROLE IF EXISTS shared_cte_visitor;
CREATE ROLE shared_cte_visitor;
GRANT SELECT ON few, repeats, parted, many, huge, tiers, barrier TO shared_cte_visitor;
GRANT SELECT (id, a, b, l, n, f) ON indexed TO shared_cte_visitor;
GRANT SELECT (id, parent, a) ON tree TO shared_cte_visitor;
GRANT CREATE ON SCHEMA public TO shared_cte_visitor;
ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO shared_cte_visitor;
CREATE FUNCTION private(x int) RETURNS int IMMUTABLE STRICT RETURN x;
REVOKE EXECUTE ON FUNCTION private FROM PUBLIC;
ALTER TABLE repeats ENABLE ROW LEVEL SECURITY;
CREATE POLICY visible ON repeats USING (a IN (SELECT id FROM few WHERE b > 0));

-- A user who may read every table, and call only some functions.
DROP ROLE IF EXISTS shared_cte_clerk;
CREATE ROLE shared_cte_clerk IN ROLE pg_read_all_data;
GRANT CREATE ON SCHEMA public TO shared_cte_clerk;
CREATE FUNCTION granted(x int) RETURNS int IMMUTABLE LANGUAGE plpgsql
AS $$ BEGIN RETURN x; END $$;
CREATE FUNCTION withheld(x int) RETURNS int IMMUTABLE LANGUAGE plpgsql
AS $$ BEGIN RETURN x; END $$;
REVOKE EXECUTE ON FUNCTION granted, withheld, int4or, int4and FROM PUBLIC;
GRANT EXECUTE ON FUNCTION granted, int4or TO shared_cte_clerk;

VACUUM ANALYZE few, indexed, parted, many, huge, wide, tree, tiers;
