"""How a search through a graph grows when that has ten times the edges."""

import json
from typing import Any

from bench.common import OURS, load, progress
from bench.report import Table, figure

# Each node has four edges, to anywhere, or four children.  Stock lists every route
# through the first, and would never finish.
SETUP = """
CREATE TABLE streets AS
SELECT i / 4 AS origin, (hashint4(i) & 2147483647) % ({edges} / 4) AS destination,
       1 + (hashint4(-i) & 1023) AS meters
FROM generate_series(0, {edges} - 1) i;
CREATE INDEX ON streets (origin);
CREATE TABLE folders AS
SELECT i AS id, nullif(i / 4, 0) AS parent FROM generate_series(1, {edges}) i;
CREATE INDEX ON folders (id);
CREATE INDEX ON folders (parent);"""

SEARCHES = {
    "One branch": """
        WITH RECURSIVE r (id, path) AS (
            SELECT id, ARRAY[id] FROM folders WHERE parent IS NULL UNION ALL
            SELECT f.id, path || f.id FROM r JOIN folders f ON f.parent = r.id
        ) SELECT path FROM r WHERE id = 9999""",
    "All within reach, by `CYCLE`": """
        WITH RECURSIVE r (at) AS (
            SELECT 0 UNION ALL SELECT destination FROM r JOIN streets ON origin = at
        ) CYCLE at SET again USING path
        SELECT count(DISTINCT at) FROM r WHERE NOT again""",
    "Fewest steps to each node": """
        WITH RECURSIVE r (at, steps, path) AS (
            SELECT 0, 0, ARRAY[0] UNION ALL
            SELECT destination, steps + 1, path || destination
            FROM r JOIN streets ON origin = at WHERE destination <> ALL (path)
        ) SELECT DISTINCT ON (at) path FROM r ORDER BY at, steps, path""",
    "Cheapest route to each node": """
        WITH RECURSIVE r (at, total, path) AS (
            SELECT 0, 0, ARRAY[0] UNION ALL
            SELECT destination, total + meters, path || destination
            FROM r JOIN streets ON origin = at WHERE destination <> ALL (path)
        ) SELECT DISTINCT ON (at) path FROM r ORDER BY at, total, path""",
}


def recursion_rows(plan: dict[str, Any]) -> int:
    if plan.get("Custom Plan Provider") == "SharedCteRecursion":
        return int(plan["Actual Rows"])
    return sum(recursion_rows(child) for child in plan.get("Plans", []))


def measure(query: str, rounds: int) -> list[str]:
    explain = f"EXPLAIN (ANALYZE, TIMING off, FORMAT JSON) {query};"
    with OURS.connect() as session:
        runs = [json.loads("".join(session.run(explain)))[0] for _ in range(rounds)]
    return [
        f"{recursion_rows(runs[0]['Plan']):,}",
        figure(min(run["Execution Time"] for run in runs)),
    ]


def graphs(rounds: int) -> Table:
    figures: dict[str, list[str]] = {name: [] for name in SEARCHES}
    for edges in 10_000, 100_000:
        progress(f"graphs, {edges:,} edges")
        load(SETUP.format(edges=edges))
        for name, query in SEARCHES.items():
            figures[name] += measure(query, rounds)
    return Table(
        "A graph search's work against its edges",
        ["Search", "Rows, 10,000 edges", "ms", "Rows, 100,000 edges", "ms"],
        [[name, *row] for name, row in figures.items()],
    )
