"""Making a statement that fails smaller."""

import time
from collections.abc import Callable
from random import Random
from typing import Optional

from generator import trial
from generator.choices import Choices, Record, shrink
from generator.delivery import Statement
from generator.model import Mode
from generator.statements import write_statement


def size(statement: Statement) -> int:
    return len(trial.script(statement, {}, statement.commands()))


def shrink_statement(
    name: str, mode: Mode, seconds: int, still_fails: Callable[[Statement], bool]
) -> None:
    """Offers ever smaller forms of the statement whose random seed is name."""
    deadline = time.monotonic() + seconds
    first = Choices(Record(), Random(name))
    smallest = size(write_statement(first, mode))
    tried: set[str] = set()

    def improve(candidate: Record) -> Optional[Record]:
        nonlocal smallest
        if time.monotonic() > deadline:
            return None
        choices = Choices(candidate)
        statement = write_statement(choices, mode)
        if size(statement) >= smallest or str(statement) in tried:
            return None
        tried.add(str(statement))
        if not still_fails(statement):
            return None
        smallest = size(statement)
        return choices.record

    shrink(first.record, improve)
