"""Queries over a table on three shards, through postgres_fdw."""

from bench.common import progress, same_rows
from bench.report import Table, figure
from bench.timing import Postgres, race
from scripts.shards import Shards

SALES = 100_000
CHAIN = 10_000
TREE = 100_000


def walk(table: str, start: int, steps: int) -> str:
    return f"""
        WITH RECURSIVE walk (id, depth) AS (
            SELECT {start}, 0
            UNION ALL
            SELECT n.id, depth + 1 FROM walk JOIN {table} n ON n.parent = walk.id
            WHERE depth < {steps})
        SELECT count(*) FROM walk"""


# The schema says what the planner knows of a table; see scripts/shards.py.
QUERIES = {
    "Two filtered readers": """
        WITH s AS (SELECT * FROM analysed.sales)
        SELECT sum(a.cents - b.cents) FROM s a JOIN s b USING (day)
        WHERE a.shop = 1 AND b.shop = 6""",
    "Identical subqueries": """
        SELECT count(*) FROM (SELECT sum(cents) FROM analysed.sales GROUP BY shop) a
        WHERE sum > (SELECT avg(sum) FROM
                     (SELECT sum(cents) FROM analysed.sales GROUP BY shop) b)""",
    "Subquery for 2,000 keys": """
        SELECT sum((SELECT id FROM analysed.chain WHERE parent = i))
        FROM generate_series(1, 2000) i""",
    "3 steps, large table": walk("analysed.tree", 5, 3),
    "3 steps, large table, remote estimates": walk("estimated.tree", 5, 3),
    "50 steps": walk("analysed.chain", 1, 50),
    "1,000 steps, remote estimates": walk("estimated.chain", 1, 1000),
}


def load(cluster: Shards) -> None:
    cluster.create_table(
        "sales",
        "id int, shop int, day int, cents int, note text",
        "SELECT i, i % 100, i % 365, i % 1000, md5(i::text)"
        f" FROM generate_series(1, {SALES}) i",
        "shop",
    )
    for name, parent, size in ("chain", "i - 1", CHAIN), ("tree", "(i + 1) / 3", TREE):
        rows = f"SELECT i, {parent} FROM generate_series(1, {size}) i"
        cluster.create_table(name, "id int, parent int", rows, "id", "parent")


def measure(cluster: Shards, name: str, query: str, rounds: int) -> list[str]:
    progress(name)
    off = "-c shared_cte.enabled=off"
    with cluster.coordinator.session(options=off) as plain:
        stock, ours = Postgres(plain, f"{query};"), Postgres(
            cluster.session, f"{query};"
        )
        plain.run("SELECT FROM analysed.chain WHERE parent = 0;")  # to connect
        race([stock, ours], rounds)
    same_rows(name, stock.rows, ours.rows)

    before, after = cluster.traffic(query, enabled=False), cluster.traffic(query)
    return [
        name,
        figure(stock.milliseconds),
        figure(ours.milliseconds),
        f"{figure(stock.milliseconds / ours.milliseconds)}x",
        f"{sum(before.queries):,} / {sum(after.queries):,}",
        f"{before.rows_fetched:,} / {after.rows_fetched:,}",
    ]


def shards(rounds: int) -> Table:
    cluster = Shards()
    try:
        load(cluster)
        rows = [measure(cluster, *query, rounds) for query in QUERIES.items()]
    finally:
        cluster.remove()
    header = "Query, Stock ms, shared_cte ms, Speed-up, Remote queries, Rows fetched"
    return Table("Three shards", header.split(", "), rows)
