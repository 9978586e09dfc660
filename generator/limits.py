"""Arithmetic on the table tiers, some of whose bounds are their types' limits.

Each statement has a reason not to reach those rows: a condition, a join or a LIMIT.
Stock's plan may reach them all the same, but if it does not, ours must not.
"""

from dataclasses import dataclass

from generator.delivery import Statement
from generator.model import INT, Relation, Scope, Value, part

# For each type, expressions that fail at its greatest value, and at its least.
OVERFLOWS = {
    "int": (["{} + 1", "1 + {}", "{} - -1", "{}::smallint"], ["{} - 1", "0 - {}"]),
    "bigint": (["{} + 1", "{} + 1::bigint", "{}::int"], ["{} - 1", "abs({})"]),
    "date": (
        ["{} + 1", "{}::timestamp", "{}::timestamptz", "date_trunc('day', {})"],
        ["{} - 1", "{} - interval '1 day'", "date_trunc('year', {})"],
    ),
    "timestamp": (
        ["{} + interval '1 day'"],
        ["{} - interval '1 day'", "date_trunc('month', {})"],
    ),
    "float8": (["{0} + {0}", "{} + 1e308", "{}::float4"], ["{} - 1e308", "{} * 2"]),
}
ONE_STEP = {"int": "1", "bigint": "1", "date": "1", "timestamp": "interval '1 day'"}


@dataclass(frozen=True)
class Overflow:
    """An expression that fails for one tier.  Methods take a relation's alias."""

    type: str
    template: str
    upward: bool

    def value(self, alias: str) -> str:
        column = f"{alias}.{'hi' if self.upward else 'lo'}_{self.type}"
        return f"({self.template.format(column)})"

    def guard(self, alias: str) -> str:
        return f"{alias}.tier {'< 4' if self.upward else '> 0'}"

    def guard_by_join(self, alias: str, other: str) -> str:
        return f"{other}.tier {'>' if self.upward else '<'} {alias}.tier"

    def key(self, alias: str) -> str:
        return f"{alias}.lo_{self.type}"


@part
def overflow(scope: Scope) -> Overflow:
    choose = scope.choose
    type = choose.pick(["int", *OVERFLOWS])
    upward = not choose.chance(0.4)
    return Overflow(type, choose.pick(OVERFLOWS[type][not upward]), upward)


@part
def narrow_filter(scope: Scope, alias: str) -> str:
    tests = [
        "id BETWEEN 20 AND 29",
        "plan = 3",
        "plan IN (1, 2)",
        "id = 22",
        "id < 300",
    ]
    return f"{alias}.{scope.choose.pick(tests)}"


@part
def comparison(scope: Scope, risk: Overflow, alias: str, other: str) -> str:
    operator = scope.choose.pick([">", "=", "<", ">="])
    return f"{risk.key(other)} {operator} {risk.value(alias)}"


@part
def joined_tiers(scope: Scope, risk: Overflow) -> str:
    """The arithmetic is in a join condition, after one that rules the limit out."""
    choose = scope.choose
    guard = choose.pick([risk.guard_by_join("a", "b")] * 3 + [risk.guard("a")])
    on = f"b.plan = a.plan AND {guard} AND {comparison(scope, risk, 'a', 'b')}"
    other = choose.pick(["w", "w", "w", "tiers"])
    form = choose.pick(
        [
            "SELECT count(*) FROM w a JOIN {other} b ON {on} WHERE {filter}",
            "SELECT a.id, b.id FROM w a LEFT JOIN {other} b ON {on} WHERE {filter}",
            "SELECT a.id FROM w a WHERE {filter}"
            " AND EXISTS (SELECT FROM {other} b WHERE {on})",
            "SELECT (SELECT count(*) FROM {other} b WHERE {on})"
            " FROM w a WHERE {filter}",
        ]
    )
    if choose.chance(0.4):
        on += f" AND {narrow_filter(scope, 'b')}"
    main = form.format(other=other, on=on, filter=narrow_filter(scope, "a"))
    return f"WITH w AS (SELECT * FROM tiers)\n{main}"


