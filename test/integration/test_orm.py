"""An ORM's queries stay fast once the server has switched to their generic plans."""

import json
import subprocess
from pathlib import Path

from test.integration import shop
from test.integration.cluster import ClusterTest, nodes_under
from test.integration.packages import environment_with

SETTINGS = {
    "shared_preload_libraries": "auto_explain, shared_cte",
    "shared_cte.error_on_invalid_plan": "on",
    "auto_explain.log_min_duration": "0",
    "auto_explain.log_level": "notice",
    "auto_explain.log_analyze": "on",
    "auto_explain.log_timing": "off",
    "auto_explain.log_format": "json",
    "jit": "off",
}

# So that each query is dear enough to repay more planning.
MORE_ORDERS = """
    INSERT INTO orders
    SELECT id + 20000 * copy, customer + 500 * (copy % 2), city, category, amount,
           placed
    FROM orders, generate_series(1, 3) copy;
    ANALYZE orders;"""


def rows_read(run):
    return shop.rows_read(nodes_under(run["plan"]))


class Orm(ClusterTest):
    @classmethod
    def setUpClass(cls):
        environment = environment_with("python3-sqlalchemy", "python3-asyncpg")
        cluster = cls.start_cluster(SETTINGS)
        cluster.run(shop.SCHEMA + MORE_ORDERS)

        def run_client(enabled, runs):
            cluster.run(f"ALTER ROLE postgres SET shared_cte.enabled = {enabled};")
            output = subprocess.check_output(
                ["python3", Path(__file__).with_name("orm_client.py"), *map(str, runs)],
                env={**environment, **cluster.environment},
            )
            return json.loads(output)

        cls.ours = run_client("on", range(10))
        # The last run of each kind of plan, since stock is slow.
        cls.stock = run_client("off", (4, 9))

    def pairs_of_runs(self):
        for name, query in self.stock.items():
            for number, run in query["runs"].items():
                yield f"{name} {number}", self.ours[name]["runs"][number], run

    def test_the_rows_are_those_of_stock(self):
        for name, ours, stock in self.pairs_of_runs():
            with self.subTest(name):
                self.assertTrue(stock["rows"])
                self.assertEqual(ours["rows"], stock["rows"])

    def test_the_last_five_runs_use_a_generic_plan(self):
        for name, query in self.ours.items():
            with self.subTest(name):
                plans = query["custom_plans"], query["generic_plans"]
                self.assertEqual(plans, (5, 5))

    def test_either_plan_reads_a_tenth_of_the_rows_at_most(self):
        for name, ours, stock in self.pairs_of_runs():
            with self.subTest(name):
                self.assertLess(10 * rows_read(ours), rows_read(stock))
