"""How time and memory grow when a statement's job becomes ten times as large."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from bench.common import OURS, STOCK, Side, in_turn, load, progress, same_rows
from bench.report import Table, figure
from scripts.psql import Session

WIDE_COLUMNS = [f"x{i}" for i in range(60)]

SETUP = f"""
CREATE TABLE facts AS
SELECT i AS id, i % 100 AS k, i % 977 AS v FROM generate_series(1, 200000) i;
CREATE TABLE seed AS SELECT *, {", ".join(f"v AS {x}" for x in WIDE_COLUMNS)}
FROM facts WHERE id <= 2000;
ALTER TABLE facts ADD PRIMARY KEY (id);
ALTER TABLE seed ADD PRIMARY KEY (id);"""


def rows(count: int) -> str:
    return f"""
    WITH c AS (SELECT id / 2 AS pair, sum(v) AS v FROM facts
               WHERE id <= {count} GROUP BY 1)
    SELECT sum(v * (SELECT v FROM c WHERE pair = a.pair + 1))
    FROM c a WHERE pair < 100"""


def depth(steps: int) -> str:
    return f"""
    WITH RECURSIVE r (id, total) AS (
        SELECT 1, 0 UNION ALL
        SELECT id + 1, total + v FROM r JOIN facts USING (id) WHERE id < {steps}
    ) SELECT max(total) FROM r"""


def readers(count: int) -> str:
    columns = (f"(SELECT max(v) FROM c WHERE id = p + {i})" for i in range(count))
    return f"""
    WITH c AS (SELECT id, sum(v) AS v FROM seed GROUP BY id)
    SELECT ARRAY[{", ".join(columns)}] FROM generate_series(1, 10) p"""


def pairs(count: int) -> str:
    arm = "SELECT k, sum(v) FROM seed WHERE v > {} GROUP BY k"
    arms = " UNION ALL ".join(arm.format(i // 2) for i in range(count))
    return f"SELECT sum(sum) FROM ({arms}) arms"


def chain(*links: str) -> Callable[[int], str]:
    """Each link is a CTE, in which {0} and {1} are the last and the last but one."""

    def statement(length: int) -> str:
        ctes = ["c0 AS (SELECT * FROM seed)"]
        for i in range(1, length + 1):
            link = links[(i - 1) % len(links)]
            ctes.append(f"c{i} AS ({link.format(f'c{i - 1}', f'c{i - 2}')})")
        return f"WITH {', '.join(ctes)} SELECT count(*), sum(v) FROM c{length}"

    return statement


def large(statement: Callable[[int], str]) -> Callable[[int], str]:
    """It is then costly enough to get alternatives, and too slow to run here."""
    return (
        lambda size: f"EXPLAIN (COSTS off) {statement(size).replace('seed', 'facts')}"
    )


SELF_JOIN = "SELECT a.id, a.k, b.v{} FROM {{0}} a JOIN {{0}} b USING (id)"
WIDE_CHAIN = chain(SELF_JOIN.format("".join(f", a.{x}" for x in WIDE_COLUMNS)))
MODELS = chain(
    "SELECT * FROM {0}",
    "SELECT k, max(v) AS top FROM {0} GROUP BY k",
    "SELECT id, k, least(v, top) AS v FROM {1} LEFT JOIN {0} USING (k)",
    "SELECT * FROM {0} WHERE id IS NOT NULL",
)

# The name, the usual size, and the statement of a given size.
SHAPES: list[tuple[str, int, Callable[[int], str]]] = [
    ("Rows", 20000, rows),
    ("Recursion depth", 10000, depth),
    ("Readers", 20, readers),
    ("`UNION ALL` arms, in pairs", 200, pairs),
    ("Chained self-joins", 20, chain(SELF_JOIN.format(""))),
    ("Chained self-joins, 63 columns", 20, WIDE_CHAIN),
    (
        "Chained unions",
        20,
        chain(
            "SELECT id, k, v FROM {0} WHERE k < 50"
            " UNION ALL SELECT id, k, v FROM {0} WHERE k >= 50"
        ),
    ),
    (
        "Chained scalar subqueries",
        20,
        chain("SELECT id, k, v FROM {0} WHERE v >= (SELECT min(v) FROM {0})"),
    ),
    ("Chained models, with imports", 20, MODELS),
    ("Chained self-joins, large table", 20, large(chain(SELF_JOIN.format("")))),
    ("Chained models, large table", 20, large(MODELS)),
    ("Arms in pairs, large table", 200, large(pairs)),
]


@dataclass
class Usage:
    planning_ms: float
    execution_ms: float
    peak_kb: int


def peak_kb(session: Session) -> int:
    """Less the pages of programs and shared buffers, which are not the statement's."""
    status = "\n".join(session.run("SELECT pg_read_file('/proc/self/status');"))
    sizes = dict(re.findall(r"^(\w+):\s*(\d+) kB", status, re.MULTILINE))
    return int(sizes["VmHWM"]) - int(sizes["RssFile"]) - int(sizes["RssShmem"])


def cpu_ms(log: str, stage: str) -> float:
    usage = rf"{stage} STATISTICS.*?([\d.]+) s user, ([\d.]+) s system"
    return 1000 * sum(map(float, re.findall(usage, log, re.DOTALL)[0]))


def measure(side: Side, warm_up: str, query: str) -> tuple[list[str], Usage]:
    # A process's peak never falls, so each measurement needs a new one.
    with side.connect() as session:
        session.run("SET jit = off; SET max_parallel_workers_per_gather = 0;")
        session.run(f"{warm_up};")
        before = peak_kb(session)
        lines = session.run(
            "BEGIN; SET LOCAL client_min_messages = log;"
            "SET LOCAL log_planner_stats = on; SET LOCAL log_executor_stats = on;"
            f"{query}; COMMIT;"
        )
        peak = peak_kb(session) - before

    log = "\n".join(lines)
    log = log[log.index("PLANNER STATISTICS") :]
    result = [line for line in lines if re.match(r"[\d{]", line)]
    return result, Usage(cpu_ms(log, "PLANNER"), cpu_ms(log, "EXECUTOR"), peak)


def compare(name: str, warm_up: str, query: str, rounds: int) -> list[str]:
    usages: dict[Side, list[Usage]] = {STOCK: [], OURS: []}
    results = {}
    runs = not query.startswith("EXPLAIN")
    for turn in range(rounds):
        for side in in_turn([STOCK, OURS], turn):
            results[side], usage = measure(side, warm_up, query)
            usages[side].append(usage)
        if runs:
            same_rows(name, results[STOCK], results[OURS])

        # A long run varies little.
        if sum(usage.execution_ms for usage in usages[STOCK]) > 300:
            break

    sides = usages.values()
    planning = [figure(min(u.planning_ms for u in side)) for side in sides]
    execution = [figure(min(u.execution_ms for u in side)) for side in sides]
    memory = [f"{min(u.peak_kb for u in side) / 1024:.1f}" for side in sides]
    return planning + (execution if runs else ["not run"] * 2) + memory


def growth(rounds: int) -> Table:
    load(SETUP)
    table = []
    for name, usual, statement in SHAPES:
        progress(name)
        for size in usual, 10 * usual:
            figures = compare(name, statement(4), statement(size), rounds)
            table.append([name if size == usual else "", f"{size:,}", *figures])

    header = ["What grows", "Size", "Stock planning ms", "shared_cte planning ms"]
    header += ["Stock execution ms", "shared_cte execution ms"]
    header += ["Stock MB", "shared_cte MB"]
    return Table("Growth, in CPU time and private memory", header, table)