@part
def fenced_tiers(scope: Scope, risk: Overflow) -> str:
    """The CTE removes the limit, later than a filter that entered it would run."""
    choose = scope.choose
    removal = choose.pick(
        [
            "JOIN few ON few.id = t.tier AND few.id < 4",
            "WHERE opaque(tier) BETWEEN 1 AND 3",
            "WHERE tier IN (SELECT id FROM tree WHERE id < 4)",
        ]
    )

    def test(alias: str) -> str:
        if choose.chance(0.15):
            return f"{alias}.reach < circle '<(0,0),20>'"
        bound = "'2000-01-15'" if risk.type in ("date", "timestamp") else "15"
        return f"{risk.value(alias)} < {bound}"

    join = choose.pick(["a.id = b.id", "a.plan = b.plan", "a.id = b.id + 1"])
    return (
        f"WITH w AS (SELECT t.* FROM tiers t {removal})\n"
        f"SELECT count(*) FROM w a JOIN w b ON {join} WHERE {test('a')} AND {test('b')}"
    )


@part
def tiers_behind_join(scope: Scope, risk: Overflow) -> str:
    """The arithmetic is a key or a column, for rows that a join has chosen."""
    choose = scope.choose
    value = risk.value("a")
    chosen = "FROM w a JOIN few ON few.id = a.tier AND few.id < 4"
    main = choose.pick(
        [
            f"SELECT count(*) {chosen} JOIN w b ON b.plan = a.plan"
            f" AND {comparison(scope, risk, 'a', 'b')}",
            f"SELECT {value}, count(*) {chosen} JOIN w b USING (plan)",
            f"SELECT max({value}) {chosen} JOIN w b USING (plan)",
        ]
    )
    rest = " GROUP BY 1" * main.startswith(f"SELECT {value},")
    where = narrow_filter(scope, choose.pick("ab"))
    return f"WITH w AS (SELECT * FROM tiers)\n{main} WHERE {where}{rest}"


def at_limits(scope: Scope, statement: Statement) -> Relation:
    scope.draft.plan_may_raise = True
    shape = scope.choose.weighted(
        {joined_tiers: 3, fenced_tiers: 2, tiers_behind_join: 1}
    )
    return Relation(shape(scope, overflow(scope)), [Value("c1", INT)], 1)


def recursion_at_limits(scope: Scope, statement: Statement) -> Relation:
    """A step that fails for the last tier, which the walk may never get beyond."""
    choose = scope.choose
    scope.draft.plan_may_raise = True
    type = choose.pick(list(ONE_STEP))
    first, carried, beyond = choose.pick(
        [
            (f"hi_{type}", f"t.hi_{type}", f"r.bound + {ONE_STEP[type]}"),
            (f"hi_{type}", f"r.bound + {ONE_STEP[type]}", ""),
            (
                "path",
                choose.pick(["r.bound || t.id", "array_append(r.bound, t.id)"]),
                "",
            ),
        ]
    )
    link = choose.pick(["t.id = r.id + 1", "t.plan = r.plan AND t.tier = r.tier + 1"])
    if beyond:
        key = f"t.{choose.pick(['lo', 'hi'])}_{type}"
        link = f"t.plan = r.plan AND t.tier > r.tier AND {key} = {beyond}"
    elif choose.chance(0.3):
        link = "t.id = r.id / 2 AND r.id > 0"
    last = choose.between(0, 30) * 5 + 4  # a row of the last tier
    roots = choose.pick(
        [f"id IN (1, 6, {last})", f"tier = 1 OR id = {last}", "plan < 40", "true"]
    )
    depth = choose.pick([1, 2, 5])
    some = "SELECT count(bound) FROM (SELECT bound FROM r {} LIMIT {}) l"
    reader = choose.pick(
        [
            some.format("WHERE root = 1", 2),
            some.format("WHERE root IN (1, 6)", 3),
            some.format("WHERE depth = 1", 1),
            some.format("JOIN many USING (id)", 2),
            some.format("", choose.pick([5, 140, 210])),
            "SELECT id FROM few WHERE EXISTS"
            " (SELECT FROM r WHERE root = few.id AND depth = 1 AND bound IS NOT NULL)",
            "SELECT id, bound::text FROM r WHERE root = 1",
        ]
    )
    return Relation(
        "WITH RECURSIVE r (root, id, plan, tier, depth, bound) AS ("
        f"SELECT id, id, plan, tier, 0, {first} FROM tiers WHERE {roots} UNION ALL"
        f" SELECT root, t.id, t.plan, t.tier, depth + 1, {carried}"
        f" FROM r JOIN tiers t ON {link} WHERE depth < {depth})\n{reader}",
        [Value("c1", INT)],
        1,
    )
