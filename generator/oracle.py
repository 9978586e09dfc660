"""How a result may differ from stock's, and how it may not.

- If stock succeeds, we give its rows and side effects.  Any error is a bug, even one
  that stock would raise with another plan.
- If stock keeps the order of a CTE or subquery, so do we, except among ties.  Stock
  must keep the opposite order too, so that luck does not count.  A recursion's order
  is that of its steps, and need not reach the client through a join.
- A permission error, or an error in the guard of a one-row CTE, must not be lost.
- A row whose guard raises must not be returned, but may be skipped.
- A data error may disappear, and any of these errors may take another's place.

A statement that raises on some rows gets no workers, since the rows that they reach
depend on timing.
"""

import math
import re
from dataclasses import replace
from typing import Optional

from generator.delivery import SpelledOrder
from generator.guards import FORBIDDEN, ONE_ROW_ERRORS, ROW_ERROR

# Its kind, and the details.
Fault = tuple[str, str]

DATA_ERROR = "22"
PERMISSION_ERROR = "42501"
CURSOR_NOT_UPDATABLE = "24000"
INTERNAL_ERROR = "XX"
# The grammar means some statements to raise these on stock.
FORESEEN = (
    DATA_ERROR,
    PERMISSION_ERROR,
    CURSOR_NOT_UPDATABLE,
    ROW_ERROR,
    *ONE_ROW_ERRORS,
)

# With fewer changes of key than this, rows can be in order by chance.
FEWEST_STEPS = 3


def may_replace(ours: str, stock: str) -> bool:
    """Where several things are wrong, it does not matter which is met first."""
    if ours.startswith(INTERNAL_ERROR):
        return False
    return ours.startswith((*FORESEEN, stock[:5]))


def lost_error(stock: str, rows: list[str]) -> Optional[Fault]:
    """Judges rows that were returned in place of stock's error."""
    if stock.startswith(PERMISSION_ERROR):
        return "a lost permission check", stock
    if stock.startswith(ONE_ROW_ERRORS):
        return "a lost guard in a one-row CTE", stock
    if stock.startswith(ROW_ERROR) and any(FORBIDDEN in row for row in rows):
        return "a lost guard on a row", stock
    return None


def describe_rows(stock: list[str], ours: list[str]) -> str:
    missing = list(stock)
    extra = []
    for row in ours:
        if row in missing:
            missing.remove(row)
        else:
            extra.append(row)
    return "\n".join(
        [f"{len(ours)} rows instead of {len(stock)}"]
        + [f"missing: {row[:200]}" for row in missing[:5]]
        + [f"extra: {row[:200]}" for row in extra[:5]]
    )


def other_rows(stock: list[str], ours: list[str], ordered: bool) -> Optional[Fault]:
    if stock == ours or not ordered and sorted(stock) == sorted(ours):
        return None
    return "different rows", describe_rows(stock, ours)


def key_lists(order: SpelledOrder, rows: list[str]) -> dict[str, list[float]]:
    """The sort keys as each consumer received them, by its label."""

    def keys(text: str) -> list[float]:
        found = re.findall(r"-?\d+|null", text.lower())
        return [math.inf if key == "null" else int(key) for key in found]

    if order.to_client:
        return {"": keys(" ".join(rows))}
    return {label: keys(text) for label, _, text in (r.partition("|") for r in rows)}


def other_keys(
    order: SpelledOrder, stock: list[str], ours: list[str]
) -> Optional[Fault]:
    def in_any_order(rows: list[str]) -> list[str]:
        lists = key_lists(order, rows)
        return [f"{label}|{sorted(keys)}" for label, keys in lists.items()]

    return other_rows(in_any_order(stock), in_any_order(ours), ordered=False)


def other_order(
    order: SpelledOrder, stock: list[str], ours: list[str]
) -> Optional[Fault]:
    """Only keys are shown, so rows that tie may change places unseen."""
    our_lists = key_lists(order, ours)
    for label, keys in key_lists(order, stock).items():
        if our_lists[label] != keys:
            return "a lost order", f"{our_lists[label][:30]}\ninstead of {keys[:30]}"
    return None


def shows_order(order: SpelledOrder, rows: list[str]) -> bool:
    lists = [keys for keys in key_lists(order, rows).values() if keys]
    return sum(len(set(keys)) - 1 for keys in lists) >= FEWEST_STEPS and any(
        all(keys == sorted(keys, reverse=direction == "DESC") for keys in lists)
        for direction in order.directions
    )


def opposite(order: SpelledOrder) -> SpelledOrder:
    directions = tuple("ASC" if d == "DESC" else "DESC" for d in order.directions)
    return replace(order, directions=directions)
