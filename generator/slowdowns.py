"""Looking for statements that take more work with the extension than without."""

import math
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Union

from generator import trial, work
from generator.choices import Unrecorded
from generator.delivery import Statement
from generator.model import Mode
from generator.shrinking import shrink_statement
from generator.statements import write_statement
from generator.work import Work

SCHEMA = (
    work.FUNCTIONS + trial.SCHEMA + (Path(__file__).parent / "large.sql").read_text()
)

MOST_RATIO = 1.5

# Planning again has to be paid for before any work can be counted, so it is lost on a
# statement that only looks costly.  Up to this much is reported, but is no failure.
PLANNING_ALLOWANCE = 5_000_000

# A statement is skipped if stock has more work than this.  The limits on processor
# time, in milliseconds, only save waiting for a count that would be too high.
MOST_WORK = 30_000_000
STOCK_TIME = 80
OUR_TIME = 5000

# Beyond this share of skipped statements, the grammar is at fault.
MOST_SKIPPED = 0.3

STOCK: trial.Settings = {"shared_cte.enabled": "off"}
FORCED: trial.Settings = {"shared_cte.debug_ignore_costs": "on"}


@dataclass
class Comparison:
    statement: Statement
    stock: Work
    ours: Union[Work, str]  # or an error

    @property
    def full_ratio(self) -> float:
        if isinstance(self.ours, str):
            return math.inf
        return work.total(self.ours) / work.total(self.stock)

    @property
    def allowance(self) -> int:
        if isinstance(self.ours, str):
            return 0
        excess = work.planning(self.ours) - work.planning(self.stock)
        return max(min(excess, PLANNING_ALLOWANCE), 0)

    @property
    def ratio(self) -> float:
        return self.full_ratio - self.allowance / work.total(self.stock)

    @property
    def cause(self) -> str:
        """This is kept the same while the statement shrinks."""
        if isinstance(self.ours, str):
            return "time limit" if self.ours.startswith(trial.TIMEOUT) else self.ours
        excess = Counter(planning=-self.allowance)
        for counter, amount in self.ours.items():
            excess[work.phase(counter)] += amount - self.stock[counter]
        return max(excess, key=excess.__getitem__)

    def summary(self) -> str:
        if isinstance(self.ours, str):
            return f"-- {self.ours}"
        lines = [f"{self.full_ratio:.1f} times stock's work, in {self.cause}"] + [
            f"{counter}: {self.ours[counter] // work.price(counter)}"
            f" instead of {self.stock[counter] // work.price(counter)}"
            for counter, _ in (self.ours - self.stock).most_common(4)
        ]
        return "\n".join(f"-- {line}" for line in lines)


class Hunt:
    def __init__(self, shrink_seconds: int, mode: Mode, forced: bool) -> None:
        self.mode = mode
        self.shrink_seconds = shrink_seconds
        self.settings = FORCED if forced else {}
        self.session = work.connect()
        self.ratios: list[float] = []
        self.forgiven: list[float] = []  # the full ratios that the allowance let pass
        self.skipped: Counter[str] = Counter()  # by reason
        self.failures = 0

    def compare(self, statement: Statement) -> Union[Comparison, str]:
        """Or else why the statement is skipped."""
        statement = work.with_default_settings(statement)
        stock = work.measure(self.session, statement, STOCK, STOCK_TIME)
        if isinstance(stock, str):
            return "was slow" if stock.startswith(trial.TIMEOUT) else "raised an error"
        if work.total(stock) > MOST_WORK:
            return "was slow"
        ours = work.measure(self.session, statement, self.settings, OUR_TIME)
        return Comparison(statement, stock, ours)

    def compare_warm(self, statement: Statement) -> Union[Comparison, str]:
        """Filling the catalog caches takes buffers, so a loss must show again."""
        first = self.compare(statement)
        if isinstance(first, Comparison) and MOST_RATIO < first.ratio < 2 * MOST_RATIO:
            return self.compare(statement)
        return first

    def shrunk(self, slowdown: Comparison, name: str) -> Comparison:
        # What is barely a loss would hide what makes this one large.
        least = max(MOST_RATIO, min(slowdown.ratio / 2, 2 * MOST_RATIO))

        def still_slow(statement: Statement) -> bool:
            nonlocal slowdown
            found = self.compare(statement)
            if (
                isinstance(found, str)
                or found.ratio <= least
                or found.cause != slowdown.cause
            ):
                return False
            slowdown = found
            return True

        shrink_statement(name, self.mode, self.shrink_seconds, still_slow)
        return slowdown

    def reproducer(self, slowdown: Comparison) -> str:
        statement = slowdown.statement
        script = trial.script(statement, self.settings, statement.commands())
        return f"{slowdown.summary()}\n{script}"

    def try_statement(self, seed: int, number: int) -> None:
        name = f"{seed}/{number}"
        found = self.compare_warm(write_statement(Unrecorded(Random(name)), self.mode))
        if isinstance(found, str):
            self.skipped[found] += 1
            return
        self.ratios.append(found.ratio)
        if found.ratio <= MOST_RATIO:
            self.forgiven += [found.full_ratio] * (found.full_ratio > MOST_RATIO)
            return
        self.failures += 1
        print(
            f"-- Statement {number} of seed {seed} is slower; shrinking it.", flush=True
        )
        if self.failures == 1:
            print("-- Its tables are those of generator/schema.sql and large.sql.")
        print(self.reproducer(self.shrunk(found, name)), end="\n\n", flush=True)

    def report(self) -> bool:
        """Prints the tally, and returns whether the run has passed."""
        gains = sum(ratio < 1 / MOST_RATIO for ratio in self.ratios)
        print(f"{len(self.ratios)} statements compared, {gains} of them much faster")
        print(f"The worst took {max(self.ratios, default=1):.2f} times stock's work")
        if self.forgiven:
            print(
                f"{len(self.forgiven)} passed only by the allowance for planning,"
                f" and took up to {max(self.forgiven):.2f} times"
            )
        for reason, count in sorted(self.skipped.items()):
            print(f"{count} skipped because stock {reason}")

        skipped = sum(self.skipped.values())
        faults = [f"{self.failures} statements are slower"] * (self.failures > 0)
        if skipped > MOST_SKIPPED * (skipped + len(self.ratios)):
            faults.append("too many statements were skipped")
        for fault in faults:
            print(f"FAILED: {fault}")
        return not faults
