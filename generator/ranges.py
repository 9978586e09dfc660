"""Correlations by something other than one equality."""

from dataclasses import replace

from generator import ctes, expressions, queries, sources
from generator.delivery import Statement
from generator.model import BIGINT, INT, TABLES, Relation, Scope, Value, part


@part
def correlation(scope: Scope, other: Scope, may_branch: bool = True) -> str:
    """Ties the local columns of one scope to those of another."""
    choose = scope.choose
    scope, other = (replace(side, depth=0, outer=()) for side in (scope, other))
    type = expressions.any_column(scope).type

    def key() -> str:
        return expressions.column(scope, type).sql

    def probe() -> str:
        rule = expressions.value if choose.chance(0.3) else expressions.column
        return rule(other, expressions.comparable(other, type)).sql

    def between(low: str, middle: str, high: str) -> str:
        less = [choose.pick(["<=", "<"]) for _ in range(2)]
        return f"{low} {less[0]} {middle} AND {middle} {less[1]} {high}"

    kind = choose.weighted(
        {"equal": 2, "range": 3, "within": 2, "list": 2, "or": 3 * may_branch}
    )
    if kind == "equal":
        return expressions.equality(scope, other)
    if kind == "range":
        return between(probe(), key(), probe())
    if kind == "within":
        return between(key(), probe(), key())
    if kind == "list":
        return f"{key()} IN ({probe()}, {probe()})"

    def arm() -> str:
        if choose.chance(0.2):
            return expressions.restriction(choose.pick([scope, other]))
        count = choose.weighted({1: 3, 2: 1})
        return " AND ".join(correlation(scope, other, False) for _ in range(count))

    return f"({' OR '.join(arm() for _ in range(choose.between(2, 3)))})"


@part
def probing_subquery(outer: Scope, cte: Relation) -> Value:
    choose = outer.choose
    reader = sources.aliased(replace(outer, local=()), cte)
    key = expressions.any_column(reader.scope)
    if choose.chance(0.4):
        reader.conditions.append(expressions.equality(reader.scope, outer))

    if choose.chance(0.6):
        reader.conditions.append(correlation(reader.scope, outer))
        if choose.chance(0.3):
            return Value(f"EXISTS (SELECT {reader.sql})::int", INT)
        return Value(f"(SELECT count(*) {reader.sql})", BIGINT)

    bound = expressions.value(outer, expressions.comparable(outer, key.type)).sql
    reader.conditions.append(f"{key.sql} {choose.pick(['<', '<=', '>', '>='])} {bound}")
    order = choose.pick(["", " DESC"])
    if choose.chance(0.5):
        limit = f"LIMIT 1 OFFSET {choose.between(0, 3)}"
        sql = f"SELECT {key.sql} {reader.sql} ORDER BY 1{order} {limit}"
    else:
        sql = f"SELECT {'max' if order else 'min'}({key.sql}) {reader.sql}"
    return Value(f"({sql})", key.type).loosened().exact()


def probing_by_range(scope: Scope, statement: Statement) -> Relation:
    choose = scope.choose
    scope = replace(scope, depth=0)
    rows = sources.aliased(scope, choose.pick(TABLES))
    outputs = [expressions.value(rows.scope, type) for type in scope.types(2, 4)]
    body = queries.select(outputs, rows.sql, rows.rows)
    cte = ctes.Cte(replace(body, sql="w"), body.sql, "MATERIALIZED ")
    outer = sources.aliased(scope, choose.pick(TABLES[:5]))

    if choose.chance(0.25):
        reader = sources.aliased(scope, cte.relation)
        join = choose.pick(["JOIN", "LEFT JOIN"])
        on = " AND ".join([*reader.conditions, correlation(reader.scope, outer.scope)])
        wanted = [expressions.any_column(side.scope) for side in (outer, reader)]
        rest = f"FROM {outer.tables} {join} {reader.tables} ON {on}"
    else:
        wanted = [probing_subquery(outer.scope, cte.relation) for _ in range(2)]
        rest = outer.sql
    return ctes.with_ctes(scope, [cte], lambda _: queries.select(wanted, rest, 1))
