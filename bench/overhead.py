"""What the extension costs statements without a CTE."""

import math
import os
import re
import statistics
import subprocess

from bench.common import (
    DATABASE,
    OURS,
    STOCK,
    BenchmarkFailed,
    Side,
    in_turn,
    load,
    progress,
)
from bench.report import Table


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


def microseconds(side: Side) -> float:
    output = pgbench(side, "--no-vacuum", "--select-only", "--transactions=3000")
    return 1e6 / float(re.findall(r"^tps = ([\d.]+)", output, re.MULTILINE)[0])


def select_only(rounds: int) -> Table:
    progress("pgbench -S")
    load("")
    pgbench(STOCK, "--initialize", "--scale=5")
    times: dict[Side, list[float]] = {STOCK: [], OURS: []}
    for turn in range(8 * rounds):
        for side in in_turn([STOCK, OURS], turn):
            times[side].append(microseconds(side))

    ratios = [ours / stock for stock, ours in zip(times[STOCK], times[OURS])]
    noise = 2 * statistics.stdev(ratios) / math.sqrt(len(ratios))
    row = [
        "`pgbench -S`",
        f"{statistics.median(times[STOCK]):.1f}",
        f"{statistics.median(times[OURS]):.1f}",
        f"{statistics.geometric_mean(ratios) - 1:+.1%}",
        f"±{noise:.1%}",
    ]
    header = ["Statement", "Stock µs", "shared_cte µs", "Overhead", "Noise"]
    return Table("Statements without a CTE", header, [row])
