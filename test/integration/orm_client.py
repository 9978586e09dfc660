"""An application that uses SQLAlchemy with asyncpg, and knows nothing of shared_cte.

It runs each of its queries once for each number on the command line, with every
literal as a bound parameter, and prints what came back as JSON.  The plans arrive as
notices from auto_explain.
"""

import asyncio
import json
import sys
from datetime import datetime

from sqlalchemy import Column, DateTime, Integer, Numeric, Text
from sqlalchemy import cast, func, literal, select, text
from sqlalchemy.ext.asyncio import AsyncSession, create_async_engine
from sqlalchemy.orm import declarative_base

Base = declarative_base()


class Order(Base):
    __tablename__ = "orders"
    id = Column(Integer, primary_key=True)
    customer = Column(Integer)
    city = Column(Integer)
    amount = Column(Integer)
    placed = Column(DateTime)


class Category(Base):
    __tablename__ = "categories"
    id = Column(Integer, primary_key=True)
    parent = Column(Integer)
    name = Column(Text)


class Related(Base):
    __tablename__ = "related"
    category = Column(Integer, primary_key=True)
    other = Column(Integer, primary_key=True)


def descendants(*roots):
    tree = (
        select(Category.id.label("root"), Category.id, literal(0).label("depth"))
        .where(*roots)
        .cte("tree", recursive=True)
    )
    return tree.union_all(
        select(tree.c.root, Category.id, tree.c.depth + 1).join(
            tree, Category.parent == tree.c.id
        )
    )


def page_of_a_subtree(run):
    tree = descendants()
    return (
        select(Category.name, tree.c.depth)
        .join(tree, tree.c.id == Category.id)
        .where(tree.c.root == 40 + run)
        .order_by(Category.id)
        .limit(10)
        .offset(run)
    )


def top_of_a_subtree(run):
    tree = descendants(Category.id == 1 + run % 2)
    return select(tree.c.id).where(tree.c.depth < 3)


def trips(start):
    trip = select(literal(start).label("stop"), literal(0).label("hops")).cte(
        "trip", recursive=True
    )
    return trip.union_all(
        select(Related.other, trip.c.hops + 1)
        .join(trip, Related.category == trip.c.stop)
        .where(trip.c.hops < 10)
    )


def reachable(run):
    return select(trips(run).c.stop).distinct()


def shortest_way(run):
    trip = trips(run)
    return (
        select(trip.c.hops)
        .where(trip.c.stop == run + 30)
        .order_by(trip.c.hops)
        .limit(1)
    )


def spend():
    return (
        select(Order.customer, Order.city, func.sum(Order.amount).label("total"))
        .group_by(Order.customer, Order.city)
        .cte("spend")
    )


def big_spenders(run):
    own = spend()
    peer = own.alias()
    usual = select(func.avg(peer.c.total)).where(peer.c.city == own.c.city)
    return select(own).where(own.c.total > usual.scalar_subquery() + 1000 + run)


def two_customers(run):
    """The second comes from a form, as text."""
    first = spend()
    second = first.alias()
    ratio = cast(first.c.total, Numeric) / func.nullif(cast(second.c.total, Numeric), 0)
    return (
        select(func.round(ratio, 2))
        .join_from(first, second, first.c.city == second.c.city)
        .where(first.c.customer == run)
        .where(second.c.customer == cast(literal(str(run + 20)), Integer))
    )


def month_by_month(run):
    month = func.date_trunc("month", Order.placed).label("month")
    monthly = (
        select(Order.customer, month, func.sum(Order.amount).label("total"))
        .group_by(Order.customer, text("month"))
        .cte("monthly")
    )
    other = monthly.alias()
    return (
        select(monthly.c.month, monthly.c.total, other.c.total)
        .join_from(monthly, other, monthly.c.month == other.c.month)
        .where(monthly.c.customer == run, other.c.customer == run + 20)
        .order_by(monthly.c.month)
        .limit(6)
    )


def report_with_settings(run):
    settings = select(
        cast(literal(f"2024-03-{1 + run}"), DateTime).label("since"),
        literal(datetime(2024, 3, 2 + run)).label("until"),
    ).cte("settings")
    daily = (
        select(Order.placed, func.count().label("orders"))
        .group_by(Order.placed)
        .cte("daily")
    )
    period = daily.c.placed.between(
        select(settings.c.since).scalar_subquery(),
        select(settings.c.until).scalar_subquery(),
    )
    most = select(func.max(daily.c.orders)).where(period).correlate(None)
    return select(daily.c.placed, most.scalar_subquery() - daily.c.orders).where(period)


QUERIES = [
    page_of_a_subtree,
    top_of_a_subtree,
    reachable,
    shortest_way,
    big_spenders,
    two_customers,
    month_by_month,
    report_with_settings,
]
PLAN_COUNTS = """
    SELECT generic_plans, custom_plans FROM pg_prepared_statements
    WHERE statement LIKE 'WITH%' ORDER BY prepare_time DESC LIMIT 1"""


async def observe(session, query):
    connection = await (await session.connection()).get_raw_connection()
    driver = connection.driver_connection
    notices = []
    driver.add_log_listener(lambda _, notice: notices.append(notice.message))
    runs = {}
    for run in map(int, sys.argv[1:]):
        rows = await session.execute(query(run))
        # A plan is reported when its portal closes.
        await session.commit()
        plan = json.loads(notices.pop().partition("plan:")[2])["Plan"]
        runs[run] = {"rows": sorted(map(str, rows)), "plan": plan}
    return {"runs": runs, **await driver.fetchrow(PLAN_COUNTS)}


async def main():
    engine = create_async_engine("postgresql+asyncpg://")
    async with AsyncSession(engine) as session:
        print(json.dumps({q.__name__: await observe(session, q) for q in QUERIES}))
    await engine.dispose()


asyncio.run(main())
