"""shared_cte_stats across sessions, and the settings that overrule us."""

import json

from test.integration.cluster import PRELOADED, ClusterTest, plan_nodes, wait_until
from test.integration.test_monitoring import (
    LOOKUP,
    QUERIES,
    REWRITTEN,
    SCHEMA,
    WORKLOAD,
    both_orders,
)

FORCED = {"shared_cte.debug_ignore_costs": "on", "compute_query_id": "on"}
RESET = "SELECT shared_cte_stats_reset();"
COUNTS = "SELECT plans_changed, executions FROM shared_cte_stats ORDER BY 1, 2;"
ROW_COUNT = "SELECT count(*) FROM shared_cte_stats;"
SCOPE = "SELECT scope FROM shared_cte_stats_info;"


def variant(number):
    """A statement that has an id of its own."""
    columns = ", a.id" * number
    return f"""WITH c AS MATERIALIZED (SELECT id FROM sales LIMIT 3)
        SELECT 1{columns} FROM c a, c b;"""


def id_of(session, statement):
    lines = session.run(f"EXPLAIN (VERBOSE, FORMAT JSON) {statement};")
    return json.loads("\n".join(lines))[0]["Query Identifier"]


def is_changed(session, statement):
    return "SharedCte" in str(plan_nodes(session, statement))


class StatsTest(ClusterTest):
    settings = {**PRELOADED, **FORCED}

    @classmethod
    def setUpClass(cls):
        cls.cluster = cls.start_cluster(cls.settings)
        cls.cluster.run("CREATE EXTENSION shared_cte;" + SCHEMA)

    def setUp(self):
        self.session = self.connect(self.cluster)
        self.session.run(RESET)

    def run_at_once(self, scripts):
        clients = [self.connect(self.cluster) for _ in scripts]
        for client, script in zip(clients, scripts):
            client.submit(f"\\o /dev/null\n{script}\n\\o")
        for client in clients:
            self.assertIsNone(client.receive().error)


class Server(StatsTest):
    def test_totals_of_concurrent_clients_are_exact(self):
        """They race to make each row, and then to add to one."""
        loop = f"""DO $$ BEGIN FOR i IN 1..2000 LOOP
            PERFORM FROM ({variant(0).rstrip(";")}) s; END LOOP; END $$;"""
        self.run_at_once(["".join(map(variant, range(20))) * 3 + loop] * 4)
        self.assertEqual(self.session.run(SCOPE), ["server"])
        self.assertEqual(self.session.run(COUNTS), ["4|8000"] + ["12|12"] * 20)

    def test_workers_are_not_counted(self):
        self.session.run(
            "SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0;"
            "SET min_parallel_table_scan_size = 0; SET shared_cte.skip_queries = 1, 2;"
        )
        nodes = plan_nodes(
            self.session,
            "WITH c AS MATERIALIZED (TABLE sales) SELECT sum(shop), max(id) FROM c",
        )
        self.assertTrue(any(node.get("Workers Launched") for node in nodes))
        self.assertEqual(self.session.run(COUNTS), ["1|1"])

    def test_databases_have_rows_of_their_own(self):
        """Counting needs no CREATE EXTENSION there."""
        self.session.run("CREATE DATABASE other;")
        self.cluster.run(SCHEMA + variant(0) * 2, "other")
        self.session.run(variant(0))
        self.assertEqual(
            self.session.run(
                "SELECT datname, executions FROM shared_cte_stats"
                " JOIN pg_database ON oid = dbid ORDER BY 1;"
            ),
            ["other|2", "postgres|1"],
        )

    def test_who_sees_and_resets_what(self):
        self.session.run(
            "CREATE ROLE ann; CREATE ROLE bob; CREATE ROLE monitor IN ROLE pg_monitor;"
            "CREATE ROLE aloof NOINHERIT IN ROLE pg_read_all_stats;"
            "GRANT SELECT ON sales TO ann, bob;"
            f"SET ROLE ann; {variant(0)} SET ROLE bob; {variant(0) * 2}"
        )
        sees_ids = {"ann": "tf", "bob": "ft", "monitor": "tt", "aloof": "ff"}
        for role, (ann, bob) in sees_ids.items():
            with self.subTest(role):
                rows = self.session.run(
                    f"SET ROLE {role};"
                    "SELECT userid::regrole, queryid IS NOT NULL, executions"
                    " FROM shared_cte_stats ORDER BY 3;"
                )
                self.assertEqual(rows, [f"ann|{ann}|1", f"bob|{bob}|2"])
                self.assertEqual(self.session.run(SCOPE), ["server"])
                self.assertRegex(self.session.send(RESET).error, "^42501")

        self.session.run("RESET ROLE; SELECT shared_cte_stats_reset('ann'::regrole);")
        self.assertEqual(self.session.run(COUNTS), ["2|2"])


