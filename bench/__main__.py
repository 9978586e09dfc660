"""Runs benchmarks on stock PostgreSQL and with shared_cte, in turn.

Run it through `make bench`, or with the PG* variables naming a server that has
the extension installed but not preloaded.  DuckDB takes part if it is on PATH,
or if DUCKDB names its program.
"""

import argparse
import os
import platform
import re
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Optional

from bench import (
    cancel,
    chart,
    comparison,
    duckdb,
    endurance,
    graphs,
    growth,
    instructions,
    linearity,
    overhead,
    readers,
    running_totals,
    shards,
)
from bench.common import DATABASE, STOCK, BenchmarkFailed, progress
from bench.comparison import WORKLOADS
from bench.report import CHECKOUT, PAGE, README, Table, place, publish
from scripts.psql import SessionLost, StatementFailed, create_database

# Each is given the number of rounds, and has a place in docs/benchmarks.md.
SUITES: dict[str, Callable[[int], Table]] = {
    "pgbench": overhead.select_only,
    "instructions": instructions.instructions,
    "linearity": linearity.linearity,
    "graphs": graphs.graphs,
    "running-totals": running_totals.running_totals,
    "readers": readers.readers,
    "growth": growth.growth,
    "cancel": cancel.cancel,
    "executions": endurance.executions,
    "concurrency": endurance.concurrency,
    "shards": shards.shards,
}
NAMES = ["workloads", *SUITES]


def describe_setting(duckdb_program: Optional[str]) -> str:
    with STOCK.connect() as session:
        if session.run("SELECT 1 FROM pg_settings WHERE name = 'shared_cte.enabled';"):
            raise BenchmarkFailed("the server preloads shared_cte, so it is not stock")
        version, jit = session.run("SHOW server_version; SELECT pg_jit_available();")
    programs = f"PostgreSQL {version} {'with' if jit == 't' else 'without'} JIT"
    if duckdb_program:
        programs += f" and DuckDB {duckdb.version(duckdb_program)}"

    cpuinfo = Path("/proc/cpuinfo").read_text()
    models = re.findall(r"^model name\s*: (.*)", cpuinfo, re.MULTILINE)
    cpu = models[0] if models else platform.machine()
    return f"{programs}, on {os.cpu_count()} cores ({cpu})"


def run(names: list[str], rounds: int, publishing: bool) -> None:
    if publishing:
        for name in names:
            place(PAGE, name)  # fail before the wait
    create_database(DATABASE)
    duckdb_program = duckdb.find_program()
    setting = describe_setting(duckdb_program)
    print(setting, flush=True)

    if chosen := [name for name in WORKLOADS if name in names or "workloads" in names]:
        results = comparison.compare_all(chosen, rounds, duckdb_program)
        table = comparison.full_table(results)
        table.show()
        picture = CHECKOUT / ("docs" if publishing else "results") / "benchmarks.svg"
        picture.parent.mkdir(exist_ok=True)
        picture.write_text(chart.draw(results), "utf-8")
        print(f"The chart is in {picture}", flush=True)
        if publishing:
            headline = comparison.headline_table(results).markdown()
            publish(PAGE, "workloads", f"{table.markdown()}\n\nFrom {setting}.")
            publish(README, "headline", f"{headline}\n\nFrom {setting}.")

    for name in names:
        if name in SUITES:
            table = SUITES[name](rounds)
            table.show()
            if publishing:
                publish(PAGE, name, table.markdown())


def main() -> None:
    known = ", ".join([*NAMES, *WORKLOADS])
    parser = argparse.ArgumentParser(prog="python3 -m bench", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of: {known}")
    parser.add_argument("--rounds", type=int, default=5, help="more give less noise")
    parser.add_argument(
        "--publish", action="store_true", help="write the results into the docs"
    )
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    for name in options.names:
        if name not in NAMES and name not in WORKLOADS:
            parser.error(f'there is no benchmark "{name}"; try {known}')
        if options.publish and name in WORKLOADS:
            parser.error(f'"{name}" is one row of a table; publish "workloads"')

    names = options.names or NAMES
    if not options.names and shutil.which("valgrind") is None:
        progress("leaving out instructions, which needs valgrind")
        names = [name for name in names if name != "instructions"]

    try:
        run(names, options.rounds, options.publish)
    except (BenchmarkFailed, SessionLost, StatementFailed) as failure:
        sys.exit(f"bench: {failure}")


if __name__ == "__main__":
    main()
