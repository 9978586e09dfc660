"""What the integration tests share."""

import json
import time
import unittest

from scripts.cluster import Cluster

PRELOADED = {"shared_preload_libraries": "shared_cte"}


def wait_until(condition, seconds=60):
    """Returns the condition's first true value.  The limit only catches a hang."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"{condition} did not come true")
        time.sleep(0.02)
    return value


def nodes_under(plan):
    """A node of EXPLAIN's JSON, and all below it."""
    yield plan
    for child in plan.get("Plans", []):
        yield from nodes_under(child)


def plan_nodes(session, statement, options="ANALYZE"):
    lines = session.run(f"EXPLAIN ({options}, FORMAT JSON) {statement};")
    return list(nodes_under(json.loads("\n".join(lines))[0]["Plan"]))


def applied(session, query):
    """The optimizations that the query gets.  Needs CREATE EXTENSION."""
    return set(
        session.run(
            f"SELECT optimization FROM shared_cte_decisions($query${query}$query$)"
            " WHERE applied;"
        )
    )


class ClusterTest(unittest.TestCase):
    maxDiff = None

    @classmethod
    def start_cluster(cls, settings=PRELOADED, **arguments):
        """A server that lasts as long as the class's tests."""
        cluster = Cluster(settings, **arguments)
        cls.addClassCleanup(cluster.remove)
        return cluster

    def connect(self, cluster, database="postgres", options=""):
        """A session that lasts as long as the test."""
        session = cluster.session(database, options)
        self.addCleanup(session.close)
        return session

    def assert_same_as_stock(self, session, query):
        """Returns the rows, of which there must be some."""
        stock = session.run(
            f"BEGIN; SET LOCAL shared_cte.enabled = off; {query}; ROLLBACK;"
        )
        ours = session.run(f"{query};")
        self.assertTrue(stock, "the query returns no rows")
        self.assertEqual(sorted(ours), sorted(stock))
        return ours
