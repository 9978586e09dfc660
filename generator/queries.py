"""SELECT in its several shapes, set operations and subqueries."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from generator import ctes, expressions, sources
from generator.model import (
    BIGINT,
    INT,
    TEXT,
    Relation,
    Scope,
    Type,
    Value,
    as_columns,
    listed,
    part,
)

SET_OPERATIONS = {
    "UNION ALL": 8,
    "UNION": 3,
    "INTERSECT": 0.7,
    "INTERSECT ALL": 0.3,
    "EXCEPT": 0.7,
    "EXCEPT ALL": 0.3,
}


def select(outputs: Sequence[Value], rest: str, rows: float, how: str = "") -> Relation:
    items = ", ".join(f"{value.sql} AS c{i}" for i, value in enumerate(outputs, 1))
    return Relation(f"SELECT {how}{items} {rest}", as_columns(outputs), rows)


def loosened(query: Relation) -> Relation:
    return replace(query, columns=[column.loosened() for column in query.columns])


def order_by_all(scope: Scope, count: int) -> str:
    """An order in which only equal rows tie."""
    first = scope.choose.between(0, count - 1)
    keys = [str((first + i) % count + 1) for i in range(count)]
    keys[0] += scope.choose.pick(["", " DESC", " NULLS FIRST"])
    return "ORDER BY " + ", ".join(keys)


@part
def remove_zeros(scope: Scope, rows: "sources.Input", divisor: Value) -> None:
    """Some of these are applied after a filter that is pushed down would be."""
    test = scope.choose.pick(
        ["{} <> 0", "opaque({}) > 0", "{} IN (SELECT id FROM few)"]
        + ["EXISTS (SELECT FROM tree WHERE parent = {})"]
    )
    rows.conditions.append(test.format(divisor.sql))


def plain(scope: Scope, types: Sequence[Type], fence: bool) -> Relation:
    choose = scope.choose
    rows = sources.input_rows(scope)
    outputs = [expressions.value(rows.scope, type) for type in types]

    i = choose.between(0, len(types) - 1)
    needs_fence = fence and types[i] == INT and outputs[i].is_column
    if needs_fence:
        remove_zeros(scope, rows, outputs[i])
        if choose.chance(0.3):
            outputs[i] = Value(f"6 / {outputs[i].sql}", INT)
        else:
            outputs[i] = replace(outputs[i], nonzero=True)
    elif types[i] == INT and choose.chance(0.04):
        outputs[i] = Value(f"generate_series(0, {outputs[i].sql} % 3)", INT)
    return replace(select(outputs, rows.sql, rows.rows), needs_fence=needs_fence)


def distinct(scope: Scope, types: Sequence[Type], fence: bool) -> Relation:
    rows = sources.input_rows(scope)
    outputs = [expressions.value(rows.scope, type) for type in types]
    how, rest = "DISTINCT ", rows.sql
    if scope.choose.chance(0.3):
        order = order_by_all(scope, len(types))
        how = f"DISTINCT ON ({order.split()[2].rstrip(',')}) "
        rest += f" {order}"
    return loosened(select(outputs, rest, min(rows.rows, 6 ** len(types)), how))


@part
def group_key(scope: Scope, type: Type) -> Value:
    matches = [value for value in scope.local if value.type == type]
    key = scope.choose.pick(matches or scope.local)
    if key.type == INT and scope.choose.chance(0.15):
        return Value(f"({key.sql} % 3)", INT)
    return key.loosened()


def grouped(scope: Scope, types: Sequence[Type], fence: bool) -> Relation:
    choose = scope.choose
    rows = sources.input_rows(scope)
    key_count = choose.weighted({1: 5, 2: 3, 0: 1})
    keys = [group_key(rows.scope, type) for type in (*types, INT)[:key_count]]
    count = min(rows.rows, 7 ** len(keys))
    groups = replace(rows.scope, local=keys, loops=scope.loops * count)

    outputs = [
        expressions.value(groups, type)
        if i < len(keys) and not choose.chance(0.15)
        else expressions.aggregate(rows.scope, type)
        for i, type in enumerate(types)
    ]
    rest = rows.sql
    if keys:
        sets = choose.weighted({"{}": 14, "ROLLUP ({})": 1, "GROUPING SETS ({})": 0.5})
        rest += " GROUP BY " + sets.format(listed(keys))
    if choose.chance(0.2):
        tested = [expressions.aggregate(rows.scope, INT), *keys]
        rest += " HAVING " + expressions.condition(replace(groups, local=tested))
    return select(outputs, rest, count)


@part
def window_function(scope: Scope, type: Type, partition: Sequence[Value]) -> Value:
    """A function on which rows that tie in the window's order agree."""
    choose = scope.choose
    window = f"PARTITION BY {listed(partition)}" if partition else ""
    if choose.chance(0.5):
        window += f" ORDER BY {expressions.any_column(scope).sql}"
        if (type == BIGINT or type == INT and scope.wild) and choose.chance(0.6):
            function = choose.pick(["rank", "dense_rank"])
            cast = "::int" if type == INT else ""
            return Value(f"{function}() OVER ({window}){cast}", type)
    return expressions.aggregate(scope, type, f" OVER ({window})")


