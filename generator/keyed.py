"""Joins to groups, distinct rows and ranks, of which they want only some keys."""

from generator.delivery import Statement
from generator.model import INT, Relation, Scope, Value, part


@part
def rows_to_group(scope: Scope) -> str:
    """A FROM item with the columns id, which is unique, a and b."""
    choose = scope.choose
    table = choose.pick(["indexed", "many", "many"])
    where = choose.pick(["", "", " WHERE a > 1", " WHERE b < 3", " WHERE id > 20"])
    join = choose.pick(["JOIN", "LEFT JOIN"])
    other = choose.pick(
        ["indexed", "few", "(SELECT DISTINCT a AS id, 1 AS a FROM many)"]
    )
    return choose.pick(
        [
            table,
            f"(SELECT id, a, b FROM {table}{where})",
            f"(SELECT id, a, b FROM {table}{where} ORDER BY id DESC)",
            f"(SELECT id, a, b FROM {table} WHERE id > (SELECT min(id) + 1 FROM few))",
            f"(SELECT x.id, y.a, x.b FROM {table} x {join} {other} y ON y.id = x.a)",
            f"(SELECT y.id, y.a, x.id AS b FROM indexed x {join} many y ON y.b = x.id)",
            f"(SELECT id, a, b FROM {table} x WHERE {choose.pick(['', 'NOT '])}EXISTS"
            " (SELECT FROM indexed y WHERE y.id = x.a AND y.b > 0))",
            "(SELECT id, a, b FROM many UNION ALL SELECT -id, a, b FROM indexed)",
            "(SELECT id, a, b FROM base)",
        ]
    )


@part
def grouping(scope: Scope) -> str:
    """A query with the keys k and l, and the value v.  Some raise for some keys."""
    choose = scope.choose
    rows = f"FROM {rows_to_group(scope)} s"
    key = choose.pick(["b", "b", "a", "id"])
    both = choose.chance(0.3)
    keys = f"{key} AS k, {'a' if both else '1'} AS l"
    by = f"{key}, a" if both and key != "a" else key
    order = choose.pick(["id", "id DESC", "a DESC NULLS LAST, id", "b, id DESC"])
    ties = choose.pick(["a", "b DESC", "id"])
    value = choose.pick(
        [
            "count(*)::int",
            "max(id)",
            "count(DISTINCT a)::int",
            "hashtext(string_agg(id::text, ',' ORDER BY id DESC))",
            "(sum(id) FILTER (WHERE a > 2))::int",
        ]
    )
    if choose.chance(0.25):
        scope.draft.plan_may_raise = True
        value = f"60 / (max(id) - {choose.pick([1200, 40, 1151, 6])})"
    having = choose.pick(["", "", " HAVING count(*) > 1", " HAVING min(a) = 0"])
    ranked = choose.pick(
        [
            f"row_number() OVER (PARTITION BY {by} ORDER BY {order})",
            f"{choose.pick(['', 'dense_'])}rank()"
            f" OVER (PARTITION BY {by} ORDER BY {ties})",
        ]
    )
    beside = choose.pick(
        [
            "id",
            f"lead(id) OVER (PARTITION BY {by} ORDER BY {order})",
            "(count(*) OVER"
            f" (PARTITION BY {choose.pick([by, by, 'a', '1 + 1'])}))::int",
        ]
    )
    top = choose.pick(["= 1", "<= 2", "< 4", "= 2", "> 20"])
    return choose.pick(
        [
            f"SELECT {keys}, {value} AS v {rows} GROUP BY {by}{having}",
            f"SELECT {keys}, {value} AS v {rows} GROUP BY {by}{having}",
            f"SELECT DISTINCT {keys}, a AS v {rows}",
            f"SELECT DISTINCT ON ({by}) {keys}, id AS v {rows} ORDER BY {by}, {order}",
            f"SELECT k, l, v FROM (SELECT {keys}, {beside} AS v, {ranked} AS n"
            f" {rows}) w WHERE n {top}",
            f"SELECT k, min(l) AS l, max(v) AS v FROM (SELECT {keys}, id % 3,"
            f" {value} AS v {rows} GROUP BY {by}, 3) g GROUP BY k",
        ]
    )


@part
def first_of_each(scope: Scope) -> str:
    """The same columns, in an order that an index has."""
    choose = scope.choose
    order = choose.pick(["b, id", "b DESC, id", "b, id DESC"])
    columns = "a AS k, 1 AS l, id AS v"
    rank = choose.pick(["row_number", "rank", "dense_rank"])
    return choose.pick(
        [
            f"SELECT DISTINCT ON (a) {columns} FROM indexed ORDER BY a, {order}",
            f"SELECT k, l, v FROM (SELECT {columns}, {rank}() OVER (PARTITION BY a"
            f" ORDER BY {order}) AS n FROM indexed) w"
            f" WHERE n <= {choose.between(1, 3)}",
        ]
    )


def keyed_join(scope: Scope, statement: Statement) -> Relation:
    choose = scope.choose
    ctes = [
        "base AS (SELECT id, a, b FROM many WHERE id % 7 > 0)",
        f"c AS ({choose.pick([grouping, grouping, first_of_each])(scope)})",
        f"d AS ({grouping(scope)})",
    ]
    filters = ["true", "t.id = 3", "t.id < 9", "t.a = 2", "t.id > 5000"]
    if choose.chance(0.2):
        scope.draft.plan_may_raise = True
        filters = [f"10 / (t.id - {choose.pick([4, 39, 9999])}) < 99"]
    conditions = [choose.pick(filters)]
    outputs = ["t.id", "t.a"]
    joins = ""
    for alias in ["x", "y"][: choose.between(1, 2)]:
        source = f"{choose.pick(['c', 'c', 'd'])} {alias}"
        on = f"{alias}.k = t.{choose.pick(['id', 'a', 'b', 'b + 1', 'id::bigint'])}"
        on += choose.pick(["", "", f" AND {alias}.l = t.a", f" AND {alias}.v > t.id"])
        kind = choose.pick(["JOIN", "LEFT JOIN", "LEFT JOIN", "EXISTS", "NOT EXISTS"])
        if kind.endswith("JOIN"):
            joins += f" {kind} {source} ON {on}"
            outputs += [f"{alias}.k", f"{alias}.v"]
        else:
            conditions.append(f"{kind} (SELECT FROM {source} WHERE {on})")

    ending = ""
    if choose.chance(0.5):
        statement.ordered = True
        positions = [str(i + 1) for i in range(len(outputs))]
        ending = f" ORDER BY {', '.join(positions)}{choose.pick(['', ' LIMIT 3'])}"
    sql = (
        f"WITH {', '.join(ctes)}\nSELECT {', '.join(outputs)}"
        f" FROM {choose.pick(['indexed', 'few'])} t{joins}"
        f" WHERE {' AND '.join(conditions)}{ending}"
    )
    return Relation(sql, [Value(f"c{i + 1}", INT) for i in range(len(outputs))], 2000)
