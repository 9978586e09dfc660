"""Other extensions' planners, hints and plan nodes, as test/module imitates them."""

from pathlib import Path

from test.integration.cluster import ClusterTest, applied, plan_nodes

STAND_IN = Path(__file__).resolve().parents[1] / "module" / "shared_cte_test"

SCHEMA = """
    CREATE EXTENSION shared_cte;
    CREATE TABLE units AS
        SELECT n AS id, n / 2 AS parent, n % 50 AS kind FROM generate_series(1, 2000) n;
    ALTER TABLE units ADD PRIMARY KEY (id);
    CREATE INDEX ON units (parent);
    CREATE TABLE kinds AS SELECT n AS kind FROM generate_series(0, 49) n;
    ANALYZE units, kinds;
"""

REWRITTEN = """
    WITH c AS (SELECT * FROM units)
    SELECT a.kind, b.kind FROM c a, c b WHERE a.id = 1 AND b.id = 2"""
LOOKUP = """
    WITH c AS MATERIALIZED (SELECT * FROM units WHERE id <= 200)
    SELECT id FROM c WHERE id = (SELECT max(id) FROM c d WHERE d.kind = c.kind)"""
LATERAL = """
    WITH c AS MATERIALIZED (SELECT * FROM units WHERE id <= 200)
    SELECT id, n FROM c, LATERAL (SELECT count(*) n FROM c d WHERE d.kind = c.kind) l"""
RECURSION = """
    WITH RECURSIVE r AS (
        SELECT id AS root, id FROM units WHERE kind = 7
        UNION ALL SELECT root, u.id FROM r JOIN units u ON u.parent = r.id)
    SELECT id FROM r WHERE root = 7"""
CORRELATED = """
    SELECT kind, (SELECT count(*) FROM units u WHERE u.kind = k.kind) FROM kinds k"""
PARALLEL = """
    WITH c AS MATERIALIZED (SELECT * FROM units)
    SELECT kind, count(*) FROM c GROUP BY 1"""
QUERIES = REWRITTEN, LOOKUP, LATERAL, RECURSION, CORRELATED, PARALLEL

FREE_WORKERS = """
    SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0;
    SET min_parallel_table_scan_size = 0;"""
OWNED = ["f|other_extension"]


def decisions(session, query):
    return session.run(
        f"SELECT applied, code FROM shared_cte_reasons($query${query}$query$);"
    )


def kinds_of_nodes(session, query):
    nodes = plan_nodes(session, query, "COSTS off")
    return [node.get("Custom Plan Provider", node["Node Type"]) for node in nodes]


def joins_and_scans(session, query):
    """Our nodes that only store rows are left out, and those of a recursion's frame."""
    methods = "Join", "Loop", "Seq Scan", "Index", "Bitmap", "Gather", "Memoize"
    return [k for k in kinds_of_nodes(session, query) if any(m in k for m in methods)]


def on_stock(session, inspect, query):
    session.run("SET shared_cte.enabled = off;")
    result = inspect(session, query)
    session.run("RESET shared_cte.enabled;")
    return result


def explain(session, query):
    return session.run(f"EXPLAIN (COSTS off, VERBOSE) {query};")


def times_planned(session, query):
    session.run("SET stand_in.announces = on;")
    return len(session.send(f"{query}; RESET stand_in.announces;").warnings)


