"""Runs benchmarks on stock PostgreSQL and with shared_cte, in turn.

Run it through `make bench`, or with the PG* variables naming a server that has
the extension installed but not preloaded.
"""

import argparse
import os
import sys
from collections.abc import Callable

from bench import overhead, readers, speed
from bench.common import DATABASE, STOCK, BenchmarkFailed
from scripts.psql import SessionLost, StatementFailed, create_database

SUITES: dict[str, Callable[[int], None]] = {
    "linearity": speed.linearity,
    "readers": lambda rounds: readers.readers(),
    "small": overhead.small_statements,
    "pgbench": overhead.select_only,
}
NAMES = [*speed.WORKLOADS, *SUITES]


def run(names: list[str], rounds: int) -> None:
    create_database(DATABASE)
    with STOCK.connect() as session:
        if session.run("SELECT 1 FROM pg_settings WHERE name = 'shared_cte.enabled';"):
            raise BenchmarkFailed("the server preloads shared_cte, so it is not stock")
        version = session.run("SHOW server_version;")[0]
    print(f"PostgreSQL {version}, {os.cpu_count()} cores", flush=True)

    if workloads := [name for name in names if name in speed.WORKLOADS]:
        speed.workloads(workloads, rounds)
    for name in names:
        if name in SUITES:
            SUITES[name](rounds)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m bench", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of: {', '.join(NAMES)}")
    parser.add_argument("--rounds", type=int, default=5, help="more give less noise")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    for name in options.names:
        if name not in NAMES:
            parser.error(f'there is no benchmark "{name}"; try {", ".join(NAMES)}')

    try:
        run(options.names or NAMES, options.rounds)
    except (BenchmarkFailed, SessionLost, StatementFailed) as failure:
        sys.exit(f"bench: {failure}")


if __name__ == "__main__":
    main()
