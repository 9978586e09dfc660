"""The two sides of every comparison, and what all benchmarks do with them."""

import statistics
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from scripts.psql import Session

DATABASE = "shared_cte_bench"

T = TypeVar("T")


class BenchmarkFailed(Exception):
    pass


@dataclass(frozen=True)
class Side:
    name: str
    options: str

    def connect(self) -> Session:
        return Session(DATABASE, self.options)


STOCK = Side("stock", "")
OURS = Side("shared_cte", "-c session_preload_libraries=shared_cte")


def in_turn(pair: Sequence[T], turn: int) -> Sequence[T]:
    """Alternates who goes first, so that a drift in speed favors neither."""
    return pair[::-1] if turn % 2 else pair


def progress(message: str) -> None:
    print(f"... {message}", file=sys.stderr, flush=True)


def load(setup: str) -> None:
    """Replaces the previous benchmark's data."""
    with STOCK.connect() as session:
        session.run("DROP SCHEMA public CASCADE; CREATE SCHEMA public;")
        session.run(f"{setup}\nVACUUM ANALYZE; CHECKPOINT;")


def same_rows(name: str, stock: list[str], ours: list[str]) -> None:
    if not stock:
        raise BenchmarkFailed(f"{name} returns no rows, so it proves nothing")
    if sorted(stock) != sorted(ours):
        raise BenchmarkFailed(f"{name} returns other rows than on stock")


def time_query(name: str, query: str, rounds: int) -> tuple[float, float]:
    """The median milliseconds on stock and with shared_cte."""
    times: dict[Side, list[float]] = {STOCK: [], OURS: []}
    rows = {}
    with STOCK.connect() as stock, OURS.connect() as ours:
        for turn in range(rounds):
            for side, session in in_turn([(STOCK, stock), (OURS, ours)], turn):
                # A run of seconds varies little, and repeating it takes long.
                if sum(times[side]) > 3000:
                    continue
                start = time.perf_counter()
                rows[side] = session.run(query)
                times[side].append(1000 * (time.perf_counter() - start))
            same_rows(name, rows[STOCK], rows[OURS])
    return statistics.median(times[STOCK]), statistics.median(times[OURS])


def print_table(
    title: str, header: Sequence[str], rows: Sequence[Sequence[str]]
) -> None:
    """Prints Markdown, with the first column to the left and figures to the right."""
    widths = [max(map(len, column)) for column in zip(header, *rows)]
    rule = ["-" * widths[0]] + ["-" * (width - 1) + ":" for width in widths[1:]]
    print(f"\n{title}\n")
    for first, *figures in (header, rule, *rows):
        cells = [first.ljust(widths[0]), *map(str.rjust, figures, widths[1:])]
        print(f"| {' | '.join(cells)} |")
    print(flush=True)
