"""Statements that raise, or never end, if they are read further than on stock."""

from generator.delivery import PARTIAL_DELIVERIES, Statement
from generator.model import INT, Relation, Scope, Value


def stopping_early(scope: Scope, statement: Statement) -> Relation:
    """A CTE that never ends, or that raises, if it is read further than stock would."""
    choose = scope.choose
    if choose.chance(0.4):
        body = "SELECT g % 6 + 1, g / 6 + 0 / (g - 300) FROM generate_series(0, 400) g"
    else:
        union = choose.pick(["UNION ALL", "UNION"])
        join = choose.pick(
            ["", " JOIN few ON few.id = step % 6 + 1", " JOIN tree ON tree.id = root"]
            + [" LEFT JOIN indexed ON indexed.id + 0 = step"]
        )
        body = f"SELECT id, 0 FROM few {union} SELECT root, step + 1 FROM r{join}"
    root, limit = choose.between(1, 6), choose.pick([3, 1, 20])
    # Rows come step by step, so these do not depend on the order within a step.
    readers = [
        f"SELECT step FROM r LIMIT {limit}",
        f"SELECT step FROM r WHERE root = {root} LIMIT {limit}",
        f"SELECT step FROM r WHERE step % 2 = 1 AND root <= {root} LIMIT {limit}",
        "SELECT (SELECT step FROM r WHERE step = t.id LIMIT 1) FROM tree t",
        "SELECT (SELECT step FROM r WHERE root = t.id AND step > 2 LIMIT 1) FROM few t",
        "SELECT step FROM few, LATERAL (SELECT * FROM r WHERE root = id LIMIT 2) l",
        f"SELECT EXISTS (SELECT FROM r WHERE step = {limit})::int",
        f"SELECT 1 FROM r JOIN indexed ON id = root LIMIT {limit}",
        f"SELECT 1 FROM r x JOIN r y USING (root) WHERE x.step = 1 LIMIT {limit}",
    ]
    chosen = [f"({choose.pick(readers)})" for _ in range(choose.between(1, 3))]
    sql = f"WITH RECURSIVE r (root, step) AS ({body})\n{' UNION ALL '.join(chosen)}"
    return Relation(sql, [Value("c1", INT)], limit)


def first_rows(scope: Scope, statement: Statement) -> Relation:
    """A caller that takes the first rows, and a column that fails in a later one."""
    choose = scope.choose
    scope.draft.plan_may_raise = True
    table = choose.pick(["many", "many", "indexed", "huge"])
    failing = f"6 / (t.id - {choose.pick([38, 23, 1001])})"
    key, bound = choose.pick(["b", "id", "a"]), choose.pick([3, 45, 1100])
    setting = f"WITH s AS (SELECT {bound} AS bound)"
    rows = f"WITH w AS (SELECT * FROM {table})"
    computed = f"WITH w AS (SELECT *, {failing} AS q FROM {table} t)"
    outputs = f"SELECT t.id, {failing}"
    sql = choose.pick(
        [
            f"{setting} {outputs} FROM {table} t WHERE {key} < (SELECT bound FROM s)",
            f"{setting} {outputs} FROM {table} t, s WHERE {key} < bound"
            " AND id > (SELECT -bound FROM s)",
            f"{rows} {outputs} FROM w t JOIN w u USING (id) WHERE u.{key} < {bound}",
            f"{rows} {outputs} FROM {table} t WHERE {key} < {bound}"
            " AND EXISTS (SELECT FROM w, w u WHERE w.id = t.id AND u.id = w.id)",
            f"{computed} SELECT id, q FROM w t WHERE {key} < {bound}"
            " AND EXISTS (SELECT FROM w WHERE a = t.a)",
            f"{computed} SELECT id, q FROM w WHERE {key} < {bound}"
            " UNION ALL SELECT id, q FROM w WHERE b = 1",
        ]
    )
    if choose.chance(0.6):
        statement.ordered = True
        sql += " ORDER BY 1"
    statement.delivery = choose.pick(PARTIAL_DELIVERIES)
    return Relation(sql, [Value("c1", INT), Value("c2", INT)], 1)


def part_of_a_step(scope: Scope, statement: Statement) -> Relation:
    """A reader that stops within a recursion's step, and fails on one of its rows."""
    choose = scope.choose
    scope.draft.plan_may_raise = True
    table, link = choose.pick(
        [("tree", "t.parent = r.id"), ("many", "t.b = r.id"), ("indexed", "t.a = r.id")]
    )
    failing = f"6 / (id - {choose.pick([7, 10, 14, 52, 103])})"
    limit = choose.pick([1, 3, 12])
    reader = choose.pick(
        [
            f"SELECT count(q) FROM (SELECT {failing} AS q FROM r"
            f" WHERE depth = 1 LIMIT {limit}) l",
            f"SELECT EXISTS (SELECT FROM r WHERE depth = 1 AND {failing} < 9)::int",
        ]
    )
    return Relation(
        "WITH RECURSIVE r (id, depth) AS (SELECT id, 0 FROM few UNION ALL"
        f" SELECT t.id, depth + 1 FROM r JOIN {table} t ON {link} WHERE depth < 2)"
        f"\n{reader}",
        [Value("c1", INT)],
        1,
    )
