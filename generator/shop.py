"""The tables of large.sql, and conditions on them whose estimates may be far off."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from typing import Optional

from generator.model import Scope, Type, part


@dataclass(frozen=True)
class Domain:
    """What a column means.  Columns of one domain can be compared."""

    name: str
    type: str
    distinct: int
    value: Callable[[int], object] = lambda rank: rank + 1
    # Expressions that hide a value from the statistics and indexes, or are slow.
    disguises: Sequence[str] = ("coalesce({}, 0)", "({} % 99999)", "({} + 0)")

    def disguised(self, scope: Scope, sql: str) -> str:
        """The last disguise may raise an error, for all that the planner knows."""
        return scope.choose.pick(self.disguises[: None if scope.wild else -1]).format(
            sql
        )


def day(rank: int) -> date:
    return date(2024, 1, 1) + timedelta(rank)


TEXTS = ("lower({})", "({} || '')", "regexp_replace({}, 'x+', '')")
SALE = Domain("sale", "int", 12000)
BUYER = Domain("buyer", "int", 1500)
ITEM = Domain("item", "int", 300)
CITY = Domain("city", "int", 50)
COUNTRY = Domain("country", "int", 5)
UNITS = Domain("units", "int", 9)
COUNT = Domain("count", "bigint", 12)
AMOUNT = Domain(
    "amount", "numeric", 1000, disguises=("round({}, 1)", "({} * 1.0)", "({} / 3)")
)
DAY = Domain("day", "date", 360, day, ("least({}, '2030-01-01')", "({} + 0)"))
TIME = Domain(
    "time",
    "timestamptz",
    360,
    day,
    ("least({}, '2030-01-01')", "date_trunc('day', {})"),
)
STATUS = Domain("status", "text", 3, ("open", "paid", "void").__getitem__, TEXTS)
NOTE = Domain("note", "text", 4096, "{:03x}".format, ("md5({})", *TEXTS))
KEYS = (SALE, BUYER, ITEM, DAY, CITY)

# Where a constant lies in its domain.  Most ranges are very narrow or very wide.
POSITIONS = (0, 0.002, 0.02, 0.1, 0.5, 0.9, 0.98, 0.998, 1)


@dataclass(frozen=True)
class Column:
    sql: str  # in a Source, with {} for the alias
    domain: Domain
    indexed: bool = False


@dataclass(frozen=True)
class Source:
    """A query, or something that FROM can name."""

    sql: str
    columns: Sequence[Column]
    rows: float  # nearer the truth than the planner's guess, to keep statements quick

    def columns_of(self, alias: str) -> list[Column]:
        return [replace(c, sql=c.sql.format(alias)) for c in self.columns]


def table(name: str, rows: int, indexed: str, **domains: Domain) -> Source:
    columns = [Column(f"{{}}.{c}", d, c in indexed.split()) for c, d in domains.items()]
    return Source(name, columns, rows)


SALES = table(
    "sales",
    12000,
    "id buyer day",
    id=SALE,
    buyer=BUYER,
    item=ITEM,
    day=DAY,
    at=TIME,
    status=STATUS,
    amount=AMOUNT,
    units=UNITS,
    note=NOTE,
)
BUYERS = table(
    "buyers", 1500, "id", id=BUYER, city=CITY, country=COUNTRY, day=DAY, note=NOTE
)
ITEMS = table("items", 300, "id", id=ITEM, units=UNITS, amount=AMOUNT)
ITEMS = replace(
    ITEMS, columns=[*ITEMS.columns, Column("({}.doc ->> 'status')", STATUS)]
)
TABLES = (
    *[SALES] * 2,
    *[replace(SALES, sql="archive")] * 4,
    *[BUYERS] * 2,
    ITEMS,
    table("visits", 10000, "id buyer item", id=SALE, buyer=BUYER, item=ITEM, day=DAY),
    table(
        "refunds", 4000, "sale", sale=SALE, buyer=BUYER, status=STATUS, amount=AMOUNT
    ),
    table("imports", 2000, "", sale=SALE, buyer=BUYER, item=ITEM, amount=AMOUNT),
    table("ledger", 6000, "buyer", sale=SALE, buyer=BUYER, day=DAY, amount=AMOUNT),
)


@dataclass
class Names:
    """What a statement has defined so far."""

    sources: list[Source] = field(default_factory=list)
    is_certain: bool = False  # the next reader reads one of those, and no table
    # The columns of the one-row CTE "settings", if the statement is to have one.
    settings: Optional[list[str]] = None
    # The more that a statement does, the less one wrong choice shows.
    intricate: bool = False


@part
def constant(scope: Scope, names: Names, domain: Domain, position: float) -> str:
    """Some are known only when the statement runs."""
    choose = scope.choose
    value = domain.value(round(position * (domain.distinct - 1)))
    sql = str(value) if domain.type == "int" else f"'{value}'::{domain.type}"
    if scope.draft.parameters is not None and choose.chance(0.6):
        scope.draft.parameters.append(Type(domain.type, (str(value),)))
        return f"${len(scope.draft.parameters)}"
    if domain == TIME and choose.chance(0.5):
        sql = f"({sql} - interval '1 hour')"
    if names.settings is not None and choose.chance(0.6):
        names.settings.append(sql)
        return f"(SELECT s{len(names.settings)} FROM settings)"
    if choose.chance(0.08):
        return f"(SELECT max({sql}) FROM few)"
    return sql


@part
def restriction(scope: Scope, names: Names, column: Column) -> tuple[str, float]:
    """A test of the column, and about what share of the rows passes it."""
    choose = scope.choose
    domain, subject = column.domain, column.sql
    if choose.chance(0.2):
        subject = domain.disguised(scope, subject)
    first = choose.between(0, len(POSITIONS) - 2)
    low, high = POSITIONS[first], choose.pick(POSITIONS[first + 1 :])
    one = 1 / domain.distinct

    def at(position: float) -> str:
        return constant(scope, names, domain, position)

    kind = choose.weighted(
        {
            "equal": 3,
            "below": 3,
            "above": 3,
            "between": 3,
            "list": 1,
            "unequal": 0.5,
            "always": 1.5 * (domain.type == "int"),
            "pattern": 5 * (domain.type == "text"),
        }
    )
    if kind == "equal":
        return f"{subject} = {at(low)}", one
    if kind == "below":
        return f"{subject} <= {at(low)}", low + one
    if kind == "above":
        return f"{subject} >= {at(high)}", 1 - high + one
    if kind == "between":
        return f"{subject} BETWEEN {at(low)} AND {at(high)}", high - low + one
    if kind == "list":
        count = min(choose.pick([2, 2, 5, 5, 5, 30, 200]), domain.distinct)
        ranks = (i * domain.distinct // count for i in range(count))
        items = ", ".join(f"'{domain.value(rank)}'" for rank in ranks)
        return f"{subject} IN ({items})", count * one
    if kind == "unequal":
        return f"{subject} <> {at(low)}", 1
    if kind == "always":
        return f"{subject} / 100000 = 0", 1
    return (
        f"{subject} " + choose.pick(["LIKE '%a%'", "ILIKE 'P%'", "~ '^(o|1.*f)'"]),
        0.5,
    )
