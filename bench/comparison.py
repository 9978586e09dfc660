"""Each workload on stock, with shared_cte, as an expert's rewrite, and on DuckDB."""

import re
import statistics
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

from bench.common import OURS, STOCK, load, progress, same_rows
from bench.duckdb import DuckDB, nearly_same_rows
from bench.report import Table, figure
from bench.timing import TURNS_PER_ROUND, Contender, Postgres, race
from scripts.psql import Session

FOLDER = Path(__file__).parent / "workloads"
WORKLOADS = {path.stem: path for path in sorted(FOLDER.glob("*.sql"))}

# The README shows these, and the worst case.
HEADLINE = ["keyed", "lookup", "projection_large", "running", "reuse"]


@dataclass
class Workload:
    """A file's first line, and its parts before, between and after two marks."""

    title: str
    setup: str
    query: str
    rewrite: Optional[str]

    @staticmethod
    def read(path: Path) -> "Workload":
        title, text = path.read_text().split("\n", 1)
        setup, rest = text.split("\n-- query\n")
        query, _, rewrite = rest.partition("\n-- expert\n")
        # psql looks for these beside a script only if it opened the script itself.
        setup = re.sub(r"\\ir (\S+)", lambda m: (FOLDER / m[1]).read_text(), setup)
        return Workload(title.removeprefix("-- "), setup, query, rewrite or None)


@dataclass
class Result:
    """Times are in milliseconds."""

    name: str
    title: str
    stock: float
    ours: float
    expert: Optional[float]
    duckdb: Optional[float]
    stock_planning: float
    our_planning: float

    @property
    def speedup(self) -> float:
        return self.stock / self.ours


def planning_times(sessions: list[Session], query: str, rounds: int) -> list[float]:
    def once(session: Session) -> float:
        plan = "\n".join(session.run(f"EXPLAIN (SUMMARY) {query}"))
        return float(re.findall(r"^Planning Time: ([\d.]+)", plan, re.MULTILINE)[0])

    turns = [list(map(once, sessions)) for _ in range(3 * TURNS_PER_ROUND * rounds)]
    return [statistics.median(times) for times in zip(*turns)]


def compare(name: str, rounds: int, duckdb_program: Optional[str]) -> Result:
    progress(name)
    workload = Workload.read(WORKLOADS[name])
    load(workload.setup)

    with ExitStack() as stack:
        plain = stack.enter_context(STOCK.connect())
        extended = stack.enter_context(OURS.connect())
        stock = Postgres(plain, workload.query)
        ours = Postgres(extended, workload.query)
        expert = Postgres(plain, workload.rewrite) if workload.rewrite else None
        duckdb = DuckDB(duckdb_program, workload.query) if duckdb_program else None
        if duckdb:
            stack.enter_context(closing(duckdb)).copy_from_server()

        # This also fills the connections' caches of the catalog.
        planning = planning_times([plain, extended], workload.query, rounds)
        pair: list[Contender] = [stock, ours]
        race(pair, rounds)
        race([other for other in (expert, duckdb) if other], rounds)

    same_rows(name, stock.rows, ours.rows)
    if expert:
        same_rows(f"the expert's {name}", stock.rows, expert.rows)
    if duckdb:
        nearly_same_rows(name, stock.rows, duckdb.rows)
    return Result(
        name,
        workload.title,
        stock.milliseconds,
        ours.milliseconds,
        expert.milliseconds if expert else None,
        duckdb.milliseconds if duckdb else None,
        *planning,
    )


def compare_all(names: list[str], rounds: int, duckdb: Optional[str]) -> list[Result]:
    """The results, from our best to our worst."""
    results = [compare(name, rounds, duckdb) for name in names]
    return sorted(results, key=lambda result: -result.speedup)


def cells(*values: Optional[float]) -> list[str]:
    return ["" if value is None else figure(value) for value in values]


def full_table(results: list[Result]) -> Table:
    header = ["Workload", "Stock", "shared_cte", "Expert", "DuckDB", "Speed-up"]
    header += ["Planning, stock", "Planning, shared_cte"]
    rows = [
        [f"`{r.name}`"]
        + cells(r.stock, r.ours, r.expert, r.duckdb, r.speedup)
        + cells(r.stock_planning, r.our_planning)
        for r in results
    ]
    return Table("Workloads, in milliseconds", header, rows)


def headline_table(results: list[Result]) -> Table:
    *others, worst = results
    shown = [(r.title, r) for r in others if r.name in HEADLINE]
    shown.append((f"{worst.title} (the worst case)", worst))
    header = ["Query", "Stock, ms", "shared_cte, ms", "Expert's rewrite, ms"]
    rows = [[title, *cells(r.stock, r.ours, r.expert)] for title, r in shown]
    return Table("Headline", header, rows)
