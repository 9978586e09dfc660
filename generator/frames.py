"""Window functions, of whose rows only a range is wanted."""

from dataclasses import dataclass

from generator.delivery import Statement
from generator.model import INT, Relation, Scope, Value, part


@dataclass(frozen=True)
class Key:
    """A sort key, as a function of a small integer, and the offsets that it takes."""

    template: str
    offsets: tuple[str, ...]


NUMBERS = ("2", "0", "1", "7")
SPANS = ("'2 days'", "'1 day'", "'36 hours'", "'1 month'", "'1 month -29 days'")
KEYS = (
    Key("{}", NUMBERS),
    Key("({})::numeric", ("1.5", *NUMBERS)),
    Key("({})::float8", ("0.5", *NUMBERS)),
    Key("date '2024-02-27' + {}", SPANS),
    # The clocks change within these.
    Key("timestamptz '2024-03-07 02:30' + {} * interval '11 hours'", SPANS),
)


@part
def window_call(scope: Scope, key: Key) -> str:
    """Its result does not depend on the order of rows that tie."""
    choose = scope.choose
    partition = choose.pick(
        ["", "PARTITION BY b ", "PARTITION BY b ", "PARTITION BY k "]
    )
    order = "k" + choose.pick(["", " DESC", " NULLS FIRST", " DESC NULLS LAST"])
    if choose.chance(0.25):
        call = choose.pick(
            ["row_number()", "lag(id)", "lead(id, 2)", "lag(id, -1)", "ntile(3)"]
        )
        frame = choose.pick(["", " ROWS 2 PRECEDING"])
        call = "sum(id)" if frame else call
        return f"({call} OVER ({partition}ORDER BY {order}, id{frame}))::int"

    def edge(side: str) -> str:
        offset = f"{choose.pick(key.offsets)} {side}"
        return choose.pick([offset, offset, "CURRENT ROW", f"UNBOUNDED {side}"])

    far, near = choose.pick(key.offsets), choose.pick(key.offsets)
    frame = choose.weighted(
        {
            f"RANGE BETWEEN {edge('PRECEDING')} AND {edge('FOLLOWING')}": 6,
            f"RANGE BETWEEN {far} PRECEDING AND {near} PRECEDING": 1,
            f"RANGE BETWEEN {near} FOLLOWING AND {far} FOLLOWING": 1,
            "GROUPS 1 PRECEDING EXCLUDE CURRENT ROW": 1,
        }
    )
    call = choose.pick(["sum(id)", "count(*)", "max(id)", "rank()", "avg(id::float8)"])
    value = f"({call} OVER ({partition}ORDER BY {order} {frame}))::int"
    if not choose.chance(0.25):
        return value
    scope.draft.plan_may_raise = True
    return f"600 / ({value} - {choose.between(0, 3)})"


@part
def bounds(scope: Scope, key: Key) -> str:
    choose = scope.choose

    def value() -> str:
        parameters = scope.draft.parameters
        if parameters is None:
            return key.template.format(choose.between(0, 12))
        parameters.append(INT)
        return key.template.format(f"${len(parameters)}")

    if choose.chance(0.4):
        return f"k BETWEEN {value()} AND {value()}"
    return f"k {choose.pick(['=', '>=', '>', '<', '<='])} {value()}"


def bounded_window(scope: Scope, statement: Statement) -> Relation:
    choose = scope.choose
    key = choose.pick(KEYS)
    statement.settings["TimeZone"] = "'America/New_York'"
    number = choose.pick(["a", "(id / 3)", "nullif(id % 13, 5)"])
    statement.before.append(
        f"CREATE TABLE series AS SELECT id, b, {key.template.format(number)} AS k"
        " FROM indexed;"
    )
    ctes = ["w0 AS (SELECT * FROM series)"]
    for i in range(1, choose.between(1, 2) + 1):
        calls = f"{window_call(scope, key)} AS v, {window_call(scope, key)} AS u"
        carried = " + coalesce(v, 0) AS t" if i > 1 else " AS t"
        ctes.append(f"w{i} AS (SELECT id, b, k, {calls}, 0{carried} FROM w{i - 1})")

    outputs = choose.pick(["v + t", "v + t", "u + v", "b"])
    rows, wanted = f"w{len(ctes) - 1} w", bounds(scope, key)
    if choose.chance(0.15):
        scope.draft.plan_may_raise = True
        wanted = f"60 / (v - {choose.between(1, 2)}) <> 7 AND {wanted}"
    reader = choose.pick(
        [
            f"{rows} WHERE {wanted}",
            f"{rows} WHERE {wanted}",
            f"{rows} JOIN (SELECT id AS b FROM few) f USING (b) WHERE {wanted}",
            f"(SELECT id AS f FROM few) f LEFT JOIN {rows} ON f = b AND {wanted}",
            f"{rows} LEFT JOIN (SELECT id AS f FROM few) f ON f = b AND {wanted}",
        ]
    )
    definitions = ",\n".join(ctes)
    sql = f"WITH {definitions}\nSELECT w.id, {outputs} FROM {reader}"
    return Relation(sql, [Value("c1", INT), Value("c2", INT)], 40)
