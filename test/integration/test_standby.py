"""Everything that only reads works on a hot standby."""

from test.integration import shop
from test.integration.cluster import (
    PRELOADED,
    ClusterTest,
    applied,
    plan_nodes,
    wait_until,
)

EAGER = "-c shared_cte.debug_ignore_costs=on"
SHARING = f"{EAGER} -c shared_cte.enable_inlining=off"
TOTALS = "SELECT customer, sum(amount) AS total, max(city) FROM orders GROUP BY 1"
TWO_SLICES = f"""
    WITH c AS ({TOTALS})
    SELECT a.total - b.total FROM c a, c b WHERE a.customer = 1 AND b.customer = 2"""
QUERIES = [
    shop.EXAMPLE,
    TWO_SLICES,
    """WITH c AS MATERIALIZED (SELECT id, city FROM orders)
       SELECT count(*) FROM c JOIN categories USING (id) WHERE city > 3""",
    shop.SUBTREE,
    f"SELECT count(*) FROM ({TOTALS}) a JOIN ({TOTALS}) b USING (total)",
    """SELECT (SELECT count(*) FROM orders WHERE city = 1),
              (SELECT max(amount) FROM orders WHERE city = 2)""",
    """SELECT count(*) FROM related r
       WHERE other > (SELECT avg(other) FROM related WHERE other / 9 = r.category)""",
    """WITH n AS (SELECT DISTINCT ON (customer) * FROM orders ORDER BY customer, id)
       SELECT amount FROM categories c LEFT JOIN n ON customer = c.id
       WHERE parent = 7""",
    f"""WITH t AS ({TOTALS})
       SELECT sum((SELECT sum(total) FROM t WHERE customer < u.customer)) FROM t u""",
    """SELECT (SELECT count(*) FROM orders WHERE customer = c.id),
              (SELECT max(amount) FROM orders WHERE customer = c.id)
       FROM categories c WHERE id < 99""",
    """SELECT id, (SELECT max(amount) FROM orders WHERE customer = c.id)
       FROM categories c ORDER BY id LIMIT 5 OFFSET 300""",
    """WITH w AS (
           SELECT id, sum(amount) OVER (ORDER BY id RANGE 6 PRECEDING) FROM orders)
       SELECT * FROM w WHERE id BETWEEN 100 AND 130""",
    """SELECT amount FROM categories c
       JOIN (WITH s AS (TABLE orders) TABLE s) o ON customer = c.id WHERE parent = 7""",
]

# It is folded for each plan that is made.  Only an alternative has a lock timeout.
PAUSING_FUNCTION = """
    CREATE FUNCTION pause_in_alternative(divisor int) RETURNS int
    LANGUAGE plpgsql IMMUTABLE AS $$
    BEGIN
        IF current_setting('lock_timeout') <> '0' THEN
            WHILE NOT pg_try_advisory_xact_lock_shared(1) LOOP
                PERFORM pg_sleep(0.01);
            END LOOP;
            RETURN 1 / divisor;
        END IF;
        RETURN 1;
    END $$;"""