class EitherOrder:
    @classmethod
    def setUpClass(cls):
        cls.cluster = cls.start_cluster(
            {
                "shared_preload_libraries": cls.libraries,
                "compute_query_id": "on",
                "shared_cte.debug_ignore_costs": "on",
                "shared_cte.error_on_invalid_plan": "on",
            }
        )
        cls.cluster.run(SCHEMA)

    def setUp(self):
        self.session = self.connect(self.cluster)

    def assert_stock_plan(self, query):
        stock = on_stock(self.session, explain, query)
        self.assertEqual(explain(self.session, query), stock)

    def test_a_planner_that_only_watches_costs_no_gain(self):
        gains = set().union(*(applied(self.session, query) for query in QUERIES))
        self.assertLessEqual({"inlining", "lookup", "recursion", "caching"}, gains)

    def test_hinted_joins_and_scans_stay(self):
        self.session.run(f"SET pg_hint_plan.enable_hint = on; {FREE_WORKERS}")
        for query in REWRITTEN, LATERAL, RECURSION, PARALLEL:
            with self.subTest(query):
                hinted = f"/*+ Set(enable_memoize off) */ {query}"
                stock = on_stock(self.session, joins_and_scans, hinted)
                self.assertEqual(joins_and_scans(self.session, hinted), stock)
                self.assertNotEqual(joins_and_scans(self.session, query), stock)
                self.assert_same_as_stock(self.session, hinted)

    def test_hinted_workers_stay_in_a_recursive_term(self):
        query = """
            WITH RECURSIVE r(n) AS (
                VALUES (1) UNION ALL
                SELECT n + 1 FROM r
                JOIN (SELECT id FROM units WHERE shaky(kind) OFFSET 0) u ON id = n)
            SELECT * FROM r"""
        self.session.run(
            f"""BEGIN; SET pg_hint_plan.enable_hint = on; {FREE_WORKERS}
            SET enable_nestloop = off; SET enable_mergejoin = off;
            CREATE FUNCTION shaky(int) RETURNS boolean VOLATILE PARALLEL SAFE
                LANGUAGE plpgsql AS 'BEGIN RETURN true; END';"""
        )
        self.assertIn("Gather", kinds_of_nodes(self.session, f"/*+ x */ {query}"))
        self.assertNotIn("Gather", kinds_of_nodes(self.session, query))

    def test_a_hinted_loop_gets_no_cache(self):
        query = """
            WITH c AS MATERIALIZED (
                SELECT p.kind FROM units u JOIN units p ON p.id = u.kind
                WHERE u.parent % 2 = 0)
            SELECT * FROM c"""
        self.session.run(
            """BEGIN; SET pg_hint_plan.enable_hint = on; SET enable_memoize = off;
            SET enable_hashjoin = off; SET enable_mergejoin = off;
            SET shared_cte.debug_ignore_costs = on;"""
        )
        self.assertIn("memoize", applied(self.session, query))
        self.assertNotIn("memoize", applied(self.session, f"/*+ x */ {query}"))

    def test_a_hinted_statement_is_planned_once_and_keeps_its_lookups(self):
        self.session.run("SET pg_hint_plan.enable_hint = on;")
        self.assertEqual(times_planned(self.session, f"/*+ x */ {REWRITTEN}"), 1)
        self.assertEqual(
            applied(self.session, f"/*+ x */ {REWRITTEN}") - {"lookup"}, {"sharing"}
        )
        self.assertIn(
            "f|hints",
            decisions(self.session, f"/*+ x */ {REWRITTEN}"),
        )
        self.assertEqual(
            applied(self.session, f"/*+ x */ {LOOKUP}"),
            {"sharing", "lookup", "memoize"},
        )

    def test_a_comment_is_no_hint_unless_somebody_obeys_it(self):
        self.assertIn("inlining", applied(self.session, f"/*+ x */ {REWRITTEN}"))

    def test_a_function_has_its_own_hints_and_those_of_its_caller(self):
        self.session.run(
            f"""BEGIN; SET pg_hint_plan.enable_hint = on;
            CREATE FUNCTION inlines(hint text) RETURNS boolean LANGUAGE sql AS $$
                SELECT bool_or(applied AND optimization = 'inlining')
                FROM shared_cte_decisions(hint || $q${REWRITTEN}$q$) $$;"""
        )
        results = self.session.run(
            """SELECT inlines('');
            SELECT inlines('/*' || '+ x */');
            /*+ x */ SELECT inlines('');"""
        )
        self.assertEqual(results, ["t", "f", "f"])

    def test_a_hint_can_turn_us_off(self):
        self.session.run("SET pg_hint_plan.enable_hint = on;")
        self.assert_stock_plan(f"/*+ Set(shared_cte.enabled off) */ {LOOKUP}")

    def test_the_hint_table_pins_only_its_own_statements(self):
        def is_rewritten(query):
            return "SharedCteNotes" in kinds_of_nodes(self.session, query)

        query_id = explain(self.session, REWRITTEN)[-1].split()[-1]
        other = f"{REWRITTEN} AND a.kind > 0"
        self.session.run(
            f"""BEGIN; SET pg_hint_plan.enable_hint = on;
            SET pg_hint_plan.enable_hint_table = on;
            CREATE SCHEMA hint_plan;
            CREATE TABLE hint_plan.hints (id int PRIMARY KEY, query_id bigint UNIQUE);
            INSERT INTO hint_plan.hints VALUES (1, {query_id});"""
        )
        self.assertFalse(is_rewritten(REWRITTEN))
        self.assertTrue(is_rewritten(other))

        # Older versions have no ids there.
        self.session.run("ALTER TABLE hint_plan.hints DROP query_id;")
        self.assertFalse(is_rewritten(other))
        self.session.run("SET pg_hint_plan.enable_hint_table = off;")
        self.assertTrue(is_rewritten(other))


