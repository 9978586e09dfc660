"""Several functions that not everyone may call, in parts that a rewrite can remove."""

from dataclasses import replace

from generator import ctes, expressions, guards, queries, sources
from generator.delivery import Statement
from generator.model import INT, TABLES, Relation, Scope, Value, part

# As in schema.sql: the clerk may make these calls, and not those.
PERMITTED = ["granted({})", "({} | 1)"]
REFUSED = ["withheld({})", "({} & 3)", "private({})"]
# Anyone may make these, until that is revoked.
REVOCABLE = {"length(md5({}::text))": "md5(text)", "({} # 1)": "int4xor"}
BECOME_CLERK = "SET LOCAL ROLE shared_cte_clerk;"


@part
def call(scope: Scope, calls: list[str]) -> Value:
    argument = expressions.column(scope, INT)
    return expressions.combined(scope.choose.pick(calls), INT, argument)


@part
def reader(scope: Scope, unwanted: list[str]) -> Relation:
    choose = scope.choose
    rows = sources.aliased(scope, choose.pick([scope.ctes["w"]] * 3 + [TABLES[2]]))
    shown = expressions.column(rows.scope, INT)
    if choose.chance(0.5):
        shown = call(rows.scope, PERMITTED)
    if choose.chance(0.4):
        flag = choose.pick(["(SELECT c1 FROM s)", "s.c1"])
        rows.tables += ", s" * (flag == "s.c1")
        branch = call(rows.scope, unwanted).sql
        shown = Value(f"CASE WHEN {flag} = 1 THEN {branch} ELSE {shown.sql} END", INT)
    if choose.chance(0.4):
        shown = Value(f"max({shown.sql})", INT)
    return queries.select([shown], rows.sql, rows.rows)


def restricted_calls(scope: Scope, statement: Statement) -> Relation:
    choose = scope.choose
    scope = replace(scope, depth=0)
    if choose.chance(0.3):
        revoked = choose.pick(list(REVOCABLE))
        unwanted = [revoked]
        statement.delivery = "prepared"
        statement.between += [
            f"REVOKE EXECUTE ON FUNCTION {REVOCABLE[revoked]} FROM PUBLIC;",
            BECOME_CLERK,
        ]
    else:
        unwanted = REFUSED
        statement.before.append(BECOME_CLERK)

    rows = sources.aliased(scope, choose.pick(TABLES))
    known = [expressions.column(rows.scope, INT), call(rows.scope, ["{}", *PERMITTED])]
    unread = call(rows.scope, choose.pick([PERMITTED, unwanted]))
    body = queries.select([*known, unread], rows.sql, rows.rows)
    relation = Relation("w", body.columns[:2], body.rows)
    flag = queries.select([Value(choose.pick("01"), INT)], "", 1)
    definitions = [
        ctes.Cte(relation, body.sql, column_names="c1, c2, unread"),
        ctes.Cte(replace(flag, sql="s"), flag.sql),
    ]

    def main(inner: Scope) -> Relation:
        return guards.side_by_side(inner, lambda s: reader(s, unwanted))

    return ctes.with_ctes(scope, definitions, main)
