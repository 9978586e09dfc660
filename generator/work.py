"""The work of a statement, as meter.c counts it."""

import functools
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Union

from generator import trial
from generator.delivery import Statement
from scripts.psql import Session

METER = Path(__file__).parent.resolve() / "meter"
FUNCTIONS = f"""
CREATE FUNCTION meter_start(milliseconds int) RETURNS void LANGUAGE c AS '{METER}';
CREATE FUNCTION meter_stop() RETURNS void LANGUAGE c AS '{METER}';
CREATE FUNCTION meter_read() RETURNS text LANGUAGE c AS '{METER}';"""

SESSION_SETUP = f"""LOAD '{METER}';
LOAD 'shared_cte';
SET synchronize_seqscans = off;"""

# What each thing takes, in about nanoseconds.
PRICES = {
    "planned_levels": 10_000,
    "planned_scans": 12_000,
    "planned_joins": 6_000,
    "planned_expressions": 1_400,
    "nodes": 5_000,
    "compiled_nodes": 1_000_000,
    "gathers": 300_000,
    "launches": 4_000_000,
    "loops": 50,
    "index_searches": 150,
    "scanned_rows": 12,
    "passed_rows": 40,
    "stored_rows": 90,
    "hashed_rows": 70,
    "comparisons": 10,
    "transitions": 30,
    "buffers": 400,
    "temp_blocks": 15_000,
}
CALL_PRICES = (
    (r"opaque|never|counted|.*guard|granted|withheld|md5|.*regex.*|texticlike", 500),
    (
        r"numeric_(add|sub|mul|div)|round|.*_interval|date_trunc|jsonb.*|lower|upper",
        150,
    ),
    (r"numeric.*|text.*|date", 25),
    (r".*", 8),
)
# Any statement must be sent and parsed.
STATEMENT_PRICE = 200_000

# Prices times counts, by what was counted.
Work = Counter[str]


@functools.cache
def price(counter: str) -> int:
    if not counter.endswith("()"):
        return PRICES[counter]
    return next(p for names, p in CALL_PRICES if re.fullmatch(names, counter[:-2]))


def phase(counter: str) -> str:
    if counter.startswith("planned_"):
        return "planning"
    if counter in ("gathers", "launches"):
        return "workers"
    return "JIT" if counter == "compiled_nodes" else "execution"


def total(work: Work) -> int:
    return STATEMENT_PRICE + sum(work.values())


def connect() -> Session:
    session = Session(trial.DATABASE)
    session.run(SESSION_SETUP)
    return session


def with_default_settings(statement: Statement) -> Statement:
    """Applications get generic plans by default too, though not at once."""
    kept = {k: v for k, v in statement.settings.items() if k == "plan_cache_mode"}
    return replace(statement, settings=kept)


def measure(
    session: Session, statement: Statement, settings: trial.Settings, milliseconds: int
) -> Union[Work, str]:
    """The statement's work, or its error.  It gets that much processor time."""
    commands = [
        f"SELECT meter_start({milliseconds});",
        *statement.commands(),
        "CLOSE ALL \\; SELECT meter_stop() \\; SELECT meter_read();",
    ]
    # Calls are read from the statistics that have not been flushed.
    script = trial.script(statement, settings, commands)
    reply = session.send(f"SELECT pg_stat_force_next_flush();\n{script}")
    if reply.error:
        session.send("ROLLBACK; DEALLOCATE ALL;")
        return reply.error
    work: Work = Counter()
    for counter, count in re.findall(r"(\S+)=(\d+)", reply.rows[-1]):
        work[counter] += int(count) * price(counter)
    return work


def planning(work: Work) -> int:
    return sum(amount for c, amount in work.items() if phase(c) == "planning")
