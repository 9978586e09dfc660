"""Walks through small random graphs, for readers that want only some of the paths.

A graph may have cycles, loops, parallel edges and NULLs.  Each ORDER BY that a LIMIT or
the like follows ends with all that is returned, so ties cannot show.
"""

from dataclasses import dataclass

from generator import expressions
from generator.choices import Choices
from generator.delivery import Statement
from generator.model import INT, TEXT, Relation, Scope, Value, part

# For each type, the usual weights, and those that could mislead a search.
WEIGHTS = {
    "int": (["1", "2", "0", "3", "7"], ["-4", "NULL", "-1"]),
    "bigint": (["1", "1", "2"], ["-9", "NULL"]),
    "numeric(6, 1)": (["1.5", "0", "1", "2.5"], ["-3", "NULL", "'NaN'"]),
    "float8": (
        ["0.1", "0.2", "0.3", "0"],
        ["-1", "NULL", "1e20", "'Infinity'", "'NaN'"],
    ),
    "real": (["0.1", "0.2", "1"], ["1e10", "-1"]),
}

PATH_TESTS = [
    "{next} <> ALL (r.path)",
    "NOT {next} = ANY (r.path)",
    "NOT r.path @> ARRAY[{next}]",
    "array_position(r.path, {next}) IS NULL",
]

# Conditions of the term.  Some let a worse row go where a better one cannot.
STEP_TESTS = [
    "r.depth < 3",
    "r.cost < 6",
    "r.cost + e.w <= 8",
    "cardinality(r.path) <> 4",
    "e.a <> 2",
    "r.root <> {next}",
    "(r.cost > 1 OR e.a <> 3)",
    "(r.depth > 1 OR e.a <> 2)",
    "r.cost < r.depth + 3",
    "r.extra IS DISTINCT FROM 2",
    "r.path[2] IS DISTINCT FROM 3",
]

ROW_TESTS = [
    "depth <= 2",
    "cost < 5",
    "root = 1",
    "depth > 1",
    "cost > 2",
    "extra = 1",
    "cardinality(path) < 4",
]

# {m} is a measure, {out} the columns to return, and {rows} a FROM with its WHERE.
READERS = [
    "SELECT {m}, {out} {rows} ORDER BY 1, {out} LIMIT 1",
    "SELECT {m}, {out} {rows} ORDER BY 1, {out} LIMIT 3",
    "SELECT {m}, {out} {rows} ORDER BY 1, {out} LIMIT 1 OFFSET 1",
    "SELECT {m}, {out} {rows} ORDER BY 1 DESC, {out} LIMIT 1",
    "SELECT {m}, {out} {rows} ORDER BY 1 NULLS FIRST, {out} LIMIT 1",
    "SELECT {m}, {out} {rows} ORDER BY depth, cost, 1, {out} LIMIT 1",
    "SELECT {m}, {out} {rows} ORDER BY 1 FETCH FIRST ROW WITH TIES",
    "SELECT {m} {rows} ORDER BY 1 LIMIT 1",
    "SELECT min({m}) {rows}",
    "SELECT at, min({m}) {rows} GROUP BY at",
    "SELECT extra, min(cost), min(depth) {rows} GROUP BY extra",
    "SELECT DISTINCT at {rows}",
    "SELECT DISTINCT root, at, extra {rows}",
    "SELECT DISTINCT ON (at) at, {m}, {out} {rows} ORDER BY at, 2, {out}",
    "SELECT {out} {rows} AND {m} = (SELECT min({m}) {rows})",
    "SELECT {out} FROM r WHERE {m} = (SELECT min({m}) {rows})",
    "SELECT {out} FROM r WHERE {m} <= (SELECT {m} {rows} ORDER BY 1 LIMIT 1)",
    "SELECT {out} FROM r o WHERE {m} = (SELECT min({m}) {rows} AND at = o.at)",
    "WITH h AS (SELECT r.* {rows}) SELECT {out} FROM h"
    " WHERE {m} = (SELECT min({m}) FROM h)",
    "SELECT {out} FROM r, (SELECT at AS k, min({m}) AS least {rows} GROUP BY at) b"
    " WHERE at = k AND {m} = least",
    "SELECT {out} FROM (SELECT r.*, rank() OVER (PARTITION BY at ORDER BY {m})"
    " {rows}) s WHERE rank = 1",
    "SELECT {out} FROM r WHERE (at, {m}) IN (SELECT at, min({m}) {rows} GROUP BY at)",
    "SELECT {out} FROM (SELECT r.*, min({m}) OVER (PARTITION BY at), {m} AS own"
    " {rows}) s WHERE own = min",
    "SELECT DISTINCT {m}, {out} {rows} ORDER BY 1, {out} LIMIT 1",
    "SELECT id, (SELECT min({m}) {rows} AND at = few.id) FROM few",
    "SELECT id, {out} FROM few LEFT JOIN r ON at = id WHERE id < 3",
    "SELECT id FROM few WHERE NOT EXISTS (SELECT {rows} AND at = few.id)",
    "SELECT {out} {rows}",
]


