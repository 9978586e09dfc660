"""Times several ways to get the same rows, in turn."""

import statistics
import time
from abc import ABC, abstractmethod

from bench.common import OURS, STOCK, in_turn, same_rows
from scripts.psql import Session

TURNS_PER_ROUND = 3
TURN_SECONDS = 0.03
# A run of seconds varies little, and repeating it takes long.
ROUND_SECONDS = 0.2


class Contender(ABC):
    def __init__(self) -> None:
        self.rows: list[str] = []
        self.turns: list[float] = []
        self.seconds_used = 0.0

    @abstractmethod
    def run(self) -> float:
        """Runs the query once, sets rows, and returns the milliseconds it took."""

    def take_turn(self) -> None:
        start = time.perf_counter()
        times = [self.run()]
        while time.perf_counter() - start < TURN_SECONDS:
            times.append(self.run())
        self.turns.append(statistics.median(times))
        self.seconds_used += time.perf_counter() - start

    @property
    def milliseconds(self) -> float:
        return statistics.median(self.turns)


class Postgres(Contender):
    def __init__(self, session: Session, query: str) -> None:
        super().__init__()
        self.session, self.query = session, query

    def run(self) -> float:
        # psql's own clock leaves out the pipe, which would hide a small overhead.
        script = f"\\timing on\n{self.query}\n\\timing off"
        *self.rows, timing = self.session.run(script)
        return float(timing.split()[1].replace(",", "."))


def race(contenders: list[Contender], rounds: int) -> None:
    for turn in range(TURNS_PER_ROUND * rounds):
        for contender in in_turn(contenders, turn):
            if contender.seconds_used < ROUND_SECONDS * rounds:
                contender.take_turn()


def time_query(name: str, query: str, rounds: int) -> tuple[float, float]:
    """The median milliseconds on stock and with shared_cte."""
    with STOCK.connect() as plain, OURS.connect() as extended:
        stock, ours = Postgres(plain, query), Postgres(extended, query)
        race([stock, ours], rounds)
    same_rows(name, stock.rows, ours.rows)
    return stock.milliseconds, ours.milliseconds
