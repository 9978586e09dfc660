"""Whole statements, the ways to send them, and the settings to run them under."""

import re
from dataclasses import dataclass, field, replace

from generator import ctes, expressions, queries, recursion, sources
from generator.choices import Choices
from generator.model import (
    INT,
    NUMERIC,
    TEXT,
    Draft,
    Relation,
    Scope,
    Value,
    part,
    table,
)

NESTED_LOOPS = {"enable_hashjoin": "off", "enable_mergejoin": "off"}
PLANNER_SETTINGS: list[tuple[float, dict[str, str]]] = [
    (0.25, {"work_mem": "'64kB'", "hash_mem_multiplier": "1"}),
    (0.25, NESTED_LOOPS),
    (0.05, {"enable_nestloop": "off"}),
    (0.05, {"enable_hashjoin": "off", "enable_hashagg": "off"}),
    (0.15, {"enable_seqscan": "off"}),
    (0.08, {"enable_material": "off", "enable_memoize": "off"}),
    (0.03, {"join_collapse_limit": "1", "from_collapse_limit": "1"}),
]
PARALLELISM = {
    "parallel_setup_cost": "0",
    "parallel_tuple_cost": "0",
    "min_parallel_table_scan_size": "0",
    "min_parallel_index_scan_size": "0",
}

TARGET = table("target", 12, a=INT, b=INT, n=NUMERIC)
CREATE_TARGET = "CREATE TABLE target AS SELECT a, b, n FROM indexed WHERE id <= 12;"


@dataclass
class Statement:
    sql: str = ""
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)  # shows the side effects
    settings: dict[str, str] = field(default_factory=dict)
    arguments: list[list[str]] = field(default_factory=list)  # for each execution
    parameter_types: list[str] = field(default_factory=list)
    scrolled: bool = False
    ordered: bool = False
    mixture: int = 0  # seeds the choice of optimizations to try together

    def commands(self) -> list[str]:
        if self.parameter_types:
            run = [f"PREPARE s ({', '.join(self.parameter_types)}) AS\n{self.sql};"]
            run += [f"EXECUTE s ({', '.join(each)});" for each in self.arguments]
        elif self.scrolled:
            run = [
                f"DECLARE c SCROLL CURSOR FOR\n{self.sql};",
                "MOVE 3 c; MOVE BACKWARD ALL c; FETCH ALL c; FETCH BACKWARD ALL c;",
            ]
        else:
            run = [f"{self.sql};"]
        return run + self.after

    def without_parameters(self) -> str:
        def argument(match: re.Match[str]) -> str:
            return self.arguments[0][int(match[1]) - 1]

        return re.sub(r"\$(\d+)", argument, self.sql)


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
        columns = [
            Value(a.sql, a.type, loose=a.loose or b.loose)
            for a, b in zip(result.columns, other.columns)
        ]
        sql = f"({result.sql})\nUNION ALL ({other.sql})"
        result = Relation(sql, columns, result.rows + other.rows)
    return exact_rows(scope, result)


def selection(scope: Scope, statement: Statement) -> Relation:
    if not scope.choose.chance(0.1):
        return ctes.with_clause(scope, main_query)

    def in_order(inner: Scope) -> Relation:
        query = queries.loosened(queries.query(inner, inner.types(1, 3)))
        return queries.ordered(inner, exact_rows(inner, query), 0)

    statement.ordered = True
    return ctes.with_clause(scope, in_order)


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

    if kind == "update":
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


def endless(scope: Scope, statement: Statement) -> Relation:
    return recursion.endless(scope)


@part
def planner_settings(scope: Scope) -> dict[str, str]:
    choose = scope.choose
    chosen: dict[str, str] = {}
    for probability, settings in PLANNER_SETTINGS:
        if choose.chance(probability):
            chosen |= settings
    # Starting workers takes longer than anything else here.
    if not choose.chance(0.08):
        return chosen | {"max_parallel_workers_per_gather": "0"}
    chosen |= PARALLELISM
    if choose.chance(0.3):
        chosen["parallel_leader_participation"] = "off"
    if choose.chance(0.3):
        chosen["max_parallel_workers"] = "0"
    return chosen


def write_statement(choose: Choices) -> Statement:
    draft = Draft(
        choose,
        filter_chance=choose.pick([0.1, 0.4, 0.7, 0.97]),
        subquery_chance=choose.pick([0.05, 0.15, 0.4]),
        recursion_chance=choose.pick([0, 0, 0.15, 0.8]),
        parameters=[] if choose.chance(0.15) else None,
    )
    scope = Scope(draft, depth=choose.pick([1, 2, 2, 3]))
    statement = Statement(settings=planner_settings(scope))
    kinds = {
        selection: 80,
        through_view: 8,
        modifying: 7,
        counting_calls: 2,
        self_comparing: 1.5,
        endless: 1.5,
    }
    kind = choose.weighted(kinds)
    statement.sql = kind(scope, statement).sql

    with choose.part("delivery"):
        statement.mixture = choose.between(0, 9999)
        if draft.parameters:
            statement.parameter_types = [type.name for type in draft.parameters]
            statement.arguments = [
                [expressions.literal(scope, type) for type in draft.parameters]
                for _ in range(2)
            ]
            mode = choose.pick(["custom", "generic"])
            statement.settings["plan_cache_mode"] = f"force_{mode}_plan"
        elif kind in (selection, through_view):
            statement.scrolled = choose.chance(0.05)
    return statement