@dataclass
class Graph:
    nodes: int
    weight: str  # its type


def node(choose: Choices, graph: Graph) -> str:
    return "NULL" if choose.chance(0.04) else str(choose.between(1, graph.nodes))


@part
def edge(scope: Scope, graph: Graph, weights: list[str]) -> str:
    choose = scope.choose
    return f"({node(choose, graph)}, {node(choose, graph)}, {choose.pick(weights)})"


def create_graph(scope: Scope, statement: Statement) -> Graph:
    choose = scope.choose
    graph = Graph(choose.between(3, 6), choose.pick(list(WEIGHTS)))
    weights, odd = WEIGHTS[graph.weight]
    constraints = choose.pick(["", " CHECK (w >= 0)", " NOT NULL CHECK (w >= 0)"])
    if not constraints and choose.chance(0.6):
        weights = [*weights, choose.pick(odd)]

    edges = ", ".join(edge(scope, graph, weights) for _ in range(choose.between(4, 11)))
    statement.before += [
        f"CREATE TABLE edge (a int, b int, w {graph.weight}{constraints});",
        f"INSERT INTO edge VALUES {edges};",
    ]
    for column in choose.pick(["ab", "b", ""]):
        statement.before.append(f"CREATE INDEX ON edge ({column});")
    return graph


@part
def anchor(scope: Scope, graph: Graph) -> list[str]:
    """root, at, extra, depth, cost, path, and the rest of the SELECT."""
    zero = f"0::{graph.weight}"
    return scope.choose.pick(
        [
            ["1", "1", "0", "0", zero, "ARRAY[1]", ""],
            ["id", "id", "a", "0", zero, "ARRAY[id]", "FROM few WHERE id < 3"],
            ["0", "id", "a", "0", zero, "ARRAY[id]", "FROM few WHERE id < 4"],
            ["0", "id", "0", "id", zero, "ARRAY[id]", "FROM few WHERE id < 3"],
            ["0", "b", "a", "1", "w", "ARRAY[a, b]", "FROM edge WHERE a = 1"],
            ["0", "b", "a", "1", "w", "ARRAY[a, b]", "FROM edge WHERE a < 3"],
            ["a", "b", "0", "1", "w", "ARRAY[a, b]", "FROM edge WHERE a < 3"],
        ]
    )


