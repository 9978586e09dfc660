"""The random choices behind a statement, recorded so that they can be simplified.

A failing statement is shrunk by editing its choices and writing it again, never
by editing its text.  The smaller statement is thus one that the grammar could
have produced, with a result that is just as well defined.  For this to work, the
grammar lists the simplest alternative first, and a chance not taken is simpler.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from random import Random
from typing import Optional, TypeVar

T = TypeVar("T")
NO_PART = nullcontext()


@dataclass
class Record:
    """The choices made for one part of a statement, and for its own parts."""

    label: str = ""
    draws: list[float] = field(default_factory=list)
    parts: list["Record"] = field(default_factory=list)

    def parts_named(self, label: str) -> list["Record"]:
        return [part for part in self.parts if part.label == label]

    def descendants(self) -> list["Record"]:
        """Outermost first."""
        found = list(self.parts)
        for record in found:
            found.extend(record.parts)
        return found


class Choices:
    """Replays a record.  Beyond it, draws at random, or else chooses the simplest."""

    def __init__(self, replay: Record, random: Optional[Random] = None) -> None:
        self.record = Record()
        self._replay = replay
        self._random = random

    def part(self, label: str) -> AbstractContextManager[None]:
        return self._recording(label)

    @contextmanager
    def _recording(self, label: str) -> Iterator[None]:
        record, replay = self.record, self._replay
        unplayed = replay.parts_named(label)[len(record.parts_named(label)) :]
        self._replay = unplayed[0] if unplayed else Record()
        self.record = Record(label)
        record.parts.append(self.record)
        yield
        self.record, self._replay = record, replay

    def _draw(self) -> float:
        position = len(self.record.draws)
        if position < len(self._replay.draws):
            draw = self._replay.draws[position]
        else:
            draw = self._random.random() if self._random else 0.0
        self.record.draws.append(draw)
        return draw

    def chance(self, probability: float) -> bool:
        return self._draw() > 1 - probability

    def between(self, low: int, high: int) -> int:
        return low + int(self._draw() * (high - low + 1))

    def pick(self, options: Sequence[T]) -> T:
        return options[self.between(0, len(options) - 1)]

    def weighted(self, weights: Mapping[T, float]) -> T:
        options = [option for option, weight in weights.items() if weight > 0]
        remaining = self._draw() * sum(weights.values())
        for option in options:
            remaining -= weights[option]
            if remaining < 0:
                return option
        return options[-1]


class Unrecorded(Choices):
    """The same random choices in half the time, for statements that pass."""

    def __init__(self, random: Random) -> None:
        super().__init__(Record())
        self._next = random.random

    def part(self, label: str) -> AbstractContextManager[None]:
        return NO_PART

    def _draw(self) -> float:
        return self._next()


def simplifications(record: Record) -> Iterator[tuple[list[float], list[Record]]]:
    """Other draws and parts to try for a record, the boldest first."""
    yield [], []
    for inner in record.descendants():
        if inner.label == record.label:
            yield inner.draws, inner.parts
    for i in range(len(record.parts)):
        yield record.draws, record.parts[:i] + record.parts[i + 1 :]
    for i, draw in enumerate(record.draws):
        for smaller in (0.0, draw / 2):
            yield record.draws[:i] + [smaller] + record.draws[i + 1 :], record.parts


def shrink(root: Record, improve: Callable[[Record], Optional[Record]]) -> None:
    """Offers simpler records until none is taken.

    improve takes an offer by returning the choices that it really used.
    """
    progress = True
    while progress:
        progress = False
        position = 0
        while position < len(records := [root, *root.descendants()]):
            record = records[position]
            original = record.draws, record.parts
            for record.draws, record.parts in list(simplifications(record)):
                if improved := improve(root):
                    root, progress = improved, True
                    break
            else:
                record.draws, record.parts = original
                position += 1
