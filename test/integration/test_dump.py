"""A database with the extension can be dumped and restored, or lose the extension."""

from test.integration import shop
from test.integration.cluster import PRELOADED, ClusterTest, applied


class DumpAndDrop(ClusterTest):
    @classmethod
    def setUpClass(cls):
        cls.cluster = cls.start_cluster({})

    def create_shop(self, name):
        self.cluster.run(
            f"""CREATE DATABASE {name};
            ALTER DATABASE {name} SET session_preload_libraries = shared_cte;"""
        )
        self.cluster.run(f"CREATE EXTENSION shared_cte; {shop.SCHEMA}", name)

    def test_a_restored_database_is_as_fast(self):
        self.create_shop("dumped")
        rows = self.cluster.run(
            f"""ALTER DATABASE dumped SET shared_cte.enable_fusion = off;
            CREATE MATERIALIZED VIEW spenders AS {shop.EXAMPLE};
            TABLE spenders;""",
            "dumped",
        )
        dump = self.cluster.home / "dump"
        self.cluster.program("pg_dump", "-Fc", "-f", dump, "dumped")
        self.cluster.run("DROP DATABASE dumped (FORCE);")
        self.cluster.program("pg_restore", "-e", "--create", "-d", "postgres", dump)

        session = self.connect(self.cluster, "dumped")
        self.assertTrue(shop.example_is_fast(session))
        self.assertEqual(session.run("SHOW shared_cte.enable_fusion;"), ["off"])
        self.assertCountEqual(session.run("TABLE spenders;"), rows)
        self.assertIn("lookup", applied(session, shop.EXAMPLE))

    def test_a_dump_has_the_views_as_they_were_written(self):
        cluster = self.start_cluster(PRELOADED)
        view = f"CREATE VIEW v AS {shop.EXAMPLE}; TABLE v;"
        cluster.run(f"{shop.SCHEMA} SET shared_cte.enabled = off; {view}")
        before = cluster.program("pg_dump", "--schema-only")
        cluster.run(f"DROP VIEW v; {view}")
        after = cluster.program("pg_dump", "--schema-only")

        def statements(dump):
            return [line for line in dump.splitlines() if not line.startswith("\\")]

        self.assertEqual(statements(after), statements(before))
        self.assertNotIn("shared_cte", after)

    def test_plans_and_cursors_outlive_drop_extension(self):
        self.create_shop("dropped")
        session = self.connect(self.cluster, "dropped")
        rows = self.assert_same_as_stock(session, shop.EXAMPLE)
        session.run(
            f"""PREPARE prepared AS {shop.EXAMPLE};
            CREATE FUNCTION spenders() RETURNS TABLE (a int, b int, c bigint)
            LANGUAGE plpgsql AS $$ BEGIN RETURN QUERY {shop.EXAMPLE}; END $$;
            EXECUTE prepared;
            SELECT * FROM spenders();
            BEGIN;
            DECLARE open CURSOR FOR {shop.EXAMPLE};"""
        )
        first = session.run("FETCH 1 FROM open;")
        self.cluster.run("DROP EXTENSION shared_cte;", "dropped")

        self.assertCountEqual(first + session.run("FETCH ALL FROM open; END;"), rows)
        self.assertCountEqual(session.run("EXECUTE prepared;"), rows)
        self.assertCountEqual(session.run("SELECT * FROM spenders();"), rows)
        self.assertTrue(shop.example_is_fast(session))
        self.assertRegex(session.send("SELECT shared_cte_export('');").error, "42883")

        session.run("CREATE EXTENSION shared_cte;")
        self.assertIn("lookup", applied(session, shop.EXAMPLE))
        session.run("DROP EXTENSION shared_cte;")
        self.assertCountEqual(session.run("EXECUTE prepared;"), rows)

        session.run("ALTER DATABASE dropped RESET session_preload_libraries;")
        self.assertFalse(shop.example_is_fast(self.connect(self.cluster, "dropped")))