@part
def walk(scope: Scope, graph: Graph) -> tuple[str, list[str]]:
    """The CTE, and the ways to ask for its rows that are not cycles."""
    choose = scope.choose
    both_ways = "(TABLE edge UNION ALL SELECT b, a, w FROM edge)"
    source, next = choose.pick(
        [
            ("edge e ON e.a = r.at", "e.b"),
            (f"{both_ways} e ON e.a = r.at", "e.b"),
            (
                "edge e ON r.at IN (e.a, e.b)",
                "CASE WHEN e.a = r.at THEN e.b ELSE e.a END",
            ),
            ("edge e ON e.a = r.at JOIN few n ON n.id = e.b", "n.id"),
        ]
    )
    extra = choose.pick(
        ["0", "e.a", "e.a", "r.extra + e.a", *["n.a"] * 3 * (next == "n.id")]
    )
    weight = choose.weighted(
        {"e.w": 8, "e.w + 1": 1, "e.w * 2": 1, "coalesce(e.w, 1)": 1}
    )
    *first, rest = anchor(scope, graph)
    cost = f"(r.cost + {weight})::{graph.weight}"
    added = choose.weighted({next: 5, "r.at": 1})
    later = ["r.root", next, extra, "r.depth + 1", cost, f"r.path || {added}"]
    names = ["root", "at", "extra", "depth", "cost", "path"]

    # Some path tests let a NULL come again and again.
    tests = ["r.depth < 5"] * choose.chance(0.3)
    clause, unmarked = "", ["true"]
    ending = choose.weighted({"test": 4, "cycle": 2, "mark": 1, "depth": 1})
    if ending == "test":
        tests += [choose.pick(PATH_TESTS), "r.depth < 6"]
    elif ending == "depth":
        tests.append("r.depth < 4")
    elif ending == "mark":
        names, first = [*names, "again"], [*first, "false"]
        later.append(f"{next} = ANY (r.path)")
        tests.append("NOT r.again")
        unmarked = ["NOT again", "again = false", "true", "again"]
    else:
        columns = choose.pick(["at", "at", "root, at", "extra", "extra, at"])
        marks, unmarked = choose.pick(
            [
                ("", ["NOT again", "again IS NOT TRUE", "true", "again"]),
                ("TO 1 DEFAULT 0 ", ["again = 0", "again <> 1", "true", "again >= 1"]),
            ]
        )
        tests += ["r.depth < 4"] * ("extra" in columns)
        clause = f" CYCLE {columns} SET again {marks}USING trail"
    if choose.chance(0.3):
        tests.append(choose.pick(STEP_TESTS))

    where = " AND ".join(tests or ["true"]).format(next=next)
    return (
        f"r ({', '.join(names)}) AS (SELECT {', '.join(first)} {rest}\n"
        f"UNION{'' if choose.chance(0.15) else ' ALL'} SELECT {', '.join(later)}"
        f" FROM r JOIN {source} WHERE {where}){clause}",
        unmarked,
    )


@part
def wanted_rows(scope: Scope, unmarked: list[str]) -> str:
    choose = scope.choose
    tests = [choose.pick(unmarked)]
    how = choose.weighted({"=": 5, "in": 1, "subquery": 1, "join": 1, "all": 3})
    key = expressions.constant(scope, INT).sql
    source = "r"
    if how == "=":
        tests.append(f"at = {key}")
    elif how == "in":
        tests.append(f"at IN ({key}, 3)")
    elif how == "subquery":
        tests.append(f"at = (SELECT max(a) FROM few WHERE id <= {key})")
    elif how == "join":
        source = f"r JOIN (SELECT a AS goal FROM few WHERE id > {key}) g ON goal = at"
    else:
        tests.append(f"coalesce({key}, 0) >= 0")
    if choose.chance(0.25):
        tests.append(choose.pick(ROW_TESTS))
    return f"FROM {source} WHERE {' AND '.join(tests)}"


def graph_search(scope: Scope, statement: Statement) -> Relation:
    choose = scope.choose
    cte, unmarked = walk(scope, create_graph(scope, statement))
    reader = choose.pick(READERS).format(
        m=choose.weighted({"cost": 5, "depth": 3, "cardinality(path) - 1": 1}),
        out=choose.pick(["path", "path, extra", "at", "root, at"]),
        rows=wanted_rows(scope, unmarked),
    )
    sql = f"WITH RECURSIVE {cte}\nSELECT * FROM ({reader}) answer"
    return Relation(sql, [Value("c1", TEXT)], 1)
