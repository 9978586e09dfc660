"""Whole statements."""

from dataclasses import replace

from generator import (
    alike_readers,
    ctes,
    cursors,
    expressions,
    frames,
    graphs,
    guards,
    keyed,
    layered_views,
    limits,
    orders,
    pages,
    partial_reads,
    privileges,
    queries,
    ranges,
    recursion,
    repeats,
    reports,
    sources,
    sweeps,
)
from generator.choices import Choices
from generator.delivery import Statement, choose_delivery, planner_settings
from generator.model import (
    BIGINT,
    HUGE,
    INT,
    NUMBERS,
    NUMERIC,
    TABLES,
    TEXT,
    Draft,
    Mode,
    Relation,
    Scope,
    Value,
    listed,
    part,
    table,
)

TARGET = table("target", 12, a=INT, b=INT, n=NUMERIC)
CREATE_TARGET = "CREATE TABLE target AS SELECT a, b, n FROM indexed WHERE id <= 12;"


def exact_rows(scope: Scope, query: Relation) -> Relation:
    if not any(column.loose for column in query.columns):
        return query
    alias = scope.draft.name("t")
    outputs = [column.exact() for column in query.columns_of(alias)]
    return queries.select(outputs, f"FROM ({query.sql}) {alias}", query.rows)


@part
def main_query(scope: Scope) -> Relation:
    types = scope.types(1, 4)
    result = queries.query(scope, types)
    # Independent readers side by side, where an empty one hides no other.
    for _ in range(scope.choose.weighted({0: 6, 1: 3, 2: 1})):
        other = queries.query(replace(scope, depth=1), types)
        result = queries.united(result, "UNION ALL", other)
    return exact_rows(scope, result)


@part
def one_reader(scope: Scope) -> Relation:
    """The ways to read a recursion that let it do less: by key, or as a set."""
    choose = scope.choose
    scope = replace(scope, depth=0)
    cte = scope.ctes["r"]
    reader = sources.aliased(scope, cte)
    wanted = [expressions.column(reader.scope, type) for type in scope.types(1, 2)]
    least = [Value(f"min({v.sql})", v.type) for v in wanted]
    keys = sources.aliased(scope, choose.pick(TABLES[:3]))
    key = keys.scope.local[0]
    match = expressions.equality(reader.scope, keys.scope)
    carried = reader.scope.local[1 % len(cte.columns)]
    if carried.type in NUMBERS and choose.chance(0.6):
        match = f"{carried.sql} = {key.sql}"
    matching = replace(reader, conditions=[*reader.conditions, match]).sql

    node, *_, depth = [v for v in reader.scope.local if v.is_column] * 2
    nearest = Value(f"min({depth.sql})", depth.type)
    count = Value(f"(SELECT count(*) {matching})", BIGINT)
    join = choose.pick(["JOIN", "LEFT JOIN"])
    both = f"FROM {keys.tables} {join} {reader.tables} ON {match}"
    lateral = f"LATERAL (SELECT {listed(wanted)} {matching} OFFSET 0) l"
    outputs, how, rest = choose.pick(
        [
            (wanted, "", reader.sql),
            (wanted, "DISTINCT ", reader.sql),
            (least, "", reader.sql),
            (wanted[:1] + least, "", f"{reader.sql} GROUP BY 1"),
            ([node, nearest], "", f"{reader.sql} GROUP BY 1"),
            ([key], "", f"FROM {keys.tables} WHERE EXISTS (SELECT {matching})"),
            ([key, count], "", keys.sql),
            ([key, *wanted], choose.pick(["", "DISTINCT "]), both),
            ([key], "", f"FROM {keys.tables}, {lateral}"),
        ]
    )
    return exact_rows(scope, queries.loosened(queries.select(outputs, rest, 1, how)))


def selection(scope: Scope, statement: Statement) -> Relation:
    if not scope.choose.chance(0.1):
        return ctes.with_clause(scope, main_query)

    def in_order(inner: Scope) -> Relation:
        query = queries.loosened(queries.query(inner, inner.types(1, 3)))
        return queries.ordered(inner, exact_rows(inner, query), 0)

    statement.ordered = True
    return ctes.with_clause(scope, in_order)


def one_recursion(scope: Scope, statement: Statement) -> Relation:
    cte = recursion.recursive_cte(replace(scope, depth=1), "r")
    return ctes.with_ctes(scope, [cte], one_reader)


def through_view(scope: Scope, statement: Statement) -> Relation:
    def everything(inner: Scope) -> Relation:
        rows = sources.aliased(inner, sources.source(inner, 1000))
        return queries.select(rows.scope.local, f"FROM {rows.tables}", rows.rows)

    parameters, scope.draft.parameters = scope.draft.parameters, None
    view = ctes.with_clause(scope, scope.choose.pick([everything, main_query]))
    scope.draft.parameters = parameters
    barrier = " WITH (security_barrier)" if scope.choose.chance(0.15) else ""
    statement.before.append(f"CREATE VIEW v{barrier} AS\n{view.sql};")
    return main_query(scope.with_cte(replace(view, sql="v")))


