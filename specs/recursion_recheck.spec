# An UPDATE that is joined with a recursion rechecks a row that another
# transaction has changed, and loses neither change.

setup
{
    CREATE TABLE part (id int PRIMARY KEY, parent int, stock int);
    INSERT INTO part SELECT g, g / 2, 0 FROM generate_series(1, 15) g;
    CREATE INDEX ON part (parent);
    ANALYZE part;
}

teardown { DROP TABLE part; }

session other
step change { BEGIN; UPDATE part SET stock = stock + 1 WHERE id IN (5, 9, 11); }
step commit { COMMIT; }

session walker
setup
{
    LOAD 'shared_cte';
    SET shared_cte.debug_ignore_costs = on;
    CREATE TEMP VIEW below AS
    WITH RECURSIVE r (id) AS (SELECT 2 UNION ALL SELECT p.id FROM r JOIN part p ON p.parent = r.id)
    SELECT id FROM r;
}
step adaptive
{
    DO $$
    DECLARE
        plan jsonb;
    BEGIN
        EXECUTE 'EXPLAIN (FORMAT JSON) UPDATE part SET stock = stock + 10 FROM below b WHERE part.id = b.id'
        INTO plan;
        RAISE NOTICE '%', jsonb_path_query_first(
            plan, '$[0].Plan.Plans[*] ? (@."Parent Relationship" == "Outer")."Custom Plan Provider"');
    END $$;
}
step update { UPDATE part SET stock = stock + 10 FROM below b WHERE part.id = b.id; }
step check { SELECT id, stock FROM part WHERE stock > 0 ORDER BY id; DROP VIEW below; }

permutation adaptive change update commit check
