"""pg_stat_statements and auto_explain, loaded before us and after us."""

import json

from test.integration.cluster import ClusterTest, applied, nodes_under

SCHEMA = """
    CREATE TABLE sales AS
        SELECT n AS id, n % 50 AS shop, n / 2 AS parent FROM generate_series(1, 2000) n;
    ALTER TABLE sales ADD PRIMARY KEY (id);
    ANALYZE sales;
    CREATE FUNCTION shop_size(wanted int) RETURNS bigint LANGUAGE plpgsql AS $$ BEGIN
        RETURN (WITH c AS (SELECT id, shop FROM sales)
                SELECT count(*) FROM c a JOIN c b USING (id)
                WHERE a.shop = wanted AND b.shop = wanted);
    END $$;
"""

LOOKUP = """
    WITH c AS MATERIALIZED (SELECT id, shop FROM sales)
    SELECT count(*) FROM c WHERE id = (SELECT max(id) FROM c d WHERE d.shop = c.shop)"""
REWRITTEN = """
    WITH c AS (SELECT id, shop, parent FROM sales)
    SELECT a.shop, b.shop FROM c a, c b WHERE a.id = 1 AND b.id = 2"""
RECURSION = """
    WITH RECURSIVE r AS (
        SELECT id FROM sales WHERE id = 1
        UNION ALL SELECT s.id FROM r JOIN sales s ON s.parent = r.id)
    SELECT count(*) FROM r"""
FUSED = """
    SELECT (SELECT count(*) FROM sales WHERE shop < 10),
           (SELECT count(*) FROM sales WHERE shop > 40)"""
QUERIES = {
    "lookup": LOOKUP,
    "inlining": REWRITTEN,
    "recursion": RECURSION,
    "fusion": FUSED,
}

WORKLOAD = f"""
    {";".join(QUERIES.values())};
    PREPARE p(int) AS {REWRITTEN.replace("= 1", "= $1")};
    {"".join(f"EXECUTE p({n}); SELECT shop_size({n});" for n in range(1, 9))}
    DEALLOCATE p;
"""

STATISTICS = """
    SELECT queryid, toplevel, plans, calls, rows FROM pg_stat_statements
    WHERE query ~ 'sales|shop_size' ORDER BY 1, 2;
"""


def both_orders(other):
    return f"{other}, shared_cte", f"shared_cte, {other}"


class StatStatements(ClusterTest):
    def measure(self, cluster, libraries, enabled):
        """With custom plans throughout, costs cannot change the number of plans."""
        if cluster.run("SHOW shared_preload_libraries;") != [libraries]:
            cluster.configure({"shared_preload_libraries": libraries})
            cluster.stop()
            cluster.start()
        session = self.connect(cluster)
        session.run(f"SET shared_cte.enabled = {enabled};")
        if "shared_cte" in libraries and enabled:
            for optimization, query in QUERIES.items():
                self.assertIn(optimization, applied(session, query))
        session.run(f"SELECT pg_stat_statements_reset(); {WORKLOAD}")
        return session.run(STATISTICS)

    def test_ids_and_counts_are_those_without_us(self):
        cluster = self.start_cluster(
            {
                "shared_preload_libraries": "pg_stat_statements",
                "pg_stat_statements.track": "all",
                "pg_stat_statements.track_planning": "on",
                "plan_cache_mode": "force_custom_plan",
                "shared_cte.debug_ignore_costs": "on",
            }
        )
        cluster.run(
            "CREATE EXTENSION pg_stat_statements; CREATE EXTENSION shared_cte;" + SCHEMA
        )
        absent = self.measure(cluster, "pg_stat_statements", False)
        self.assertIn("f|8|8|8", [row.split("|", 1)[1] for row in absent])
        self.assertGreaterEqual(len(absent), len(QUERIES) + 2)

        for libraries in both_orders("pg_stat_statements"):
            for enabled in (False, True):
                with self.subTest(libraries=libraries, enabled=enabled):
                    self.assertEqual(self.measure(cluster, libraries, enabled), absent)


