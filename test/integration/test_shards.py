"""A coordinator over three shards, judged by the shards' own statistics."""

import itertools

from scripts.shards import ESTIMATES, SHARD_COUNT, Shards
from test.integration.cluster import ClusterTest, applied, plan_nodes, wait_until

SALES = 6000
CHAIN = 2000
TREE = 30000

ONCE_EACH = [1] * SHARD_COUNT
HANDFUL = 12
# Of queries by key, which pay for fetching the chain
ENOUGH_TO_FETCH = 25

TWO_SHOPS = """
WITH s AS (SELECT * FROM {sales})
SELECT a.day, a.cents, b.cents FROM s a JOIN s b USING (day)
WHERE a.shop = 1 AND b.shop = 6"""

WALK = """
WITH RECURSIVE walk (id, depth) AS (
    SELECT {start}, 0
    UNION ALL
    SELECT n.id, depth + 1 FROM walk JOIN {table} n ON n.parent = walk.id
    WHERE depth < {steps}
)
SELECT * FROM walk"""

CLIMB = """
WITH RECURSIVE walk (id, depth) AS (
    SELECT {start}, 0
    UNION ALL
    SELECT (SELECT parent FROM {table} WHERE id = walk.id), depth + 1 FROM walk
    WHERE depth < {steps}
)
SELECT * FROM walk"""

# If it expects one row in each step, stock sends the key even for a small table.
BY_KEY = "SET recursive_worktable_factor = 1;"

shards = None


def setUpModule():
    global shards
    shards = Shards()
    shards.create_table(
        "sales",
        "id int, shop int, day int, cents int, note text",
        "SELECT i, i % 100, i % 365, i % 1000, md5(i::text)"
        f" FROM generate_series(1, {SALES}) i",
    )
    for name, parent, size in ("chain", "i - 1", CHAIN), ("tree", "(i + 1) / 3", TREE):
        rows = f"SELECT i, {parent} FROM generate_series(1, {size}) i"
        shards.create_table(name, "id int, parent int", rows, "id", "parent")
    shards.monitors[0].run(
        "CREATE FUNCTION snooze() RETURNS text STABLE LANGUAGE plpgsql"
        " AS 'BEGIN RETURN pg_sleep(60); END';"
    )


def tearDownModule():
    shards.remove()


class ShardTest(ClusterTest):
    def setUp(self):
        self.run_sql("RESET ALL; SET search_path = analysed, public;")

    def run_sql(self, script):
        return shards.session.run(script)

    def compare(self, query):
        """Stock's traffic and ours, for the same rows."""
        stock, ours = shards.traffic(query, enabled=False), shards.traffic(query)
        self.assertTrue(stock.result, "the query returns no rows")
        self.assertEqual(ours.result, stock.result)
        return stock, ours

    def variants(self, name, schemas=ESTIMATES):
        """The partitioned table and the plain one, under each kind of estimate."""
        return [f"{s}.{p}{name}" for s, p in itertools.product(schemas, ("", "plain_"))]

    def scans(self, query):
        nodes = plan_nodes(shards.session, query)
        return [node for node in nodes if node["Node Type"] == "Foreign Scan"]

    def plan(self, query):
        return plan_nodes(shards.session, query, "COSTS OFF")

    def refusals(self, query):
        source = f"shared_cte_reasons($${query}$$)"
        return self.run_sql(f"SELECT code FROM {source} WHERE NOT applied;")

    def create_remote(self, name, columns, definition, estimated=False):
        """A table or view on the first shard, and a foreign table for it."""
        shards.monitors[0].run(f"CREATE {definition};")
        self.run_sql(
            f"CREATE FOREIGN TABLE public.{name} ({columns}) SERVER shard0"
            f" OPTIONS (schema_name 'public', use_remote_estimate '{estimated}');"
        )

    def assert_sent(self, traffic, text):
        self.assertIn(text, "\n".join(traffic.remote_sql))


