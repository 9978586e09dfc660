"""What more readers of one CTE cost in memory and in executions of its producer."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from bench.common import OURS, STOCK, BenchmarkFailed, Side, load, progress, same_rows
from bench.report import Table

SETUP = """
CREATE TABLE readings AS
SELECT i % 50000 AS meter, i % 977 AS watts FROM generate_series(1, 150000) i;"""

# MATERIALIZED, so that each reader is sure to read the spool.
QUERY = """
WITH usage AS MATERIALIZED (
    SELECT meter, sum(watts) AS watts FROM readings GROUP BY meter
)
SELECT {} FROM generate_series(1, 100) AS probe;"""
READER = "(SELECT max(watts) FROM usage WHERE meter = probe * 400 + {})"

PEAK_KB = r"""
SELECT substring(pg_read_file('/proc/self/status') FROM 'VmHWM:\s*(\d+)');"""


@dataclass
class Usage:
    rows: list[str]
    process_kb: int
    plan: Any


def measure(side: Side, query: str) -> Usage:
    # A process's peak never falls, so each measurement needs a new one.
    with side.connect() as session:
        session.run("SET work_mem = '64MB'; SET jit = off;")
        rows = session.run(query)
        process_kb = int(session.run(PEAK_KB)[0])
        plan = session.run(f"EXPLAIN (ANALYZE, TIMING off, FORMAT JSON) {query}")
    return Usage(rows, process_kb, json.loads("\n".join(plan))[0]["Plan"])


def nodes(plan: Any) -> Iterator[Any]:
    yield plan
    for child in plan.get("Plans", []):
        yield from nodes(child)


def producer(plan: Any) -> Any:
    for node in nodes(plan):
        if node.get("Custom Plan Provider") == "SharedCteProducer":
            return node
    raise BenchmarkFailed("the plan has no SharedCteProducer")


def readers(rounds: int) -> Table:
    load(SETUP)
    table, footprints = [], set()
    for count in 2, 4, 8:
        progress(f"{count} readers")
        query = QUERY.format(", ".join(READER.format(i) for i in range(count)))
        stock, ours = measure(STOCK, query), measure(OURS, query)
        same_rows("readers", stock.rows, ours.rows)

        node = producer(ours.plan)
        footprint = (
            node["Producer Executions"],
            node["Spool Memory"] + node["Spool Disk"],
            node["Index Memory"] + node["Index Disk"],
        )
        footprints.add(footprint)
        figures = (count, *footprint, stock.process_kb, ours.process_kb)
        table.append([f"{figure:,}" for figure in figures])

    if len(footprints) > 1:
        raise BenchmarkFailed("executions or memory depend on the number of readers")
    header = ["Readers", "Producer executions", "Spool kB", "Index kB"]
    header += ["Stock process kB", "shared_cte process kB"]
    return Table("Readers of one CTE", header, table)
