"""The generator's search for slowdowns counts truly, and is able to fail."""

import os
import re
import subprocess
import sys

from generator import slowdowns, work
from generator.delivery import Statement
from test.integration.cluster import ClusterTest


class Slowdowns(ClusterTest):
    @classmethod
    def setUpClass(cls):
        # The meter has to be loaded before the extension.
        cls.cluster = cls.start_cluster(settings={})

    def counts(self, session, sql, settings={}):
        statement = Statement(sql, delivery="plain")
        measured = work.measure(session, statement, slowdowns.STOCK | settings, 5000)
        return {name: amount // work.price(name) for name, amount in measured.items()}

    def test_counts_are_exact(self):
        session = self.connect(self.cluster)
        session.run(
            f"""{work.FUNCTIONS} {work.SESSION_SETUP}
            CREATE TABLE t AS SELECT i FROM generate_series(1, 1000) i;
            ANALYZE t;
            CREATE FUNCTION above(x int) RETURNS bigint LANGUAGE plpgsql
            AS $$ BEGIN RETURN (SELECT count(*) FROM t WHERE i > x); END $$;"""
        )
        nested = "SELECT above(i), md5(i::text) FROM t WHERE i <= 3"
        counts = self.counts(session, nested)
        self.assertEqual(counts["scanned_rows"], 4000)
        self.assertEqual(counts["int4gt()"], 3000)
        self.assertEqual(counts["md5()"], 3)
        self.assertEqual(counts["compiled_nodes"], 0)

        joined = "SELECT count(*) FROM t a JOIN t b USING (i)"
        _, warm, again = (self.counts(session, joined) for _ in range(3))
        self.assertEqual(warm, again)
        self.assertEqual(warm["hashed_rows"], 1000)

        jit = {"jit": "on", "jit_above_cost": "0"}
        compiled = self.counts(session, "SELECT count(*) FROM t", jit)
        self.assertGreater(compiled["compiled_nodes"], 0)

    def test_forced_rewrites_are_found_and_shrunk(self):
        options = "--slowdowns --forced --kind report --failures 1 --shrink 3".split()
        run = subprocess.run(
            [sys.executable, "-m", "generator", *options],
            env=os.environ | self.cluster.environment,
            capture_output=True,
            text=True,
        )
        self.assertEqual(run.returncode, 1, run.stderr)
        self.assertIn("FAILED: 1 statements are slower", run.stdout)
        ratio = re.search(r"^-- ([\d.]+) times stock's work, in", run.stdout, re.M)
        self.assertGreater(float(ratio[1]), 1.4)