def windowed(scope: Scope, types: Sequence[Type], fence: bool) -> Relation:
    choose = scope.choose
    rows = sources.input_rows(scope)
    outputs = [expressions.column(rows.scope, type) for type in types[:-1]]
    partition = outputs[: choose.between(0, 2)] or [expressions.any_column(rows.scope)]
    if len(outputs) > 2 and choose.chance(0.4):
        outputs[-1] = window_function(rows.scope, types[-2], partition[1:])
    outputs.append(window_function(rows.scope, types[-1], partition))
    query = select(outputs, rows.sql, rows.rows)
    # Stock itself splits a partition by a filter that tells 1.0 from 1.00, unless
    # a fence keeps the filter out.
    return replace(query, needs_fence=True) if fence else loosened(query)


def united(left: Relation, operation: str, right: Relation) -> Relation:
    columns = [
        Value(a.sql, a.type, loose=a.loose or b.loose)
        for a, b in zip(left.columns, right.columns)
    ]
    sql = f"({left.sql}) {operation} ({right.sql})"
    result = Relation(sql, columns, left.rows + right.rows)
    return result if operation == "UNION ALL" else loosened(result)


def set_operation(scope: Scope, types: Sequence[Type], fence: bool) -> Relation:
    scope = replace(scope, depth=scope.depth - 1)
    left = query(scope, types)
    # An arm of a narrower type is coerced.
    narrower = [INT if t == BIGINT and scope.choose.chance(0.3) else t for t in types]
    right = query(scope, narrower)
    return united(left, scope.choose.weighted(SET_OPERATIONS), right)


def nested_with(scope: Scope, types: Sequence[Type], fence: bool) -> Relation:
    return ctes.with_clause(
        replace(scope, depth=scope.depth - 1), lambda inner: query(inner, types)
    )


Shape = Callable[[Scope, Sequence[Type], bool], Relation]


@part
def query(scope: Scope, types: Sequence[Type], fence: bool = False) -> Relation:
    """A query with columns of these types.  fence: it may rely on being one."""
    shapes: dict[Shape, float] = {
        plain: 8,
        grouped: 4,
        distinct: 1.2,
        windowed: 1.5,
        set_operation: 2.2 * scope.may_nest,
        nested_with: 0.9 * scope.may_nest,
    }
    result = scope.choose.weighted(shapes)(scope, types, fence)
    if scope.choose.chance(0.12 if scope.wild else 0.02):
        return ordered(scope, result, scope.choose.pick([5, 1, 12, 0]))
    return result


@part
def ordered(scope: Scope, query: Relation, limit: int) -> Relation:
    """The query in a total order, cut off after limit rows unless that is 0."""
    sql = query.sql
    if not sql.startswith("SELECT") or "DISTINCT ON" in sql or "ORDER BY" in sql:
        sql = f"SELECT * FROM ({sql}) {scope.draft.name('t')}"
    sql += " " + order_by_all(scope, len(query.columns))
    if not limit:
        return replace(query, sql=sql)
    sql += f" LIMIT {limit}" + (" OFFSET 1" if scope.choose.chance(0.15) else "")
    return loosened(replace(query, sql=sql, rows=min(query.rows, limit)))


@part
def scalar_subquery(scope: Scope, type: Type) -> Value:
    inner = scope.nested()
    if scope.choose.chance(0.15):
        inner = inner.uncorrelated()
    if type == TEXT and scope.choose.chance(0.5):
        items = ordered(inner, query(inner, [INT]), 0)
        return Value(f"md5(ARRAY({items.sql})::text)", TEXT)
    if scope.choose.chance(0.3 if scope.wild else 0.05):
        result = ordered(inner, query(inner, [type]), 1)
    else:
        rows = sources.input_rows(inner)
        result = select([expressions.aggregate(rows.scope, type)], rows.sql, 1)
    return Value(f"({result.sql})", type, loose=result.columns[0].loose)


@part
def subquery_test(scope: Scope) -> str:
    choose = scope.choose
    inner = scope.nested()
    negation = "NOT " if choose.chance(0.3) else ""
    if not choose.chance(0.5):
        if choose.chance(0.2):
            return f"{negation}EXISTS ({query(inner, [INT]).sql})"
        return f"{negation}EXISTS (SELECT {sources.input_rows(inner).sql})"

    tested = [
        expressions.any_column(scope) for _ in range(choose.weighted({1: 6, 2: 1}))
    ]
    if not choose.chance(0.4):
        inner = inner.uncorrelated()
    candidates = query(inner, [value.type for value in tested]).sql
    operator = choose.weighted({"IN": 8, "> ANY": 1, "<= ALL": 1})
    return f"{negation}({listed(tested)}) {operator} ({candidates})"
