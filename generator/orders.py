"""Sorted and recursive CTEs, read by something that shows the order of their rows.

The CTE is w, and its column c1 is the key of that order.  Only keys are shown.
"""

import re
from dataclasses import replace

from generator import ctes, expressions, queries, recursion, sources
from generator.delivery import SpelledOrder, Statement
from generator.model import INT, MANY, TABLES, Relation, Scope, Value, part

DIRECTION = "<direction>"  # stands for ASC or DESC until the statement is complete
COLUMNS = [Value("c1", INT), Value("c2", INT), Value("c3", INT)]
AGGREGATES = ["array_agg({})", "string_agg({}::text, ',')", "jsonb_agg({})"]


@part
def walk(scope: Scope, name: str) -> ctes.Cte:
    """A recursion whose columns are the depth, the root and the node."""
    choose = scope.choose
    table, parent = choose.pick([("tree", "{}.parent"), ("many", "{}.id / 3")])
    roots = choose.pick(["id IN (1, 28)", "id <= 30", "id <= 300"])
    if choose.chance(0.4):
        step = f"t.id FROM {name} JOIN {table} t ON {parent.format('t')} = c3"
    else:
        step = f"{parent.format('t')} FROM {name} JOIN {table} t ON t.id = c3"
    union = choose.pick(["UNION ALL", "UNION ALL", "UNION"])
    body = (
        f"SELECT 0, id, id FROM {table} WHERE {roots} {union} SELECT c1 + 1, c2, {step}"
    )
    return ctes.Cte(Relation(name, COLUMNS, 100), body, recursive=True)


@part
def any_recursion(scope: Scope, name: str) -> ctes.Cte:
    """Its readers see the depth first."""
    if not scope.choose.chance(0.3):
        return walk(scope, name)
    cte = recursion.recursive_cte(scope, name, "depth")
    *others, depth = [c for c in cte.relation.columns if re.fullmatch(r"c\d", c.sql)]
    return replace(cte, relation=replace(cte.relation, columns=[depth, *others]))


@part
def sorted_query(scope: Scope, source: Relation) -> Relation:
    choose = scope.choose
    own = rows = sources.aliased(scope, source)
    if source in TABLES and choose.chance(0.2):
        rows = sources.joined(scope, own, keep_left=True)
    key, *others = [value for value in own.scope.local if value.type == INT]
    if source in TABLES and choose.chance(0.3):
        key = choose.pick(others)
    outputs = [key, choose.pick(others), expressions.column(rows.scope, INT)]
    rest = rows.sql
    if choose.chance(0.2):
        outputs[0] = Value(f"max({key.sql})", INT)
        rest += " GROUP BY 2, 3"
    rest += f" ORDER BY 1 {DIRECTION}"
    rest += choose.weighted({"": 4, ", 2, 3": 1, ", 2, 3 LIMIT 20": 2})
    return queries.select(outputs, rest, min(rows.rows, 200))


@part
def reading(
    scope: Scope, source: Relation, alone: bool
) -> tuple[sources.Input, list[Value]]:
    """A FROM clause with the source in it, and the source's columns."""
    choose = scope.choose
    rows = sources.aliased(scope, source)
    columns = [value for value in rows.scope.local if value.type == INT]
    link = choose.pick(columns).sql
    joins = {"": 1, "by key": 6, "any join": 1, "semi join": 2}
    how = "" if alone else choose.weighted(joins)
    if how == "by key":
        join = choose.pick(["JOIN", "JOIN", "LEFT JOIN"])
        table = choose.pick(["indexed", "many", "huge"])
        rows.tables += f" {join} {table} k ON k.id = {link}"
        rows.conditions += ["k.a < 3"] * choose.chance(0.15)
    elif how == "any join":
        rows = sources.joined(replace(scope, ctes={}), rows, keep_left=True)
    elif how == "semi join":
        rows.conditions.append(f"{link} IN (SELECT {choose.pick('ab')} FROM indexed)")

    # A second reader, or stock would inline a CTE.  Both may want the same few rows.
    narrow = choose.pick(["", "IN (1, 2, 28)", "IN (1, 28)", "BETWEEN 1 AND 3"])
    if narrow:
        rows.conditions.append(f"{columns[1].sql} {narrow}")
    if choose.chance(0.8):
        other = sources.aliased(scope, source)
        key, second, *_ = (v.sql for v in other.scope.local if v.type == INT)
        other.conditions = [f"{second} {narrow}"] * bool(narrow)
        rows.conditions.append(f"{columns[0].sql} >= (SELECT min({key}) {other.sql})")
    return rows, columns


