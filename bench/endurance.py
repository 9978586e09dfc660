"""Whether a session's memory grows with use.  The tests run shorter forms of these."""

import os
import re
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from bench.common import DATABASE, OURS, BenchmarkFailed, load, progress
from bench.report import Table
from scripts.psql import Session

SETUP = """
CREATE TABLE tree AS
SELECT i AS id, i / 2 AS parent, 'node ' || i AS name FROM generate_series(1, 7) i;
CREATE INDEX ON tree (parent);
CREATE VIEW nodes AS SELECT id, parent, name FROM tree;
ANALYZE tree;
CREATE FUNCTION costly(text) RETURNS text LANGUAGE internal AS 'md5_text'
IMMUTABLE STRICT PARALLEL SAFE COST 1000000;
CREATE FUNCTION bytes_in_use() RETURNS bigint LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT sum(used_bytes) FROM pg_backend_memory_contexts);
END $$;"""

# So small a table gets our nodes only if costs are ignored.  A Gather publishes rows
# even if no worker is to be had, and launching one would take most of the time.
SETTINGS = {
    "shared_cte.debug_ignore_costs": "on",
    "max_parallel_workers": "0",
    "work_mem": "64kB",
    "jit": "off",
}

# {n} is from 1 to 3.  They have every kind of node of ours that needs no other server.
STATEMENTS = {
    "Lookups and memoization": """
        WITH c AS (SELECT id, parent, name FROM nodes ORDER BY name),
             d AS MATERIALIZED (SELECT id, parent FROM c WHERE id > {n})
        SELECT sum((SELECT count(*) FROM c WHERE c.parent = d.parent)
                   + (SELECT count(*) FROM tree t WHERE t.name = 'node ' || d.id)
                   + (SELECT count(*) FROM c WHERE c.id < d.id))
        FROM d""",
    "Changeovers": """
        WITH c AS MATERIALIZED (SELECT id, parent, name FROM nodes)
        SELECT sum(n) + sum((SELECT count(*) FROM c WHERE c.name < s.name))
        FROM (SELECT a.name, sum(b.id::numeric) AS n
              FROM c a JOIN c b ON b.id <= a.id AND b.id > {n} GROUP BY a.name) s""",
    "Alike subqueries": """
        SELECT sum((SELECT min(id) FROM tree WHERE parent = t.id)
                   + (SELECT count(*) FROM tree WHERE parent = t.id))
        FROM tree t WHERE id >= {n}""",
    "Recursion": """
        WITH RECURSIVE r AS (
            SELECT id, name FROM nodes WHERE id = {n}
            UNION SELECT t.id, t.name FROM r JOIN nodes t ON t.parent = r.id
        ) SELECT sum(id) FROM r""",
    "Graph search": """
        WITH RECURSIVE r (id, cost, path) AS (
            SELECT 1, 0::numeric, ARRAY[1] UNION ALL
            SELECT t.id, cost + t.id, path || t.id
            FROM r JOIN nodes t ON t.parent = r.id
        ) SELECT cost FROM r WHERE id = {n} + 3 ORDER BY cost, path LIMIT 1""",
    "Parallel reader": """
        WITH c AS MATERIALIZED (SELECT id, name FROM nodes)
        SELECT count(*) FROM c WHERE costly(name || {n}) < '8'""",
    "Spilling": """
        WITH c AS MATERIALIZED (SELECT id, repeat(name, 4000) AS long FROM nodes)
        SELECT sum((SELECT octet_length(long) FROM c WHERE id = t.id + {n}))
        FROM tree t""",
}

# Each execution of these creates a segment or a file, which is slow.
NEED_THE_KERNEL = "Parallel reader", "Spilling"

CHANGES = [
    "CREATE INDEX extra ON tree (id)",
    "ALTER TABLE tree ADD extra int",
    "CREATE OR REPLACE VIEW nodes AS SELECT id, parent, name FROM tree WHERE id > 0",
    "ANALYZE tree",
    "DROP INDEX extra",
    "ALTER TABLE tree DROP extra",
    "CREATE OR REPLACE VIEW nodes AS SELECT id, parent, name FROM tree",
    "VACUUM FULL tree",
]


def configure(session: Session) -> None:
    session.run("".join(f"SET {name} = '{value}';" for name, value in SETTINGS.items()))


@dataclass
class Footprint:
    bytes_in_use: int
    private_kb: int
    open_files: int

    @staticmethod
    def of(session: Session) -> "Footprint":
        # Statistics that wait to be reported take memory too.
        session.run("SELECT pg_stat_force_next_flush();")
        figures = session.run(
            r"""SELECT bytes_in_use();
            SELECT substring(pg_read_file('/proc/self/status') FROM 'RssAnon:\s*(\d+)');
            SELECT count(*) FROM pg_ls_dir('/proc/self/fd');"""
        )
        return Footprint(*map(int, figures))