class AutoExplain(ClusterTest):
    @classmethod
    def setUpClass(cls):
        cls.cluster = cls.start_cluster(
            {
                "auto_explain.log_analyze": "on",
                "auto_explain.log_nested_statements": "on",
                "auto_explain.log_verbose": "on",
                "shared_cte.debug_ignore_costs": "on",
            }
        )
        cls.cluster.run(SCHEMA)

    def logged_plans(self, libraries, form, query):
        session = self.connect(self.cluster)
        session.run("".join(f"LOAD '{name}';" for name in libraries.split(", ")))
        start = self.cluster.log.stat().st_size
        session.run(
            f"SET auto_explain.log_format = {form};"
            f"SET auto_explain.log_min_duration = 0; {query};"
        )
        return self.cluster.log.read_bytes()[start:].decode().split(" plan:\n")[1:]

    def our_nodes(self, libraries, query):
        """Those of the first statement to end, by their names."""
        text = self.logged_plans(libraries, "json", query)[0]
        plan, _ = json.JSONDecoder().raw_decode(text.lstrip())
        return {n.get("Custom Plan Provider"): n for n in nodes_under(plan["Plan"])}

    def test_json_has_nodes_and_counters(self):
        for libraries in both_orders("auto_explain"):
            with self.subTest(libraries):
                nodes = self.our_nodes(libraries, LOOKUP)
                self.assertEqual(nodes["SharedCteProducer"]["Producer Executions"], 1)
                self.assertEqual(nodes["SharedCteProducer"]["Producer Rows"], 2000)
                self.assertEqual(nodes["SharedCteMemoize"]["Cache Misses"], 50)
                self.assertEqual(nodes["SharedCteMemoize"]["Cache Hits"], 1950)
                self.assertGreater(nodes["SharedCteReader"]["Lookups"], 0)

                nodes = self.our_nodes(libraries, RECURSION)
                self.assertEqual(nodes["SharedCteRecursion"]["Steps"], 11)

                nested = self.our_nodes(libraries, "SELECT shop_size(1)")
                rewrites = nested["SharedCteNotes"]["Rewrites"]
                self.assertIn("inlining", [note["Optimization"] for note in rewrites])

    def test_a_plan_can_be_printed_tersely_and_then_in_full(self):
        def strategies(plan):
            return plan.count("(SharedCteFeed)")

        script = "SET auto_explain.log_verbose = {}; EXPLAIN (ANALYZE, VERBOSE {}) {}"
        script = "SET shared_cte.debug_ignore_costs = off;" + script
        leaf = RECURSION.replace("id = 1", "id = 1500")
        for libraries in both_orders("auto_explain"):
            with self.subTest(libraries):
                logged = {
                    (ours, theirs): self.logged_plans(
                        libraries, "text", script.format(theirs, ours, leaf)
                    )[0]
                    for ours in ("on", "off")
                    for theirs in ("on", "off")
                }
                counts = {key: strategies(plan) for key, plan in logged.items()}
                self.assertEqual(counts["off", "on"], counts["on", "on"])
                self.assertEqual(counts["on", "off"], counts["off", "off"])
                self.assertLess(counts["on", "off"], counts["on", "on"])

    def test_text_has_nodes_and_counters(self):
        expected = {
            LOOKUP: ["(SharedCteReader)", "Producer Rows: 2000", "Cache Hits: 1950"],
            RECURSION: ["(SharedCteRecursion)", "Steps: 11"],
            REWRITTEN: ["Rewrite: inlining of c"],
        }
        for libraries in both_orders("auto_explain"):
            for query, phrases in expected.items():
                with self.subTest(libraries=libraries, query=query):
                    (plan,) = self.logged_plans(libraries, "text", query)
                    for phrase in phrases:
                        self.assertIn(phrase, plan)
