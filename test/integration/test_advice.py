"""The manual's query for shared_cte_advice, over a real pg_stat_statements."""

from concurrent.futures import ThreadPoolExecutor

from test.integration.cluster import ClusterTest, wait_until
from test.integration.test_manual import BLOCK, section

SCHEMA = """
    CREATE EXTENSION shared_cte;
    CREATE EXTENSION pg_stat_statements;
    CREATE TABLE sales AS
        SELECT n AS id, n % 200 AS shop, date '2024-01-01' + n % 90 AS day
        FROM generate_series(1, 3000) n;
    ANALYZE sales;
    CREATE ROLE clerk;
    CREATE DATABASE elsewhere;
"""

# Each of these has a constant that is hard to do without.
GAINING = [
    """WITH dated AS (SELECT id, shop, 'é' FROM sales
                      WHERE day > date '2024-01-01' + interval '1' day)
       SELECT sum((SELECT max(id) FROM dated b WHERE b.shop = a.shop)) FROM dated a""",
    """WITH RECURSIVE walk (id, depth) AS (
           SELECT 1, 0 UNION ALL
           SELECT s.id, depth + 1 FROM walk JOIN sales s ON s.id / 2 = walk.id)
       SELECT count(*) FROM walk""",
    """WITH monthly AS (
           SELECT shop, extract(month FROM day) AS month,
                  sum(CASE WHEN id IN (1, 2, 3) THEN 1 ELSE 0 END) AS n
           FROM sales GROUP BY shop, extract(month FROM day))
       SELECT (SELECT max(n) FROM monthly b WHERE b.shop = a.shop) FROM monthly a
       ORDER BY 1 LIMIT 5 + 5""",
    """CREATE TABLE best AS WITH kept AS (SELECT id, shop FROM sales WHERE id > 2 * 3)
       SELECT (SELECT min(id) FROM kept b WHERE b.shop = a.shop) FROM kept a""",
]

WORKLOAD = f"""
    SET shared_cte.enabled = off;
    SET pg_stat_statements.track_utility = on;
    {";".join(GAINING)};
    SELECT count(*) FROM sales WHERE shop = 7;
    CREATE TEMP TABLE gone (x int);
    SELECT x FROM gone;
    GRANT SELECT (id) ON sales TO clerk;
    SET ROLE clerk;
    SELECT min(id) FROM sales;
    RESET ROLE;
    REVOKE ALL ON sales FROM clerk;
"""

SLOW = """
    CREATE FUNCTION slow() RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$ BEGIN
        PERFORM pg_sleep(current_setting('test.seconds')::int);
        RETURN 1;
    END $$;
    SET test.seconds = 0;
    SELECT slow();
    SET test.seconds = 600;
"""


def survey():
    ((_, script),) = BLOCK.findall(section("rollout.md", "### From past statements"))
    return script


class Survey(ClusterTest):
    @classmethod
    def setUpClass(cls):
        cls.cluster = cls.start_cluster(
            {"shared_preload_libraries": "pg_stat_statements, shared_cte"}
        )
        cls.cluster.run(SCHEMA)

    def setUp(self):
        self.session = self.connect(self.cluster)
        self.session.run("SELECT pg_stat_statements_reset();")

    def outcomes(self):
        """Each row's milliseconds, the start of its text, and its outcome."""
        rows = self.session.run(
            "SELECT total_ms, translate(query, E'\\n|', '  '), outcome"
            f" FROM ({survey().rstrip().rstrip(';')}) s;"
        )
        return [row.split("|") for row in rows]

    def test_lists_what_would_change_and_then_what_cannot_be_planned(self):
        self.cluster.run(WORKLOAD)
        self.cluster.run("SELECT 42 AS far;", "elsewhere")
        rows = self.outcomes()

        changing, rest = rows[: len(GAINING)], rows[len(GAINING) :]
        self.assertCountEqual(
            [text[:17] for _, text, _ in changing], [text[:17] for text in GAINING]
        )
        for _, text, outcome in changing:
            self.assertRegex(outcome, "lookup|recursion", text)
        times = [int(time) for time, _, _ in changing]
        self.assertEqual(times, sorted(times, reverse=True))

        failures = {text: outcome for _, text, outcome in rest}
        self.assertNotIn("SELECT count(*) FROM sales WHERE shop = $1", failures)
        for text, why in {
            "SELECT x FROM gone": 'relation "gone" does not exist',
            "SELECT min(id) FROM sales": "permission denied for table sales",
            "SELECT $1 AS far": "it belongs to another database",
            "RESET ROLE": "cannot plan a RESET statement",
        }.items():
            self.assertEqual(failures[text], f"cannot be planned: {why}")

        self.session.run("SET ROLE clerk;")
        self.assertIn(
            "cannot be planned: its text is hidden from this role",
            [outcome for _, _, outcome in self.outcomes()],
        )

    def test_a_timeout_or_a_cancellation_ends_it(self):
        self.session.run(SLOW)
        self.session.run("SET statement_timeout = 500;")
        self.assertIn("statement timeout", str(self.session.send(survey()).error))

        self.session.run("RESET statement_timeout;")
        with ThreadPoolExecutor() as pool:
            reply = pool.submit(self.session.send, survey())
            wait_until(
                lambda: self.cluster.run(
                    "SELECT pg_cancel_backend(pid) FROM pg_stat_activity"
                    " WHERE wait_event = 'PgSleep';"
                )
            )
            self.assertIn("user request", str(reply.result().error))
        self.session.run("DROP FUNCTION slow;")

    def test_only_a_text_of_ones_own_waits_for_a_lock(self):
        query = "'SELECT $1 + $2 FROM sales'"
        holder = self.connect(self.cluster)
        holder.run("BEGIN; LOCK sales;")
        self.assertEqual(
            self.session.run(
                f"SELECT code FROM shared_cte_advice({query}, NULL, NULL);"
            ),
            ["cannot_plan"],
        )
        with ThreadPoolExecutor() as pool:
            reply = pool.submit(
                self.session.run, f"SELECT count(*) FROM shared_cte_advice({query});"
            )
            wait_until(
                lambda: self.cluster.run(
                    "SELECT 1 FROM pg_locks WHERE waitstart < now() - interval '0.2 s';"
                )
            )
            holder.run("COMMIT;")
            self.assertEqual(reply.result(), ["0"])