def spelled_order(scope: Scope, statement: Statement) -> Relation:
    choose = scope.choose
    scope.draft.parameters = None
    scope.draft.filter_chance = 0.1  # few rows show no order
    scope.draft.unguarded = 0
    scope = replace(scope, depth=0)
    origin = choose.weighted(
        {"sort": 5, "recursion": 3, "sorted recursion": 2, "subquery": 0.5}
    )
    if origin == "recursion":
        definitions = [any_recursion(scope, "w")]
        source = definitions[0].relation
    else:
        definitions = [any_recursion(scope, "r")] * (origin == "sorted recursion")
        unsorted = [c.relation for c in definitions] or [MANY, MANY, *TABLES[2:5]]
        body = sorted_query(scope, choose.pick(unsorted))
        if origin == "subquery":
            source = replace(body, sql=f"({body.sql})")
        else:
            source = replace(body, sql="w")
            keyword = "MATERIALIZED " * choose.chance(0.2)
            definitions.append(ctes.Cte(source, body.sql, keyword))

    consumer = choose.pick(
        ["aggregate", "client", "groups", "array", "arrays", "window", "serial"]
    )
    # Without an ORDER BY, the client has no claim to the order of a join's rows.
    alone = origin == "recursion" and consumer == "client"
    rows, (key, *others) = reading(scope, source, alone)
    group = choose.pick(others).sql
    aggregate = choose.pick(AGGREGATES).format(key.sql)
    keys = f"SELECT {key.sql} AS key {rows.sql}"
    if consumer == "arrays":
        rows.conditions.append(f"{group} = outside.id")
    if consumer == "serial":
        statement.before.append("CREATE TABLE ranking (place serial, key int);")
        statement.after.append("SELECT 0, array_agg(key ORDER BY place) FROM ranking;")
    main = {
        "aggregate": f"SELECT 0, {aggregate} {rows.sql}",
        "client": keys,
        "groups": f"SELECT {group}, {aggregate} {rows.sql} GROUP BY 1",
        "array": f"SELECT 0, ARRAY({keys})",
        "arrays": f"SELECT id, ARRAY(SELECT {key.sql} {rows.sql}) FROM tree outside",
        "window": "SELECT 0, array_agg(key ORDER BY place) FROM (SELECT"
        f" {key.sql} AS key, row_number() OVER () AS place {rows.sql}) numbered",
        "serial": f"INSERT INTO ranking (key) {keys}",
    }[consumer]
    result = Relation(main, [key], 1)
    if definitions:
        result = ctes.with_ctes(scope, definitions, lambda _: result)

    direction, opposite = choose.pick([("ASC", "DESC"), ("DESC", "ASC")])
    statement.delivery = "plain"
    if origin == "recursion":
        # A breadcrumb that stock's join turns round is meant too, by then.
        directions = ("ASC",) if consumer == "client" else ("ASC", "DESC")
        statement.spelled_order = SpelledOrder(directions, consumer == "client", None)
    else:
        mirror = result.sql.replace(DIRECTION, opposite)
        statement.spelled_order = SpelledOrder(
            (direction,), consumer == "client", mirror
        )
    return replace(result, sql=result.sql.replace(DIRECTION, direction))
