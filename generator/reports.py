"""Statements as applications write them, over the tables of large.sql.

Only their work is compared, so their rows may depend on the plan.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Optional

from generator import shop
from generator.delivery import Statement
from generator.model import Relation, Scope, part
from generator.shop import AMOUNT, BUYER, COUNT, KEYS, UNITS, Column, Names, Source

# About how many rows a join may produce, and a repeated subquery may read.
MOST_JOINED = 30000
MOST_READ = 150000


@dataclass
class Rows:
    """A FROM clause, and the conditions that go with it."""

    tables: str
    columns: list[Column]
    count: float
    conditions: list[str]
    extras: Sequence[Column] = ()  # to be selected too

    @property
    def sql(self) -> str:
        where = " WHERE " + " AND ".join(self.conditions) if self.conditions else ""
        return f"FROM {self.tables}{where}"


def select(outputs: Sequence[Column], rest: str, rows: float, how: str = "") -> Source:
    items = ", ".join(f"{c.sql} AS c{i}" for i, c in enumerate(outputs, 1))
    columns = [Column(f"{{}}.c{i}", c.domain) for i, c in enumerate(outputs, 1)]
    return Source(f"SELECT {how}{items} {rest}", columns, max(rows, 1))


def key(scope: Scope, rows: Rows) -> Column:
    return scope.choose.pick(
        [c for c in rows.columns if c.domain in KEYS] or rows.columns
    )


@part
def filtered(scope: Scope, names: Names, rows: Rows) -> Rows:
    choose = scope.choose
    column = key(scope, rows) if choose.chance(0.5) else choose.pick(rows.columns)
    test, share = shop.restriction(scope, names, column)
    if choose.chance(0.08):
        other, more = shop.restriction(scope, names, choose.pick(rows.columns))
        test, share = f"({test} OR {other})", share + more
    count = max(rows.count * min(share, 1), 1)
    return replace(rows, count=count, conditions=[*rows.conditions, test])


@part
def scan(scope: Scope, names: Names, source: Optional[Source] = None) -> Rows:
    choose = scope.choose
    if (
        source is None
        and names.sources
        and (names.is_certain or not choose.chance(0.3))
    ):
        source = choose.pick(names.sources) if choose.chance(0.4) else names.sources[-1]
    source = source or choose.pick(shop.TABLES)
    alias = scope.draft.name("t")
    rows = Rows(f"{source.sql} {alias}", source.columns_of(alias), source.rows, [])
    if choose.chance(scope.draft.filter_chance * 0.7 + 0.15):
        for _ in range(choose.weighted({1: 4, 2: 1})):
            rows = filtered(scope, names, rows)
    return rows


def pairs(left: Rows, right: Rows) -> list[tuple[Column, Column]]:
    return [
        (a, b)
        for a in left.columns
        for b in right.columns
        if a.domain == b.domain and a.domain in KEYS
    ]


@part
def correlated(scope: Scope, names: Names, outer: Rows) -> Optional[Rows]:
    """Rows for each of the outer ones, if stock can find them quickly enough."""
    choose = scope.choose
    inner = scan(scope, names)
    options = [
        (a, b)
        for a, b in pairs(outer, inner)
        if outer.count * inner.count / (b.domain.distinct if b.indexed else 4)
        < MOST_READ
    ]
    if not options:
        return None
    a, b = choose.pick(options)
    forms = {"{1} = {0}": 8, "{1} BETWEEN {0} - 2 AND {0}": 1 * scope.wild}
    forms["{1} < {0}"] = outer.count * inner.count < MOST_READ
    inner.conditions.append(choose.weighted(forms).format(a.sql, b.sql))
    return replace(inner, count=max(inner.count / b.domain.distinct, 1))


@part
def joined(scope: Scope, names: Names, left: Rows) -> Rows:
    choose = scope.choose
    if choose.chance(0.12) and (inner := correlated(scope, names, left)):
        query = choose.pick([totals, first_rows])(scope, names, inner)
        right = scan(scope, names, replace(query, sql=f"LATERAL ({query.sql})"))
        on, count = ["true"], left.count * right.count
    else:
        right = scan(scope, names)
        product = left.count * right.count
        options = [
            (a, b)
            for a, b in pairs(left, right)
            if product / a.domain.distinct < MOST_JOINED
        ]
        if options:
            a, b = choose.pick(options)
            on, count = [f"{a.sql} = {b.sql}"], product / a.domain.distinct
        elif min(left.count, right.count) == 1:
            on, count = ["true"], product
        else:
            return left

    join, where = "JOIN", left.conditions + right.conditions
    if choose.chance(0.3):
        join, where, count = "LEFT JOIN", left.conditions, max(count, left.count)
        on += right.conditions
    tables = f"{left.tables} {join} {right.tables} ON {' AND '.join(on)}"
    return Rows(tables, left.columns + right.columns, max(count, 1), where)


@part
def subquery_test(scope: Scope, names: Names, rows: Rows) -> list[str]:
    choose = scope.choose
    if choose.chance(0.5):
        inner = scan(scope, names)
        if not (options := pairs(rows, inner)):
            return []
        a, b = choose.pick(options)
        forms = ["{} IN (SELECT {} {})"] * 3 + ["{} NOT IN (SELECT {} {})"]
        forms += ["{} >= (SELECT max({}) {})"] + [
            "{} > (SELECT max({}) - 9 {})"
        ] * scope.wild
        return [choose.pick(forms).format(a.sql, b.sql, inner.sql)]
    if (matches := correlated(scope, names, rows)) is None:
        return []
    forms = ["EXISTS (SELECT {})", "NOT EXISTS (SELECT {})", "(SELECT count(*) {}) > 1"]
    forms += [f"({key(scope, rows).sql} IS NULL OR EXISTS (SELECT {{}}))"]
    return [choose.pick(forms).format(matches.sql)]


@part
def input_rows(scope: Scope, names: Names) -> Rows:
    choose = scope.choose
    rows = scan(scope, names)
    joins = {0: 5, 1: 4, 2: 1.5, 3: 0.3} if names.intricate else {0: 5, 1: 2}
    for _ in range(choose.weighted(joins)):
        rows = joined(scope, names, rows)
    if choose.chance(scope.draft.subquery_chance if names.intricate else 0.05):
        rows.conditions = rows.conditions + subquery_test(scope, names, rows)
    return rows


@part
def value(scope: Scope, rows: Rows) -> Column:
    column = scope.choose.pick(rows.columns)
    if not scope.choose.chance(0.15):
        return column
    return Column(column.domain.disguised(scope, column.sql), column.domain)


@part
def aggregate(scope: Scope, rows: Rows, over: str = "") -> Column:
    column = value(scope, rows)
    calls = {
        "count(*)": 3,
        "max({})": 2,
        "min({})": 1,
        "count(DISTINCT {})": 0.5 * (not over),
    }
    if column.domain in (AMOUNT, UNITS, COUNT):
        calls |= {"sum({})": 8, "avg({})": 3}
    call = scope.choose.weighted(calls)
    domain = {"cou": COUNT, "sum": AMOUNT, "avg": AMOUNT}.get(call[:3], column.domain)
    return Column(call.format(column.sql) + over, domain)


def aggregates(scope: Scope, rows: Rows) -> list[Column]:
    return [aggregate(scope, rows) for _ in range(scope.choose.between(1, 3))]


@part
def scalar_subquery(scope: Scope, names: Names, outer: Rows) -> Column:
    choose = scope.choose
    inner = correlated(scope, names, outer) if not choose.chance(0.35) else None
    inner = inner or scan(scope, names)
    if not choose.chance(0.3):
        result = aggregate(scope, inner)
        return replace(result, sql=f"(SELECT {result.sql} {inner.sql})")
    result = value(scope, inner)
    order = choose.pick(["", f" ORDER BY {key(scope, inner).sql} DESC"])
    return Column(f"(SELECT {result.sql} {inner.sql}{order} LIMIT 1)", result.domain)


@part
def details(scope: Scope, names: Names, rows: Rows) -> Source:
    choose = scope.choose
    outputs = [key(scope, rows)]
    if choose.chance(0.4):
        outputs = rows.columns[:12]
    outputs += [value(scope, rows) for _ in range(choose.between(0, 3))]
    for _ in range(2):
        if choose.chance((scope.draft.subquery_chance + 0.1) * names.intricate):
            outputs.append(scalar_subquery(scope, names, rows))
    return select([*outputs, *rows.extras], rows.sql, rows.count)


@part
def totals(scope: Scope, names: Names, rows: Rows) -> Source:
    return select(aggregates(scope, rows), rows.sql, 1)


@part
def groups(scope: Scope, names: Names, rows: Rows) -> Source:
    choose = scope.choose
    keys = [key(scope, rows) if not choose.chance(0.2) else value(scope, rows)]
    count = keys[0].domain.distinct
    rest = f"{rows.sql} GROUP BY 1"
    if choose.chance(0.3):
        keys.append(value(scope, rows))
        count *= keys[1].domain.distinct
        rest += ", 2"
    if choose.chance(0.1):
        return select(keys, rows.sql, min(count, rows.count), "DISTINCT ")
    if choose.chance(0.12):
        rest += f" HAVING count(*) > {choose.pick([1, 12])}"
    return select(keys + aggregates(scope, rows), rest, min(count, rows.count))


@part
def first_rows(scope: Scope, names: Names, rows: Rows) -> Source:
    choose = scope.choose
    query = details(scope, names, rows)
    order = choose.pick(["ORDER BY 1 DESC", "ORDER BY 1"] * 3 + [""])
    if order and not choose.chance(0.3):
        order += "".join(f", {i}" for i in range(2, len(query.columns) + 1))
    limit = choose.pick([3, 1, 20, 500])
    return Source(
        f"{query.sql} {order} LIMIT {limit}", query.columns, min(limit, query.rows)
    )


@part
def ranked(scope: Scope, names: Names, rows: Rows) -> Source:
    choose = scope.choose
    partition, order = key(scope, rows), choose.pick(rows.columns)
    outputs = [partition, order, value(scope, rows)]
    if choose.chance(0.25):
        rest = f"{rows.sql} ORDER BY 1, 2 DESC, 3"
        count = min(rows.count, partition.domain.distinct)
        return select(outputs, rest, count, f"DISTINCT ON ({partition.sql}) ")
    window = f" OVER (PARTITION BY {partition.sql} ORDER BY {order.sql})"
    ranks = [Column(f"{name}(){window}", COUNT) for name in ("rank", "row_number")]
    outputs.append(choose.pick([*ranks, aggregate(scope, rows, window)]))
    return select(outputs, rows.sql, rows.count)


Shape = Callable[[Scope, Names, Rows], Source]


@part
def query(scope: Scope, names: Names, shapes: dict[Shape, float]) -> Source:
    return scope.choose.weighted(shapes)(scope, names, input_rows(scope, names))


@part
def union(scope: Scope, names: Names) -> Source:
    arms = [scan(scope, names) for _ in range(2)]
    if not (shared := pairs(*arms)):
        return details(scope, names, arms[0])
    left, right = (select(c, a.sql, a.count) for c, a in zip(zip(*shared[:3]), arms))
    operation = scope.choose.pick(["UNION ALL", "UNION ALL", "UNION", "EXCEPT"])
    return Source(
        f"{left.sql} {operation} {right.sql}", left.columns, left.rows + right.rows
    )


@part
def walk(scope: Scope, names: Names, name: str) -> Source:
    """A recursion with a root, a node, and perhaps a depth and a path."""
    choose = scope.choose
    roots = filtered(scope, names, scan(scope, names, shop.BUYERS))
    link, node, is_tree = choose.pick(
        [
            ("buyers e ON e.sponsor = r.c2", "e.id", True),
            ("buyers e ON e.id = r.c2", "e.sponsor", True),
            ("follows e ON e.buyer = r.c2", "e.idol", False),
            ("follows e ON e.idol = r.c2", "e.buyer", False),
            ("sales e ON e.id = r.c2 * 7", "e.buyer", False),
            ("visits e ON e.buyer = r.c2 AND e.units = 2", "e.item", False),
        ]
    )
    root = roots.columns[0]
    first, later = [root, root], ["r.c1", node]
    operation, tests = "UNION", []
    is_small = is_tree or roots.count < 5
    if not choose.chance(0.2 * is_small):
        operation = choose.pick(["UNION ALL", "UNION ALL", "UNION"])
        first.append(Column("0", UNITS))
        later.append(f"r.c3 + {choose.pick(['1', '1', f'{node} % 2 + 1'])}")
        depth = choose.pick([2, 4, 9] if is_small else [1, 2, 3])
        tests.append(f"r.c3 < {depth}")
    columns = select(first, "", 1).columns
    if tests and choose.chance(0.25):
        first.append(Column(f"ARRAY[{root.sql}]", BUYER))
        later.append(f"r.c4 || {node}")
        tests.append(f"{node} <> ALL (r.c4)")
    step = Rows(f"{name} r JOIN {link}", [Column(node, BUYER)], roots.count, tests)
    if choose.chance(0.25):
        step.conditions += subquery_test(scope, names, step)
    term = f"SELECT {', '.join(later)} {step.sql}"
    sql = f"{select(first, roots.sql, 1).sql} {operation} {term}"
    return Source(sql, columns, roots.count * 6 + 100)


@part
def define(scope: Scope, names: Names, statement: Statement) -> list[str]:
    """Adds a CTE, a view, or a subquery that each reader repeats.  Returns the CTEs."""
    choose = scope.choose
    name = scope.draft.name("w")
    if choose.chance(scope.draft.recursion_chance / 2):
        body = walk(scope, names, name)
        names.sources.append(replace(body, sql=name))
        return [f"{name} AS ({body.sql})"]

    shapes: dict[Shape, float] = {
        details: 5,
        groups: 5,
        ranked: 2,
        first_rows: 1,
        totals: 0.5,
    }
    form = choose.weighted({"": 14, "MATERIALIZED ": 1.5, "subquery": 3, "view": 1.5})
    if form == "view":
        inner = replace(scope, draft=replace(scope.draft, parameters=None))
        body = query(inner, Names(), shapes)
        statement.before.append(f"CREATE VIEW {name} AS {body.sql};")
    else:
        body = (
            union(scope, names) if choose.chance(0.08) else query(scope, names, shapes)
        )
    names.sources.append(
        replace(body, sql=f"({body.sql})" if form == "subquery" else name)
    )
    return [] if form in ("view", "subquery") else [f"{name} AS {form}({body.sql})"]


@part
def dashboard(scope: Scope, names: Names) -> str:
    """Several summaries of the same rows."""
    choose = scope.choose
    rows = input_rows(scope, names)
    arms = [filtered(scope, names, rows) for _ in range(choose.between(2, 4))]
    if not choose.chance(0.4):
        items = (f"(SELECT {aggregate(scope, arm).sql} {arm.sql})" for arm in arms)
        return f"SELECT {', '.join(items)}"
    same = key(scope, rows) if choose.chance(0.6) else None
    return "\nUNION ALL ".join(
        f"SELECT {(same or key(scope, arm)).sql}::text,"
        f" {aggregate(scope, arm).sql}::text {arm.sql} GROUP BY 1"
        for arm in arms
    )


READERS: dict[Shape, float] = {
    details: 4,
    totals: 4,
    groups: 3,
    first_rows: 4,
    ranked: 1,
}


@part
def read_again(scope: Scope, names: Names) -> str:
    """Two readers of the newest source, or one that is tied to a table's rows."""
    choose = scope.choose
    source = names.sources[-1]
    rows = scan(scope, names, None if choose.chance(0.3) else source)
    only = replace(names, sources=[source], is_certain=True)
    form = choose.pick(["scalar", "join", "test", "union"])
    if form == "join":
        rows = joined(scope, only, rows)
        rows = joined(scope, only, rows) if choose.chance(0.3) else rows
    elif form == "test":
        rows.conditions += subquery_test(scope, only, rows)
    shape = choose.weighted(READERS)
    if form == "scalar":
        extra = scalar_subquery(scope, only, rows)
        if shape in (details, first_rows):
            return shape(scope, names, replace(rows, extras=[extra])).sql
        return f"SELECT max({extra.sql}) {rows.sql}"
    sql = shape(scope, names, rows).sql
    if form == "union":
        other = choose.weighted(READERS)(scope, names, scan(scope, names, source))
        return "\nUNION ALL ".join(
            f"SELECT c1::text FROM ({q}) q" for q in (sql, other.sql)
        )
    return sql


def report(scope: Scope, statement: Statement) -> Relation:
    choose = scope.choose
    scope.draft.tame = not choose.chance(0.25)
    names = Names(
        settings=[] if choose.chance(0.2) else None, intricate=choose.chance(0.25)
    )
    ctes = []
    for _ in range(choose.weighted({0: 2, 1: 7, 2: 2, 3: names.intricate})):
        ctes += define(scope, names, statement)
    form = choose.weighted(
        {
            "query": 1 if names.sources or names.settings == [] else 0,
            "dashboard": 1,
            "again": 4 * bool(names.sources),
        }
    )
    if form == "query":
        sql = query(scope, names, READERS).sql
    else:
        sql = (
            dashboard(scope, names) if form == "dashboard" else read_again(scope, names)
        )

    if names.settings:
        items = ", ".join(f"{sql} AS s{i}" for i, sql in enumerate(names.settings, 1))
        ctes.insert(0, f"settings AS (SELECT {items})")
    if ctes:
        sql = "WITH RECURSIVE " + ",\n".join(ctes) + f"\n{sql}"
    if choose.chance(0.08) and not scope.draft.parameters:
        statement.delivery = choose.pick(["select into", "partial fetch"])
    return Relation(sql, [], 1)
