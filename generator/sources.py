"""FROM and WHERE."""

from dataclasses import dataclass, replace

from generator import expressions, queries
from generator.model import (
    INT,
    TABLES,
    TEXT,
    WORK_LIMIT,
    Relation,
    Scope,
    Value,
    as_columns,
    listed,
    part,
)

JOINS = {"JOIN": 6, "LEFT JOIN": 3, "RIGHT JOIN": 0.7, "FULL JOIN": 0.7}


@dataclass
class Input:
    """A FROM clause, and the conditions that go with it."""

    tables: str
    scope: Scope  # whose local columns are those of the tables
    rows: float
    conditions: list[str]

    @property
    def sql(self) -> str:
        where = " WHERE " + " AND ".join(self.conditions) if self.conditions else ""
        return f"FROM {self.tables}{where}"


@part
def values_list(scope: Scope) -> Relation:
    types = scope.types(1, 3)
    rows = [
        [expressions.constant(scope, type) for type in types]
        for _ in range(scope.choose.between(1, 4))
    ]
    sql = "VALUES " + ", ".join(f"({listed(row)})" for row in rows)
    return Relation(sql, as_columns(rows[0]), len(rows))


@part
def source(scope: Scope, row_limit: float) -> Relation:
    choose = scope.choose
    tables = [table for table in TABLES if table.rows <= row_limit] or TABLES[:1]
    ctes = [cte for cte in scope.ctes.values() if cte.rows <= max(row_limit, 6)]
    kind = choose.weighted(
        {
            "cte": 10 * bool(ctes),
            "table": 3,
            "subquery": (1 if ctes else 0.3) * scope.may_nest,
            "values": 0.15,
        }
    )
    if kind == "cte":
        # Favor the newest, so that it is read twice and chains form.
        cte = choose.pick(ctes) if choose.chance(0.6) else ctes[-1]
        scope.draft.readers[id(cte)] = scope.draft.readers.get(id(cte), 0) + 1
        return cte
    if kind == "table":
        return choose.pick(tables)
    if kind == "values":
        query = values_list(scope)
    else:
        query = queries.query(scope.nested(), scope.types(1, 4))
    return replace(query, sql=f"({query.sql})")


@part
def aliased(scope: Scope, relation: Relation) -> Input:
    alias = scope.draft.name("t")
    columns = relation.columns_of(alias)
    if scope.choose.chance(0.03) and not any(column.loose for column in columns):
        columns.append(Value(f"md5({alias}::text)", TEXT))
    scope = replace(scope, local=columns)

    sql = f"{relation.sql} {alias}"
    if relation.sql.startswith("("):
        sql += f" ({listed(relation.columns)})"
    filtered = scope.choose.chance(
        0.15 if relation in TABLES else scope.draft.filter_chance
    )
    # The first columns are the likeliest to be keys, or to pass through a recursion.
    subject = scope.choose.pick(columns[:2] if scope.choose.chance(0.5) else columns)
    conditions = [expressions.restriction(scope, subject)] if filtered else []
    return Input(sql, scope, relation.rows, conditions)


@part
def lateral_source(scope: Scope) -> Relation:
    """Something that is computed from the scope's local columns."""
    if scope.choose.chance(0.15):
        stop = expressions.column(scope, INT).sql
        sql = f"SELECT generate_series(0, {stop} % 3)"
        return Relation(f"({sql})", [Value("c1", INT)], 2)
    query = queries.query(scope.nested(), scope.types(1, 3))
    return replace(query, sql=f"({query.sql})")


@part
def joined_using(scope: Scope, left: Input) -> Input:
    """Joins a source to a single other by a column's name, if they share one."""
    right = aliased(scope, source(scope, WORK_LIMIT / scope.loops / left.rows))
    keys = [
        replace(a, sql=a.sql.split(".")[1], loose=False, nonzero=False)
        for a in left.scope.local
        for b in right.scope.local
        if a.is_column
        and b.sql.endswith(a.sql[a.sql.index(".") :])
        and a.type == b.type
    ]
    local = [*left.scope.local, *right.scope.local]
    if keys:
        key, alias = scope.choose.pick(keys), scope.draft.name("t")
        local += [replace(key, sql=f"{alias}.{key.sql}").loosened()] * 3
        join = scope.choose.weighted(JOINS)
        tables = f"{left.tables} {join} {right.tables} USING ({key.sql}) AS {alias}"
    else:
        tables = f"{left.tables} CROSS JOIN {right.tables}"
    rows = max(left.rows * right.rows / (6 if keys else 1), left.rows)
    conditions = left.conditions + right.conditions
    return Input(tables, replace(scope, local=local), rows, conditions)


@part
def joined(scope: Scope, left: Input, keep_left: bool) -> Input:
    """Joins another source to left, whose rows are never null-extended if keep_left."""
    choose = scope.choose
    each_row = replace(left.scope, loops=scope.loops * left.rows)
    if each_row.may_nest and choose.chance(scope.draft.subquery_chance):
        right = aliased(scope, lateral_source(each_row))
        join = choose.pick(["JOIN LATERAL", "LEFT JOIN LATERAL"])
        on = ["true"]
        rows = left.rows * right.rows
    else:
        right = aliased(scope, source(scope, WORK_LIMIT / each_row.loops))
        join = choose.pick(list(JOINS)[:2]) if keep_left else choose.weighted(JOINS)
        on = [expressions.equality(right.scope, left.scope)]
        rows = max(left.rows * right.rows / 6, left.rows, right.rows)
        if choose.chance(0.15):
            on.append(expressions.equality(right.scope, left.scope))
        elif right.rows <= 6 and join != "FULL JOIN" and choose.chance(0.3):
            on, rows = ["true"], left.rows * right.rows

    both = replace(scope, local=[*left.scope.local, *right.scope.local])
    if choose.chance(0.12):
        on.append(expressions.condition(replace(both, loops=scope.loops * rows)))

    # An outer join's filters mean one thing in ON and another in WHERE.
    where: list[str] = []
    for condition in left.conditions + right.conditions:
        (on if choose.chance(0.35) else where).append(condition)
    tables = f"{left.tables} {join} {right.tables} ON {' AND '.join(on)}"
    return Input(tables, both, rows, where)


@part
def input_rows(scope: Scope) -> Input:
    choose = scope.choose
    result = aliased(scope, source(scope, WORK_LIMIT / scope.loops))
    joins = choose.weighted({0: 5, 1: 4, 2: 1})
    if joins and choose.chance(0.12):
        result, joins = joined_using(scope, result), joins - 1
    for _ in range(joins):
        if scope.loops * result.rows * 6 < WORK_LIMIT:
            result = joined(scope, result, keep_left=False)
    result.scope = replace(result.scope, loops=scope.loops * result.rows)

    if scope.outer and choose.chance(0.8):
        outer = replace(scope, local=scope.outer)
        for _ in range(choose.weighted({1: 5, 2: 1})):
            result.conditions.append(expressions.equality(result.scope, outer))
        result.rows = max(result.rows / 5, 1)
    if choose.chance(0.15 + scope.draft.subquery_chance):
        result.conditions.append(expressions.condition(result.scope))
    return result
