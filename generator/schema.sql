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

-- A user who lacks a table, two columns and a function, and sees only some rows.
DROP ROLE IF EXISTS shared_cte_visitor;
CREATE ROLE shared_cte_visitor;
GRANT SELECT ON few, repeats, parted, many, huge, barrier TO shared_cte_visitor;
GRANT SELECT (id, a, b, l, n, f) ON indexed TO shared_cte_visitor;
GRANT SELECT (id, parent, a) ON tree TO shared_cte_visitor;
GRANT CREATE ON SCHEMA public TO shared_cte_visitor;
ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO shared_cte_visitor;
CREATE FUNCTION private(x int) RETURNS int IMMUTABLE STRICT RETURN x;
REVOKE EXECUTE ON FUNCTION private FROM PUBLIC;
ALTER TABLE repeats ENABLE ROW LEVEL SECURITY;
CREATE POLICY visible ON repeats USING (a IN (SELECT id FROM few WHERE b > 0));

VACUUM ANALYZE few, indexed, parted, many, huge, wide, tree;
