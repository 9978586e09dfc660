"""A running total's time against its number of rows."""

from bench.common import OURS, load, progress, same_rows
from bench.report import Table
from bench.timing import Postgres, race

SETUP = """
CREATE TABLE payments AS
SELECT i AS id, hashint4(i) AS paid_at, i % 5000 AS cents
FROM generate_series(1, 1000000) i;"""

WITH = "WITH p AS MATERIALIZED (SELECT paid_at, cents FROM payments WHERE id <= {})"

FORMS = {
    "Subquery": """
        SELECT sum((SELECT sum(cents) FROM p WHERE paid_at <= t.paid_at)) FROM p t;""",
    "Join": """
        SELECT sum(total)
        FROM (SELECT sum(u.cents) AS total FROM p t JOIN p u ON u.paid_at <= t.paid_at
              GROUP BY t.paid_at) totals;""",
    "Window": """
        SELECT sum(total)
        FROM (SELECT sum(cents) OVER (ORDER BY paid_at) AS total FROM p) totals;""",
}


def running_totals(rounds: int) -> Table:
    """Stock would take hours, so the window function vouches for the result."""
    load(SETUP)
    rows = []
    for count in 100_000, 300_000, 1_000_000:
        progress(f"running totals, {count:,} rows")
        with OURS.connect() as session:
            forms = [Postgres(session, WITH.format(count) + q) for q in FORMS.values()]
            race([*forms], rounds)
        for form in forms[:-1]:
            same_rows("running totals", forms[-1].rows, form.rows)
        rows.append(
            [f"{count:,}"]
            + [f"{form.milliseconds:,.0f}" for form in forms]
            + [f"{form.milliseconds * 1e6 / count:,.0f}" for form in forms]
        )
    return Table(
        "A running total's time against its number of rows",
        ["Rows"] + [f"{name} {unit}" for unit in ("ms", "ns/row") for name in FORMS],
        rows,
    )
