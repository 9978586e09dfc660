"""shared_cte_compare beside other sessions and other extensions."""

from test.integration.cluster import ClusterTest, wait_until

SCHEMA = """
    CREATE EXTENSION shared_cte;
    CREATE TABLE t AS SELECT g AS id FROM generate_series(1, 100) g;
    CREATE TABLE gate ();
"""


def compare(query, columns="same_rows", limit="NULL"):
    return f"SELECT {columns} FROM shared_cte_compare($q${query}$q$, {limit});"


class Compare(ClusterTest):
    @classmethod
    def setUpClass(cls):
        libraries = "pg_stat_statements, shared_cte"
        cls.cluster = cls.start_cluster(
            {"shared_preload_libraries": libraries, "pg_stat_statements.track": "all"}
        )
        cls.cluster.run(SCHEMA)

    def setUp(self):
        self.session = self.connect(self.cluster)
        self.other = self.connect(self.cluster)
        (self.pid,) = self.session.run("SELECT pg_backend_pid();")

    def wait_for(self, event):
        query = f"SELECT wait_event FROM pg_stat_activity WHERE pid = {self.pid};"
        wait_until(lambda: self.other.run(query) == [event])

    def test_a_cancellation_is_not_taken_for_the_limit(self):
        for limit in "NULL", "'1 h'":
            with self.subTest(limit):
                self.session.submit(compare("SELECT pg_sleep(600)", limit=limit))
                self.wait_for("PgSleep")
                self.other.run(f"SELECT pg_cancel_backend({self.pid});")
                self.assertRegex(self.session.receive().error, "^57014: .* request")
                self.session.run("UPDATE t SET id = id;")

    def test_it_can_be_canceled_within_an_attempt(self):
        """Both watch for cancellations."""
        self.session.run(
            "CREATE FUNCTION folded() RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$"
            " BEGIN PERFORM shared_cte_compare('SELECT pg_sleep(600)', '1 h');"
            " RETURN 1; END $$;"
        )
        self.session.submit("SELECT shared_cte_advice('SELECT folded()', NULL, NULL);")
        self.wait_for("PgSleep")
        self.other.run(f"SELECT pg_cancel_backend({self.pid});")
        self.assertRegex(self.session.receive().error, "^57014: .* request")

    def test_a_wait_for_a_lock_ends_by_whichever_limit_comes_first(self):
        self.other.run("BEGIN; LOCK gate;")
        stopped = self.session.run(compare("TABLE gate", "stopped", "'20 ms'"))
        self.assertEqual(stopped, ["both"])
        self.session.run("SET lock_timeout = 20;")
        reply = self.session.send(compare("TABLE gate", limit="'1 h'"))
        self.assertRegex(reply.error, "^55P03")

    def test_both_sides_have_one_snapshot(self):
        # Only the stock side, which is the second, comes to the gate.
        self.session.run(
            "CREATE FUNCTION pass() RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$ BEGIN"
            " IF current_setting('shared_cte.enabled') = 'off' THEN PERFORM FROM gate;"
            " END IF; RETURN 0; END $$;"
        )
        self.other.run("BEGIN; LOCK gate; INSERT INTO t VALUES (0);")
        self.session.submit(compare("SELECT count(*) + pass() FROM t"))
        waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted;"
        wait_until(lambda: self.other.run(waiting) == ["1"])
        self.other.run("COMMIT;")
        self.assertEqual(self.session.receive().rows, ["t"])

    def test_a_stopped_side_leaves_no_workers_or_files(self):
        query = """WITH c AS MATERIALIZED (SELECT generate_series(1, 20000) AS n)
                   SELECT pg_sleep((a.n = 20000)::int * 600) FROM c a, c b, t
                   WHERE a.n = b.n AND a.n % 100 + 1 = t.id"""
        self.session.run(
            "SET work_mem = 64; SET parallel_setup_cost = 0;"
            "SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0; BEGIN;"
        )
        reply = self.session.send(compare(query, "stopped", "'300 ms'"))
        self.assertEqual((reply.rows, reply.warnings), (["both"], []))
        self.assertEqual(self.other.run("SELECT * FROM pg_ls_tmpdir();"), [])
        workers = f"SELECT pid FROM pg_stat_activity WHERE leader_pid = {self.pid};"
        self.assertEqual(self.other.run(workers), [])

    def test_dblink_is_refused(self):
        if not self.other.run(
            "SELECT 1 FROM pg_available_extensions WHERE name = 'dblink';"
        ):
            self.skipTest("dblink is not installed")
        self.session.run(
            "CREATE EXTENSION dblink;"
            "SELECT dblink_connect('back', format('host=%s port=%s user=%s dbname=%s',"
            " current_setting('unix_socket_directories'), current_setting('port'),"
            " user, current_database()));"
        )
        reply = self.session.send(compare("SELECT dblink_exec('back', 'DROP TABLE t')"))
        self.assertRegex(reply.error, "^25006")
        self.session.run("TABLE t;")

    def test_its_runs_are_not_counted_as_calls(self):
        self.session.run("CREATE EXTENSION pg_stat_statements;")
        self.session.run(compare("SELECT min(id) AS unseen FROM t"))
        calls = self.session.run(
            "SELECT calls FROM pg_stat_statements WHERE query ^@ 'SELECT min(id)';"
        )
        self.assertEqual(calls, [])
