"""Columns that nobody reads, and that are there to raise an error.

A row that reaches no reader need not be guarded.  So each row that a guard refuses
also carries the text FORBIDDEN, and only a result that shows it proves a fault.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce

from generator import ctes, expressions, queries, sources
from generator.delivery import Statement
from generator.model import INT, TABLES, TEXT, Relation, Scope, Value, listed, part

FORBIDDEN = "forbidden"

# No other part of the grammar raises these.
ROW_ERROR = "GD001"
ONE_ROW_GUARDS = {
    "guard(true, 'GD002')": "GD002",
    "inlined_guard(true, 'GD002')": "GD002",
    "current_setting('generator.unset')": "42704",
    "sqrt(-1)": "2201F",
    "(SELECT sqrt(-min(id)) FROM few)": "2201F",
    "ln(0 * length(current_user))": "2201E",
}
ONE_ROW_ERRORS = tuple(ONE_ROW_GUARDS.values())

Reader = Callable[[Scope], Relation]


@part
def guard_call(scope: Scope, test: str) -> str:
    choose = scope.choose
    function = choose.weighted({"guard": 8, "inlined_guard": 2, "volatile_guard": 1})
    around = choose.weighted(
        {"{}": 8, "NOT {}": 1, "(SELECT {})": 1, "CASE WHEN {} THEN 1 END": 1}
    )
    return around.format(f"{function}({test}, '{ROW_ERROR}')")


def mark_and_guard(scope: Scope, subject: Value) -> str:
    """Two columns: one that marks the refused rows, and one that refuses them."""
    test = f"{subject.sql} = {expressions.literal(scope, INT)}"
    mark = f"CASE WHEN {test} THEN '{FORBIDDEN}' ELSE 'a' END"
    return f"{mark}, {guard_call(scope, test)}"


@part
def guarded_cte(scope: Scope) -> ctes.Cte:
    """w, whose last column is a guard that its readers do not know of."""
    choose = scope.choose
    scope = replace(scope, depth=choose.pick([0, 0, 1]))
    shape = choose.weighted({"plain": 5, "grouped": 2, "query": 2, "recursive": 2})
    rows = sources.input_rows(scope)
    if shape == "query":
        inner = queries.query(scope, [INT, *scope.types(1, 2)])
        rows = sources.aliased(scope, replace(inner, sql=f"({inner.sql})"))
    key, other = (expressions.column(rows.scope, INT) for _ in range(2))
    rest = rows.sql
    if shape == "grouped":
        other, rest = Value(f"max({other.sql})", INT), f"{rest} GROUP BY 1"
    last = mark_and_guard(
        scope, other if shape == "grouped" else choose.pick([key, other])
    )
    body = f"SELECT {key.sql}, {other.sql}, {last} {rest}"
    if shape == "recursive":
        body = (
            "SELECT id, id, 'a', true FROM few UNION ALL SELECT c1, id,"
            f" {mark_and_guard(scope, Value('id', INT))}::boolean"
            " FROM w JOIN tree ON parent = c2"
        )
    columns = [Value("c1", INT), Value("c2", INT), Value("c3", TEXT)]
    return ctes.Cte(
        Relation("w", columns, min(rows.rows, 200)),
        body,
        recursive=shape == "recursive",
        column_names="c1, c2, c3, unread",
    )


@part
def showing_reader(scope: Scope) -> Relation:
    """Passes the marks on, so that a row which reaches it can be seen to."""
    choose = scope.choose
    own = rows = sources.aliased(scope, scope.ctes["w"])
    mark = own.scope.local[2].sql
    if choose.chance(0.4):
        rows = sources.joined(scope, own, keep_left=True)
    if choose.chance(0.2):
        keys = sources.aliased(scope, choose.pick(TABLES[:3]))
        rows.conditions.append(expressions.equality(own.scope, keys.scope))
        found = Value(f"(SELECT max({mark}) {rows.sql})", TEXT)
        return queries.select([found], keys.sql, keys.rows)
    shown = Value(choose.pick(["{}", "max({})"]).format(mark), TEXT)
    return queries.select([shown], rows.sql, rows.rows)


def side_by_side(scope: Scope, reader: Reader) -> Relation:
    scope = replace(scope, depth=0)
    arms = [reader(scope) for _ in range(scope.choose.weighted({2: 6, 1: 1, 3: 1}))]
    return reduce(lambda a, b: queries.united(a, "UNION ALL", b), arms)


def on_rows(scope: Scope, any_reader: Reader) -> Relation:
    scope.draft.plan_may_raise = True
    definitions = [guarded_cte(scope)]
    if scope.choose.chance(0.25):
        return ctes.with_ctes(scope, definitions, any_reader)
    return ctes.with_ctes(scope, definitions, lambda s: side_by_side(s, showing_reader))


@part
def one_row_cte(scope: Scope, unread: str) -> ctes.Cte:
    choose = scope.choose
    outputs = [expressions.constant(scope, INT) for _ in range(choose.between(1, 2))]
    form = choose.weighted(
        {"SELECT {}": 6, "VALUES ({})": 2, "SELECT {} FROM few HAVING true": 1}
    )
    relation = replace(queries.select(outputs, "", 1), sql="w")
    return ctes.Cte(
        relation,
        form.format(f"{listed(outputs)}, {unread}"),
        column_names=f"{listed(relation.columns)}, unread",
    )


@part
def settings_reader(scope: Scope) -> Relation:
    """Reads the one row of w as people read their settings."""
    choose = scope.choose
    rows = sources.aliased(scope, choose.pick(TABLES))
    tested = expressions.column(rows.scope, INT).sql
    tables, test = choose.pick(
        [
            (", w", ""),
            (", w", f"{tested} <= w.c1"),
            ("", f"{tested} <= (SELECT c1 FROM w)"),
            ("", f"{tested} IN (SELECT c1 FROM w)"),
            ("", "EXISTS (SELECT FROM w)"),
            (f" LEFT JOIN w ON w.c1 = {tested}", ""),
        ]
    )
    rows.tables += tables
    rows.conditions += [test] * bool(test)
    shown = Value(choose.pick(["max({})", "{}"]).format(tested), INT)
    return queries.select([shown], rows.sql, rows.rows)


def in_one_row(scope: Scope, any_reader: Reader) -> Relation:
    scope.draft.plan_may_raise = True
    definitions = [one_row_cte(scope, scope.choose.pick(list(ONE_ROW_GUARDS)))]
    if scope.choose.chance(0.4):
        return ctes.with_ctes(scope, definitions, any_reader)
    return ctes.with_ctes(
        scope, definitions, lambda s: side_by_side(s, settings_reader)
    )


def unreached_effects(scope: Scope, statement: Statement) -> Relation:
    """A one-row CTE with a side effect, which a branch may or may not ask for."""
    choose = scope.choose
    statement.after.append("SELECT 'has id', txid_current_if_assigned() IS NOT NULL;")
    effect = choose.pick(["txid_current()", "pg_current_xact_id()::text::bigint"])
    column = choose.pick(["{}", "sign({})::int"]).format(effect)
    rows = sources.aliased(replace(scope, depth=0), choose.pick(TABLES))
    test = f"{expressions.column(rows.scope, INT).sql} {choose.pick('<>')} 0"
    reads = " AND ".join(
        f"(SELECT {choose.pick(['c1', 'c2'])} FROM w) > 0" for _ in "ab"
    )
    return Relation(
        f"WITH w (c1, c2) AS (SELECT {column}, 1)\n"
        f"SELECT count(CASE WHEN {test} THEN {reads} END) {rows.sql}",
        [Value("c1", INT)],
        1,
    )