@part
def modification(scope: Scope, mergeable: bool) -> Relation:
    """Changes the table target, in a way that no order of rows affects."""
    choose = scope.choose
    own = replace(scope, local=TARGET.columns_of("target"), loops=TARGET.rows)
    returning = "RETURNING target.a, target.b, target.n"
    kind = choose.weighted({"insert": 1, "update": 2, "delete": 1, "merge": mergeable})
    if kind == "insert":
        rows = exact_rows(scope, queries.query(scope, [INT, INT, NUMERIC]))
        sql = f"INSERT INTO target {rows.sql} {returning}"
        return Relation(sql, TARGET.columns, rows.rows)

    if kind == "merge":
        rows = queries.query(scope, [INT, INT])
        sql = (
            f"MERGE INTO target USING (SELECT c1, max(c2) AS c2 FROM ({rows.sql}) r"
            " GROUP BY c1) s ON a = c1 WHEN MATCHED THEN UPDATE SET b = c2"
            " WHEN NOT MATCHED THEN INSERT VALUES (c1, c2)"
        )
        return replace(TARGET, sql=sql)

    if kind == "update" and choose.chance(0.2):
        row = queries.ordered(own.nested(), queries.query(own.nested(), [INT, INT]), 1)
        sql = f"UPDATE target SET (a, b) = ({row.sql})"
    elif kind == "update":
        sql = f"UPDATE target SET b = {expressions.value(own, INT).sql}"
    else:
        sql = "DELETE FROM target"
    if choose.chance(0.5):
        other = sources.aliased(scope, sources.source(scope, 500))
        conditions = [expressions.equality(other.scope, own), *other.conditions]
        sql += f" {'FROM' if kind == 'update' else 'USING'} {other.tables}"
    else:
        conditions = [queries.subquery_test(own)]
    return replace(TARGET, sql=f"{sql} WHERE {' AND '.join(conditions)} {returning}")


def modifying(scope: Scope, statement: Statement) -> Relation:
    statement.before.append(CREATE_TARGET)
    statement.after.append("SELECT 'target', * FROM target;")
    definitions = ctes.cte_list(scope)
    if not scope.choose.chance(0.5):
        mergeable = not any(cte.recursive for cte in definitions)
        return ctes.with_ctes(scope, definitions, lambda s: modification(s, mergeable))

    inner = scope
    for cte in definitions:
        inner = inner.with_cte(cte.relation)
    change = modification(inner, mergeable=False)
    definitions.append(ctes.Cte(replace(change, sql="changed"), change.sql))
    return ctes.with_ctes(scope, definitions, main_query)


def counting_calls(scope: Scope, statement: Statement) -> Relation:
    """A volatile CTE that one reader is sure to read in full."""
    statement.before.append("SELECT setval('calls', 1);")
    statement.after.append("SELECT 'calls', nextval('calls');")
    rows = sources.aliased(scope, sources.source(replace(scope, depth=0), 40))
    outputs = [expressions.column(rows.scope, type) for type in scope.types(1, 3)]
    outputs.append(Value(f"counted({expressions.column(rows.scope, INT).sql})", INT))
    body = queries.select(outputs, rows.sql, rows.rows)

    def main(inner: Scope) -> Relation:
        full = f"SELECT count(*)::int FROM w WHERE {expressions.restriction(reader)}"
        return replace(
            body, sql=f"({queries.query(inner, [INT]).sql})\nUNION ALL {full}"
        )

    reader = replace(scope, local=body.columns_of("w"))
    return ctes.with_ctes(scope, [ctes.Cte(replace(body, sql="w"), body.sql)], main)


def many_rows(scope: Scope, statement: Statement) -> Relation:
    """A CTE whose index spills, or a subquery that runs thousands of times."""
    choose = scope.choose
    scope = replace(scope, depth=0)
    small = choose.pick(TABLES[:2])
    spooled, probing = choose.pick([(HUGE, small), (HUGE, TABLES[2]), (small, HUGE)])
    rows = sources.aliased(scope, spooled)
    outputs = [
        expressions.value(rows.scope, type) for type in [INT, *scope.types(1, 2)]
    ]
    body = queries.select(outputs, rows.sql, rows.rows)
    cte = ctes.Cte(replace(body, sql="w"), body.sql, "MATERIALIZED ")
    if choose.chance(0.7):
        statement.settings |= {"work_mem": "'64kB'", "hash_mem_multiplier": "1"}

    outer = sources.aliased(scope, probing)
    sums = []
    for _ in range(choose.between(1, 2)):
        reader = sources.aliased(scope, cte.relation)
        reader.conditions.append(expressions.equality(reader.scope, outer.scope))
        wanted = choose.pick(["count(*)", f"sum({reader.scope.local[0].sql})", ""])
        subquery = f"(SELECT {wanted} {reader.sql})"
        sums.append(
            Value(f"sum({subquery if wanted else f'EXISTS {subquery}::int'})", TEXT)
        )
    return ctes.with_ctes(scope, [cte], lambda _: queries.select(sums, outer.sql, 1))


