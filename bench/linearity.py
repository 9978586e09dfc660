"""A recursion's time against its depth."""

from bench.common import progress
from bench.report import Table
from bench.timing import time_query

# Every step has one row, so the time is the cost of stepping.
COMPOUNDING = """
WITH RECURSIVE balance (day, cents) AS (
    SELECT 1, 100000::bigint
    UNION ALL
    SELECT day + 1, (cents * 10003 / 10000 + day) % 100000000
    FROM balance WHERE day < {}
)
SELECT count(*), max(cents) FROM balance;"""


def linearity(rounds: int) -> Table:
    rows = []
    for steps in 100_000, 300_000, 1_000_000:
        progress(f"linearity, {steps:,} steps")
        times = time_query("linearity", COMPOUNDING.format(steps), rounds)
        rows.append(
            [f"{steps:,}"]
            + [f"{ms:,.1f}" for ms in times]
            + [f"{ms * 1e6 / steps:,.0f}" for ms in times]
        )
    return Table(
        "A recursion's time against its depth",
        ["Steps", "Stock ms", "shared_cte ms", "Stock ns/step", "shared_cte ns/step"],
        rows,
    )
