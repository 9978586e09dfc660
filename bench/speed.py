"""How long slow queries take."""

from pathlib import Path

from bench.common import load, print_table, progress, time_query

WORKLOADS = {
    path.stem: path
    for path in sorted((Path(__file__).parent / "workloads").glob("*.sql"))
}

# Every step has one row, so the time is the cost of stepping.
COMPOUNDING = """
WITH RECURSIVE balance (day, cents) AS (
    SELECT 1, 100000::bigint
    UNION ALL
    SELECT day + 1, (cents * 10003 / 10000 + day) % 100000000
    FROM balance WHERE day < {}
)
SELECT count(*), max(cents) FROM balance;"""


def workloads(names: list[str], rounds: int) -> None:
    rows = []
    for i, name in enumerate(names, 1):
        progress(f"{name} ({i} of {len(names)})")
        setup, query = WORKLOADS[name].read_text().split("\n-- query\n")
        load(setup)
        stock, ours = time_query(name, query, rounds)
        rows.append([name, f"{stock:,.1f}", f"{ours:,.1f}", f"{stock / ours:,.1f}"])
    print_table(
        "Workloads", ["workload", "stock ms", "shared_cte ms", "speed-up"], rows
    )


def linearity(rounds: int) -> None:
    rows = []
    for steps in 100_000, 300_000, 1_000_000:
        progress(f"linearity, {steps:,} steps")
        times = time_query("linearity", COMPOUNDING.format(steps), rounds)
        rows.append(
            [f"{steps:,}"]
            + [f"{ms:,.1f}" for ms in times]
            + [f"{ms * 1e6 / steps:,.0f}" for ms in times]
        )
    print_table(
        "A recursion's time against its depth",
        ["steps", "stock ms", "shared_cte ms", "stock ns/step", "shared_cte ns/step"],
        rows,
    )