def self_comparing(scope: Scope, statement: Statement) -> Relation:
    """Two readers of a CTE whose rows depend on its plan.  They must agree."""
    body = scope.choose.pick(
        [
            "SELECT id, a, b FROM indexed LIMIT 15",
            "SELECT id, a, row_number() OVER (PARTITION BY b) FROM indexed",
            "SELECT id, a, lag(id) OVER (ORDER BY b) FROM indexed",
            "SELECT DISTINCT ON (b) b, a, id FROM indexed ORDER BY b",
            "SELECT a, min(b), array_agg(id) FROM indexed GROUP BY a",
            "SELECT a, min(b), sum(1e15::float8 / id ^ 9) FROM indexed GROUP BY a",
            "SELECT a, count(*), n FROM indexed GROUP BY a, n",
            "SELECT a, count(*), max(n) FROM indexed GROUP BY a",
            "SELECT a, 0, n FROM indexed UNION SELECT a, 0, n FROM parted",
            "SELECT id, a, random() FROM indexed",
            "SELECT id, a, b FROM indexed TABLESAMPLE bernoulli (50)",
        ]
    )
    key = scope.choose.pick(["c1", "c2"])
    test = (
        f"{scope.choose.pick(['=', '<', '>'])} {expressions.constant(scope, INT).sql}"
    )
    return Relation(
        f"WITH w (c1, c2, c3) AS ({body})\n"
        f"SELECT ARRAY(SELECT w::text FROM w WHERE {key} {test} ORDER BY 1)"
        f" = ARRAY(SELECT w::text FROM w WHERE {key} + 0 {test} ORDER BY 1)",
        [Value("c1", TEXT)],
        1,
    )


def repeating(scope: Scope, statement: Statement) -> Relation:
    """Subqueries that are alike, over tables or over CTEs."""

    def main(inner: Scope) -> Relation:
        return exact_rows(inner, repeats.main_query(inner, statement))

    return ctes.with_clause(scope, main) if scope.choose.chance(0.25) else main(scope)


def guarded_rows(scope: Scope, statement: Statement) -> Relation:
    return guards.on_rows(scope, main_query)


def guarded_once(scope: Scope, statement: Statement) -> Relation:
    return guards.in_one_row(scope, main_query)


def read_alike(scope: Scope, statement: Statement) -> Relation:
    return alike_readers.statement(scope)


KINDS = {
    selection: 72,
    repeating: 18,
    read_alike: 12,
    ranges.probing_by_range: 5,
    sweeps.sweeping: 8,
    sweeps.alike_subqueries: 3,
    one_recursion: 9,
    graphs.graph_search: 8,
    through_view: 8,
    frames.bounded_window: 6,
    pages.page: 6,
    keyed.keyed_join: 8,
    layered_views.joining_models: 6,
    modifying: 7,
    counting_calls: 2,
    many_rows: 1,
    self_comparing: 1.5,
    partial_reads.stopping_early: 1.5,
    partial_reads.first_rows: 2.5,
    partial_reads.part_of_a_step: 1,
    cursors.updating_cursor: 2,
    guarded_rows: 4,
    guarded_once: 3,
    guards.unreached_effects: 1,
    privileges.restricted_calls: 2.5,
    orders.spelled_order: 8,
    limits.at_limits: 6,
    limits.recursion_at_limits: 2.5,
}

# These read the tables of large.sql, so only --slowdowns writes them, beside the rest.
LARGE_KINDS = {
    reports.report: 800,
}


def write_statement(choose: Choices, mode: Mode) -> Statement:
    draft = Draft(
        choose,
        filter_chance=choose.pick([0.1, 0.4, 0.7, 0.97]),
        subquery_chance=choose.pick([0.05, 0.15, 0.4]),
        recursion_chance=choose.pick([0, 0, 0.15, 0.8]),
        tame=not choose.chance(0.55),
        parameters=[] if choose.chance(0.15) else None,
    )
    depths = [0, 1, 1, 1, 1, 2] if mode.quick or mode.slowdowns else [1, 2, 2, 3]
    scope = Scope(draft, depth=choose.pick(depths))
    statement = Statement(settings=planner_settings(scope, mode))
    draft.unguarded = int(draft.tame and choose.chance(0.3))

    weights = (KINDS | {many_rows: 0.1}) if mode.quick else KINDS
    if mode.slowdowns:
        weights = weights | LARGE_KINDS
    kind = choose.weighted(
        {k: weight for k, weight in weights.items() if mode.kind in (None, k.__name__)}
    )
    statement.sql = kind(scope, statement).sql
    if draft.plan_may_raise:
        # Which rows workers reach depends on timing, so stock might only be lucky.
        statement.settings["max_parallel_workers"] = "0"
    choose_delivery(scope, statement, read_only=not statement.after)
    return statement