class StandInLoadedLast(EitherOrder, ClusterTest):
    libraries = f"shared_cte, {STAND_IN}"


class StandInLoadedFirst(EitherOrder, ClusterTest):
    libraries = f"{STAND_IN}, shared_cte"

    def test_we_yield_a_statement_to_a_planner_that_owns_it(self):
        self.session.run(f"SET stand_in.owns_all = on; {FREE_WORKERS}")
        for query in QUERIES:
            with self.subTest(query):
                self.assertEqual(decisions(self.session, query), OWNED)
                self.assert_stock_plan(query)
                self.assert_same_as_stock(self.session, query)

    def test_an_alternative_that_another_planner_owns_is_dropped(self):
        self.session.run("SET stand_in.owns_inlined = on;")
        gains = applied(self.session, REWRITTEN)
        self.assertIn("pushdown", gains)
        self.assertNotIn("inlining", gains)

    def test_citus_sees_a_statement_on_its_tables_once_and_as_written(self):
        self.session.run(
            """BEGIN; SET allow_system_table_mods = on;
            CREATE TABLE pg_catalog.pg_dist_partition (logicalrelid regclass UNIQUE);
            INSERT INTO pg_dist_partition VALUES ('kinds');"""
        )
        self.assertIn("inlining", applied(self.session, REWRITTEN))
        for query in CORRELATED, f"{RECURSION} AND EXISTS (SELECT FROM kinds)":
            with self.subTest(query):
                self.assertEqual(decisions(self.session, query), OWNED)
                self.assertEqual(times_planned(self.session, query), 1)
                self.assert_stock_plan(query)

    def test_only_a_node_that_is_known_to_be_harmless_is_memoized(self):
        for setting, is_memoized in ("known", True), ("unknown", False):
            with self.subTest(setting):
                session = self.connect(self.cluster)
                session.run(f"SET stand_in.wraps_as_{setting} = on;")
                kinds = kinds_of_nodes(session, CORRELATED)
                self.assertEqual("SharedCteMemoize" in kinds, is_memoized)

    def test_the_scan_below_another_extensions_node_stays(self):
        self.session.run("SET stand_in.wraps_as_known = on;")
        self.assertNotIn("SharedCteLookup", kinds_of_nodes(self.session, CORRELATED))
        for query in QUERIES:
            self.assert_same_as_stock(self.session, query)

    def test_a_recursion_may_go_on_scanning_a_harmless_node(self):
        # With a lookup alone, even two steps would have to spool all of it.
        self.session.run(
            """SET stand_in.wraps_as_known = on; SET enable_indexscan = off;
            SET enable_bitmapscan = off; SET enable_mergejoin = off;"""
        )
        nodes = plan_nodes(self.session, RECURSION)
        strategies = [name for node in nodes for name in node.get("Strategies", [])]
        self.assertIn("Scan", strategies)
        self.assert_same_as_stock(self.session, RECURSION)

    def test_a_recursion_beside_a_cte_that_it_runs_keeps_to_the_memory_budget(self):
        query = """
            WITH RECURSIVE c AS (INSERT INTO kinds VALUES (50)),
            r (n, depth) AS (
                SELECT n, 0 FROM generate_series(1, 30000) n
                UNION ALL
                SELECT n + step, depth + 1 FROM r, (VALUES (0), (1)) v (step)
                WHERE depth < 2)
            SELECT max(n) FROM r"""
        self.session.run(
            "BEGIN; SET work_mem = '64kB'; SET stand_in.wraps_as_unknown = on;"
        )
        self.assertIn("recursion", applied(self.session, query))
        nodes = plan_nodes(self.session, query)
        (recursion,) = [node for node in nodes if "Seen Memory" in node]
        self.assertLessEqual(recursion["Seen Memory"], 1024)
        self.assertGreater(recursion["Seen Disk"], 0)
        self.assertNotIn("SharedCteProducer", kinds_of_nodes(self.session, query))
        self.assert_same_as_stock(self.session, query)

    def test_its_node_stays_at_the_top_of_a_cte_that_modifies_data(self):
        query = """
            WITH c AS (INSERT INTO kinds VALUES (50), (51) RETURNING kind)
            SELECT * FROM c a JOIN c b USING (kind)"""
        self.assertIn("SharedCteProducer", kinds_of_nodes(self.session, query))
        self.session.run("SET stand_in.wraps_as_unknown = on;")
        self.assertNotIn("SharedCteProducer", kinds_of_nodes(self.session, query))
        self.assertIn(
            "f|other_extension",
            decisions(self.session, query),
        )