class Standby(ClusterTest):
    @classmethod
    def setUpClass(cls):
        # Only the standby loads the library for itself.
        cls.primary = cls.start_cluster({})
        cls.primary.run(f"CREATE EXTENSION shared_cte; {shop.SCHEMA}")
        cls.primary.run("CREATE INDEX ON orders (customer, id);")
        cls.primary.run(PAUSING_FUNCTION)
        cls.standby = cls.start_cluster(
            {
                **PRELOADED,
                "max_standby_streaming_delay": "0",
                "shared_cte.error_on_invalid_plan": "on",
            },
            primary=cls.primary,
        )

    def tearDown(self):
        self.assertEqual(self.standby.run("SELECT pg_is_in_recovery();"), ["t"])

    def replicate(self, script):
        self.primary.run(script)
        self.wait_for_replay()

    def wait_for_replay(self):
        [position] = self.primary.run("SELECT pg_current_wal_flush_lsn();")
        question = f"SELECT pg_last_wal_replay_lsn() >= '{position}';"
        wait_until(lambda: self.standby.run(question) == ["t"])

    def test_every_optimization_applies(self):
        seen = applied(
            self.connect(self.standby, options=shop.CHEAP_WORKERS), shop.FOR_WORKERS
        )
        for options in EAGER, SHARING:
            session = self.connect(self.standby, options=options)
            for query in QUERIES:
                self.assert_same_as_stock(session, query)
                seen |= applied(session, query)

        switches = session.run(
            "SELECT substring(name FROM 'enable_(.*)') FROM pg_settings"
            " WHERE name ~ '^shared_cte.enable_';"
        )
        self.assertEqual(seen, {"sharing", *switches})

    def test_a_spool_and_its_index_spill(self):
        session = self.connect(self.standby, options="-c work_mem=64kB")
        query = """
            WITH c AS MATERIALIZED (SELECT id, amount, md5(id::text) FROM orders)
            SELECT sum((SELECT amount FROM c WHERE id = 200 * n))
            FROM generate_series(1, 100) n"""
        self.assert_same_as_stock(session, query)
        [producer] = [n for n in plan_nodes(session, query) if "Spool Disk" in n]
        self.assertGreater(producer["Spool Disk"], 0)
        self.assertGreater(producer["Index Disk"], 0)

    def test_workers_read_a_spool(self):
        session = self.connect(self.standby, options=shop.CHEAP_WORKERS)
        self.assert_same_as_stock(session, shop.FOR_WORKERS)
        nodes = plan_nodes(session, shop.FOR_WORKERS)
        [gather] = [
            node
            for node in nodes
            if "Workers Launched" in node and "SharedCteParallelReader" in str(node)
        ]
        self.assertGreater(gather["Workers Launched"], 0)

    def test_it_runs_its_own_exports_and_those_of_the_primary(self):
        session = self.connect(self.standby)
        expected = self.assert_same_as_stock(session, shop.EXAMPLE)
        for origin in (self.standby, self.primary):
            [plan] = origin.run(
                f"LOAD 'shared_cte'; SELECT shared_cte_export($${shop.EXAMPLE}$$);"
            )
            rows = session.run(
                f"SELECT * FROM shared_cte_execute('{plan}')"
                " AS (customer int, city int, total bigint);"
            )
            self.assertCountEqual(rows, expected)

    def test_a_prepared_statement_follows_the_primary(self):
        session = self.connect(self.standby, options=EAGER)
        self.replicate("CREATE TABLE t AS SELECT 1 AS k, 10 AS v;")
        session.run(
            "PREPARE p AS WITH c AS (SELECT k, sum(v) AS v FROM t GROUP BY k)"
            " SELECT a.v + b.v FROM c a, c b WHERE a.k = 1 AND b.k = 1;"
        )
        self.assertEqual(session.run("EXECUTE p;"), ["20"])
        self.replicate("DROP TABLE t; CREATE TABLE t AS SELECT 7 AS v, 1 AS k;")
        self.assertEqual(session.run("EXECUTE p;"), ["14"])

    def test_a_conflict_during_an_alternative_only_cancels_the_statement(self):
        for name, divisor in ("planned", 1), ("abandoned", 0):
            with self.subTest(name):
                session = self.connect(self.standby, options=EAGER)
                error = self.conflict_while_planning(session, divisor)
                self.assertRegex(error, "40001: canceling statement due to conflict")

    def conflict_while_planning(self, session, divisor):
        query = f"{TWO_SLICES} AND a.total > pause_in_alternative({divisor})"
        with self.standby.session() as gate:
            gate.run("SELECT pg_advisory_lock(1);")

            def wait_for(rows):
                wait_until(lambda: gate.run(f"SELECT 1 FROM {rows};"))

            session.submit(
                f"DO $$ BEGIN PERFORM * FROM ({query}) q; PERFORM pg_sleep(60); END $$;"
            )
            wait_for("pg_stat_activity WHERE wait_event = 'PgSleep'")
            self.primary.run(
                "BEGIN; LOCK orders; CREATE TABLE x (); DROP TABLE x; END;"
            )
            wait_for("pg_locks WHERE NOT granted")
        error = session.receive().error
        self.wait_for_replay()
        return error

    def test_a_conflict_breaks_off_a_fetch_from_a_foreign_server(self):
        # The server is the primary, where a scan of all rows waits for a lock.
        self.replicate(
            f"""CREATE EXTENSION postgres_fdw;
            CREATE SERVER home FOREIGN DATA WRAPPER postgres_fdw
            OPTIONS (host '{self.primary.home}', port '5432', dbname 'postgres');
            CREATE USER MAPPING FOR postgres SERVER home;
            CREATE FUNCTION pass(id int) RETURNS int STABLE LANGUAGE plpgsql AS $$
            BEGIN
                PERFORM pg_advisory_xact_lock_shared(2) WHERE id = 9;
                RETURN id;
            END $$;
            CREATE VIEW gated AS SELECT id, public.pass(id) FROM orders;
            CREATE FOREIGN TABLE far (id int, pass int) SERVER home
            OPTIONS (table_name 'gated', use_remote_estimate 'true');
            CREATE TABLE near AS SELECT generate_series(1, 5) AS id;"""
        )
        gate = self.connect(self.primary)
        gate.run("SELECT pg_advisory_lock(2);")
        session = self.connect(self.standby, options=EAGER)
        session.submit("SELECT (SELECT pass FROM far WHERE id = near.id) FROM near;")
        wait_until(lambda: gate.run("SELECT 1 FROM pg_locks WHERE NOT granted;"))

        self.replicate("DROP TABLE near;")
        self.assertRegex(
            session.receive().error, "40001: canceling statement due to conflict"
        )

    def test_an_alternative_does_not_wait_for_a_lock_that_recovery_holds(self):
        self.replicate(
            """CREATE TABLE busy ();
            CREATE FUNCTION read_in_alternative() RETURNS int
            LANGUAGE plpgsql IMMUTABLE AS $$
            BEGIN
                IF current_setting('lock_timeout') <> '0' THEN
                    PERFORM FROM busy;
                END IF;
                RETURN 3;
            END $$;"""
        )
        holder = self.connect(self.primary)
        holder.run("BEGIN; LOCK busy;")
        self.replicate("CREATE TABLE x (); DROP TABLE x;")

        session = self.connect(
            self.standby, options=f"{SHARING} -c statement_timeout=60s"
        )
        query = f"{TWO_SLICES} AND a.total > read_in_alternative()"
        self.assertNotIn("pushdown", applied(session, query))
        self.assertEqual(session.run("SHOW lock_timeout;"), ["0"])
        holder.run("CREATE TABLE x (); DROP TABLE x; COMMIT;")
        self.wait_for_replay()
        self.assertIn("pushdown", applied(session, query))
