"""Each way to load the library makes it act."""

from test.integration.cluster import ClusterTest, plan_nodes

QUERY = """
    WITH c AS MATERIALIZED (SELECT n, n % 50 AS k FROM generate_series(1, 500) n)
    SELECT n FROM c WHERE n = (SELECT max(n) FROM c d WHERE d.k = c.k)"""


class Loading(ClusterTest):
    def acts(self, session):
        nodes = plan_nodes(session, QUERY)
        return any(n.get("Custom Plan Provider") == "SharedCteReader" for n in nodes)

    def test_only_a_session_that_loads_it_is_affected(self):
        cluster = self.start_cluster({})
        created, loaded, bystander = (self.connect(cluster) for _ in range(3))
        created.run("CREATE EXTENSION shared_cte;")
        loaded.run("LOAD 'shared_cte';")
        self.assertTrue(self.acts(created))
        self.assertTrue(self.acts(loaded))
        self.assertFalse(self.acts(bystander))

    def test_preloading_needs_no_create_extension(self):
        for kind in ("shared", "session"):
            with self.subTest(kind):
                cluster = self.start_cluster(
                    {f"{kind}_preload_libraries": "shared_cte"}
                )
                session = self.connect(cluster)
                self.assertTrue(self.acts(session))
                self.assertEqual(len(self.assert_same_as_stock(session, QUERY)), 50)
