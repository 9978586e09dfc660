"""What the extension costs statements that it cannot help."""

import math
import os
import re
import statistics
import subprocess
from pathlib import Path

from bench.common import (
    DATABASE,
    OURS,
    STOCK,
    BenchmarkFailed,
    Side,
    in_turn,
    load,
    print_table,
    progress,
    same_rows,
)

SMALL = Path(__file__).parent / "small"
HEADER = ["statement", "stock µs", "shared_cte µs", "overhead", "noise"]


def pgbench(side: Side, *arguments: str) -> str:
    result = subprocess.run(
        ["pgbench", *arguments, DATABASE],
        env={**os.environ, "PGOPTIONS": side.options},
        capture_output=True,
        text=True,
    )
    if result.returncode != 0:
        raise BenchmarkFailed(f"pgbench failed: {result.stderr.strip()}")
    return result.stdout


def microseconds(side: Side, *arguments: str) -> float:
    output = pgbench(side, "--no-vacuum", *arguments)
    return 1e6 / float(re.findall(r"^tps = ([\d.]+)", output, re.MULTILINE)[0])


def compare(name: str, rounds: int, *arguments: str) -> list[str]:
    """A row of the table, from many short runs on each side in turn."""
    progress(f"{name}, {rounds} rounds")
    times: dict[Side, list[float]] = {STOCK: [], OURS: []}
    for turn in range(rounds):
        for side in in_turn([STOCK, OURS], turn):
            times[side].append(microseconds(side, *arguments))

    ratios = [ours / stock for stock, ours in zip(times[STOCK], times[OURS])]
    noise = 2 * statistics.stdev(ratios) / math.sqrt(rounds)
    return [
        name,
        f"{statistics.median(times[STOCK]):.1f}",
        f"{statistics.median(times[OURS]):.1f}",
        f"{statistics.geometric_mean(ratios) - 1:+.1%}",
        f"±{noise:.1%}",
    ]


def select_only(rounds: int) -> None:
    load("")
    pgbench(STOCK, "--initialize", "--scale=5")
    row = compare("pgbench -S", 8 * rounds, "--select-only", "--transactions=8000")
    print_table("Statements without a CTE", HEADER, [row])


def small_statements(rounds: int) -> None:
    load((SMALL / "setup.psql").read_text())
    rows = []
    for path in sorted(SMALL.glob("*.sql")):
        with STOCK.connect() as stock, OURS.connect() as ours:
            query = path.read_text()
            same_rows(path.stem, stock.run(query), ours.run(query))
        rows.append(
            compare(path.stem, 3 * rounds, f"--file={path}", "--transactions=1500")
        )
    print_table("Sub-millisecond statements with CTEs, planned each time", HEADER, rows)
