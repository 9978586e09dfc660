"""An approximate index gives other rows than a sort, so its plans must stay."""

import unittest

from test.integration.cluster import ClusterTest, applied, plan_nodes

# A list is some 60 rows, and a scan of the index sees only one list.
SCHEMA = """
    CREATE EXTENSION shared_cte;
    CREATE EXTENSION vector;
    CREATE TABLE songs AS
        SELECT n AS id, n % 20 AS genre, md5(n::text) AS title,
               ARRAY[sin(n), cos(n * 7), sin(n * 13)]::vector(3) AS sound
        FROM generate_series(1, 3000) n;
    ALTER TABLE songs ADD PRIMARY KEY (id);
    CREATE INDEX ON songs (genre);
    CREATE INDEX songs_by_sound ON songs
        USING ivfflat (sound vector_l2_ops) WITH (lists = 50);
    ANALYZE songs;
"""
DISTANCE = "sound <-> '[0.1,0.2,0.3]'"

# Each query, and whether stock's plan for it uses the approximate index.
FENCES = {
    "sorting again after a relaxed scan": (
        f"""WITH loose AS MATERIALIZED (
                SELECT id, {DISTANCE} AS gap FROM songs WHERE genre <> 3
                ORDER BY gap LIMIT 10)
            SELECT * FROM loose ORDER BY gap + 0""",
        True,
    ),
    "a filter on the distance outside": (
        f"""WITH near AS MATERIALIZED (
                SELECT id, title, {DISTANCE} AS gap FROM songs ORDER BY gap LIMIT 10)
            SELECT id FROM near WHERE gap < 0.7 ORDER BY gap""",
        True,
    ),
    "an exact search among filtered rows": (
        f"""WITH few AS MATERIALIZED (SELECT * FROM songs WHERE genre < 15)
            SELECT id FROM few ORDER BY {DISTANCE} LIMIT 200""",
        False,
    ),
}

# Read twice, a CTE is a fence too.  The index would find fewer than these 200 rows.
IMPLICIT_FENCES = {
    "sorted by the reader": f"""
        WITH c AS (SELECT id, sound FROM songs)
        SELECT (SELECT count(*) FROM c WHERE id = 1)
        UNION ALL (SELECT id FROM c ORDER BY {DISTANCE} LIMIT 200)""",
    "computed by the CTE": f"""
        WITH c AS (SELECT id, {DISTANCE} AS gap FROM songs)
        SELECT id, (SELECT count(*) FROM c WHERE id = 1)
        FROM c ORDER BY gap LIMIT 200""",
}


class Pgvector(ClusterTest):
    @classmethod
    def setUpClass(cls):
        cls.cluster = cls.start_cluster({"random_page_cost": "1"})
        if not cls.cluster.run(
            "SELECT name FROM pg_available_extensions WHERE name = 'vector';"
        ):
            raise unittest.SkipTest(
                "pgvector is not installed; scripts/test needs micromamba to fetch it"
            )
        cls.cluster.run(SCHEMA)

    def sessions(self):
        for first, second in ("vector", "shared_cte"), ("shared_cte", "vector"):
            for ignore_costs in False, True:
                session = self.connect(self.cluster)
                session.run(
                    f"LOAD '{first}'; LOAD '{second}';"
                    f"SET shared_cte.debug_ignore_costs = {ignore_costs};"
                )
                yield session

    def uses_index(self, session, query):
        nodes = plan_nodes(session, query, "COSTS off")
        return "songs_by_sound" in [node.get("Index Name") for node in nodes]

    def test_materialized_patterns_keep_their_plans_and_rows(self):
        for session in self.sessions():
            for name, (query, uses_index) in FENCES.items():
                with self.subTest(name):
                    script = f"EXPLAIN (VERBOSE) {query}; {query};"
                    stock = session.run(f"SET shared_cte.enabled = off; {script}")
                    ours = session.run(f"RESET shared_cte.enabled; {script}")
                    self.assertEqual(ours, stock)
                    self.assertEqual(self.uses_index(session, query), uses_index)

    def test_an_exact_search_stays_exact(self):
        for session in self.sessions():
            for name, query in IMPLICIT_FENCES.items():
                with self.subTest(name):
                    rows = self.assert_same_as_stock(session, query)
                    self.assertGreaterEqual(len(rows), 200)
                    self.assertFalse(self.uses_index(session, query))

    def test_an_approximate_search_stays_approximate(self):
        # Pushed down, the filters would lead to the exact index on genre.
        query = f"""
            WITH c AS (SELECT id, genre FROM songs ORDER BY {DISTANCE})
            SELECT id FROM c WHERE genre = 1
            UNION ALL SELECT id FROM c WHERE genre = 2"""
        self.cluster.run(
            f"CREATE FUNCTION near() RETURNS SETOF int STABLE LANGUAGE sql"
            f" AS $${query}$$;"
        )
        for session in self.sessions():
            for form in query, "SELECT * FROM near()":
                with self.subTest(form):
                    self.assertLess(len(self.assert_same_as_stock(session, form)), 300)
                    self.assertTrue(self.uses_index(session, form))

    def test_the_nearest_rows_are_still_shared_and_looked_up(self):
        query = f"""
            WITH c AS (SELECT id, genre FROM songs ORDER BY {DISTANCE} LIMIT 20)
            SELECT id, (SELECT count(*) FROM c d WHERE d.genre = c.genre) FROM c"""
        for session in self.sessions():
            self.assert_same_as_stock(session, query)
            self.assertEqual(applied(session, query), {"sharing", "lookup", "memoize"})
