"""The plan viewer pev2 understands EXPLAIN's JSON with our nodes in it."""

import json
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from test.integration import shop
from test.integration.cluster import ClusterTest, nodes_under

PEV2, VUE = "pev2@1.21.0", "vue@3.5.28"
OPTIONS = "-c shared_cte.debug_ignore_costs=on -c shared_cte.enable_inlining=off"
QUERIES = {"spend": shop.EXAMPLE, "tree": shop.SUBTREE, "open": shop.FOR_WORKERS}


def fetch_pev2(folder):
    """Without the packages that it lists, which its bundle has already."""
    if not shutil.which("npm"):
        raise unittest.SkipTest("pev2 needs Node.js and npm")
    options = "--silent", "--prefer-offline", "--ignore-scripts", "--no-audit"
    for command in ("pack", PEV2), ("install", "--prefix=.", VUE):
        if subprocess.call(
            ["npm", *command, *options], cwd=folder, stdout=subprocess.DEVNULL
        ):
            raise unittest.SkipTest(f"npm cannot get {command[-1]}")
    shutil.unpack_archive(next(folder.glob("pev2-*.tgz")), folder)


class Pev2(ClusterTest):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        fetch_pev2(Path(folder.name))

        cluster = cls.start_cluster()
        cluster.run(shop.SCHEMA)

        def explain(query):
            options = shop.CHEAP_WORKERS if query == shop.FOR_WORKERS else OPTIONS
            with cluster.session(options=options) as session:
                return "\n".join(
                    session.run(f"EXPLAIN (ANALYZE, FORMAT JSON) {query};")
                )

        texts = [explain(query) for query in QUERIES.values()]
        output = subprocess.check_output(
            ["node", Path(__file__).with_name("pev2.mjs"), folder.name],
            input=json.dumps(texts).encode(),
        )
        cls.plans = [json.loads(text)[0]["Plan"] for text in texts]
        cls.views = json.loads(output)

    def test_it_shows_every_node(self):
        def names(*tops):
            return [
                node.get("Custom Plan Provider", "core")
                for top in tops
                for node in nodes_under(top)
            ]

        for plan, view in zip(self.plans, self.views):
            self.assertCountEqual(names(view["main"], *view["ctes"]), names(plan))
        for name in "Memoize", "Recursion", "AdaptiveJoin", "ParallelReader", "Notes":
            self.assertIn(f"SharedCte{name}", names(*self.plans))

    def test_it_sets_each_producer_apart_as_a_cte(self):
        for name, view in zip(QUERIES, self.views):
            [cte] = view["ctes"]
            self.assertEqual(cte["Subplan Name"], f"CTE {name}")

    def test_it_does_not_charge_a_reader_with_its_producers_time(self):
        for name, view in zip(QUERIES, self.views):
            *_, reader = (n for n in nodes_under(view["main"]) if "CTE Name" in n)
            self.assertEqual(reader["CTE Name"], name)
            self.assertLess(
                reader["*Duration (exclusive)"], reader["Actual Total Time"]
            )
