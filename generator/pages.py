"""Pages of rows, with left joins and subqueries that only add columns to them."""

from generator.delivery import Statement
from generator.model import INT, Relation, Scope, Value, part


@part
def addition(scope: Scope, alias: str) -> str:
    """A join that adds the column v.  Some raise for a key that may go unread."""
    choose = scope.choose
    table = choose.pick(["indexed", "many", "few"])
    key, own = choose.pick(["id", "a", "b"]), choose.pick(["id", "a", "b"])
    value = "min(a)"
    if choose.chance(0.3):
        scope.draft.plan_may_raise = True
        value = f"60 / (max(id) - {choose.pick([1200, 40, 1100, 6])})"
    matching = f"FROM {table} WHERE {key} = t.{own}"
    on = f"{alias} ON {alias}.k = t.{own}"
    return choose.pick(
        [
            f"LEFT JOIN (SELECT {key} AS k, {value} AS v FROM {table} GROUP BY 1) {on}",
            f"LEFT JOIN (SELECT {key} AS k, id AS v FROM indexed) {on}",
            f"LEFT JOIN (SELECT id AS k, b AS v FROM {table}) {on} AND {alias}.v > 1",
            f"LEFT JOIN (SELECT id AS k, a, b AS v FROM {table}) {on}"
            f" AND {alias}.a = t.b",
            f"LEFT JOIN LATERAL (SELECT {value} AS v {matching}) {alias} ON true",
            f"LEFT JOIN LATERAL (SELECT id AS v {matching} ORDER BY id"
            f" LIMIT {choose.between(1, 2)}) {alias} ON true",
            f"CROSS JOIN LATERAL (SELECT {value} AS v {matching}) {alias}",
            f"CROSS JOIN LATERAL (SELECT {value} AS v {matching}"
            f" HAVING count(*) > 1) {alias}",
            f"{choose.pick(['', 'FULL '])}JOIN (SELECT id AS k, b AS v FROM few) {on}",
        ]
    )


@part
def bounds(scope: Scope) -> str:
    choose = scope.choose

    def bound(values: list[int]) -> str:
        parameters = scope.draft.parameters
        if parameters is None or not choose.chance(0.6):
            return str(choose.pick(values))
        parameters.append(INT)
        return f"${len(parameters)}"

    offset = f"OFFSET {bound([2, 7, 39, 500])} " if choose.chance(0.5) else ""
    ending = "WITH TIES" if choose.chance(0.15) else "ONLY"
    return f"{offset}FETCH FIRST ({bound([3, 1, 12, 0, 60])}) ROWS {ending}"


def page_of_groups(scope: Scope, statement: Statement) -> Relation:
    """The first groups of a left join, by LIMIT or by a bound on their rank."""
    choose = scope.choose
    aliases = [f"j{i}" for i in range(choose.between(1, 2))]
    joins = "\n".join(addition(scope, alias) for alias in aliases)
    ident, groups = choose.pick(
        [("t.id", "t.id, t.a"), ("t.id", "t.a, j0.v, t.id"), ("t.b", "t.a, t.b")]
    )
    having = "HAVING count(j0.v) > 1" if choose.chance(0.15) else ""
    rows = (
        f"SELECT {ident} AS id, t.a, count({aliases[-1]}.v)::int AS n"
        f" FROM {choose.pick(['indexed', 'indexed', 'many'])} t {joins}"
        f" GROUP BY {groups} {having}"
    )
    first = choose.pick(["a", "a DESC", "id DESC", "-id", "n"])
    function = choose.pick(["", "row_number", "rank", "dense_rank"])
    order = first if "rank" in function else f"{first}, id, a, n"
    if function:
        query = (
            f"SELECT id, a, n FROM (SELECT *, {function}() OVER (ORDER BY {order}) AS i"
            f" FROM r) s WHERE i {choose.pick(['<=', '<', '='])} {choose.between(1, 9)}"
        )
    else:
        query = f"SELECT id, a, n FROM r ORDER BY {order} {bounds(scope)}"
        statement.ordered = True
    values = [Value(f"c{i + 1}", INT) for i in range(3)]
    return Relation(f"WITH r AS ({rows})\n{query}", values, 1200)


def page(scope: Scope, statement: Statement) -> Relation:
    choose = scope.choose
    if choose.chance(0.3):
        return page_of_groups(scope, statement)
    aliases = [f"j{i}" for i in range(choose.between(0, 3))]
    joins = "\n".join(addition(scope, alias) for alias in aliases)
    table = choose.pick(["indexed", "many", "(SELECT * FROM indexed WHERE b > 0)"])
    filters = ["t.a > 1", *(f"{alias}.v IS DISTINCT FROM 2" for alias in aliases)]
    where = f"WHERE {choose.pick(filters)}" if choose.chance(0.25) else ""
    added = [f"{alias}.v AS {alias}" for alias in aliases]
    rows = (
        f"SELECT {', '.join(['t.id, t.a, t.b', *added])} FROM {table} t {joins} {where}"
    )

    # The keys go on until they decide every column.
    keys = [
        choose.pick(["a", "b", "a % 2", "-id", *aliases[:1]])
        + choose.pick(["", " DESC", " NULLS FIRST"])
        for _ in range(choose.between(0, 2))
    ]
    shown = aliases if choose.chance(0.5) else []
    keys += [f"id{choose.pick(['', ' DESC'])}", *shown]
    outputs = ["id", "a", *shown]
    if not shown and aliases:
        outputs.append(f"coalesce({', '.join(aliases)}, 0) * 0")
    if choose.chance(0.5) or not aliases:
        outputs.append(
            "(SELECT count(*)::int FROM indexed i WHERE i.a = r.b)"
            + choose.pick(["", " + (SELECT min(id) FROM few)"])
        )
    ending = f"ORDER BY {', '.join(keys)} {bounds(scope)}"
    sql = choose.pick(
        [
            f"SELECT {', '.join(outputs)} FROM ({rows}) r {ending}",
            f"WITH r AS ({rows})\nSELECT {', '.join(outputs)} FROM r {ending}",
            f"SELECT {', '.join(outputs)} FROM (WITH w AS ({rows}) TABLE w) r {ending}",
        ]
    )
    statement.ordered = True
    return Relation(sql, [Value(f"c{i + 1}", INT) for i in range(len(outputs))], 60)
