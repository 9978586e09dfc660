"""Memory stays flat over many executions, many rescans, and concurrent DDL."""

import re
from pathlib import Path

from bench import endurance
from bench.endurance import STATEMENTS
from test.integration.cluster import ClusterTest, plan_nodes

# The least that a leak can be is a chunk of 16 bytes.
SLACK_PER_RUN = 4

# The server is its own shard.
REMOTE_SETUP = """
    CREATE EXTENSION postgres_fdw;
    SELECT format('CREATE SERVER self FOREIGN DATA WRAPPER postgres_fdw
                   OPTIONS (host %L, port %L, dbname %L)',
                  current_setting('unix_socket_directories'), current_setting('port'),
                  current_database()) \\gexec
    CREATE USER MAPPING FOR CURRENT_USER SERVER self;
    CREATE FOREIGN TABLE far (id int, parent int) SERVER self
    OPTIONS (table_name 'tree');
    ANALYZE far;"""
REMOTE = """
    WITH RECURSIVE r (id) AS (
        SELECT {n} UNION ALL SELECT far.id FROM r JOIN far ON parent = r.id
    ) SELECT sum((SELECT parent FROM far WHERE id = r.id)) FROM r"""


def our_nodes(nodes):
    return {
        node["Custom Plan Provider"] for node in nodes if "Custom Plan Provider" in node
    }


class Memory(ClusterTest):
    @classmethod
    def setUpClass(cls):
        cls.cluster = cls.start_cluster()
        cls.cluster.run(endurance.SETUP + REMOTE_SETUP)

    def setUp(self):
        self.session = self.connect(self.cluster)
        endurance.configure(self.session)

    def test_prepared_statements(self):
        source = "".join(
            p.read_text() for p in Path(__file__).parents[2].glob("src/**/*.c")
        )
        missing = set(re.findall(r'\.CustomName = "(\w+)"', source))
        # It never runs, and EXPLAIN does not show it.
        missing.remove("SharedCteGuard")

        for name, statement in {**STATEMENTS, "Remote": REMOTE}.items():
            with self.subTest(name):
                before, after = endurance.repeat(self.session, statement, 1000)
                growth = after.bytes_in_use - before.bytes_in_use
                self.assertLess(abs(growth), 1000 * SLACK_PER_RUN)
                self.assertEqual(after.open_files, before.open_files)

                nodes = plan_nodes(self.session, "EXECUTE s (1)")
                missing -= our_nodes(nodes)
                spills = any(node.get("Spool Disk") for node in nodes)
                self.assertEqual(spills, name == "Spilling")
        self.assertEqual(missing, set())

    def assert_flat_over_rescans(self, subquery, runs, kind):
        """The subquery runs for each i.  The first sample pays for the sampling."""
        query = f"""
            SELECT max(bytes) FILTER (WHERE i > 102)
                   - max(bytes) FILTER (WHERE i = 102), count(result)
            FROM (SELECT i, ({subquery}) AS result,
                         CASE WHEN i IN (2, 102, 102 + {runs})
                              THEN bytes_in_use() END AS bytes
                  FROM generate_series(1, 102 + {runs}) i OFFSET 0) s"""
        growth = int(self.session.run(f"{query};")[0].split("|")[0])
        self.assertLess(growth, runs * SLACK_PER_RUN)

        nodes = plan_nodes(self.session, query.replace(f" + {runs}", ""))
        repeated = [node for node in nodes if node["Actual Loops"] >= 100]
        self.assertIn(f"SharedCte{kind}", our_nodes(repeated))
        return nodes

    def test_rescans(self):
        # A cache may fill up to its limit, which would hide a small leak.
        self.session.run("SET shared_cte.enable_memoize = off;")
        for name, kind in [
            ("Lookups and memoization", "Reader"),
            ("Recursion", "AdaptiveJoin"),
            ("Spilling", "Reader"),
        ]:
            with self.subTest(name):
                subquery = STATEMENTS[name].format(n="(1 + i % 3)")
                subquery = subquery.replace(
                    "FROM nodes", "FROM (SELECT * FROM nodes WHERE id > -i) n"
                )
                self.assert_flat_over_rescans(subquery, 1200, kind)

    def test_rescans_that_empty_a_cache(self):
        """random() keeps a second cache, which would fill up, from around it all."""
        subquery = """
            WITH c AS MATERIALIZED (SELECT id + i AS id, parent FROM tree)
            SELECT sum((SELECT max(id) FROM c WHERE parent = t.parent)) + random()
            FROM tree t"""
        nodes = self.assert_flat_over_rescans(subquery, 1200, "Memoize")
        self.assertTrue(any(node.get("Cache Hits", 0) > 100 for node in nodes))

    def test_rescans_that_spill_an_index_and_a_frontier(self):
        self.session.run(
            "SET shared_cte.enable_memoize = off; SET hash_mem_multiplier = 1;"
        )
        subquery = """
            WITH RECURSIVE r (n, pad) AS MATERIALIZED (
                SELECT i + generate_series(1, 1100), repeat('x', 60)
                UNION ALL SELECT -n, pad FROM r WHERE n = i + 1
            ) SELECT sum((SELECT length(pad) FROM r WHERE n = i + id)) FROM tree"""
        nodes = self.assert_flat_over_rescans(subquery, 300, "Recursion")
        self.assertTrue(any(node.get("Index Disk") for node in nodes))

    def test_concurrent_ddl(self):
        """pgbench compares each result with stock's.  Plans are cached from turn 6."""
        result = endurance.crowd(self.session, 16, 24, self.cluster.environment)
        self.assertGreaterEqual(result.changes, len(endurance.CHANGES))
        self.assertLess(result.late_bytes, 1.1 * result.early_bytes)
        self.assertNotRegex(self.cluster.log.read_text(), "WARNING|ERROR|signal")
