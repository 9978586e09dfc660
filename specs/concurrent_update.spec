# A statement that waits for a row, and then finds it changed, checks the new
# version against the same rows of the CTE as before.  Each permutation runs with
# the extension on and then off, and the two must show the same balances.

setup
{
	CREATE TABLE account (id int PRIMARY KEY, balance int);
	INSERT INTO account SELECT g, 100 * g FROM generate_series(1, 3) g;
	CREATE SEQUENCE bonus;
}

teardown
{
	DROP TABLE account;
	DROP SEQUENCE bonus;
}

session other
step change { BEGIN; UPDATE account SET balance = balance + 1 WHERE id >= 2; }
step commit { COMMIT; }

session main
setup
{
	LOAD 'shared_cte';
	SET shared_cte.debug_ignore_costs = on;
	SET shared_cte.enable_inlining = off;
	SET enable_hashjoin = off;
	SET enable_mergejoin = off;

	CREATE OR REPLACE FUNCTION pg_temp.run(statement text) RETURNS TABLE (ours bool, result text)
	LANGUAGE plpgsql AS $$
	DECLARE
		plan json;
		r record;
	BEGIN
		EXECUTE 'EXPLAIN (FORMAT JSON) ' || statement INTO plan;
		ours := plan::text LIKE '%Lookup Keys%';
		FOR r IN EXECUTE statement LOOP
			result := r;
			RETURN NEXT;
		END LOOP;
	END $$;
}
step on { SET shared_cte.enabled = on; }
step off { SET shared_cte.enabled = off; }

# The CTE is volatile, so computing it again for the recheck would show.
step join
{
	SELECT * FROM pg_temp.run($$
		WITH c AS (SELECT g AS id, 10 * nextval('bonus') AS amount FROM generate_series(1, 3) g)
		UPDATE account a SET balance = balance + x.amount + y.amount FROM c x, c y
		WHERE x.id = a.id AND y.id = x.id RETURNING a.*$$) ORDER BY 2;
}
step subquery
{
	SELECT * FROM pg_temp.run($$
		WITH c AS (SELECT g, 10 * nextval('bonus') AS amount FROM generate_series(0, 1) g)
		UPDATE account a SET balance = balance + (SELECT amount FROM c WHERE g = a.balance % 2)
		RETURNING a.*$$) ORDER BY 2;
}
step lock
{
	SELECT * FROM pg_temp.run($$
		WITH c AS MATERIALIZED (SELECT * FROM account)
		SELECT a.*, c.balance FROM account a LEFT JOIN c ON c.balance = a.balance
		FOR UPDATE OF a$$) ORDER BY 2;
}

# Here the table is the inner side, in a spool of its own.
step inner_table
{
	SELECT * FROM pg_temp.run($$
		WITH c AS MATERIALIZED (SELECT generate_series(1, 3) AS n)
		UPDATE account a SET balance = balance + n FROM c
		WHERE a.balance / 100 = c.n RETURNING a.*$$) ORDER BY 2;
}

permutation on change join commit
permutation off change join commit
permutation on change subquery commit
permutation off change subquery commit
permutation on change lock commit
permutation off change lock commit
permutation on change inner_table commit
permutation off change inner_table commit
