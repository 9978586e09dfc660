"""DuckDB, through its command line, on a copy of the server's data."""

import math
import os
import shutil
import subprocess
import tempfile
import time
from typing import Optional, Union

from bench.common import STOCK, BenchmarkFailed
from bench.timing import Contender

END = "-- end of reply"

RELATIONS = """
SELECT relname, string_agg(attname || ' ' || format_type(atttypid, atttypmod), ', '
                           ORDER BY attnum)
FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attnum > 0
WHERE relnamespace = 'public'::regnamespace
  AND relkind IN ('r', 'p') AND NOT relispartition
GROUP BY relname;"""

INDEXES_AND_VIEWS = """
SELECT replace(replace(indexdef, 'USING btree', ''), 'public.', '') || ';'
FROM pg_indexes WHERE schemaname = 'public';
SELECT format('CREATE VIEW %I AS %s', viewname, definition)
FROM pg_views WHERE schemaname = 'public';"""


def find_program() -> Optional[str]:
    wanted = os.environ.get("DUCKDB")
    program = shutil.which(wanted or "duckdb")
    if wanted and not program:
        raise BenchmarkFailed(f'there is no DuckDB at "{wanted}"')
    return program


def version(program: str) -> str:
    return subprocess.check_output([program, "--version"], text=True).split()[0]


class DuckDB(Contender):
    """A database in memory.  Close it after use."""

    def __init__(self, program: str, query: str) -> None:
        super().__init__()
        self.query = query
        self.process = subprocess.Popen(
            [program, "-init", os.devnull, "-batch", "-bail", "-list", "-noheader"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.send(".nullvalue (null)")
        self.send("SET integer_division = true; SET enable_progress_bar = false;")
        self.send("SET autoinstall_known_extensions = false;")

    def close(self) -> None:
        self.process.communicate()

    def send(self, script: str) -> list[str]:
        assert self.process.stdin and self.process.stdout
        self.process.stdin.write(f"{script}\n.print '{END}'\n")
        self.process.stdin.flush()
        lines: list[str] = []
        for line in self.process.stdout:
            if line.startswith(END):
                return lines
            lines.append(line.rstrip("\n"))
        raise BenchmarkFailed("DuckDB failed: " + "\n".join(lines))

    def copy_from_server(self) -> None:
        with STOCK.connect() as server, tempfile.TemporaryDirectory() as folder:
            for row in server.run(RELATIONS):
                table, columns = row.split("|")
                file = f"{folder}/{table}.csv"
                server.run(f"\\copy (TABLE {table}) TO '{file}' CSV")
                self.send(f"CREATE TABLE {table} ({columns});")
                self.send(f"COPY {table} FROM '{file}' (HEADER false);")
            self.send("\n".join(server.run(INDEXES_AND_VIEWS)) + "\nANALYZE;")

    def run(self) -> float:
        start = time.perf_counter()
        self.rows = self.send(self.query)
        return 1000 * (time.perf_counter() - start)


def values(rows: list[str]) -> list[Union[float, str]]:
    def value(field: str) -> Union[float, str]:
        try:
            return float(field)
        except ValueError:
            return field

    table = [[value(field) for field in row.split("|")] for row in rows]
    return [field for row in sorted(table, key=repr) for field in row]


def nearly_same_rows(name: str, stock: list[str], duckdb: list[str]) -> None:
    """DuckDB computes in floating point where PostgreSQL uses numeric."""

    def agree(a: Union[float, str], b: Union[float, str]) -> bool:
        if isinstance(a, float) and isinstance(b, float):
            return math.isclose(a, b, rel_tol=1e-9)
        return a == b

    expected, found = values(stock), values(duckdb)
    if len(expected) != len(found) or not all(map(agree, expected, found)):
        raise BenchmarkFailed(f"{name} returns other rows on DuckDB")