def repeat(session: Session, statement: str, times: int) -> tuple[Footprint, Footprint]:
    """The footprint after a prepared statement has warmed up, and at the end."""
    session.run(f"DEALLOCATE ALL; PREPARE s (int) AS {statement.format(n='$1')};")
    session.run("SET plan_cache_mode = force_generic_plan;")
    footprints = []

    # Taking a footprint has caches of its own to fill.
    for count in *[20] * 8, times:
        session.run(
            f"""DO $$ BEGIN FOR i IN 1..{count} LOOP
                EXECUTE format('EXECUTE s (%s)', 1 + i % 3);
                IF i % 100 = 0 THEN COMMIT; END IF;
            END LOOP; END $$;"""
        )
        footprints.append(Footprint.of(session))
    return footprints[-2], footprints[-1]


def executions(rounds: int) -> Table:
    load(SETUP)
    table = []
    for name, statement in STATEMENTS.items():
        progress(name)
        times = rounds * (2000 if name in NEED_THE_KERNEL else 20000)
        with OURS.connect() as session:
            configure(session)
            before, after = repeat(session, statement, times)
        figures = [times, before.bytes_in_use, after.bytes_in_use]
        figures += [before.private_kb, after.private_kb]
        table.append([name, *(f"{figure:,}" for figure in figures)])
    header = ["Statement", "Executions", "Bytes in use before", "After"]
    return Table("Prepared statements", [*header, "Private kB before", "After"], table)


def client_script(session: Session) -> str:
    """It fails on any result but stock's, and ends by noting its memory."""
    lines = [r"\set n random(1, 3)", r"\set turn :turn + 1"]
    for statement in STATEMENTS.values():
        answers = session.run(
            "BEGIN; SET LOCAL shared_cte.enabled = off;"
            + "".join(f"{statement.format(n=n)};" for n in (1, 2, 3))
            + "COMMIT;"
        )
        lines.append(
            f"SELECT * FROM ({statement.format(n=':n::int')}) q (answer) \\gset"
        )
        wrong = (f"(:n = {n} and :answer <> {a})" for n, a in enumerate(answers, 1))
        lines += [f"\\if {' or '.join(wrong)}", "SELECT 1 / 0;", r"\endif"]
    lines.append("INSERT INTO samples VALUES (:turn, bytes_in_use());")
    return "\n".join(lines)


@dataclass
class Crowd:
    statements: int
    changes: int
    early_bytes: int  # the median over clients and turns, in the second quarter
    late_bytes: int  # and in the last


def crowd(
    session: Session, clients: int, turns: int, environment: Mapping[str, str]
) -> Crowd:
    """Has pgbench run all STATEMENTS in each turn, while the session runs CHANGES."""
    session.run("CREATE TABLE samples (turn int, bytes bigint);")
    settings = {**SETTINGS, "max_parallel_workers": "1"}
    options = " ".join(f"-c {name}={value}" for name, value in settings.items())
    changes = 0
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "client.sql")
        script.write_text(client_script(session))
        command = ["pgbench", "--no-vacuum", "--protocol=prepared", f"--file={script}"]
        command += [f"--client={clients}", f"--transactions={turns}", "--define=turn=0"]
        with subprocess.Popen(
            command,
            env={**os.environ, **environment, "PGOPTIONS": f"{OURS.options} {options}"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as pgbench:
            while pgbench.poll() is None or changes % len(CHANGES) != 0:
                session.run(
                    f"{CHANGES[changes % len(CHANGES)]}; SELECT pg_sleep(0.02);"
                )
                changes += 1
            output = pgbench.communicate()[0]

    if pgbench.returncode != 0 or re.search("WARNING|ERROR", output):
        raise BenchmarkFailed(f"a client failed, or got a wrong result: {output}")
    medians = session.run(
        "SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY bytes) FROM samples"
        f" GROUP BY 4 * (turn - 1) / {turns} ORDER BY 4 * (turn - 1) / {turns};"
    )
    statements = clients * turns * len(STATEMENTS)
    return Crowd(statements, changes, int(medians[1]), int(medians[3]))


def concurrency(rounds: int) -> Table:
    progress("32 clients, and changes to their tables")
    load(SETUP)
    with OURS.connect() as session:
        result = crowd(session, 32, 20 * rounds, {"PGDATABASE": DATABASE})
    figures = result.statements, result.changes, result.early_bytes, result.late_bytes
    header = ["Clients", "Statements", "DDL statements", "Bytes in use early", "Late"]
    return Table("Concurrent DDL", header, [["32", *(f"{n:,}" for n in figures)]])
