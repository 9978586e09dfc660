"""Cursors whose rows are changed with WHERE CURRENT OF."""

from dataclasses import replace

from generator import expressions, sources
from generator.delivery import Statement
from generator.model import INT, MANY, Relation, Scope, Value

# A table of its own, since dead rows would change the plans of later statements.
PLAIN = "CREATE TABLE target (LIKE many INCLUDING INDEXES);"
PARTITIONED = (
    "CREATE TABLE target (LIKE many INCLUDING INDEXES) PARTITION BY RANGE (id);"
    " CREATE TABLE target_low PARTITION OF target FOR VALUES FROM (0) TO (20);"
    " CREATE TABLE target_rest PARTITION OF target DEFAULT;"
)
FILL = "INSERT INTO target SELECT * FROM many WHERE id <= 400; ANALYZE target;"
VIEW = "CREATE VIEW v AS SELECT * FROM target WHERE md5(id::text) LIKE '%a%b%c%d%';"


def updating_cursor(scope: Scope, statement: Statement) -> Relation:
    """Every row is changed, so their order does not matter."""
    choose = scope.choose
    scope.draft.parameters = None
    statement.delivery = "updating cursor"
    statement.before += [choose.weighted({PLAIN: 6, PARTITIONED: 1}), FILL, VIEW]
    change = choose.pick(["UPDATE target SET n = -1", "DELETE FROM target"])
    statement.after += [
        f"CALL for_each_row('c', '{change} WHERE CURRENT OF c');",
        "SELECT count(*), sum(id), sum(n) FROM target;",
    ]

    name = choose.pick(["target", "v"])
    rows = sources.aliased(replace(scope, depth=0), replace(MANY, sql=name))
    first = rows.scope.local[0].sql
    key = expressions.column(rows.scope, INT).sql
    setting = f"WITH s AS (SELECT {choose.between(1, 5)} AS bound)\n"
    twice = "WITH w AS (SELECT * FROM target)\n"
    pairs = "SELECT count(*) FROM w JOIN w u USING (id) WHERE u.b < 4"
    prefix, test = choose.pick(
        [
            (setting, f"{key} {choose.pick('<=')} (SELECT bound FROM s)"),
            (setting, f"{key} BETWEEN (SELECT 0 FROM s) AND (SELECT bound FROM s)"),
            ("", f"{key} < (SELECT avg({choose.pick('ab')}) FROM {name})"),
            ("", f"{first} < (SELECT count(*) FROM {name} WHERE a = {key})"),
            (
                twice,
                f"{first} < ({pairs})",
            ),
        ]
    )
    rows.conditions.append(test)
    sql = f"{prefix}SELECT {first} {rows.sql}"
    sql += " ORDER BY 1" * choose.chance(0.4) + " FOR UPDATE" * choose.chance(0.2)
    return Relation(sql, [Value("c1", INT)], 1)
