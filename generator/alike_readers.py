"""A CTE whose readers all aggregate it, or are all joined to it by one column."""

from dataclasses import replace
from functools import reduce

from generator import ctes, expressions, queries, sources
from generator.model import INT, NUMERIC, TABLES, TEXT, Relation, Scope, Value, part


@part
def exact_aggregate(scope: Scope) -> Value:
    """As text, so that a digit more or less shows."""
    choose = scope.choose
    value = expressions.column(scope, choose.pick([INT, INT, NUMERIC])).exact()
    if choose.chance(0.5):
        result = expressions.aggregate(scope, scope.types(1, 1)[0]).exact()
        return Value(f"({result.sql})::text", TEXT)
    return Value(f"{choose.pick(['sum', 'avg', 'count'])}({value.sql})::text", TEXT)


@part
def aggregating_reader(scope: Scope, cte: Relation) -> Relation:
    choose = scope.choose
    own = rows = sources.aliased(scope, cte)
    if choose.chance(0.3):
        rows = sources.joined(replace(scope, ctes={}), own, choose.chance(0.8))
    key = queries.group_key(rows.scope, INT)
    aggregated = own.scope if choose.chance(0.9) else rows.scope
    outputs = [exact_aggregate(aggregated) for _ in range(2)]
    rest = rows.sql
    if choose.chance(0.7):
        outputs[0] = Value(f"({key.exact().sql})::text", TEXT)
        rest += f" GROUP BY {choose.pick(['{}', '{}', 'ROLLUP ({})']).format(key.sql)}"
    if choose.chance(0.2):
        tested = replace(aggregated, local=[expressions.aggregate(aggregated, INT)])
        rest += f" HAVING {expressions.restriction(tested)}"
    return queries.select(outputs, rest, 7)


@part
def keyed_reader(scope: Scope, cte: Relation) -> Relation:
    rows = sources.aliased(scope, cte)
    keys = sources.aliased(scope, scope.choose.pick(TABLES[:5]))
    key = expressions.column(keys.scope, INT)
    tests = [f"{rows.scope.local[0].sql} = {key.sql}"]
    tests.append(expressions.restriction(keys.scope))
    outputs = [expressions.column(rows.scope, INT), key]
    rest = f"FROM {rows.tables}, {keys.tables} WHERE {' AND '.join(tests)}"
    return queries.select(outputs, rest, rows.rows)


@part
def statement(scope: Scope) -> Relation:
    choose = scope.choose
    body = queries.query(replace(scope, depth=1), [INT, *scope.types(1, 4)])
    cte = ctes.Cte(replace(body, sql="w"), body.sql)
    reader = aggregating_reader if choose.chance(0.7) else keyed_reader

    def main(inner: Scope) -> Relation:
        inner = replace(inner, depth=choose.pick([0, 0, 1]))
        arms = [reader(inner, cte.relation) for _ in range(choose.between(2, 3))]
        return reduce(lambda a, b: queries.united(a, "UNION ALL", b), arms)

    return ctes.with_ctes(scope, [cte], main)