class Eviction(StatsTest):
    settings = {**StatsTest.settings, "shared_cte.stats_max": "10"}
    EVICTIONS = "SELECT evictions FROM shared_cte_stats_info;"

    def test_the_least_recently_used_go(self):
        for number in range(1, 31):
            self.session.run(variant(0) + variant(number))
        kept = [0, *range(22, 31)]
        self.assertCountEqual(
            self.session.run("SELECT queryid, executions FROM shared_cte_stats;"),
            [f"{id_of(self.session, variant(n))}|{1 if n else 30}" for n in kept],
        )
        self.assertEqual(self.session.run(self.EVICTIONS), ["21"])
        self.assertEqual(self.session.run(RESET + self.EVICTIONS)[-1], "0")

    def test_concurrent_clients_keep_to_the_limit(self):
        check = "SELECT 1 / (count(*) <= 10)::int FROM shared_cte_stats;"
        self.run_at_once(
            [check.join(map(variant, range(first, 120, 4))) for first in range(4)]
        )
        self.assertEqual(self.session.run(ROW_COUNT + self.EVICTIONS), ["10", "110"])


class Session(StatsTest):
    settings = {"session_preload_libraries": "shared_cte", **FORCED}

    def test_each_session_has_its_own_rows(self):
        other = self.connect(self.cluster)
        self.session.run(variant(0))
        other.run(variant(0) * 2)
        self.assertEqual(self.session.run(SCOPE + COUNTS), ["session", "1|1"])
        self.assertEqual(other.run(RESET + ROW_COUNT)[-1], "0")
        self.assertEqual(self.session.run(ROW_COUNT), ["1"])


class Upgrade(StatsTest):
    def test_counting_does_not_depend_on_the_sql_objects(self):
        run = self.session.run
        run("DROP EXTENSION shared_cte;")
        run(f"PREPARE p AS {variant(0)} EXECUTE p;")
        run("CREATE EXTENSION shared_cte VERSION '1.0'; EXECUTE p;")
        self.assertRegex(self.session.send(COUNTS).error, "^42P01")

        run("SET shared_cte.observe_only = on; EXECUTE p;")
        run(f"SET shared_cte.skip_queries = {id_of(self.session, variant(0))};")
        (why,) = run(f"SELECT detail FROM shared_cte_decisions('{variant(0)}');")
        self.assertIn("skip_queries", why)

        run("ALTER EXTENSION shared_cte UPDATE; CREATE ROLE reader; SET ROLE reader;")
        self.assertEqual(
            run("SELECT executions, observed_executions FROM shared_cte_stats;"),
            ["2|1"],
        )
        self.assertRegex(self.session.send(RESET).error, "^42501")


