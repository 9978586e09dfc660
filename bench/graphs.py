"""How a search through a graph grows when that has ten times the edges."""

import json
from typing import Any

from bench.common import OURS, load, progress
from bench.report import Table, figure

WIDTH = 20

# A street plan of 20 by {length} corners, and a tree with as many nodes.  Stock lists
# every route, and would never finish.
SETUP = f"""
CREATE TABLE streets AS
SELECT origin, destination, 1 + (hashint4(i + j * 7919) & 1023) AS meters
FROM generate_series(0, {WIDTH} * {{length}} - 1) i,
     LATERAL (VALUES (i + {WIDTH}), (i / {WIDTH} * {WIDTH} + (i + 1) % {WIDTH})) n (j),
     LATERAL (VALUES (i, j), (j, i)) e (origin, destination);
CREATE INDEX ON streets (origin);
CREATE TABLE folders AS
SELECT i AS id, nullif(i / 4, 0) AS parent FROM generate_series(1, 80 * {{length}}) i;
CREATE INDEX ON folders (id);
CREATE INDEX ON folders (parent);"""

# {goal} is a corner of the last row.
SEARCHES = {
    "One branch": """
        WITH RECURSIVE r (id, path) AS (
            SELECT id, ARRAY[id] FROM folders WHERE parent IS NULL UNION ALL
            SELECT f.id, path || f.id FROM r JOIN folders f ON f.parent = r.id
        ) SELECT path FROM r WHERE id = 4 * {goal}""",
    "All within reach, by `CYCLE`": """
        WITH RECURSIVE r (at) AS (
            SELECT 0 UNION ALL SELECT destination FROM r JOIN streets ON origin = at
        ) CYCLE at SET again USING path
        SELECT count(DISTINCT at) FROM r WHERE NOT again""",
    "Fewest steps": """
        WITH RECURSIVE r (at, steps, path) AS (
            SELECT 0, 0, ARRAY[0] UNION ALL
            SELECT destination, steps + 1, path || destination
            FROM r JOIN streets ON origin = at WHERE destination <> ALL (path)
        ) SELECT min(steps) FROM r WHERE at = {goal}""",
    "Cheapest route": """
        WITH RECURSIVE r (at, total, path) AS (
            SELECT 0, 0, ARRAY[0] UNION ALL
            SELECT destination, total + meters, path || destination
            FROM r JOIN streets ON origin = at WHERE destination <> ALL (path)
        ) SELECT path FROM r WHERE at = {goal} ORDER BY total, path LIMIT 1""",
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
    for length in 50, 500:
        progress(f"graphs, {4 * WIDTH * length:,} edges")
        load(SETUP.format(length=length))
        for name, query in SEARCHES.items():
            figures[name] += measure(query.format(goal=WIDTH * length - 1), rounds)
    return Table(
        "A graph search's work against its edges",
        ["Search", "Rows, 4,000 edges", "ms", "Rows, 40,000 edges", "ms"],
        [[name, *row] for name, row in figures.items()],
    )
