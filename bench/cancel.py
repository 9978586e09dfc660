"""How long a cancel has to wait, in each phase of a large statement."""

import os
import time
from pathlib import Path

from bench import growth
from bench.common import OURS, STOCK, BenchmarkFailed, load, progress
from bench.report import CHECKOUT, Table, figure
from scripts.psql import Session

RUN = os.environ.get("SHARED_CTE_RUN")
MODULE = (Path(RUN, "build") if RUN else CHECKOUT) / "test/module/shared_cte_test"

SETUP = f"""{growth.SETUP}
CREATE FUNCTION start_watching_interrupts() RETURNS void AS '{MODULE}' LANGUAGE C;
CREATE FUNCTION stop_watching_interrupts() RETURNS float8 AS '{MODULE}' LANGUAGE C;"""

WITH = "WITH c AS MATERIALIZED (SELECT generate_series(1, {}) AS id)"
TWICE = "SELECT (SELECT count(*) FROM c), (SELECT max(id) FROM c)"
INDEX = "SELECT (SELECT count(*) FROM c WHERE id = p) FROM generate_series(1, 3) p"
RANGE = "SELECT (SELECT count(*) FROM c WHERE id < p) FROM generate_series(1, 3) p"
MEMOIZE = """
    SELECT count((SELECT count(*) FROM c WHERE id = p))
    FROM (SELECT generate_series(1, 1500000) / 2 AS p) probes"""
RECURSION = """
    WITH RECURSIVE r (n, depth) AS (
        SELECT generate_series(1, 1000000), 0
        UNION ALL SELECT n, depth + 1 FROM r WHERE depth < 2
    ) SELECT count(*) FROM r"""
PUBLISH = "SELECT count(*) FROM c WHERE id + id + id + id + id + id + id + id + id < 0"

# Ignoring costs builds an index in the first pass, and publishes for a cheap reader.
FORCED = "SET shared_cte.debug_ignore_costs = on; SET parallel_setup_cost = 0;"

# The name, the value of work_mem, other settings, and the statement.
PHASES = [
    ("Fill and read, in memory", "1GB", "", f"{WITH.format(2000000)} {TWICE}"),
    ("Fill and read, on disk", "4MB", "", f"{WITH.format(2000000)} {TWICE}"),
    ("Index build and growth", "1GB", FORCED, f"{WITH.format(3000000)} {INDEX}"),
    ("Index spills and merges", "4MB", FORCED, f"{WITH.format(2000000)} {INDEX}"),
    ("Sorted index", "1GB", FORCED, f"{WITH.format(2000000)} {RANGE}"),
    ("Memoization", "1GB", "", f"{WITH.format(10)} {MEMOIZE}"),
    ("Recursion", "4MB", "", RECURSION),
    ("Publishing", "4MB", FORCED, f"{WITH.format(2000000)} {PUBLISH}"),
    ("Planning 200 CTEs", "4MB", "", growth.large(growth.MODELS)(200)),
    ("Planning 2,000 arms", "4MB", "", growth.large(growth.pairs)(2000)),
]


def longest_wait(session: Session, statement: str) -> float:
    """The most CPU time that passes, in a whole run, without a check for interrupts."""
    start, stop = "start_watching_interrupts()", "stop_watching_interrupts()"
    return float(session.run(f"SELECT {start}; {statement}; SELECT {stop};")[-1])


def time_to_cancel(
    session: Session, control: Session, statement: str, delay: float
) -> float:
    """From the request until the client has the error, or zero if it came too late."""
    pid = session.run("SELECT pg_backend_pid();")[0]
    session.submit(f"{statement};")
    time.sleep(delay)
    start = time.perf_counter()
    control.run(f"SELECT pg_cancel_backend({pid});")
    error = session.receive().error
    if error and not error.startswith("57014"):
        raise BenchmarkFailed(error)
    return 1000 * (time.perf_counter() - start) if error else 0


def cancel(rounds: int) -> Table:
    load(SETUP)
    table = []
    for name, work_mem, settings, statement in PHASES:
        progress(name)
        with OURS.connect() as session, STOCK.connect() as control:
            session.run(f"SET jit = off; SET work_mem = '{work_mem}'; {settings}")
            start = time.perf_counter()
            wait = longest_wait(session, statement)
            seconds = time.perf_counter() - start
            slowest = max(
                time_to_cancel(session, control, statement, seconds * share)
                for share in (0.2, 0.45, 0.7)
            )
        if slowest == 0:
            raise BenchmarkFailed(f"{name} always ended before it could be cancelled")
        table.append([name, work_mem, *map(figure, (1000 * seconds, wait, slowest))])

    header = ["Phase", "`work_mem`", "Whole run ms", "Longest without a check ms"]
    return Table("Cancelling", [*header, "Slowest of three cancels ms"], table)
