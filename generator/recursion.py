"""Recursive CTEs.  Column c1 is the node that a walk has reached."""

from collections.abc import Sequence
from dataclasses import replace

from generator import ctes, expressions, queries, sources
from generator.model import (
    INT,
    MANY,
    TEXT,
    TREE,
    Relation,
    Scope,
    Type,
    Value,
    as_columns,
    listed,
    part,
)


def typed(value: Value) -> Value:
    """A recursion's terms must agree on types, and some columns are narrower."""
    return Value(f"({value.exact().sql})::{value.type.name}", value.type)


@part
def anchor(scope: Scope, types: Sequence[Type]) -> Relation:
    kind = scope.choose.weighted({"rows": 7, "row": 2, "query": 1.5})
    if kind == "query":
        query = queries.query(replace(scope, loops=scope.loops * 30), types)
        alias = scope.draft.name("t")
        outputs = query.columns_of(alias)
        rest, count = f"FROM ({query.sql}) {alias}", query.rows
    elif kind == "row":
        outputs = [
            expressions.column(replace(scope, local=scope.outer), t) for t in types
        ]
        rest, count = "", 1
    else:
        rows = sources.aliased(scope, sources.source(scope, 40))
        outputs = [expressions.column(rows.scope, type) for type in types]
        rest, count = rows.sql, rows.rows
    return Relation(rest, [typed(value) for value in outputs], count)


@part
def carried(scope: Scope, own: Value, finite: bool) -> Value:
    """The next value of a column.  finite: take it from a finite set."""
    kind = scope.choose.weighted({"same": 6, "column": 2, "value": 2 * (not finite)})
    if kind == "same":
        return own
    rule = expressions.column if kind == "column" else expressions.value
    return typed(rule(scope, own.type))


@part
def step(scope: Scope, work: Relation, ending: str, simple: bool) -> str:
    """A recursive term over work.  The last column is the depth, if there is one."""
    choose = scope.choose
    own = sources.aliased(scope, work)
    own.conditions = own.conditions if choose.chance(0.15) else []
    node, *others = own.scope.local[: len(work.columns)]
    has_depth = ending in ("depth", "visited")
    rows = own

    if ending == "tree":
        edges = sources.aliased(scope, TREE)
        start, end = choose.pick([edges.scope.local[1::-1], edges.scope.local[:2]])
    elif ending == "depth" and choose.chance(0.1):
        edges = sources.aliased(scope, MANY)
        start, end = edges.scope.local[0], choose.pick(edges.scope.local[1:3])
    else:
        edges = sources.aliased(
            scope, sources.source(scope, 25 if ending == "visited" else 40)
        )
        ends = edges.scope.uncorrelated()
        start, end = expressions.column(ends, INT), expressions.column(ends, INT)

    if ending == "depth" and choose.chance(0.2):
        end = Value(f"({node.sql} + 1) % 6", INT)
    else:
        join = "LEFT JOIN" if ending != "tree" and choose.chance(0.15) else "JOIN"
        on = " AND ".join([f"{start.sql} = {node.sql}", *edges.conditions])
        local = [*own.scope.local[: len(work.columns)], *edges.scope.local]
        rows = sources.Input(
            f"{own.tables} {join} {edges.tables} ON {on}",
            replace(scope, local=local),
            work.rows,
            own.conditions,
        )
    if choose.chance(0.15):
        rows = sources.joined(scope, rows, keep_left=True)
    inside = replace(rows.scope, loops=scope.loops * work.rows)
    if choose.chance(0.25):
        rows.conditions.append(expressions.condition(inside))

    depth = others.pop() if has_depth else node
    if ending == "depth" or has_depth and choose.chance(0.4):
        rows.conditions.append(f"{depth.sql} < {choose.pick([2, 1, 3])}")
    outputs = [typed(end)] + [carried(inside, own, ending == "union") for own in others]
    if has_depth:
        outputs.append(Value(f"{depth.sql} + 1", INT))
    if ending == "visited":
        path = node.sql.replace("c1", "visited")
        test = choose.pick(["NOT {} = ANY ({})", "{} <> ALL ({})"])
        rows.conditions.append(test.format(end.sql, path))
        append = choose.pick(["{} || {}", "array_append({}, {})", "{} || ARRAY[{}]"])
        outputs.append(Value(append.format(path, typed(end).sql), TEXT))

    # Operations across rows let the walks of different roots affect each other.
    across = choose.weighted(
        {"": 12, "distinct": 1, "limit": not simple, "window": ending == "depth"}
    )
    if across == "window":
        outputs[0] = Value(f"({end.sql} + count(*) OVER ())::int % 6", INT)
    elif across:
        outputs = [value.loosened().exact() for value in outputs]
    sql = f"SELECT {'DISTINCT ' * (across == 'distinct')}{listed(outputs)} {rows.sql}"
    if across == "limit":
        sql += f" {queries.order_by_all(scope, len(outputs))} LIMIT 5"
    return sql


@part
def recursive_cte(scope: Scope, name: str, ending: str = "") -> "ctes.Cte":
    """ending is what keeps the recursion from going on for ever."""
    choose = scope.choose
    ending = ending or choose.weighted(
        {"depth": 5, "tree": 3, "union": 3, "visited": 1.5, "cycle": 0.7}
    )
    union = "UNION" if ending == "union" or choose.chance(0.2) else "UNION ALL"
    search = choose.chance(0.08)
    # SEARCH and CYCLE need a term that is one SELECT with the CTE in its FROM.
    simple = search or ending == "cycle"
    if simple and ending == "union":
        search = simple = False

    first = anchor(scope, [INT, *scope.types(0, 3)])
    outputs = [*first.columns] + [Value("0", INT)] * (ending in ("depth", "visited"))
    columns = [Value(column.sql, column.type) for column in as_columns(outputs)]
    if union == "UNION":
        columns = [column.loosened() for column in columns]
    growth = {"depth": 15, "tree": 6, "union": 4, "visited": 30, "cycle": 40}[ending]
    work = Relation(name, columns, first.rows * growth)

    if not simple and choose.chance(0.12):
        previous = replace(work, sql=scope.draft.name("w"))
        arms = [f"({step(scope, previous, ending, simple)})" for _ in range(2)]
        term = (
            f"WITH {previous.sql} AS (SELECT * FROM {name}) {' UNION ALL '.join(arms)}"
        )
    else:
        term = step(scope, work, ending, simple)

    clauses, names, added = "", listed(columns), []
    if ending == "visited":
        start = choose.pick(outputs[:1] * 4 + [v for v in outputs if v.type == INT])
        outputs.append(Value(f"ARRAY[{start.sql}]", TEXT))
        names += ", visited"
        added.append(Value("visited::text", TEXT))
    if search:
        clauses += f" SEARCH {choose.pick(['BREADTH', 'DEPTH'])} FIRST BY c1 SET place"
        added.append(Value("place::text", TEXT))
    if ending == "cycle":
        clauses += " CYCLE c1 SET looped TO 1 DEFAULT 0 USING path"
        added += [Value("looped", INT), Value("path::text", TEXT)]
    return ctes.Cte(
        replace(work, columns=columns + added),
        f"SELECT {listed(outputs)} {first.sql} {union} ({term})",
        "MATERIALIZED " if choose.chance(0.05) else "",
        recursive=True,
        search_and_cycle=clauses,
        column_names=names,
    )
