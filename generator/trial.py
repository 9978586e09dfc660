"""Running one statement in every configuration, beside stock."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import Optional

from generator import oracle
from generator.delivery import SpelledOrder, Statement
from generator.model import Mode
from scripts.psql import Reply, Session, SessionLost

DATABASE = "shared_cte_generator"
SCHEMA = (Path(__file__).parent / "schema.sql").read_text()

Settings = Mapping[str, str]

# A statement that stock cannot finish this quickly is skipped.  Ours get far
# longer, because the only purpose of their limit is to catch a hang.
STOCK: Settings = {"shared_cte.enabled": "off", "statement_timeout": "400"}
QUICK_STOCK: Settings = {**STOCK, "statement_timeout": "60"}
OURS: Settings = {"statement_timeout": "20000"}
FORCED: Settings = {**OURS, "shared_cte.debug_ignore_costs": "on"}

# The configuration in which the statement is explained instead of compared.
EXPLAINED = "explained"

TIMEOUT = "57014"


# The last two exist only on servers built with assertions.
SESSION_SETUP = """LOAD 'shared_cte';
SET jit = off;
SET shared_cte.error_on_invalid_plan = on;
SELECT FROM pg_settings, set_config(name, 'on', false)
WHERE name IN ('debug_copy_parse_plan_trees', 'debug_write_read_parse_plan_trees');"""


# An optimization that works through others cannot be tried without them.
PREREQUISITES = {"caching": ("lookup", "memoize"), "first_rows": ("fetch_by_key",)}


def connect() -> Session:
    session = Session(DATABASE)
    session.run(SESSION_SETUP)
    return session


def optimizations(session: Session) -> list[str]:
    """Each has a setting of the same name, so the server is the only list."""
    return session.run(
        "SELECT substring(name FROM 'enable_(.*)') FROM pg_settings"
        " WHERE starts_with(name, 'shared_cte.enable_') ORDER BY 1;"
    )


def configurations(names: list[str], statement: Statement) -> dict[str, Settings]:
    def without(disabled: Iterable[str]) -> Settings:
        return {
            **FORCED,
            **{f"shared_cte.enable_{name}": "off" for name in sorted(disabled)},
        }

    alone = {
        name: without(set(names) - {name, *PREREQUISITES.get(name, ())})
        for name in names
    }
    # With all of them forced, the first to apply can leave the others nothing to do.
    random = Random(statement.mixture)
    mixed = without(name for name in names if random.random() < 0.35)
    return {**alone, "mixed": mixed, EXPLAINED: mixed, "all": FORCED, "default": OURS}


def one_of(offered: dict[str, Settings], statement: Statement) -> dict[str, Settings]:
    """Favors the configurations in which most can go wrong."""
    weights = [{"all": 40, "mixed": 30, "default": 15}.get(name, 1) for name in offered]
    return dict(Random(statement.sql).choices(list(offered.items()), weights))


def script(statement: Statement, settings: Settings, commands: list[str]) -> str:
    """The commands, in a transaction that leaves nothing behind."""
    assignments = [
        f"SET LOCAL {name} = {value}"
        for name, value in {**statement.settings, **settings}.items()
    ]
    # With \;, psql sends them together.
    begin = " \\; ".join(["BEGIN", *assignments]) + ";"
    lines = [begin, *statement.before, *commands, "ROLLBACK;"]
    return "\n".join(lines + ["DEALLOCATE ALL;"] * (statement.delivery == "prepared"))


def commands_for(statement: Statement, configuration: str) -> list[str]:
    if configuration == EXPLAINED:
        sql = statement.without_parameters()
        return [f"EXPLAIN\n{sql};", f"EXPLAIN (ANALYZE, VERBOSE)\n{sql};"]
    return statement.commands()


@dataclass
class Difference:
    statement: Statement
    configuration: str
    settings: Settings
    kind: str  # kept the same while the statement shrinks
    detail: str

    def reproducer(self) -> str:
        """A psql script for an empty database."""
        commands = commands_for(self.statement, self.configuration)
        summary = f"{self.kind} ({self.configuration})\n{self.detail}".strip()
        return "\n".join(
            [
                *(f"-- {line}" for line in summary.splitlines()),
                SESSION_SETUP,
                "-- Stock:",
                script(self.statement, {"shared_cte.enabled": "off"}, commands),
                "-- With shared_cte:",
                script(self.statement, self.settings, commands),
            ]
        )


class Trial:
    """One statement, and what stock makes of it."""

    def __init__(self, session: Session, statement: Statement, mode: Mode) -> None:
        self.session = session
        self.statement = statement
        self.stock = self.run(QUICK_STOCK if mode.quick else STOCK)

    def run(self, settings: Settings, configuration: str = "") -> Reply:
        commands = commands_for(self.statement, configuration)
        return self.send(script(self.statement, settings, commands))

    def send(self, commands: str) -> Reply:
        reply = self.session.send(commands)
        if reply.error and reply.error.startswith(TIMEOUT):
            # The timeout may have met the script's own ROLLBACK.
            self.session.send("ROLLBACK; DEALLOCATE ALL;")
        return reply

    @property
    def comparable(self) -> bool:
        return self.stock.error is None or self.stock.error.startswith(oracle.FORESEEN)

    def is_new(self, error: str, configuration: str) -> bool:
        stock = (
            self.run(STOCK, configuration) if configuration == EXPLAINED else self.stock
        )
        if stock.error is not None:
            return not oracle.may_replace(error, stock.error)
        if error.startswith(oracle.PERMISSION_ERROR):
            # Stock forgets to check a subquery that a constant false has removed.
            plan = self.run(STOCK, EXPLAINED).rows
            return not any("One-Time Filter: false" in line for line in plan)
        return True

    def stock_keeps(self, order: SpelledOrder) -> bool:
        if not oracle.shows_order(order, self.stock.rows):
            return False
        if order.mirror is None:
            return True
        commands = replace(self.statement, sql=order.mirror).commands()
        reply = self.send(script(self.statement, STOCK, commands))
        return oracle.shows_order(oracle.opposite(order), reply.rows)

    def fault(self, configuration: str, settings: Settings) -> Optional[oracle.Fault]:
        ours, stock = self.run(settings, configuration), self.stock
        if ours.warnings:
            return "a warning", "\n".join(ours.warnings[:3])
        if ours.error is not None:
            if self.is_new(ours.error, configuration):
                return f"a new error, {ours.error[:5]}", ours.error
            return None
        if configuration == EXPLAINED:
            return None
        if stock.error is not None:
            return oracle.lost_error(stock.error, ours.rows)

        order = self.statement.spelled_order
        if order is None:
            return oracle.other_rows(stock.rows, ours.rows, self.statement.ordered)
        if fault := oracle.other_keys(order, stock.rows, ours.rows):
            return fault
        fault = oracle.other_order(order, stock.rows, ours.rows)
        return fault if fault and self.stock_keeps(order) else None

    def compare(self, configuration: str, settings: Settings) -> Optional[Difference]:
        try:
            fault = self.fault(configuration, settings)
        except SessionLost as lost:
            fault = "a crash", str(lost)
        return fault and Difference(self.statement, configuration, settings, *fault)

    def fired(self, optimization: str, settings: Settings) -> bool:
        sql = self.statement.without_parameters()
        inquiry = (
            f"SELECT optimization FROM shared_cte_decisions($q${sql}$q$) WHERE applied;"
        )
        reply = self.session.send(script(self.statement, settings, [inquiry]))
        return optimization in reply.rows
