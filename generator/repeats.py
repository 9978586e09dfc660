"""Subqueries that occur several times in a statement, or nearly do."""

import re
from dataclasses import replace
from functools import reduce

from generator import expressions, queries, sources
from generator.delivery import Statement
from generator.model import INT, Relation, Scope, Value, listed, part

# Changes that keep a query valid, and make it another query.
NEAR_MISSES = [
    ("'1.0'", "'1.00'"),
    (" < ", " <= "),
    (" > ", " >= "),
    (" IS NULL", " IS NOT NULL"),
    ("min(", "max("),
    (" LEFT JOIN ", " JOIN "),
    (" UNION ALL ", " EXCEPT ALL "),
]


@part
def pasted(scope: Scope, query: Relation) -> Relation:
    """The query again, maybe with other aliases or with one small difference."""
    sql = query.sql
    if scope.choose.chance(0.5):
        sql = re.sub(r"\b(t\d+)\b", r"\1x", sql)
    misses = [miss for miss in NEAR_MISSES if miss[0] in sql]
    if misses and scope.draft.tame and scope.choose.chance(0.3):
        sql = sql.replace(*scope.choose.pick(misses))
    return queries.loosened(replace(query, sql=f"({sql})"))


@part
def identical(scope: Scope, statement: Statement) -> list[Relation]:
    choose = scope.choose
    as_view = not scope.ctes and choose.chance(0.4)
    parameters = scope.draft.parameters
    if as_view:
        scope.draft.parameters = None
    query = queries.query(replace(scope, depth=1), scope.types(1, 3))
    scope.draft.parameters = parameters

    if not as_view:
        return [pasted(scope, query) for _ in range(choose.between(2, 4))]
    barrier = " WITH (security_barrier)" if choose.chance(0.15) else ""
    statement.before.append(f"CREATE VIEW v{barrier} AS\n{query.sql};")
    return [queries.loosened(replace(query, sql="v"))] * choose.between(2, 4)


@part
def branch(scope: Scope, rows: "sources.Input", keys: list[Value]) -> Relation:
    """Aggregates of its own over the rows, under conditions of its own."""
    choose = scope.choose
    own = [expressions.condition(rows.scope) for _ in range(choose.between(0, 2))]
    outputs = [
        *keys,
        *(expressions.aggregate(rows.scope, t) for t in scope.types(1, 2)),
    ]
    divisor = expressions.column(rows.scope, INT)
    if scope.wild and divisor.is_column and choose.chance(0.3):
        own.append(f"{divisor.sql} <> 0")
        outputs.append(Value(f"max(6 / {divisor.sql})", INT))
    if choose.chance(0.3):
        outputs.reverse()

    rest = replace(rows, conditions=rows.conditions + own).sql
    if keys:
        rest += f" GROUP BY {listed(keys)}"
    if choose.chance(0.2):
        tested = [expressions.aggregate(rows.scope, INT), *keys]
        rest += " HAVING " + expressions.restriction(replace(rows.scope, local=tested))
    query = queries.select(outputs, rest, min(rows.rows, 7 ** len(keys)))
    return replace(query, sql=f"({query.sql})")


@part
def similar(scope: Scope) -> list[Relation]:
    choose = scope.choose
    rows = sources.input_rows(replace(scope, depth=1, loops=4))
    key_count = choose.weighted({0: 5, 1: 3, 2: 1})
    keys = [queries.group_key(rows.scope, INT) for _ in range(key_count)]
    return [branch(scope, rows, keys) for _ in range(choose.between(2, 4))]


@part
def use(scope: Scope, relation: Relation) -> Value:
    """A scalar subquery over the relation, which may never run."""
    rows = sources.aliased(scope, relation)
    value = expressions.aggregate(rows.scope, scope.choose.pick(rows.scope.local).type)
    sql = f"(SELECT {value.sql} {rows.sql})"
    if scope.choose.chance(0.15):
        sql = f"CASE WHEN {scope.choose.pick(['', 'NOT '])}never() THEN {sql} END"
    return replace(value, sql=sql, nonzero=False)


@part
def correlated(scope: Scope) -> Relation:
    """Subqueries over tables, which run again for each of some rows."""
    scope = replace(scope, depth=2, ctes={})
    rows = sources.aliased(scope, sources.source(scope, 60))
    each_row = replace(rows.scope, loops=rows.rows)
    outputs = [queries.scalar_subquery(each_row, type) for type in scope.types(1, 2)]
    if scope.choose.chance(0.4):
        rows.conditions.append(queries.subquery_test(each_row))
    return queries.select(outputs, rows.sql, rows.rows)


@part
def main_query(scope: Scope, statement: Statement) -> Relation:
    choose = scope.choose
    if choose.chance(0.25):
        return correlated(scope)
    copies = similar(scope) if choose.chance(0.5) else identical(scope, statement)
    scope = replace(scope, depth=0)
    shape = choose.pick(["dashboard", "union", "anywhere"])

    if shape == "dashboard":
        return queries.select([use(scope, copy) for copy in copies], "", 1)

    if shape == "union":
        types = scope.types(1, 3)
        arms = []
        for copy in copies:
            rows = sources.aliased(scope, copy)
            outputs = [expressions.column(rows.scope, type) for type in types]
            arms.append(queries.select(outputs, rows.sql, rows.rows))
        return reduce(lambda a, b: queries.united(a, "UNION ALL", b), arms)

    # The rest of the grammar takes them for CTEs.
    named = {f"copy{i}": copy for i, copy in enumerate(copies)}
    inner = replace(scope, depth=1, ctes={**scope.ctes, **named})
    types = scope.types(1, 3)
    left, right = queries.query(inner, types), queries.query(inner, types)
    return queries.united(left, "UNION ALL", right)
