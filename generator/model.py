"""What the grammar knows about the SQL that it has written so far.

Every statement has one right result, whatever its plan.  Two facts about each
value see to that:

- A value is *loose* if the plan may choose between forms of it that are equal,
  such as 1.0 and 1.00 for a group's key.  Nothing may tell those forms apart.
- A value is *nonzero* if a CTE that stock treats as a fence has removed its zeros.
  A reader may divide by it, and must not meet a row that the CTE removes.
"""

import functools
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Optional, TypeVar, cast

from generator.choices import Choices

# About how many rows one part of a statement may visit.
WORK_LIMIT = 8000


@dataclass(frozen=True)
class Type:
    name: str
    literals: tuple[str, ...]
    # If equal values can differ: an expression that gives all of them one form,
    # and a small int that tells them apart.
    canonical: Optional[str] = None
    form: str = "length({}::text)"


INT = Type("int", ("1", "0", "2", "3", "4", "5"))
BIGINT = Type("bigint", ("1", "0", "2", "3", "5", "4294967297"))
NUMERIC = Type("numeric", ("1.0", "1.00", "0", "2.0", "3", "1.5"), "trim_scale({})")
FLOAT = Type("float8", ("0", "-0", "1", "2.5", "NaN"), "({} + 0)")
TEXT = Type("text", ("a", "b", "ab", "", "1", "1.0"))
NOCASE = Type("nocase", ("a", "A", "b", "B", "1"), "lower({})::nocase", "ascii({}) % 5")
NUMBERS = (INT, BIGINT, NUMERIC, FLOAT)
TYPE_WEIGHTS = {INT: 12, NUMERIC: 4, NOCASE: 1.2, TEXT: 2, BIGINT: 1.5, FLOAT: 0.7}
TAME_TYPE_WEIGHTS = {INT: 12, BIGINT: 3.5, TEXT: 2}


@dataclass(frozen=True)
class Value:
    sql: str
    type: Type
    loose: bool = False
    nonzero: bool = False

    @property
    def is_column(self) -> bool:
        return re.fullmatch(r"\w+\.\w+", self.sql) is not None

    def loosened(self) -> "Value":
        return replace(self, loose=self.type.canonical is not None)

    def exact(self) -> "Value":
        if not self.loose or self.type.canonical is None:
            return self
        return Value(self.type.canonical.format(self.sql), self.type)


def listed(values: Sequence[Value]) -> str:
    return ", ".join(value.sql for value in values)


@dataclass(frozen=True)
class Relation:
    """A query, or something that FROM can name.

    A column's sql is its name, or an expression with {} for the relation's alias.
    """

    sql: str
    columns: Sequence[Value]
    rows: float  # a rough guess, to keep statements quick
    needs_fence: bool = False  # no outer filter may enter it

    def columns_of(self, alias: str) -> list[Value]:
        return [
            replace(c, sql=c.sql.format(alias) if "{}" in c.sql else f"{alias}.{c.sql}")
            for c in self.columns
        ]


def as_columns(values: Sequence[Value]) -> list[Value]:
    return [replace(value, sql=f"c{i}") for i, value in enumerate(values, 1)]


def table(name: str, rows: int, **columns: Type) -> Relation:
    return Relation(name, [Value(*column) for column in columns.items()], rows)


# As in schema.sql.
TREE = table("tree", 30, id=INT, parent=INT, a=INT, n=NUMERIC)
MANY = table("many", 1200, id=INT, a=INT, b=INT, n=NUMERIC)
HUGE = table("huge", 15000, id=INT, a=INT, b=INT, n=NUMERIC, s=TEXT)
TABLES = (
    table("few", 6, id=INT, a=INT, b=INT, n=NUMERIC, s=TEXT),
    table("repeats", 18, a=INT, b=INT, n=NUMERIC, f=FLOAT, s=TEXT, w=NOCASE),
    table("indexed", 40, id=INT, a=INT, b=INT, l=BIGINT, n=NUMERIC, f=FLOAT, s=TEXT),
    table("parted", 25, a=INT, b=INT, l=BIGINT, n=NUMERIC, w=NOCASE),
    TREE,
    table("barrier", 25, id=INT, a=INT, n=NUMERIC, s=TEXT),
    table("wide", 60, a=INT, b=INT, s=TEXT),
    MANY,
)


@dataclass(frozen=True)
class Mode:
    """The command line's options of the same names."""

    quick: bool
    kind: Optional[str]
    slowdowns: bool = False


@dataclass
class Draft:
    """The state of one statement.  Its leanings vary, so that extremes occur."""

    choices: Choices
    filter_chance: float
    subquery_chance: float
    recursion_chance: float
    # Avoid what could raise or depend on the plan.  One such thing anywhere in a
    # statement rules out some rewrites, which would then hardly ever be tried.
    tame: bool
    # None if the statement takes no parameters.
    parameters: Optional[list[Type]] = None
    # How many more expressions to leave unguarded.  Whether one raises depends on the
    # rows that stock's plan reaches, and ours may reach no others.
    unguarded: int = 0
    # Whether the statement raises depends on the rows that the plan reaches.
    plan_may_raise: bool = False
    names_used: int = 0
    readers: dict[int, int] = field(default_factory=dict)  # by id() of a Relation

    def name(self, prefix: str) -> str:
        self.names_used += 1
        return f"{prefix}{self.names_used}"


@dataclass(frozen=True)
class Scope:
    """What can be named at one place in a statement."""

    draft: Draft
    depth: int  # how many more levels of queries may be nested here
    ctes: Mapping[str, Relation] = field(default_factory=dict)
    local: Sequence[Value] = ()
    outer: Sequence[Value] = ()
    loops: float = 1  # about how often this place is evaluated
    unreached: bool = False  # it is never evaluated, so anything may raise

    @property
    def choose(self) -> Choices:
        return self.draft.choices

    @property
    def wild(self) -> bool:
        return not self.draft.tame

    @property
    def may_nest(self) -> bool:
        return self.depth > 0 and self.loops * 6 < WORK_LIMIT

    def nested(self) -> "Scope":
        # A subquery cannot refer to a grouped expression, and would take an
        # aggregate such as count(*) for its own.
        outer = [value for value in (*self.local, *self.outer) if value.is_column]
        return replace(self, depth=self.depth - 1, local=(), outer=outer)

    def uncorrelated(self) -> "Scope":
        return replace(self, outer=())

    def with_cte(self, cte: Relation) -> "Scope":
        return replace(self, ctes={**self.ctes, cte.sql: cte})

    def types(self, low: int, high: int) -> list[Type]:
        with self.choose.part("types"):
            count = self.choose.between(low, high)
            weights = TYPE_WEIGHTS if self.wild else TAME_TYPE_WEIGHTS
            return [self.choose.weighted(weights) for _ in range(count)]


Rule = TypeVar("Rule", bound=Callable[..., Any])


def part(rule: Rule) -> Rule:
    """Marks a rule of the grammar whose choices can be shrunk on their own."""

    @functools.wraps(rule)
    def recorded(scope: Scope, *arguments: Any, **options: Any) -> Any:
        with scope.choose.part(rule.__name__):
            return rule(scope, *arguments, **options)

    return cast(Rule, recorded)
