"""What we add to statements that have nothing to gain, in instructions.

A clock cannot tell a few percent on a statement of 100 microseconds.  So a server
of our own runs under valgrind's callgrind, which counts the instructions of each
backend, and writes out the count whenever that calls pg_sleep().
"""

import re
import shlex
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bench.common import OURS, STOCK, BenchmarkFailed, Side, progress, same_rows
from bench.comparison import WORKLOADS, Workload
from bench.report import Table
from scripts.cluster import Cluster

# Neither's instructions would be counted with those of the statement.
SETTINGS = {"jit": "off", "max_parallel_workers_per_gather": "0"}

SETUP = """
CREATE TABLE parcels AS
SELECT i AS id, i / 400 AS day, i % 53 AS depot, 'P' || i * 7 AS code
FROM generate_series(1, 100000) i;
ALTER TABLE parcels ADD PRIMARY KEY (id);
CREATE INDEX ON parcels (day);

CREATE TABLE scans (parcel int, day int, depot int) PARTITION BY LIST (day);
SELECT format('CREATE TABLE scans_%1$s PARTITION OF scans FOR VALUES IN (%1$s)', day)
FROM generate_series(0, 250) day \\gexec
INSERT INTO scans SELECT id, day, depot FROM parcels, generate_series(1, 2);

CREATE FUNCTION rank_of(person int) RETURNS bigint LANGUAGE sql STABLE AS $$
    WITH RECURSIVE above AS (
        SELECT boss FROM staff WHERE id = person
        UNION ALL
        SELECT s.boss FROM above a JOIN staff s ON s.id = a.boss)
    SELECT count(*) FROM above $$;
CREATE FUNCTION head_count(person int) RETURNS bigint LANGUAGE sql STABLE AS $$
    WITH RECURSIVE below AS (
        SELECT id FROM staff WHERE id = person
        UNION ALL
        SELECT s.id FROM below b JOIN staff s ON s.boss = b.id)
    SELECT count(*) FROM below $$;
"""

WEEK = "WITH week AS (SELECT * FROM parcels WHERE day < 7)"


@dataclass
class Statement:
    title: str
    text: str
    runs: int = 1


def listed(pattern: str, length: int, separator: str = ", ") -> str:
    return separator.join(pattern.format(i) for i in range(length))


def long_statements(length: int) -> Iterator[Statement]:
    codes = listed("'P{}'", length)
    yield Statement(
        f"`IN` list of {length:,}",
        f"""{WEEK} SELECT count(*) FROM week
        WHERE code IN ({codes}) AND depot > (SELECT min(depot) FROM week);""",
    )
    tests = listed("depot = 3 AND id = {}", length // 10, " OR ")
    yield Statement(
        f"`OR` of {length // 10:,}",
        f"""WITH hour AS (SELECT * FROM parcels WHERE id < 50)
        SELECT count(*), (SELECT max(id) FROM hour) FROM hour WHERE {tests};""",
    )
    yield Statement(
        f"`VALUES` of {length:,}",
        f"""WITH sent (id, code) AS (VALUES {listed("({0}, 'P{0}')", length)})
        SELECT count(*), (SELECT max(code) FROM sent)
        FROM sent JOIN parcels USING (id);""",
    )


def statements(tiny: dict[str, Workload]) -> Iterator[Statement]:
    yield Statement("No CTE", "SELECT pay FROM staff WHERE id = 4242;", runs=20)
    for name, workload in tiny.items():
        yield Statement(f"`{name}`", workload.query, runs=20)
    yield Statement(
        "A walk down a tree, of six rows",
        """WITH RECURSIVE below AS (
            SELECT id FROM staff WHERE id = 3600
            UNION ALL
            SELECT s.id FROM below b JOIN staff s ON s.boss = b.id)
        SELECT 100000 / id FROM below;""",
        runs=20,
    )
    for title, function in ("up", "rank_of"), ("down", "head_count"):
        yield Statement(
            f"A walk {title} a tree for each of 300 rows",
            f"SELECT sum({function}(id)) FROM staff WHERE id BETWEEN 3501 AND 3800;",
        )
    yield from long_statements(1000)
    yield from long_statements(10000)
    yield Statement(
        "251 partitions, pruned as it runs",
        """WITH latest AS (
            SELECT * FROM scans WHERE day = (SELECT max(day) - 1 FROM parcels))
        SELECT (SELECT count(*) FROM latest WHERE depot = 1),
               (SELECT min(parcel) FROM latest WHERE depot = 2);""",
    )


class CountingCluster(Cluster):
    def start_counting(self) -> None:
        command = ["valgrind", "--tool=callgrind", "--dump-before=pg_sleep"]
        command += [f"--callgrind-out-file={self.home}/counts.%p"]
        command += [str(self.bindir / "postgres")]
        script = self.home / "counting_postgres"
        script.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
        script.chmod(0o755)
        self.stop()
        self.program("pg_ctl", "start", "-p", script, "-D", self.data, "-l", self.log)


def read_count(path: Path) -> int:
    return int(re.findall(r"^totals: (\d+)", path.read_text(), re.MULTILINE)[0])


def measure(
    cluster: CountingCluster, side: Side, statements: list[Statement]
) -> Iterator[tuple[float, list[str]]]:
    """The instructions and the rows of one run of each statement."""
    with cluster.session(options=side.options) as session:
        (process,) = session.run("SELECT pg_backend_pid();")
        dumps = 0

        def count(script: str) -> int:
            """Includes the cost of asking."""
            nonlocal dumps
            session.run(f"{script}\nSELECT pg_sleep(0);")
            dumps += 1
            return read_count(cluster.home / f"counts.{process}.{dumps}")

        count("")
        asking = min(count(""), count(""))
        for statement in statements:
            # This also fills the caches of the catalog.
            rows = session.run(statement.text)
            count("")
            total = count(statement.text * statement.runs)
            yield (total - asking) / statement.runs, rows


def instructions(rounds: int) -> Table:
    """The counts hardly vary, so one round is enough."""
    if shutil.which("valgrind") is None:
        raise BenchmarkFailed("counting instructions needs valgrind")
    progress("instructions")
    tiny = {
        name: Workload.read(path)
        for name, path in WORKLOADS.items()
        if name.startswith("tiny_")
    }
    chosen = list(statements(tiny))

    cluster = CountingCluster(SETTINGS)
    try:
        setups = dict.fromkeys(workload.setup for workload in tiny.values())
        cluster.run("\n".join([*setups, SETUP, "VACUUM ANALYZE;"]))
        cluster.start_counting()
        sides = [list(measure(cluster, side, chosen)) for side in (STOCK, OURS)]
    finally:
        cluster.remove()

    rows = []
    for statement, (stock, stock_rows), (ours, our_rows) in zip(chosen, *sides):
        same_rows(statement.title, stock_rows, our_rows)
        counts = [f"{count / 1000:,.0f}" for count in (stock, ours)]
        rows.append([statement.title, *counts, f"{ours / stock - 1:+.1%}"])
    header = ["Statement", "Stock", "shared_cte", "Overhead"]
    return Table("Thousands of instructions", header, rows)
