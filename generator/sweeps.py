"""Statements that compare each row with many: running totals, coarse joins, arrays."""

from collections.abc import Callable
from dataclasses import replace

from generator import ctes, expressions, queries, ranges, sources
from generator.delivery import Statement
from generator.model import BIGINT, INT, TABLES, Relation, Scope, Value, listed, part

Tie = Callable[[Scope, Scope], str]

COMPARISONS = ["<", "<=", ">", ">="]


def stored_cte(scope: Scope) -> ctes.Cte:
    rows = sources.aliased(scope, scope.choose.pick(TABLES))
    types = [INT, *scope.types(1, 3)]
    outputs = [expressions.value(rows.scope, type) for type in types]
    body = queries.select(outputs, rows.sql, rows.rows)
    how = scope.choose.pick(["MATERIALIZED ", "MATERIALIZED ", ""])
    return ctes.Cte(replace(body, sql="w"), body.sql, how)


@part
def bounds(scope: Scope, other: Scope) -> str:
    """One or two bounds on a column of one scope, perhaps after an equality."""
    choose = scope.choose
    scope, other = (replace(side, depth=0, outer=()) for side in (scope, other))
    key = expressions.any_column(scope)
    conditions = [expressions.equality(scope, other)] if choose.chance(0.5) else []
    if choose.chance(0.2):
        second = expressions.any_column(scope)
        x, y = (expressions.column(other, k.type).sql for k in (key, second))
        a, b, comparison = key.sql, second.sql, choose.pick(COMPARISONS)
        row = f"({a}, {b}) {comparison} ({x}, {y})"
        spelled = f"({a} {comparison[0]} {x} OR {a} = {x} AND {b} {comparison} {y})"
        return " AND ".join([*conditions, choose.pick([row, spelled])])
    for _ in range(choose.weighted({1: 2, 2: 1})):
        rule = expressions.value if choose.chance(0.3) else expressions.column
        bound = rule(other, expressions.comparable(other, key.type))
        conditions.append(f"{key.sql} {choose.pick(COMPARISONS)} {bound.sql}")
    return " AND ".join(conditions)


@part
def overlap(scope: Scope, other: Scope) -> str:
    choose = scope.choose

    def element(side: Scope) -> str:
        return f"{expressions.column(replace(side, outer=()), INT).sql}::int"

    def array(side: Scope) -> str:
        items = ", ".join(element(side) for _ in range(choose.between(1, 3)))
        form = choose.pick(
            [
                "ARRAY[{0}]",
                "(ARRAY[{0}] || {1})",
                "CASE WHEN {1} > 1 THEN ARRAY[{0}] END",
                "CASE WHEN {1} > 1 THEN ARRAY[{0}] ELSE '{{}}' END",
            ]
        )
        return form.format(items, element(side))

    if choose.chance(0.25):
        return f"{element(other)} = ANY ({array(scope)})"
    return f"{array(scope)} {choose.pick(['&&', '@>', '<@'])} {array(other)}"


def totals(scope: Scope, most: int) -> list[Value]:
    scope = replace(scope, depth=0)
    return [expressions.aggregate(scope, type).exact() for type in scope.types(1, most)]


@part
def subquery_with_join(outer: Scope, cte: Relation) -> Value:
    choose = outer.choose
    first, second = (sources.aliased(replace(outer, local=()), cte) for _ in range(2))
    on = " AND ".join(
        [*second.conditions, expressions.equality(first.scope, second.scope)]
    )
    ties: list[Tie] = [bounds, bounds, expressions.equality, ranges.correlation]
    tie = choose.pick(ties)
    tied = choose.pick([first, first, second])
    where = [*first.conditions, tie(tied.scope, outer)]
    if choose.chance(0.3):
        where.append(f"{expressions.any_column(second.scope).sql} IS NULL")
    rest = (
        f"FROM {first.tables} {choose.pick(['JOIN', 'LEFT JOIN'])} {second.tables} "
        f"ON {on} WHERE {' AND '.join(where)}"
    )

    key = expressions.any_column(tied.scope)
    if choose.chance(0.2):
        return Value(f"EXISTS (SELECT {rest})::int", INT)
    if choose.chance(0.3):
        sql = (
            f"(SELECT {key.sql} {rest} ORDER BY 1{choose.pick(['', ' DESC'])} LIMIT 1)"
        )
        return Value(sql, key.type).loosened().exact()
    total = totals(choose.pick([first, second]).scope, 1)[0]
    return Value(f"(SELECT {total.sql} {rest})", total.type)