class Skipping(StatsTest):
    """compute_query_id is auto, and nothing else asks for ids."""

    settings = {**PRELOADED, "shared_cte.debug_ignore_costs": "on"}

    def setUp(self):
        super().setUp()
        self.watcher = self.connect(self.cluster, options="-c compute_query_id=on")
        self.id = id_of(self.watcher, LOOKUP)

    def test_ids_are_not_computed_unasked(self):
        has_ids = "SELECT has_query_ids FROM shared_cte_stats_info;"
        self.assertEqual(self.session.run(has_ids), ["f"])
        self.session.run("SET shared_cte.observe_only = on;")
        self.assertEqual(self.session.run(has_ids), ["t"])

    def test_by_role_and_by_database(self):
        for subject in "ROLE postgres", "DATABASE postgres":
            with self.subTest(subject):
                self.session.run(
                    f"ALTER {subject} SET shared_cte.skip_queries = -5, {self.id};"
                )
                later = self.connect(self.cluster)
                changed = is_changed(later, LOOKUP), is_changed(later, REWRITTEN)
                self.session.run(f"ALTER {subject} RESET shared_cte.skip_queries;")
                self.assertEqual(changed, (False, True))

    def test_a_reload_reaches_a_statement_that_was_prepared_without_an_id(self):
        """Ids stay on in a postmaster that has once had a list."""
        cluster = self.start_cluster(self.settings)
        session = self.connect(cluster)
        session.run(f"{SCHEMA} PREPARE p AS {LOOKUP};")
        self.assertTrue(is_changed(session, "EXECUTE p"))
        with cluster.session(options="-c compute_query_id=on") as admin:
            admin.run(
                f"ALTER SYSTEM SET shared_cte.skip_queries = {id_of(admin, LOOKUP)};"
                "SELECT pg_reload_conf();"
            )
        wait_until(lambda: session.run("SHOW shared_cte.skip_queries;") != [""])
        self.assertFalse(is_changed(session, "EXECUTE p"))


class WithStatStatements(ClusterTest):
    JOINED = """
        SELECT c.executions + c.observed_executions = s.calls,
               c.plans_changed + c.plans_observed = s.plans,
               c.observed_executions > 0
        FROM shared_cte_stats c
        LEFT JOIN pg_stat_statements s USING (userid, dbid, queryid);"""

    def test_rows_join_in_either_order_of_loading(self):
        for libraries in both_orders("pg_stat_statements"):
            cluster = self.start_cluster(
                {
                    "shared_preload_libraries": libraries,
                    "pg_stat_statements.track": "all",
                    "pg_stat_statements.track_planning": "on",
                    "shared_cte.debug_ignore_costs": "on",
                }
            )
            session = self.connect(cluster)
            session.run(
                "CREATE EXTENSION pg_stat_statements; CREATE EXTENSION shared_cte;"
                f"SET plan_cache_mode = force_generic_plan; {SCHEMA}"
            )
            for observes in "f", "t":
                with self.subTest(libraries=libraries, observes=observes):
                    session.run(
                        f"SET shared_cte.observe_only = {observes};"
                        f"SELECT pg_stat_statements_reset(); {RESET} {WORKLOAD}"
                        "SET shared_cte.enabled = off;"
                    )
                    rows = session.run(self.JOINED + "RESET shared_cte.enabled;")
                    self.assertEqual(set(rows), {f"t|t|{observes}"})
                    self.assertGreater(len(rows), len(QUERIES))
            for command in (
                f"CREATE TABLE kept AS {LOOKUP}",
                f"COPY ({LOOKUP}) TO STDOUT",
            ):
                with self.subTest(libraries=libraries, command=command[:6]):
                    self.check_id_is_that_of(session, command)

    def check_id_is_that_of(self, session, command):
        script = f"""{RESET} BEGIN; {command}; ROLLBACK;
            SELECT coalesce(max(queryid), 0) FROM shared_cte_stats
            JOIN pg_stat_statements USING (userid, dbid, queryid)
            WHERE toplevel AND query ^@ '{command[:6]}';"""
        found = session.run("RESET ALL;" + script)[-1]
        self.assertNotEqual(found, "0")
        session.run(f"SET shared_cte.skip_queries = {found};")
        self.assertEqual(session.run(script)[-1], "0")