class Producers(ShardTest):
    def test_a_producer_queries_each_shard_once_for_all_its_readers(self):
        query = """
            WITH s AS (SELECT * FROM sales)
            SELECT shop, (SELECT sum(cents) FROM s i WHERE i.day = s.day)
            FROM s WHERE id <= 20"""
        stock, ours = self.compare(query)
        self.assertEqual((stock.queries, ours.queries), (ONCE_EACH, ONCE_EACH))
        self.assertEqual(ours.rows_fetched, SALES)
        self.assertIn("lookup", applied(shards.session, query))

    def test_filters_and_only_needed_columns_reach_the_shards(self):
        for table in self.variants("sales"):
            with self.subTest(table):
                stock, ours = self.compare(TWO_SHOPS.format(sales=table))
                self.assertEqual(ours.queries, stock.queries)
                self.assertEqual(max(ours.queries), 1)
                self.assertEqual(stock.rows_fetched, SALES)
                self.assertEqual(ours.rows_fetched, SALES * 2 // 100)
                self.assertIn("note", stock.remote_sql.pop())
                self.assertRegex(
                    ours.remote_sql.pop(),
                    r"\(SELECT shop, day, cents FROM .* WHERE .*shop",
                )

    def test_so_do_join_keys_parameters_and_stable_values(self):
        self.run_sql(
            """CREATE TABLE public.shop AS
            SELECT i id, i % 50 town FROM generate_series(0, 99) i;
            ANALYZE shop;
            SET plan_cache_mode = force_generic_plan;"""
        )
        for schema, (first, second, shops) in itertools.product(
            ("analysed", "unanalysed"),
            (
                (
                    "JOIN shop ON shop.id = s.shop WHERE town = $1",
                    "WHERE shop IN (SELECT id FROM shop WHERE town = 2)",
                    4,
                ),
                ("WHERE shop = $1", "WHERE shop = current_date - current_date", 2),
            ),
        ):
            with self.subTest(schema=schema, first=first):
                stock, ours = self.compare(
                    f"PREPARE q (int) AS WITH s AS (SELECT * FROM {schema}.sales)"
                    f" SELECT cents FROM s {first}"
                    f" UNION ALL SELECT day FROM s {second};"
                    " EXECUTE q (1); DEALLOCATE q"
                )
                self.assertEqual((stock.rows_fetched, ours.queries), (SALES, ONCE_EACH))
                self.assertEqual(ours.rows_fetched, SALES * shops // 100)

    def test_join_keys_become_an_array_only_if_a_shard_can_hash_it(self):
        self.run_sql(
            """CREATE TABLE public.chosen AS
            SELECT i id, i::bigint big FROM generate_series(1, 20) i;
            ANALYZE chosen;"""
        )
        for key, other_filter, is_sent in (
            ("id", "shop = 1", True),
            ("big", "shop = 1", False),
            ("id", "shop::text = '1'", False),
        ):
            with self.subTest(key=key, other_filter=other_filter):
                query = f"""
                    WITH s AS (SELECT * FROM sales)
                    SELECT cents FROM s JOIN chosen c ON c.{key} = s.cents
                    UNION ALL SELECT day FROM s WHERE {other_filter}"""
                self.run_sql("SET shared_cte.enable_inlining = off;")
                _, ours = self.compare(query)
                self.assertEqual("= ANY ($1" in ours.remote_sql.pop(), is_sent)
                for scan in self.scans(query):
                    self.assertNotIn("= ANY", scan.get("Filter", ""))

    def test_filters_that_stay_here_do_not_make_inlining_look_cheap(self):
        for table in self.variants("sales", ["analysed"]) + ["unanalysed.sales"]:
            with self.subTest(table):
                stock, ours = self.compare(
                    f"""WITH s AS (SELECT * FROM {table})
                    SELECT id FROM s WHERE shop::text = '1'
                    UNION ALL SELECT id FROM s WHERE day::text = '1'
                    UNION ALL SELECT max(id) FROM s"""
                )
                self.assertLessEqual(ours.rows_fetched, stock.rows_fetched)

    def test_a_shard_may_perform_an_outer_join_of_subqueries(self):
        _, ours = self.compare(
            """WITH s AS (SELECT a.id, b.shop FROM (TABLE plain_sales) a
                          LEFT JOIN (TABLE plain_sales) b ON b.id = a.day)
            SELECT * FROM s x, s y WHERE x.id = 1 AND y.id = 2"""
        )
        self.assert_sent(ours, "LEFT JOIN")
        self.assertEqual(ours.rows_fetched, 2)

    def test_the_name_of_a_calendar_unit_needs_no_collation(self):
        self.create_remote(
            "visits",
            "day date",
            "TABLE visits AS"
            " SELECT date '2000-01-01' + generate_series(0, 2999) AS day",
        )
        self.run_sql("ANALYZE visits;")
        _, ours = self.compare(
            """WITH v AS (SELECT day, extract(year FROM day) AS year FROM visits)
            SELECT year FROM v WHERE day = '2001-02-03'
            UNION ALL SELECT year FROM v WHERE day = '2004-05-06'"""
        )
        self.assertEqual(ours.rows_fetched, 2)

    def test_a_filter_on_the_partition_key_spares_the_other_shards(self):
        stock, ours = self.compare(
            "WITH s AS (SELECT id, sum(cents) FROM sales GROUP BY id)"
            " SELECT * FROM s a, s b WHERE a.id = 5 AND b.id = 9"
        )
        self.assertEqual((stock.queries, ours.queries), (ONCE_EACH, [0, 0, 1]))

    def test_inlined_readers_send_their_own_aggregates(self):
        self.run_sql("SET enable_partitionwise_aggregate = on;")
        query = """
            WITH s AS (SELECT * FROM sales)
            (SELECT id FROM s GROUP BY id HAVING sum(cents) > 998 AND count(note) > 0
             AND max(day) > 0)
            UNION ALL (SELECT id FROM s WHERE shop = 3)"""
        stock, ours = self.compare(query)
        self.assertIn("inlining", applied(shards.session, query))
        self.assertEqual(stock.rows_fetched, SALES)
        self.assertEqual(ours.rows_fetched, len(ours.result))

    def test_shards_aggregate_at_the_same_time(self):
        self.run_sql("SET enable_partitionwise_aggregate = on;")
        totals = "SELECT id, sum(cents) AS total FROM sales GROUP BY id"
        counts = "SELECT id, count(*) FROM sales WHERE {} GROUP BY id"
        for optimization, stock_queries, query in (
            (
                "pushdown",
                1,
                f"WITH t AS ({totals}) SELECT * FROM t a JOIN t b ON a.total = b.total"
                " WHERE a.id < 900 AND b.id BETWEEN 1000 AND 1900",
            ),
            (
                "reuse",
                2,
                f"SELECT max(total) FROM ({totals}) t"
                f" UNION ALL SELECT min(total) FROM ({totals}) t",
            ),
            (
                "fusion",
                3,
                " UNION ALL ".join(
                    counts.format(test) for test in ("day > 9", "shop > 9", "cents > 9")
                ),
            ),
        ):
            with self.subTest(optimization):
                stock, ours = self.compare(query)
                self.assertIn(optimization, applied(shards.session, query))
                self.assertEqual(stock.queries, [stock_queries] * SHARD_COUNT)
                self.assertEqual(ours.queries, ONCE_EACH)
                self.assertIn("GROUP BY", ours.remote_sql.pop())
                self.assertEqual(
                    [scan["Async Capable"] for scan in self.scans(query)],
                    [True] * SHARD_COUNT,
                )

    def test_fused_aggregates_come_back_as_one_row(self):
        stock, ours = self.compare(
            """SELECT (SELECT count(*) FROM plain_sales WHERE day < 200),
                      (SELECT sum(cents) FROM plain_sales WHERE day > 100),
                      (SELECT avg(cents) FROM plain_sales WHERE shop > 3)"""
        )
        self.assertEqual((stock.queries[0], stock.rows_fetched), (3, 3))
        self.assertEqual((ours.queries[0], ours.rows_fetched), (1, 1))

    def test_fusion_does_not_give_up_remote_aggregation(self):
        # postgres_fdw does not send a cast to text, so one scan would fetch all rows.
        stock, ours = self.compare(
            """SELECT (SELECT count(*) FROM plain_sales WHERE day < 300),
                      (SELECT sum(cents) FROM plain_sales WHERE day > 100),
                      (SELECT avg(cents) FROM plain_sales WHERE shop > 3),
                      (SELECT count(cents::text) FROM plain_sales WHERE shop = 3)"""
        )
        self.assertLessEqual(ours.rows_fetched, stock.rows_fetched)


class Recursions(ShardTest):
    def test_a_long_walk_makes_a_handful_of_queries(self):
        rows = sorted(f"{depth + 1}|{depth}" for depth in range(1001))
        for table in self.variants("chain"):
            with self.subTest(table):
                # Stock fetches the whole table in each step, so it is given fewer.
                stock, _ = self.compare(WALK.format(start=1, table=table, steps=20))
                self.assertEqual(max(stock.queries), 20)

                ours = shards.traffic(WALK.format(start=1, table=table, steps=1000))
                self.assertEqual(ours.result, rows)
                # With remote estimates, core may choose to send each key.
                most = ENOUGH_TO_FETCH if table.startswith("estimated.") else HANDFUL
                self.assertLessEqual(max(ours.queries), most)
                self.assertLessEqual(ours.rows_fetched, CHAIN + most)

    def test_so_does_one_for_which_stock_sends_each_key(self):
        self.run_sql(BY_KEY)
        cases = [(WALK, 1, table) for table in self.variants("chain", ["estimated"])]
        cases += [
            (CLIMB, CHAIN, table)
            for table in self.variants("chain")
            if table != "unanalysed.plain_chain"  # it may be a view
        ]
        for query, start, table in cases:
            with self.subTest(table=table, start=start):
                stock, ours = self.compare(
                    query.format(start=start, table=table, steps=1000)
                )
                self.assertGreaterEqual(sum(stock.queries), 1000)
                self.assertEqual(stock.rows_fetched, 1000)
                self.assertLessEqual(max(ours.queries), ENOUGH_TO_FETCH)

    def test_a_short_walk_does_not_fetch_a_large_table(self):
        for table in self.variants("tree"):
            with self.subTest(table):
                stock, ours = self.compare(WALK.format(start=5, table=table, steps=3))
                if table.startswith("estimated"):
                    self.assertEqual(ours, stock)
                else:
                    self.assertEqual(stock.rows_fetched, 3 * TREE)
                    self.assertLessEqual(max(ours.queries), 4)

                # A table of unknown size is sounded, in case it is small.
                most = TREE // 10 if table.startswith("unanalysed") else 3 + 9 + 27
                self.assertLessEqual(ours.rows_fetched, most)

    def test_a_wide_walk_fetches_the_table_once(self):
        for table in self.variants("tree", ["analysed", "unanalysed"]):
            with self.subTest(table):
                ours = shards.traffic(WALK.format(start=1, table=table, steps=99))
                self.assertEqual(len(ours.result), TREE)
                self.assertLess(ours.rows_fetched, 1.1 * TREE)

    def test_a_small_table_of_unknown_size_costs_one_query(self):
        self.create_remote(
            "staff",
            "id int, parent int",
            "TABLE staff AS SELECT i id, i - 1 parent FROM generate_series(1, 9) i",
        )
        stock, ours = self.compare(WALK.format(start=1, table="staff", steps=99))
        self.assertEqual((stock.queries[0], ours.queries[0]), (1, 1))

    def test_the_shards_of_a_walk_are_read_at_the_same_time(self):
        for setting, schema in ("", "unanalysed"), (BY_KEY, "estimated"):
            self.run_sql(setting)
            scans = self.scans(WALK.format(start=1, table=f"{schema}.chain", steps=99))
            used = [scan["Async Capable"] for scan in scans if scan["Actual Loops"]]
            self.assertEqual(used, [True] * 2 * SHARD_COUNT)

    def test_batches_serve_each_kind_of_join(self):
        for term in (
            "SELECT n.id, depth + 1 FROM walk LEFT JOIN tree n"
            " ON n.parent = walk.id AND n.id % 3 = 0",
            "SELECT n.id, depth + 1 FROM walk JOIN tree n"
            " ON n.parent = walk.id + 1::bigint AND n.id::text NOT LIKE '%4'",
            "SELECT walk.id * 40, depth + 1 FROM walk"
            " JOIN (SELECT) s ON EXISTS (SELECT FROM tree WHERE parent = walk.id)",
            "SELECT walk.id - 1, depth + 1 FROM walk"
            " JOIN (SELECT) s ON NOT EXISTS (SELECT FROM tree WHERE id = -walk.id)",
        ):
            with self.subTest(term):
                stock, ours = self.compare(
                    "WITH RECURSIVE walk (id, depth)"
                    " AS (VALUES (5, 0), (5, 0), (NULL, 0)"
                    f" UNION ALL {term} WHERE depth < 2) SELECT * FROM walk"
                )
                self.assertLessEqual(ours.rows_fetched, stock.rows_fetched)

    def test_integer_keys_are_sent_in_the_type_of_the_column(self):
        # Cut down to 32 bits, the last key would be 6.
        for keys in "5::smallint, NULL", f"5::bigint, {-2**40}, {2**32 + 6}":
            with self.subTest(keys):
                _, ours = self.compare(
                    f"""WITH RECURSIVE walk (key, id) AS (
                        SELECT unnest(ARRAY[{keys}]), 0
                        UNION ALL
                        SELECT NULL, n.id FROM walk JOIN tree n ON n.parent = walk.key)
                    SELECT * FROM walk"""
                )
                self.assert_sent(ours, "parent = ANY ($1::integer[])")
                self.assertEqual(ours.rows_fetched, 3)

    def test_a_batch_that_is_cut_short_does_not_disturb_the_next(self):
        # The odd keys are answered while the shard of the even ones is still busy.
        self.run_sql(
            """CREATE TABLE public.spread (id int, part int) PARTITION BY LIST (part);
            SET enable_nestloop = off; SET enable_mergejoin = off;
            SET enable_hashagg = off; SET enable_sort = off;"""
        )
        for part, (shard, ids, delay) in enumerate(
            ((0, "9001, 12000", 0), (0, "2, 3000, 2", 0.1), (1, "1, 3000, 2", 0.03))
        ):
            shards.monitors[shard].run(
                f"CREATE VIEW spread{part} AS SELECT id, {part} part"
                f" FROM generate_series({ids}) id"
                f" WHERE (SELECT pg_sleep({delay}) IS NOT NULL);"
            )
            self.run_sql(
                f"CREATE FOREIGN TABLE public.spread{part} PARTITION OF spread"
                f" FOR VALUES IN ({part}) SERVER shard{shard};"
            )
        _, ours = self.compare(
            """WITH RECURSIVE walk (id) AS (
                SELECT 1 UNION ALL SELECT id + 1 FROM walk
                WHERE id < 4 AND EXISTS (SELECT FROM spread WHERE id = walk.id))
            SELECT * FROM walk"""
        )
        self.assert_sent(ours, "id = ANY")

    def test_a_view_that_stock_reads_once_is_not_asked_for_batches(self):
        self.create_remote(
            "ranked",
            "id int, parent int",
            "VIEW ranked AS"
            " SELECT rank() OVER (ORDER BY id) id, parent FROM plain_chain",
        )
        self.run_sql(
            "SET enable_mergejoin = off; SET recursive_worktable_factor = 999999;"
        )
        stock, ours = self.compare(WALK.format(start=1, table="ranked", steps=9))
        self.assertEqual((stock.queries[0], ours.queries[0]), (1, 1))


class Subqueries(ShardTest):
    def test_a_repeated_key_is_sent_once(self):
        for table in self.variants("sales"):
            with self.subTest(table):
                stock, ours = self.compare(
                    f"SELECT (SELECT sum(cents) FROM {table} WHERE shop = i % 3)"
                    " FROM (SELECT i % 3 FROM generate_series(1, 30) i OFFSET 0) s (i)"
                )
                self.assertEqual((max(stock.queries), max(ours.queries)), (30, 3))

    def test_many_keys_are_looked_up_in_one_fetch(self):
        for subquery in (
            "SELECT (SELECT parent FROM {} WHERE id = i) FROM keys",
            "SELECT EXISTS (SELECT FROM {} WHERE parent = i AND id > i) FROM keys",
            "SELECT * FROM keys,"
            " LATERAL (SELECT id FROM {} WHERE parent = i OFFSET 0) s",
            "SELECT (SELECT id FROM {} WHERE parent::text = i::text) FROM keys",
        ):
            for table in self.variants("chain", ["analysed"]):
                with self.subTest(subquery=subquery, table=table):
                    keys = "(SELECT nullif(generate_series(1, 90), 25)) keys (i)"
                    stock, ours = self.compare(
                        subquery.format(table).replace("keys", keys)
                    )
                    self.assertGreaterEqual(sum(stock.queries), 89)
                    self.assertLessEqual(2 * sum(ours.queries), sum(stock.queries))

    def test_a_few_keys_do_not_fetch_a_large_table(self):
        query = (
            "SELECT (SELECT parent FROM {} WHERE id = i) FROM generate_series(1, 40) i"
        )
        for table in self.variants("tree"):
            with self.subTest(table):
                stock, ours = self.compare(query.format(table))
                if table == "unanalysed.tree":
                    self.assertLess(ours.rows_fetched, TREE / 2)
                else:
                    self.assertEqual(ours, stock)

    def test_a_view_of_unknown_cost_is_not_computed_in_full(self):
        self.create_remote(
            "totals",
            "shop int, total bigint",
            "VIEW totals AS"
            " SELECT parent shop, sum(id) total FROM plain_tree GROUP BY 1",
        )
        query = """
            SELECT (SELECT total FROM totals WHERE shop = i)
            FROM generate_series(1, 30) i"""
        stock, ours = self.compare(query)
        self.assertEqual(ours, stock)
        self.assertIn("foreign_cost_unknown", self.refusals(query))

    def test_the_order_that_a_server_gives_is_kept(self):
        self.run_sql("SET enable_sort = off;")
        query = """
            SELECT (SELECT array_agg(id::text) FROM
                    (SELECT id FROM plain_sales WHERE shop = i ORDER BY id DESC) s)
            FROM generate_series(1, 50) i"""
        self.compare(query)
        self.assertIn("foreign_query", self.refusals(query))

    def test_keys_are_sent_one_by_one_if_fetching_all_could_show(self):
        self.run_sql(
            """SET shared_cte.debug_ignore_costs = on;
            CREATE TABLE public.locked AS SELECT 1 AS id;
            CREATE FUNCTION public.drift() RETURNS int VOLATILE LANGUAGE plpgsql
            AS 'BEGIN RETURN 0; END';"""
        )
        probes = """
            SELECT (SELECT count(day::text) FROM {})
            FROM (VALUES (1, 'a'), (2, 'b'), (3, 'c')) v (i, word) {}"""
        for source, rest, reason in (
            ("plain_sales WHERE shop = i AND day > drift()", "", "volatile"),
            (
                "plain_sales WHERE shop = i",
                ", locked FOR SHARE OF locked",
                "locks_rows",
            ),
            ("plain_sales WHERE shop = i AND note < word", "", "foreign_collation"),
            ("plain_sales WHERE shop = i AND day / i > 0", "", "condition_may_raise"),
            (
                "sales WHERE shop = i AND id = pg_backend_pid() * 0 + 1",
                "",
                "foreign_partitions",
            ),
        ):
            with self.subTest(reason):
                query = probes.format(source, rest)
                stock, ours = self.compare(query)
                self.assertEqual(ours, stock)
                self.assertIn(reason, self.refusals(query))

    def test_arms_that_differ_are_not_spooled_as_one(self):
        self.run_sql("SET shared_cte.debug_ignore_costs = on;")
        for arm in (
            "SELECT day FROM plain_sales WHERE shop = i + 1",
            "SELECT -day FROM plain_sales WHERE shop = i",
        ):
            with self.subTest(arm):
                query = f"""
                    SELECT ARRAY(SELECT day FROM plain_sales WHERE shop = i
                                 UNION ALL {arm})
                    FROM generate_series(1, 8) i"""
                self.compare(query)
                self.assertIn("foreign_query", self.refusals(query))

    def test_a_view_is_fetched_as_its_owner(self):
        self.run_sql(
            """CREATE ROLE visitor;
            CREATE VIEW public.links AS TABLE estimated.plain_chain;
            GRANT SELECT ON links TO visitor;
            SET ROLE visitor;"""
        )
        self.addCleanup(self.run_sql, "RESET ROLE;")
        for query in WALK, CLIMB:
            _, ours = self.compare(query.format(start=99, table="links", steps=60))
            self.assertLessEqual(ours.queries[0], ENOUGH_TO_FETCH)


class SameAnswer(ShardTest):
    def create_words(self, name, estimated=False):
        # The shard's order differs from that of the coordinator's default collation,
        # unless the server was built without ICU.
        [collation] = shards.monitors[0].run(
            """SELECT coalesce(to_regcollation('"und-x-icu"'), '"POSIX"');"""
        )
        self.create_remote(
            name,
            "id int, word text",
            f"TABLE {name} AS SELECT i id, chr(65 + i % 58) COLLATE {collation} word"
            " FROM generate_series(1, 5800) i",
            estimated,
        )
        self.run_sql(f"ANALYZE {name}; SET shared_cte.debug_ignore_costs = on;")

    def test_a_merge_join_does_not_trust_the_order_of_text_from_a_shard(self):
        self.create_words("terms", estimated=True)
        self.run_sql(
            """CREATE TABLE public.letters (word text PRIMARY KEY);
            INSERT INTO letters SELECT chr(65 + i) FROM generate_series(0, 57) i;
            ANALYZE letters;
            SET enable_hashjoin = off;
            SET enable_nestloop = off;
            SET enable_sort = off;"""
        )
        query = """
            WITH w AS (SELECT * FROM terms)
            SELECT id FROM w JOIN letters l ON l.word = {} WHERE id < 59
            UNION ALL SELECT id FROM w WHERE id = 1"""
        for key, sorted_here in ("w.word", False), ("w.id::text", True):
            with self.subTest(key):
                self.compare(query.format(key))
                nodes = plan_nodes(shards.session, query.format(key))
                is_inlined = all(node.get("CTE Name") != "w" for node in nodes)
                self.assertEqual(is_inlined, sorted_here)

    def test_text_is_compared_where_stock_compares_it(self):
        self.create_words("words")
        shared = "WITH w AS (SELECT * FROM words) "
        for query in (
            shared + "SELECT id FROM w WHERE word < 'a' UNION SELECT id FROM w"
            " WHERE word < 'Z'",
            shared + "SELECT min(word) FROM w UNION ALL SELECT max(word) FROM w",
            shared + "(SELECT word FROM w ORDER BY word LIMIT 1)"
            " UNION ALL (SELECT word FROM w ORDER BY word DESC LIMIT 1)",
            "WITH w AS (SELECT min(word), count(id::text) FROM words)"
            " SELECT min FROM w UNION ALL SELECT min FROM w",
            "SELECT (SELECT count(id::text) FROM words WHERE word < 'a'),"
            " (SELECT count(id::text) FROM words WHERE id > 9)",
            "SELECT (SELECT id FROM words WHERE id = i AND word < chr(90 + i % 2))"
            " FROM generate_series(1, 58) i",
        ):
            with self.subTest(query):
                self.compare(query)

        for column in "count(id ORDER BY word)", "rank() OVER (ORDER BY word)":
            with self.subTest(column):
                query = f"""{shared} SELECT {column} FROM w WHERE id < 59
                            UNION ALL SELECT id FROM w WHERE id = 1"""
                self.compare(query)
                self.assertIn("foreign_collation", self.refusals(query))

        _, ours = self.compare(
            shared + "SELECT id FROM w WHERE word = 'a' UNION SELECT id FROM w"
            " WHERE word LIKE 'Z%'"
        )
        self.assertEqual(ours.rows_fetched, 200)

    def test_keys_of_each_type_match_as_they_do_on_stock(self):
        self.run_sql("SET shared_cte.debug_ignore_costs = on;")
        for number, (kind, key, is_sent) in enumerate(
            (
                ("text", """'{"a\\, ' || i || '}'""", True),
                ("varchar(9)", "CASE i WHEN 2 THEN 'NULL' ELSE i::text END", True),
                ("char(9)", "i", True),
                ('text COLLATE "C"', "i", False),
                ("numeric", "round(i, j % 3)", True),
                ("float8", "CASE i WHEN 2 THEN 'NaN' ELSE i / 7.0::float8 END", True),
                ("uuid", "md5(i::text)", True),
                ("bytea", "int4send(i)", True),
                (
                    "interval",
                    "i * interval '1 day' + j % 2 * interval '1 day -24h'",
                    True,
                ),
                ("int[]", "ARRAY[i]", False),
            )
        ):
            with self.subTest(kind):
                # Each link is there twice, and some keys are NULL.
                name, cast = f"links{number}", kind.partition(" ")[0]
                value = (
                    f"(SELECT ({key})::{cast} FROM (SELECT $) s (i) WHERE i % 9 > 0)"
                )
                self.create_remote(
                    name,
                    f"id {kind}, parent {kind}",
                    f"TABLE {name} AS SELECT {value.replace('$', 'j / 2 + 1')} id,"
                    f" {value.replace('$', 'j / 2')} parent"
                    " FROM generate_series(2, 201) j",
                )
                self.run_sql(f"ANALYZE {name};")
                start = f"(SELECT parent FROM {name} LIMIT 1)"
                _, ours = self.compare(WALK.format(start=start, table=name, steps=9))
                self.assertEqual(any("ANY" in q for q in ours.remote_sql), is_sent)
                self.compare(
                    f"SELECT id, ARRAY(SELECT n.id::text FROM {name} n"
                    f" WHERE n.parent = o.id) FROM {name} o"
                )

    def test_row_security_applies_to_batches_and_spools(self):
        self.run_sql(
            """CREATE ROLE tenant;
            GRANT USAGE ON SCHEMA analysed TO tenant;
            GRANT SELECT ON tree, chain TO tenant;
            CREATE POLICY part ON tree USING (id <> 6 AND id::text <> '14');
            CREATE POLICY part ON chain USING (id > 70 AND id::text <> '80');
            ALTER TABLE tree ENABLE ROW LEVEL SECURITY;
            ALTER TABLE chain ENABLE ROW LEVEL SECURITY;"""
            + "".join(
                f"CREATE USER MAPPING FOR tenant SERVER shard{number}"
                " OPTIONS (user 'postgres', password_required 'false');"
                for number in range(SHARD_COUNT)
            )
            + "SET ROLE tenant;"
        )
        self.addCleanup(self.run_sql, "RESET ROLE;")
        _, ours = self.compare(WALK.format(start=2, table="tree", steps=3))
        self.assert_sent(ours, "parent = ANY")
        stock, ours = self.compare(
            "SELECT (SELECT id FROM chain WHERE parent = i)"
            " FROM generate_series(1, 99) i"
        )
        self.assertLess(sum(ours.queries), sum(stock.queries))

    def test_a_row_that_was_updated_meanwhile_is_looked_up_again(self):
        self.run_sql(
            """CREATE TABLE public.marks AS
            SELECT i id, i AS key, 0 parent FROM generate_series(1, 50) i;"""
        )
        rival = self.connect(shards.coordinator)
        rival.run("BEGIN; UPDATE marks SET key = 900 WHERE id = 40;")
        update = """
            UPDATE marks SET parent = (SELECT parent FROM plain_chain WHERE id = key)
            RETURNING id, parent"""
        self.assertIn("caching", applied(shards.session, update))
        shards.session.submit(f"{update};")
        wait_until(lambda: rival.run("SELECT 1 FROM pg_locks WHERE NOT granted;"))
        rival.run("COMMIT;")
        self.assertEqual(
            shards.session.receive().rows,
            [f"{i}|{899 if i == 40 else i - 1}" for i in range(1, 51)],
        )

    def test_a_generic_plan_gets_all_its_rows_each_time(self):
        self.run_sql("SET plan_cache_mode = force_generic_plan;")
        for query, table in (WALK, "chain"), (CLIMB, "estimated.plain_chain"):
            with self.subTest(table):
                walk = query.format(start="$1", table=table, steps=60)
                stock, ours = self.compare(
                    f"PREPARE q (int) AS {walk};"
                    " EXECUTE q (99); EXECUTE q (77); DEALLOCATE q"
                )
                self.assertLess(sum(ours.queries), sum(stock.queries))

    def test_a_cursor_sees_the_changes_between_its_fetches(self):
        self.run_sql("SET shared_cte.debug_ignore_costs = on;")
        change = "UPDATE plain_chain SET parent = 5 WHERE id = 80"
        for query in (
            CLIMB.format(start=99, table="plain_chain", steps=30),
            WALK.format(start=60, table="plain_chain", steps=30),
            "WITH c AS (TABLE plain_chain) SELECT * FROM c WHERE id < 9"
            " UNION ALL SELECT * FROM c WHERE id = 80",
        ):
            for script in (
                f"DECLARE c CURSOR FOR {query}; FETCH 3 FROM c; {change};"
                " FETCH ALL FROM c",
                f"""CREATE FUNCTION pg_temp.loop() RETURNS SETOF text
                LANGUAGE plpgsql AS $$ DECLARE r record; BEGIN
                    FOR r IN {query} LOOP {change}; RETURN NEXT r::text; END LOOP;
                END $$; SELECT pg_temp.loop()""",
            ):
                with self.subTest(script):
                    stock, ours = self.compare(f"BEGIN; {script}; ROLLBACK")
                    self.assertEqual(ours, stock)

    def test_a_limit_that_a_shard_applies_is_kept(self):
        self.run_sql("SET shared_cte.debug_ignore_costs = on;")
        for table in self.variants("sales", ["analysed", "estimated"])[1::2]:
            for clause in "LIMIT 2", "LIMIT i", "LIMIT 5 OFFSET 57":
                with self.subTest(table=table, clause=clause):
                    query = (
                        f"SELECT ARRAY(SELECT id FROM {table} WHERE shop = i {clause})"
                        " FROM generate_series(1, 5) i"
                    )
                    stock, _ = self.compare(query)
                    if "LIMIT" in stock.remote_sql.pop():
                        self.assertIn("foreign_query", self.refusals(query))
        last_rows = "(SELECT * FROM plain_chain ORDER BY id DESC LIMIT 500)"
        _, ours = self.compare(WALK.format(start=1, table=last_rows, steps=3))
        self.assert_sent(ours, "LIMIT")

    def test_a_shard_locks_the_rows_that_it_does_for_stock(self):
        self.run_sql("SET shared_cte.debug_ignore_costs = on;")
        walk = WALK.format(start=1, table="chain", steps=2)
        for query in (
            WALK.format(start=1, table="(TABLE plain_chain FOR UPDATE)", steps=3),
            f"SELECT c.id FROM ({walk}) w JOIN plain_chain c ON c.parent = w.id"
            " ORDER BY depth FOR SHARE OF c",
        ):
            with self.subTest(query):
                stock, ours = self.compare(query)
                self.assertIn("locks_rows", self.refusals(query))
                self.assertEqual(
                    *({q for q in t.remote_sql if "plain" in q} for t in (stock, ours))
                )

    def test_a_statement_sees_its_changes_to_a_foreign_table(self):
        self.create_remote(
            "ledger",
            "id int, parent int",
            "TABLE ledger AS SELECT i id, i - 1 parent FROM generate_series(1, 300) i",
        )
        self.run_sql(
            """ANALYZE ledger;
            CREATE TABLE public.relay (id int, parent int);
            CREATE FUNCTION public.forward() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN INSERT INTO ledger SELECT NEW.*; RETURN NEW; END';
            CREATE TRIGGER forward BEFORE INSERT ON relay
            FOR EACH ROW EXECUTE FUNCTION forward();
            ALTER FOREIGN TABLE ledger OPTIONS (batch_size '1');
            SET shared_cte.debug_ignore_costs = on;"""
        )
        walk = WALK.format(start=280, table="ledger", steps=30)
        count = "(SELECT count(*) FROM ledger WHERE id > 0)"
        for target, rows in itertools.product(
            ("ledger", "relay"),
            (
                f"SELECT id + 21, id + 20 FROM ({walk}) w",
                "SELECT i + 1, (SELECT id FROM ledger WHERE id = i)"
                " FROM generate_series(300, 320) i",
                f"SELECT 1, {count} UNION ALL SELECT 2, {count}",
                "WITH l AS (SELECT * FROM ledger) SELECT 1, count(*) FROM l"
                " UNION ALL SELECT 2, count(*) FROM l",
            ),
        ):
            with self.subTest(target=target, rows=rows):
                self.compare(
                    f"BEGIN; INSERT INTO {target} {rows} RETURNING *; ROLLBACK"
                )

    def test_a_statement_that_may_change_a_foreign_table_is_not_rewritten(self):
        query = f"""
            SELECT *, set_config('application_name', '', true)
            FROM ({TWO_SHOPS.format(sales="sales")}) s"""
        stock, ours = self.compare(query)
        self.assertEqual(ours, stock)
        self.assertIn("foreign_may_change", self.refusals(query))

    def test_writing_a_plain_local_table_changes_no_foreign_one(self):
        walk = WALK.format(start=1, table="chain", steps=20)
        self.run_sql("CREATE TABLE public.reached (id int, depth int);")
        stock, ours = self.compare(f"INSERT INTO reached {walk} RETURNING *")
        self.assertEqual((max(stock.queries), max(ours.queries)), (20, 1))

    def test_a_row_of_a_view_that_stock_never_asks_for_may_fail(self):
        self.create_remote(
            "fragile",
            "id int, parent int",
            "VIEW fragile AS"
            " SELECT id, parent + 0 / (id - 1500) parent FROM plain_chain",
            estimated=True,
        )
        query = CLIMB.format(start=100, table="fragile", steps=50)
        stock, ours = self.compare(query)
        self.assertEqual(ours.queries[0], stock.queries[0] + 1)
        lookups = [n.get("Remote Lookups") for n in plan_nodes(shards.session, query)]
        self.assertIn(50, lookups)

        # The failed fetch did some work, so only a plan that has not run hides it.
        for options, is_shown in ("COSTS", False), ("VERBOSE", True), ("ANALYZE", True):
            plan = "\n".join(shards.session.run(f"EXPLAIN ({options}) {query};"))
            self.assertEqual("(SharedCteLookup)" in plan, is_shown, plan)

    def test_a_cursor_outlives_a_savepoint(self):
        self.run_sql(
            "SET enable_mergejoin = off; SET recursive_worktable_factor = 999999;"
        )
        query = WALK.format(start=2, table="plain_tree", steps=50)
        self.assertIn("'Batch'", str(self.plan(query)))
        self.compare(
            f"BEGIN; DECLARE c CURSOR FOR {query}; FETCH 3 FROM c;"
            " SAVEPOINT s; TABLE plain_chain LIMIT 1; FETCH 20 FROM c; ROLLBACK TO s;"
            " FETCH ALL FROM c; COMMIT"
        )

    def test_each_mention_of_a_view_is_read(self):
        self.create_remote(
            "dice",
            "roll bigint",
            "VIEW dice AS SELECT (random() * 1e12)::bigint roll FROM plain_chain",
        )
        self.run_sql("SET shared_cte.debug_ignore_costs = on;")
        query = "SELECT (SELECT max(roll) FROM dice) = (SELECT max(roll) FROM dice)"
        self.assertEqual(self.compare(query)[1].result, ["f"])

        self.run_sql(
            """CREATE TABLE public.games (roll bigint) PARTITION BY LIST (roll);
            ALTER TABLE games ATTACH PARTITION dice DEFAULT;
            ANALYZE dice;"""
        )
        self.assertEqual(self.compare(query)[1].result, ["f"])

    def test_a_program_runs_as_often_as_on_stock(self):
        runs = shards.coordinator.home / "runs"
        self.run_sql(
            f"""CREATE EXTENSION file_fdw SCHEMA public;
            CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
            CREATE TABLE public.counter (id int, parent int) PARTITION BY LIST (parent);
            CREATE FOREIGN TABLE public.counting PARTITION OF counter DEFAULT
            SERVER files OPTIONS (format 'csv', program
                     'echo >> {runs}; n=$(wc -l < {runs}); echo $((n + 1)),$n');
            SET shared_cte.debug_ignore_costs = on;"""
        )
        for table, query in itertools.product(
            ("counter", "counting"),
            (
                WALK.format(start=1, table="{0}", steps=5),
                "SELECT (SELECT count(*) FROM {0}), (SELECT count(*) FROM {0})",
                "SELECT (SELECT id FROM {0} WHERE parent = i)"
                " FROM generate_series(1, 5) i",
                "SELECT (SELECT id + i FROM {0}) FROM (VALUES (1), (1), (1)) v (i)",
                "WITH c AS (TABLE {0}) SELECT * FROM c a, c b",
            ),
        ):
            with self.subTest(table=table, query=query):
                self.compare(
                    f"COPY (SELECT WHERE false) TO '{runs}'; {query.format(table)};"
                    f" SELECT length(pg_read_file('{runs}'))"
                )


class ColumnPrivileges(ShardTest):
    """The remote role may read every column but the last."""

    PRUNED = (
        "SELECT a.id FROM s a JOIN s b ON b.id = a.boss",
        "SELECT id FROM s WHERE id = 1 UNION ALL SELECT boss FROM s WHERE id = 2",
        "SELECT max(id) FROM s UNION ALL SELECT count(boss) FROM s",
    )

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        shards.monitors[0].run(
            """CREATE TABLE "Crew" AS SELECT i id, i / 2 boss, i "Pay"
            FROM generate_series(1, 20000) i;
            CREATE INDEX ON "Crew" (id);
            CREATE ROLE clerk LOGIN;
            GRANT SELECT (id, boss) ON "Crew" TO clerk;"""
        )
        shards.session.run(
            """CREATE FOREIGN TABLE public.crew
            (id int, boss int, salary int OPTIONS (column_name 'Pay'))
            SERVER shard0 OPTIONS (table_name 'Crew');
            ANALYZE public.crew;
            CREATE VIEW public.payroll AS TABLE public.crew;
            CREATE ROLE clerk;
            GRANT SELECT ON public.crew, public.payroll TO clerk;
            CREATE USER MAPPING FOR clerk SERVER shard0
            OPTIONS (user 'clerk', password_required 'false');
            CREATE FUNCTION public.sqlstate_of(query text) RETURNS text
            LANGUAGE plpgsql AS $$ BEGIN EXECUTE query; RETURN '00000';
            EXCEPTION WHEN OTHERS THEN RETURN SQLSTATE; END $$;"""
        )

    def assert_outcome_for_clerk(self, query, sqlstate):
        self.addCleanup(self.run_sql, "RESET ROLE;")
        for enabled in "off", "on":
            outcome = self.run_sql(
                f"SET shared_cte.enabled = {enabled}; SET ROLE clerk;"
                f" SELECT sqlstate_of($${query}$$); RESET ROLE;"
            )
            self.assertEqual(outcome, [sqlstate], f"with shared_cte {enabled}")

    def test_a_pruned_column_is_checked_but_not_fetched(self):
        for readers in self.PRUNED:
            with self.subTest(readers):
                query = f"WITH s AS (TABLE crew) {readers}"
                _, ours = self.compare(query)
                for sql in ours.remote_sql:
                    self.assertNotIn("Pay", sql.partition("NOT EXISTS")[0])
                self.assert_outcome_for_clerk(query, "42501")

    def test_so_it_is_if_pruning_makes_two_queries_alike(self):
        query = f"""
            WITH s AS (TABLE crew), t AS MATERIALIZED (SELECT id, boss FROM crew)
            {self.PRUNED[0]} UNION ALL SELECT id + boss FROM t"""
        self.assertIn("pruning", applied(shards.session, query))
        self.assert_outcome_for_clerk(query, "42501")

    def test_a_column_that_stock_prunes_is_not_checked(self):
        for readers in self.PRUNED:
            with self.subTest(readers):
                query = f"""
                    WITH t AS (TABLE crew), s AS (SELECT id, boss FROM t) {readers}"""
                self.assert_outcome_for_clerk(query, "00000")

    def test_a_column_of_a_view_is_checked_as_its_owner(self):
        query = f"""
            WITH s AS (SELECT id, boss FROM crew), p AS (TABLE payroll)
            {self.PRUNED[1]} UNION ALL SELECT a.id FROM p a JOIN p b USING (id)"""
        _, ours = self.compare(query)
        self.assert_sent(ours, "NOT EXISTS")
        self.assert_outcome_for_clerk(query, "00000")


class Encodings(ShardTest):
    """Databases of the first shard that are not in the coordinator's UTF8."""

    @classmethod
    def setUpClass(cls):
        server = shards.servers[0]
        for name, encoding in ("latin", "LATIN2"), ("raw", "SQL_ASCII"):
            server.run(
                f"CREATE DATABASE {name} ENCODING '{encoding}' TEMPLATE template0;"
            )
            with server.session(name) as session:
                session.run(
                    """SET client_encoding = UTF8;
                    CREATE TABLE towns AS
                    SELECT i id, 'n' || i AS name, 'n' || i / 2 parent
                    FROM generate_series(2, 20000) i
                    UNION ALL VALUES (-1, 'Łó', 'ż'), (-2, 'ż', 'n3'), (-3, 'ó', 'Łó');
                    CREATE INDEX ON towns (name);
                    ANALYZE towns;"""
                )
            shards.session.run(
                f"""CREATE SERVER {name} FOREIGN DATA WRAPPER postgres_fdw
                OPTIONS (host '{server.home}', port '5432', dbname '{name}');
                CREATE USER MAPPING FOR postgres SERVER {name};
                CREATE FOREIGN TABLE public.{name} (id int, name text, parent text)
                SERVER {name} OPTIONS (table_name 'towns');
                CREATE FOREIGN TABLE public.{name}_c (id int, name text COLLATE "C")
                SERVER {name} OPTIONS (table_name 'towns');
                ANALYZE public.{name}, public.{name}_c;"""
            )

    def setUp(self):
        super().setUp()
        self.run_sql("SET shared_cte.debug_ignore_costs = on;")

    def two_readers(self, table, condition):
        return f"""
            WITH t AS (SELECT * FROM {table})
            SELECT id FROM t WHERE {condition}
            UNION ALL SELECT id FROM t WHERE id = 2"""

    def test_functions_of_bytes_and_time_zones_stay_here(self):
        self.run_sql(
            """CREATE FUNCTION public.size_of(text) RETURNS int
            RETURN octet_length($1);"""
        )
        for table, condition in (
            ("latin", "md5(name) = 'x' OR md5(name) = (SELECT md5('ż'))"),
            ("latin", "octet_length(name) = 4"),
            ("latin", "size_of(name) = 4"),
            ("latin", "chr(380 + id * 0) = name"),
            ("latin_c", "name > 'Łó'"),
            ("latin", "to_timestamp(id) AT TIME ZONE 'IST' = '1970-01-01 02:00:03'"),
            ("raw", "length(name) = 1"),
            ("raw", "name LIKE '_'"),
        ):
            with self.subTest(condition):
                query = self.two_readers(table, condition)
                stock, ours = self.compare(query)
                self.assertEqual(ours.rows_fetched, stock.rows_fetched)
                self.assertIn("foreign_collation", self.refusals(query))

    def test_a_value_that_the_encoding_lacks_is_not_sent(self):
        self.run_sql(
            """CREATE TABLE public.asked AS VALUES ('Ω'), ('n7');
            ANALYZE asked;
            SET test.note = 'Ω';"""
        )
        for condition in (
            "name = 'Ω'",
            "name IN ('n7', 'Ω')",
            "name = current_setting('test.note')",
            "name IN (TABLE asked)",
            "name = (SELECT column1 FROM asked WHERE column1 <> 'n7' LIMIT 1)",
        ):
            with self.subTest(condition):
                self.compare(self.two_readers("latin", condition))
        query = self.two_readers("latin", "name = 'Ω'")
        self.assertIn("foreign_encoding", self.refusals(query))
        self.compare(
            """WITH t AS (SELECT * FROM latin)
            SELECT (SELECT id FROM t WHERE name = column1) FROM asked
            UNION ALL SELECT id FROM t WHERE id = 2"""
        )

    def test_a_generic_plan_sends_a_parameter_if_it_is_in_ascii(self):
        self.run_sql("SET plan_cache_mode = force_generic_plan;")
        query = self.two_readers("latin", "name = $1")
        for value, is_sent in ("n7", True), ("Ω", False), ("ż", False):
            with self.subTest(value):
                _, ours = self.compare(
                    f"PREPARE q (text) AS {query}; EXECUTE q ('{value}'); DEALLOCATE q"
                )
                self.assertEqual(ours.rows_fetched == 2, is_sent)

    def test_a_value_that_stock_sends_is_no_obstacle(self):
        source = "latin WHERE parent <> 'ż'"
        _, ours = self.compare(self.two_readers(source, "id = 3"))
        self.assertEqual(ours.rows_fetched, 2)

    def test_no_text_is_fetched_that_stock_does_not_reach(self):
        shards.servers[0].run(
            """CREATE TABLE legacy AS
            SELECT i id, i % 10 kind, i / 2 parent, 'ok' AS name
            FROM generate_series(1, 5000) i;""",
            "raw",
        )
        self.run_sql(
            """CREATE FOREIGN TABLE public.legacy
            (id int, kind int, parent int, name text) SERVER raw;
            ANALYZE legacy;"""
        )
        shards.servers[0].run(
            """DELETE FROM legacy WHERE id >= 900;
            INSERT INTO legacy VALUES (900, 0, 450, chr(233));""",
            "raw",
        )
        readers = """
            WITH t AS (TABLE legacy) SELECT {0} FROM t WHERE kind = 0
            UNION ALL SELECT {0} FROM t WHERE id = 1 LIMIT 1"""
        self.compare(readers.format("name"))
        self.assertIn("foreign_conversion", self.refusals(readers.format("name")))
        self.assertTrue(applied(shards.session, readers.format("id")) - {"sharing"})

        # SELECT INTO stops after a row, and no LIMIT says so.
        self.run_sql(
            f"""CREATE FUNCTION public.first_name() RETURNS text LANGUAGE plpgsql AS $$
            DECLARE result text;
            BEGIN {readers.format("name").replace("LIMIT 1", "INTO result")};
            RETURN result; END $$;"""
        )
        self.compare("SELECT first_name()")

        # One scan for both would fetch the names of the second kind.
        self.compare(
            """SELECT (SELECT count(coalesce(name, '')) FROM legacy WHERE kind = 1),
                      (SELECT count(id::text) FROM legacy WHERE kind = 0)"""
        )
        self.compare(
            "SELECT (SELECT name FROM legacy WHERE id = i) FROM generate_series(1, 9) i"
        )

    def test_a_batch_is_sent_unless_the_encoding_lacks_a_key(self):
        for roots, is_sent in ("('ż')", True), ("('ż'), ('Ω')", False):
            with self.subTest(roots):
                query = f"""
                    WITH RECURSIVE walk (name) AS (
                        VALUES {roots} UNION ALL
                        SELECT t.name FROM walk JOIN latin t ON t.parent = walk.name)
                    SELECT * FROM walk"""
                _, ours = self.compare(query)
                self.assertIn("'Batch'", str(self.plan(query)))
                self.assertEqual(ours.rows_fetched == 2, is_sent)


class FailingFetches(ShardTest):
    """Queries that stock does not make fail, or meet the failures of those it does."""

    def setUp(self):
        super().setUp()
        self.run_sql("SET shared_cte.debug_ignore_costs = on;")

    def assert_fetch_failed(self, query):
        self.compare(query)
        nodes = plan_nodes(shards.session, query)
        self.assertEqual({n.get("Local Lookups") for n in nodes}, {None, 0})
        self.assertTrue(any(n.get("Producer Executions") for n in nodes))

    def test_a_row_that_stock_never_asks_for_may_be_unreadable(self):
        for monitor in shards.monitors:
            monitor.run("CREATE TABLE tags (id int, key int, tag text);")
        shards.declare_table("analysed", "tags", "id int, key int, tag varchar(2)")
        self.run_sql(
            """INSERT INTO tags SELECT i, i, 'ok' FROM generate_series(1, 900) i;
            ANALYZE tags;"""
        )
        shards.monitors[1].run("UPDATE tags SET tag = 'too long' WHERE key > 800;")
        query = "SELECT (SELECT tag FROM tags WHERE key = i) FROM generate_series({}) i"
        self.assert_fetch_failed(query.format("1, 40"))
        reply = shards.session.send(query.format("780, 820") + ";")
        self.assertEqual(reply.error[:5], "22001")

    def test_or_fail_a_condition(self):
        self.assert_fetch_failed(
            "SELECT (SELECT id FROM chain WHERE parent = i AND 9 / (id - 900) < 1)"
            " FROM generate_series(1, 40) i"
        )

    def test_a_shard_may_time_out(self):
        self.create_remote(
            "sluggish",
            "id int, parent int",
            "VIEW sluggish AS SELECT id, parent + CASE WHEN id = 900"
            " THEN length(snooze()) ELSE 0 END parent FROM plain_chain",
            estimated=True,
        )
        self.run_sql(
            "ALTER SERVER shard0 OPTIONS (options '-c statement_timeout=500');"
        )
        self.addCleanup(self.run_sql, "ALTER SERVER shard0 OPTIONS (DROP options);")
        self.assert_fetch_failed(CLIMB.format(start=50, table="sluggish", steps=40))

        # Our own timeout is another matter.
        self.run_sql("SET statement_timeout = 200;")
        reply = shards.session.send(
            CLIMB.format(start=50, table="sluggish", steps=40) + ";"
        )
        self.run_sql("RESET statement_timeout;")
        self.assertRegex(reply.error, "57014: .* statement timeout")

    def test_the_error_of_another_scan_is_not_taken_for_that_of_the_fetch(self):
        # The first fetch begins while the second partition waits for its server.
        shards.monitors[1].run(
            "CREATE TABLE early AS SELECT generate_series(1, 9) id, 'ok' tag;"
        )
        shards.monitors[0].run(
            """CREATE VIEW late AS SELECT 100 id, 'too long' tag FROM pg_sleep(0.3);
            CREATE VIEW parents AS TABLE plain_chain;"""
        )
        self.run_sql(
            """CREATE TABLE public.mixed (id int, tag varchar(2))
            PARTITION BY RANGE (id);
            CREATE FOREIGN TABLE public.early PARTITION OF mixed
            FOR VALUES FROM (0) TO (100) SERVER shard1;
            CREATE FOREIGN TABLE public.late PARTITION OF mixed DEFAULT SERVER shard0;
            CREATE TABLE public.routed (id int, parent int) PARTITION BY RANGE (id);
            CREATE FOREIGN TABLE public.routed1 PARTITION OF routed
            FOR VALUES FROM (0) TO (100) SERVER shard2 OPTIONS (table_name 'chain');
            CREATE FOREIGN TABLE public.routed2 PARTITION OF routed DEFAULT
            SERVER shard0 OPTIONS (table_name 'parents');"""
        )
        query = "SELECT tag, (SELECT parent FROM routed WHERE id = m.id) FROM mixed m"
        self.assertIn("SharedCteRemoteLookup", str(self.plan(query)))
        for enabled in "off", "on":
            self.run_sql(f"SET shared_cte.enabled = {enabled};")
            self.assertEqual(shards.session.send(f"{query};").error[:5], "22001")

    def test_nor_is_that_of_an_initplan(self):
        # Run on after its error, the subquery would return its second row.
        value = "SELECT (1 / (2 - n))::text FROM generate_series(2, 3) n LIMIT 1"
        query = f"""
            WITH RECURSIVE walk (id) AS (
                SELECT 5 UNION ALL
                SELECT n.id FROM walk JOIN plain_tree n ON n.parent = walk.id
                WHERE n.id::text <> ({value}))
            SELECT * FROM walk"""
        self.assertIn("'Batch'", str(self.plan(query)))
        for enabled in "off", "on":
            self.run_sql(f"SET shared_cte.enabled = {enabled};")
            self.assertEqual(shards.session.send(f"{query};").error[:5], "22012")

    def test_a_spool_may_run_out_of_disk(self):
        self.run_sql("SET work_mem = '64kB'; SET temp_file_limit = 0;")
        self.run_sql("RESET shared_cte.debug_ignore_costs;")
        self.assert_fetch_failed(
            "SELECT (SELECT note FROM plain_sales WHERE id = i)"
            " FROM generate_series(1, 180) i"
        )


class Export(ShardTest):
    def test_an_exported_plan_asks_the_shards_for_the_same(self):
        for query, columns in (
            (TWO_SHOPS.format(sales="sales"), "a int, b int, c int"),
            (WALK.format(start=5, table="tree", steps=3), "a int, b int"),
            (CLIMB.format(start=99, table="chain", steps=50), "a int, b int"),
        ):
            with self.subTest(query):
                _, ours = self.compare(query)
                replayed = shards.traffic(
                    f"SELECT * FROM shared_cte_execute(shared_cte_export($${query}$$))"
                    f" AS ({columns})"
                )
                self.assertEqual(replayed, ours)

    def test_each_task_of_a_split_plan_reads_one_shard(self):
        query = "SELECT id FROM sales WHERE shop = 1"
        stock = shards.traffic(query, enabled=False)
        tasks = shards.traffic(
            f"SELECT id FROM shared_cte_split(shared_cte_export('{query}'), 3),"
            " shared_cte_execute(stage, part) AS (id int)"
        )
        self.assertEqual((tasks.result, tasks.queries), (stock.result, ONCE_EACH))

    def test_tasks_do_not_each_repeat_a_foreign_scan(self):
        reasons = self.run_sql(
            """SELECT reason FROM shared_cte_split(shared_cte_export(
                'SELECT * FROM sales JOIN plain_chain USING (id)'), 3);"""
        )
        self.assertEqual(len(reasons), 1)
        self.assertIn("every task would run a foreign scan", reasons[0])


class DeadShard(ShardTest):
    """The last shard crashes while the coordinator waits for the rest of its rows."""

    @classmethod
    def setUpClass(cls):
        # A scan of the whole table stops at a lock, after some rows.
        for number, monitor in enumerate(shards.monitors):
            gate = "id <= 1500 OR pg_advisory_xact_lock_shared(1) IS NOT NULL"
            monitor.run(
                "CREATE VIEW gated AS SELECT * FROM chain"
                f" WHERE {gate if number == SHARD_COUNT - 1 else 'true'};"
            )
        shards.declare_table("unanalysed", "gated", "id int, parent int")

    def outcome_of(self, script):
        """Returns the reply, and leaves the shard running again."""
        server, monitor = shards.servers[-1], shards.monitors[-1]
        monitor.run("SELECT pg_advisory_lock(1);")
        shards.session.submit(script)
        wait_until(lambda: monitor.run("SELECT 1 FROM pg_locks WHERE NOT granted;"))
        server.stop("immediate")
        reply = shards.session.receive()

        server.start()
        self.addCleanup(shards.connect)
        self.addCleanup(shards.disconnect)
        return reply

    SHARED = """
        WITH g AS (SELECT * FROM unanalysed.gated)
        SELECT count(*) FROM g UNION ALL SELECT count(*) FROM g a JOIN g b USING (id)"""

    def test_a_producer_fails(self):
        reply = self.outcome_of(f"{self.SHARED};")
        self.assertEqual((reply.rows, reply.error[:5]), ([], "08006"))

    def test_a_recursion_fails(self):
        walk = WALK.format(start=1, table="unanalysed.gated", steps=99)
        reply = self.outcome_of(f"{walk};")
        self.assertEqual((reply.rows, reply.error[:5]), ([], "08006"))

    def test_a_fetch_that_may_fail_is_not_excused(self):
        self.run_sql(
            "CREATE FOREIGN TABLE public.gated (id int, parent int)"
            f" SERVER shard{SHARD_COUNT - 1} OPTIONS (use_remote_estimate 'true');"
        )
        reply = self.outcome_of(
            "SELECT (SELECT parent FROM public.gated WHERE id = i)"
            " FROM generate_series(1, 99) i;"
        )
        self.assertEqual((reply.rows, reply.error[:5]), ([], "08006"))

    def test_a_cursor_stays_failed_after_a_savepoint(self):
        reply = self.outcome_of(
            f"""BEGIN; DECLARE c CURSOR FOR {self.SHARED};
            SAVEPOINT s; FETCH c; ROLLBACK TO s;
            FETCH ALL FROM c;
            \\echo :SQLSTATE"""
        )
        self.assertEqual((reply.rows, reply.error[:5]), (["55000"], "08006"))

    def test_a_cursor_stays_failed_after_a_handler(self):
        reply = self.outcome_of(
            f"""DO $$ DECLARE c CURSOR FOR {self.SHARED}; n bigint;
            BEGIN
                OPEN c;
                BEGIN FETCH c INTO n; EXCEPTION WHEN connection_failure THEN END;
                FETCH c INTO n;
            END $$;"""
        )
        self.assertEqual(reply.error[:5], "55000")
