\set ECHO none
-- Functions for the tests of exported plans.  Each includes this in its own schema.

-- The column definition list that a plan or stage needs.
CREATE FUNCTION definitions(plan bytea) RETURNS text
LANGUAGE sql AS $$
    SELECT string_agg(format('c%s %s', position, type), ', ')
    FROM shared_cte_nodes(plan), unnest(column_types) WITH ORDINALITY c (type, position)
    WHERE is_root
$$;

CREATE FUNCTION rows_of(plan bytea, part bytea DEFAULT NULL) RETURNS SETOF text
LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY EXECUTE format('SELECT r::text FROM shared_cte_execute($1%s) r (%s)',
                                CASE WHEN part IS NOT NULL THEN ', $2' END, definitions(plan))
    USING plan, part;
END $$;

-- Raises an error unless these are stock's rows.  Returns the only one, or their number.
CREATE FUNCTION compared(query text, result text[]) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    ours text[] := ARRAY(SELECT unnest(result) COLLATE "C" ORDER BY 1);
    stock text[] := ARRAY(SELECT unnest(outcome(query, false)) COLLATE "C" ORDER BY 1);
BEGIN
    IF ours <> stock THEN
        RAISE 'not the same as stock: % instead of %', ours[:20], stock[:20];
    END IF;
    RETURN CASE cardinality(ours) WHEN 1 THEN ours[1] ELSE cardinality(ours) || ' rows' END;
END $$;

CREATE FUNCTION replayed(query text) RETURNS text
LANGUAGE sql AS $$ SELECT compared(query, ARRAY(SELECT rows_of(shared_cte_export(query)))) $$;

-- A statement's error, with its SQLSTATE and detail.
CREATE FUNCTION failure(statement text, argument bytea DEFAULT NULL) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    detail text;
BEGIN
    EXECUTE statement USING argument;
    RETURN 'no error';
EXCEPTION WHEN OTHERS THEN
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
    RETURN SQLSTATE || ' ' || SQLERRM || coalesce(': ' || nullif(detail, ''), '');
END $$;

-- Just enough of protobuf to read and forge plans without the extension's help.

CREATE FUNCTION varint(value bigint) RETURNS bytea
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    IF value < 128 THEN
        RETURN set_byte('\x00', 0, value::int);
    END IF;
    RETURN set_byte('\x00', 0, (value & 127)::int | 128) || varint(value >> 7);
END $$;

CREATE FUNCTION field(number int, value bigint) RETURNS bytea
LANGUAGE sql IMMUTABLE RETURN varint(number << 3) || varint(value);

CREATE FUNCTION field(number int, value bytea) RETURNS bytea
LANGUAGE sql IMMUTABLE RETURN varint(number << 3 | 2) || varint(length(value)) || value;

-- The fields of a message.  A varint's value is in number, and any other in bytes.
CREATE FUNCTION fields(message bytea) RETURNS TABLE (tag int, number bigint, bytes bytea)
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    at int := 0;
    key bigint;
    size int;
BEGIN
    WHILE at < length(message) LOOP
        number := 0;
        FOR shift IN 0 .. 63 BY 7 LOOP
            number := number | ((get_byte(message, at) & 127)::bigint << shift);
            at := at + 1;
            EXIT WHEN get_byte(message, at - 1) < 128;
        END LOOP;
        IF key IS NULL THEN
            key := number;
            CONTINUE WHEN key & 7 IN (0, 2);
        END IF;
        size := CASE key & 7 WHEN 0 THEN 0 WHEN 1 THEN 8 WHEN 5 THEN 4 ELSE number END;
        tag := key >> 3;
        bytes := substr(message, at + 1, size);
        at := at + size;
        key := NULL;
        RETURN NEXT;
    END LOOP;
END $$;

CREATE FUNCTION text_field(message bytea, wanted int) RETURNS text
LANGUAGE sql AS $$ SELECT convert_from(bytes, 'UTF8') FROM fields(message) WHERE tag = wanted $$;

-- Appends the checksum.
CREATE FUNCTION sealed(body bytea) RETURNS bytea
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    crc bigint := x'FFFFFFFF'::bigint;
    step bigint;
    steps bigint[];
BEGIN
    FOR i IN 0 .. 255 LOOP
        step := i;
        FOR j IN 1 .. 8 LOOP
            step := (step >> 1) # ((step & 1) * x'82F63B78'::bigint);
        END LOOP;
        steps[i] := step;
    END LOOP;
    FOR i IN 0 .. length(body) - 1 LOOP
        crc := (crc >> 8) # steps[(crc # get_byte(body, i)) & 255];
    END LOOP;
    body := body || '\x7d'::bytea;
    FOR shift IN 0 .. 24 BY 8 LOOP
        body := body || set_byte('\x00', 0, (~(crc >> shift) & 255)::int);
    END LOOP;
    RETURN body;
END $$;

-- A plan with more fields.  In protobuf, the last value of a field wins.
CREATE FUNCTION amended(plan bytea, more bytea) RETURNS bytea
LANGUAGE sql RETURN sealed(substr(plan, 1, length(plan) - 5) || more);

-- A message of the plan again, with more fields.
CREATE FUNCTION extended(plan bytea, wanted int, more bytea) RETURNS bytea
LANGUAGE sql AS $$ SELECT field(tag, bytes || more) FROM fields(plan) WHERE tag = wanted $$;
\set ECHO all
