"""The two sides of every comparison, and what all benchmarks do with them."""

import sys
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