@part
def running_subquery(outer: Scope, cte: Relation) -> Value:
    reader = sources.aliased(replace(outer, local=()), cte)
    reader.conditions.append(
        outer.choose.pick([bounds, bounds, overlap])(reader.scope, outer)
    )
    total = totals(reader.scope, 1)[0]
    return Value(f"(SELECT {total.sql} {reader.sql})", total.type)


def join_of(outer: sources.Input, reader: sources.Input, condition: str) -> str:
    join = outer.scope.choose.pick(["JOIN", "LEFT JOIN"])
    on = " AND ".join([*reader.conditions, condition])
    return f"FROM {outer.tables} {join} {reader.tables} ON {on}"


def sweeping(scope: Scope, statement: Statement) -> Relation:
    choose = scope.choose
    scope = replace(scope, depth=0)
    cte = stored_cte(scope)
    outer = sources.aliased(scope, choose.pick([*TABLES[:5], cte.relation]))
    reader = sources.aliased(scope, cte.relation)

    kind = choose.weighted({"subquery": 3, "grouped": 3, "coarse": 2})
    if kind == "subquery":
        rule = choose.pick([running_subquery, subquery_with_join])
        wanted = [rule(outer.scope, cte.relation) for _ in range(2)]
        rest = outer.sql
    elif kind == "grouped":
        keys = [
            expressions.any_column(outer.scope) for _ in range(choose.between(0, 2))
        ]
        wanted = [key.loosened().exact() for key in keys] + totals(reader.scope, 3)
        if choose.chance(0.2):
            wanted += totals(outer.scope, 1)
        rest = join_of(outer, reader, bounds(reader.scope, outer.scope))
        rest += f" GROUP BY {listed(keys)}" if keys else ""
    else:
        sieves: list[Tie] = [overlap, ranges.correlation]
        sieve = choose.pick(sieves)(reader.scope, outer.scope)
        key = expressions.equality(reader.scope, outer.scope)
        wanted = [expressions.any_column(side.scope) for side in (outer, reader)]
        rest = join_of(outer, reader, f"{key} AND {sieve}")
    return ctes.with_ctes(scope, [cte], lambda _: queries.select(wanted, rest, 1))


def alike_subqueries(scope: Scope, statement: Statement) -> Relation:
    """Correlated subqueries with one FROM, as an ORM pastes them."""
    choose = scope.choose
    scope = replace(scope, depth=0)
    outer = sources.aliased(scope, choose.pick(TABLES[:5]))
    rows = sources.aliased(replace(outer.scope, local=()), choose.pick(TABLES))
    rows.conditions.append(expressions.equality(rows.scope, outer.scope))
    columns = [expressions.any_column(rows.scope) for _ in range(3)]
    own = replace(rows.scope, outer=())
    aggregates = choose.chance(0.5)

    def member() -> Value:
        if aggregates:
            total = totals(own, 1)[0]
            more = f" AND {expressions.restriction(own)}" if choose.chance(0.5) else ""
            return Value(f"(SELECT {total.sql} {rows.sql}{more})", total.type)
        rest = f"{rows.sql} ORDER BY {listed(columns)} LIMIT 1"
        if choose.chance(0.25):
            return Value(f"EXISTS (SELECT {rest})::int", INT)
        column = choose.pick(columns).loosened().exact()
        if column.type in (INT, BIGINT) and choose.chance(0.4):
            column = replace(column, sql=f"{column.sql} / 2 + 1")
        return Value(f"(SELECT {column.sql} {rest})", column.type)

    def placed(value: Value) -> Value:
        if choose.chance(0.7):
            return value
        test = expressions.restriction(outer.scope)
        return replace(value, sql=f"CASE WHEN {test} THEN {value.sql} END")

    wanted = [placed(member()) for _ in range(choose.between(2, 4))]
    if choose.chance(0.3):
        outer.conditions.append(f"{member().sql} IS NOT NULL")
    return queries.select(wanted, outer.sql, outer.rows)
