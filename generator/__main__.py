"""Compares random statements, by result or by work, with the extension on and off.

Run it through `make differential`, or with the PG* variables naming a server that
has the extension installed and that may crash.
"""

import argparse
import sys
import time
from collections import Counter
from dataclasses import dataclass, field
from random import Random
from typing import Optional, Union

from generator import slowdowns, trial
from generator.choices import Unrecorded
from generator.delivery import Statement
from generator.model import Mode
from generator.shrinking import shrink_statement
from generator.statements import KINDS, LARGE_KINDS, write_statement
from generator.trial import Difference, Settings, Trial
from scripts.psql import Session, SessionLost, create_database

# Beyond this share of skipped statements, the grammar is at fault.
MOST_SKIPPED = 0.2


@dataclass
class Tally:
    compared: int = 0
    with_rows: int = 0
    skipped: Counter[str] = field(default_factory=Counter)  # by SQLSTATE
    fired: Counter[str] = field(default_factory=Counter)
    differences: int = 0


class Runner:
    def __init__(self, shrink_seconds: int, mode: Mode) -> None:
        self.mode = mode
        self.shrink_seconds = shrink_seconds
        self.session = trial.connect()
        self.optimizations = trial.optimizations(self.session)
        self.tally = Tally()

    @property
    def failures(self) -> int:
        return self.tally.differences

    def reconnect(self) -> None:
        """Waits for the server to recover from a crash."""
        self.session.close()
        for _ in range(600):
            try:
                self.session = trial.connect()
                return
            except SessionLost:
                time.sleep(0.1)
        sys.exit("the server has not come back")

    def compare(
        self, attempt: Trial, configuration: str, settings: Settings
    ) -> Optional[Difference]:
        difference = attempt.compare(configuration, settings)
        if not self.session.is_open:
            self.reconnect()
        return difference

    def check(self, statement: Statement) -> Optional[Difference]:
        attempt = Trial(self.session, statement, self.mode)
        if not attempt.comparable:
            self.tally.skipped[str(attempt.stock.error)[:5]] += 1
            return None
        self.tally.compared += 1
        self.tally.with_rows += bool(attempt.stock.rows)
        configurations = trial.configurations(self.optimizations, statement)
        if self.mode.quick:
            configurations = trial.one_of(configurations, statement)
        for name, settings in configurations.items():
            if difference := self.compare(attempt, name, settings):
                return difference
            if name in self.optimizations:
                self.tally.fired[name] += attempt.fired(name, settings)
        return None

    def shrunk(self, difference: Difference, name: str) -> Difference:
        def still_differs(statement: Statement) -> bool:
            nonlocal difference
            attempt = Trial(self.session, statement, self.mode)
            found = attempt.comparable and self.compare(
                attempt, difference.configuration, difference.settings
            )
            if not found or found.kind != difference.kind:
                return False
            difference = found
            return True

        shrink_statement(name, self.mode, self.shrink_seconds, still_differs)
        return difference

    def try_statement(self, seed: int, number: int) -> None:
        name = f"{seed}/{number}"
        difference = self.check(write_statement(Unrecorded(Random(name)), self.mode))
        if difference is None:
            return
        self.tally.differences += 1
        print(
            f"-- Statement {number} of seed {seed} differs; shrinking it.", flush=True
        )
        difference = self.shrunk(difference, name)
        if self.tally.differences == 1:
            print(f"-- To reproduce, run this in an empty database.\n{trial.SCHEMA}")
        print(difference.reproducer(), end="\n\n", flush=True)

    def report(self) -> bool:
        """Prints the tally, and returns whether the run has passed."""
        tally = self.tally
        skipped = sum(tally.skipped.values())
        print(
            f"{tally.compared} statements compared, {tally.with_rows} of them with rows"
        )
        for sqlstate, count in sorted(tally.skipped.items()):
            reason = "was slow" if sqlstate == trial.TIMEOUT else f"raised {sqlstate}"
            print(f"{count} skipped because stock {reason}")
        for name in self.optimizations:
            print(f"  {name:<12} fired in {tally.fired[name]:>6}")

        expected = [] if self.mode.kind else self.optimizations
        faults = [f"{name} never fired" for name in expected if not tally.fired[name]]
        if tally.differences:
            faults.append(f"{tally.differences} statements differ from stock")
        if skipped > MOST_SKIPPED * (skipped + tally.compared):
            faults.append("too many statements were skipped")
        for fault in faults:
            print(f"FAILED: {fault}")
        return not faults


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f'"{text}" is not a positive whole number')
    return int(text)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m generator", description=__doc__)
    option = parser.add_argument
    option("--count", type=positive, default=2000, help="how many statements to try")
    option(
        "--seed", type=int, default=1, help="the same seed gives the same statements"
    )
    option("--first", type=positive, default=1, help="the statement to start at")
    option("--failures", type=positive, default=3, help="stop after this many")
    option("--shrink", type=positive, default=30, help="seconds to shrink each for")
    option(
        "--kind",
        choices=[k.__name__ for k in KINDS | LARGE_KINDS],
        help="write only this kind",
    )
    option("--quick", action="store_true", help="small statements, each run twice")
    option("--slowdowns", action="store_true", help="compare work instead of results")
    option("--forced", action="store_true", help="with --slowdowns, ignore costs")
    options = parser.parse_args()
    mode = Mode(options.quick, options.kind, options.slowdowns)
    if not mode.slowdowns and (
        options.forced or any(k.__name__ == mode.kind for k in LARGE_KINDS)
    ):
        parser.error("these options need --slowdowns")

    create_database(trial.DATABASE)
    with Session(trial.DATABASE) as session:
        session.run(slowdowns.SCHEMA if mode.slowdowns else trial.SCHEMA)

    runner: Union[Runner, slowdowns.Hunt] = (
        slowdowns.Hunt(options.shrink, mode, options.forced)
        if mode.slowdowns
        else Runner(options.shrink, mode)
    )
    for done, number in enumerate(
        range(options.first, options.first + options.count), 1
    ):
        runner.try_statement(options.seed, number)
        if runner.failures >= options.failures:
            break
        if done % 500 == 0:
            print(f"{done} of {options.count}", file=sys.stderr)
    runner.session.close()
    return 0 if runner.report() else 1


if __name__ == "__main__":
    sys.exit(main())
