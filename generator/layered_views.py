"""Views as dbt writes them: each imports its sources in a WITH list."""

from generator.delivery import Statement
from generator.model import INT, Relation, Scope, Value, part

COLUMNS = ("id", "a", "b")


@part
def column(scope: Scope, alias: str) -> str:
    """Some of these raise for rows that a plan may or may not reach."""
    choose = scope.choose
    name = f"{alias}.{choose.pick(COLUMNS)}"
    failing = f"6 / ({alias}.id - {choose.pick([2000, 4, 23, 38, 1001])})"
    if choose.chance(0.7):
        return choose.pick([name, name, f"{name} % 4", f"coalesce({name}, 1)", "2"])
    scope.draft.plan_may_raise = True
    return choose.pick(
        [
            failing,
            f"({name} / 2.0)::numeric(3, 1)::int",
            f"coalesce({failing}, 0)",
            f"(SELECT max(f.b) FROM few f WHERE f.a = {name})",
        ]
    )


@part
def joined(scope: Scope, left: str, right: str) -> str:
    choose = scope.choose
    join = choose.weighted({"JOIN": 5, "LEFT JOIN": 4, "RIGHT JOIN": 1, "FULL JOIN": 1})
    key = choose.pick(["id", "id", "a", "b"])
    return f"{left} x {join} {right} y ON y.id = x.{key}"


@part
def condition(scope: Scope, alias: str) -> str:
    choose = scope.choose
    test = choose.pick(["= 3", "< 3", "> 20", "< 0", "IS NULL", "<> 4"])
    return f"WHERE {alias}.{choose.pick(COLUMNS)} {test}" if choose.chance(0.45) else ""


@part
def model(scope: Scope, statement: Statement, depth: int) -> str:
    """Something for FROM that has COLUMNS."""
    choose = scope.choose
    if depth == 0 or choose.chance(0.1):
        return choose.pick(["indexed", "few", "many"])

    marking = choose.weighted({"": 8, "MATERIALIZED ": 1, "NOT MATERIALIZED ": 1})
    source = (
        f"source AS {marking}(SELECT * FROM {model(scope, statement, depth - 1)} s)"
    )
    tables, other = "source x", "x"
    if choose.chance(0.3):
        right = "source" if choose.chance(0.4) else model(scope, statement, depth - 1)
        tables, other = joined(scope, "source", right), "y"
    final = (
        f"SELECT x.id, {column(scope, 'x')} AS a, {column(scope, other)} AS b"
        f" FROM {tables} {condition(scope, 'x')}"
    )
    last = choose.weighted(
        {
            "SELECT * FROM final": 8,
            "SELECT * FROM final UNION ALL SELECT id, a, b FROM few": 1,
            "SELECT id, min(a) AS a, max(b) AS b FROM final GROUP BY id": 1,
        }
    )
    sql = f"WITH {source},\nfinal AS ({final})\n{last}"
    if choose.chance(0.3):
        return f"({sql})"
    name = scope.draft.name("stg")
    barrier = " WITH (security_barrier)" if choose.chance(0.07) else ""
    statement.before.append(f"CREATE VIEW {name}{barrier} AS\n{sql};")
    return name


def joining_models(scope: Scope, statement: Statement) -> Relation:
    choose = scope.choose
    left, right = (model(scope, statement, choose.between(1, 2)) for _ in range(2))
    rows = f"FROM {joined(scope, left, right)} {condition(scope, 'x')}"
    outputs = f"x.{choose.pick(COLUMNS)}, y.{choose.pick(COLUMNS)}"
    ordered = f"SELECT {outputs} {rows} ORDER BY 1, 2"
    sql = choose.pick(
        [
            f"SELECT {outputs} {rows}",
            ordered,
            f"{ordered} LIMIT 4",
            f"SELECT x.a, sum(y.b)::int {rows} GROUP BY 1",
            f"SELECT x.id, length(y::text) {rows}",
            f"SELECT x.id, x.b FROM {left} x WHERE {choose.pick(['', 'NOT '])}EXISTS"
            f" (WITH y AS (SELECT * FROM {right} r) SELECT FROM y WHERE y.id = x.a)",
        ]
    )
    statement.ordered = sql.startswith(ordered)
    return Relation(sql, [Value("c1", INT), Value("c2", INT)], 40)
