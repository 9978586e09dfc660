"""Clients that share server connections through PgBouncer in transaction mode."""

import subprocess

from scripts.cluster import as_server_user
from scripts.psql import Session
from test.integration import shop
from test.integration.cluster import ClusterTest, plan_nodes, wait_until
from test.integration.packages import environment_with


class Pooler(ClusterTest):
    @classmethod
    def setUpClass(cls):
        environment = environment_with("pgbouncer")
        cls.cluster = cls.start_cluster({})
        cls.cluster.run(
            f"""{shop.SCHEMA}
            ALTER DATABASE postgres SET session_preload_libraries = shared_cte;"""
        )

        home = cls.cluster.home
        (home / "pgbouncer.ini").write_text(
            "[databases]\n"
            f"one = host={home} dbname=postgres user=postgres pool_size=1\n"
            f"two = host={home} dbname=postgres user=postgres pool_size=2\n"
            "[pgbouncer]\n"
            "pool_mode = transaction\n"
            "auth_type = any\n"
            f"unix_socket_dir = {home}\n"
            "listen_port = 6432\n"
        )
        pooler = subprocess.Popen(
            as_server_user("pgbouncer", "--quiet", home / "pgbouncer.ini"),
            env=environment,
        )
        cls.addClassCleanup(pooler.wait)
        cls.addClassCleanup(pooler.terminate)
        wait_until((home / ".s.PGSQL.6432").exists)
        cls.through_pooler = {**cls.cluster.environment, "PGPORT": "6432"}

    def client(self, pool):
        session = Session(pool, environment=self.through_pooler)
        self.addCleanup(session.close)
        return session

    def test_a_client_is_fast_on_whichever_connection_it_gets(self):
        client, rival = self.client("two"), self.client("two")
        first = client.run("SELECT pg_backend_pid();")
        self.assertTrue(shop.example_is_fast(client))

        self.assertEqual(rival.run("BEGIN; SELECT pg_backend_pid();"), first)
        self.assertNotEqual(client.run("SELECT pg_backend_pid();"), first)
        self.assertTrue(shop.example_is_fast(client))
        self.assert_same_as_stock(client, shop.EXAMPLE)
        rival.run("COMMIT;")

    def test_a_local_setting_does_not_reach_the_next_client(self):
        client, successor = self.client("one"), self.client("one")
        connection = client.run(
            "BEGIN; SET LOCAL shared_cte.enabled = off; SELECT pg_backend_pid();"
        )
        self.assertFalse(shop.example_is_fast(client))
        client.run("COMMIT;")
        self.assertEqual(successor.run("SELECT pg_backend_pid();"), connection)
        self.assertTrue(shop.example_is_fast(successor))

    def test_a_spool_does_not_reach_the_next_client(self):
        client, successor = self.client("one"), self.client("one")
        query = """
            WITH c AS MATERIALIZED (SELECT id, md5(id::text) FROM orders)
            SELECT (SELECT md5 FROM c WHERE id = 200 * n)
            FROM generate_series(1, 99) n"""
        files = "SELECT count(*) > 0 FROM pg_ls_tmpdir();"
        client.run("BEGIN; SET LOCAL work_mem = '64kB';")
        self.assertTrue(any(n.get("Spool Disk") for n in plan_nodes(client, query)))
        client.run(f"DECLARE rows CURSOR FOR {query}; FETCH 50 FROM rows;")
        self.assertEqual(client.run(files), ["t"])
        self.assertRegex(client.send("SELECT 1 / 0; ROLLBACK;").error, "22012")

        self.assertEqual(successor.run(files), ["f"])
        self.assert_same_as_stock(successor, query)

    def test_resetting_a_connection_leaves_it_fast(self):
        client = self.client("one")
        client.run("DISCARD ALL;")
        self.assertTrue(shop.example_is_fast(client))
