"""The ways to send a statement to the server, and the settings to run it under."""

import re
from dataclasses import dataclass, field
from typing import Optional

from generator import expressions
from generator.model import Mode, Scope, part

NESTED_LOOPS = {"enable_hashjoin": "off", "enable_mergejoin": "off"}
PLANNER_SETTINGS: list[tuple[float, dict[str, str]]] = [
    (0.25, {"work_mem": "'64kB'", "hash_mem_multiplier": "1"}),
    (0.25, NESTED_LOOPS),
    (0.05, {"enable_nestloop": "off"}),
    (0.05, {"enable_hashjoin": "off", "enable_hashagg": "off"}),
    (0.15, {"enable_seqscan": "off"}),
    (0.08, {"enable_material": "off", "enable_memoize": "off"}),
    (0.03, {"join_collapse_limit": "1", "from_collapse_limit": "1"}),
]
PARALLELISM = {
    "parallel_setup_cost": "0",
    "parallel_tuple_cost": "0",
    "min_parallel_table_scan_size": "0",
    "min_parallel_index_scan_size": "0",
}

# Each defines s, which takes the statement's parameters, and says how to call it.
WRAPPERS = {
    "prepared": ("PREPARE s{optional_types} AS\n{sql};", "EXECUTE s{optional_values};"),
    "plpgsql": (
        "CREATE FUNCTION s({types}) RETURNS SETOF text LANGUAGE plpgsql AS $f$"
        " BEGIN RETURN QUERY SELECT q::text FROM (\n{sql}\n) q; END $f$;",
        "SELECT * FROM s({values});",
    ),
    "sql": (
        "CREATE FUNCTION s({types}) RETURNS SETOF text STABLE LANGUAGE sql AS $f$"
        " SELECT q::text FROM (\n{sql}\n) q $f$;",
        "SELECT * FROM s({values});",
    ),
    "select into": (
        "CREATE FUNCTION s({types}) RETURNS text LANGUAGE plpgsql AS $f$"
        " DECLARE first record; BEGIN\n{sql}\nINTO first;"
        " RETURN CASE WHEN found THEN first::text END; END $f$;",
        "SELECT s({values}){unless_ordered};",
    ),
    "scalar function": (
        "CREATE FUNCTION s({types}) RETURNS record LANGUAGE sql AS $f$\n{sql}\n$f$;",
        "SELECT s({values})::text{unless_ordered};",
    ),
}
# These stop reading before the last row.
PARTIAL_DELIVERIES = ("select into", "scalar function", "partial fetch")


@dataclass(frozen=True)
class SpelledOrder:
    """An order that a CTE or subquery gives, and that no outer ORDER BY repeats."""

    directions: tuple[str, ...]  # of ASC and DESC, those that count as meant
    to_client: bool  # or else each row has a label, and then a list of keys
    # The statement with the opposite sort.  A plan that keeps the order gets both
    # right, which one that is only lucky does not.
    mirror: Optional[str]


@dataclass
class Statement:
    sql: str = ""
    before: list[str] = field(default_factory=list)
    between: list[str] = field(default_factory=list)  # two executions
    after: list[str] = field(default_factory=list)  # shows the side effects
    settings: dict[str, str] = field(default_factory=dict)
    delivery: str = ""  # chosen last, unless the statement needs a certain one
    parameter_types: list[str] = field(default_factory=list)
    arguments: list[list[str]] = field(default_factory=list)  # for each execution
    ordered: bool = False
    spelled_order: Optional[SpelledOrder] = None
    mixture: int = 0  # seeds the choice of optimizations to try together

    def commands(self) -> list[str]:
        if self.delivery == "plain":
            return [f"{self.sql};", *self.after]
        if self.delivery == "cursor":
            return [
                f"DECLARE c SCROLL CURSOR FOR\n{self.sql};",
                "MOVE 3 c; MOVE BACKWARD ALL c; FETCH ALL c; FETCH BACKWARD ALL c;",
            ]
        if self.delivery == "partial fetch":
            fetch = "FETCH 3 c;" if self.ordered else "MOVE 3 c;\n\\echo :ROW_COUNT"
            return [f"DECLARE c CURSOR FOR\n{self.sql};", fetch]
        if self.delivery == "updating cursor":
            return [f"DECLARE c CURSOR FOR\n{self.sql};", *self.after]

        def filled(template: str, arguments: list[str]) -> str:
            types, values = ", ".join(self.parameter_types), ", ".join(arguments)
            return template.format(
                sql=self.sql,
                types=types,
                values=values,
                optional_types=types and f" ({types})",
                optional_values=values and f" ({values})",
                # Any row may come first, so show only whether there is one.
                unless_ordered="" if self.ordered else " IS NULL",
            )

        definition, call = WRAPPERS[self.delivery]
        first, second = (filled(call, arguments) for arguments in self.arguments)
        return [filled(definition, []), first, *self.between, second, *self.after]

    def without_parameters(self) -> str:
        return re.sub(r"\$(\d+)", lambda m: self.arguments[0][int(m[1]) - 1], self.sql)


@part
def planner_settings(scope: Scope, mode: Mode) -> dict[str, str]:
    choose = scope.choose
    chosen: dict[str, str] = {}
    for probability, settings in PLANNER_SETTINGS:
        if choose.chance(probability):
            chosen |= settings
    # Starting workers takes longer than anything else here.
    if not choose.chance(0.1):
        return chosen | {"max_parallel_workers_per_gather": "0"}
    chosen |= PARALLELISM
    if choose.chance(0.3):
        chosen["parallel_leader_participation"] = "off"
    if choose.chance(0.95 if mode.quick else 0.4):
        chosen["max_parallel_workers"] = "0"
    return chosen


@part
def choose_delivery(scope: Scope, statement: Statement, read_only: bool) -> None:
    choose = scope.choose
    parameters = scope.draft.parameters or []
    statement.mixture = choose.between(0, 9999)
    partial = read_only * (10 if scope.draft.plan_may_raise else 1)
    statement.delivery = statement.delivery or choose.weighted(
        {
            "plain": 90 * (not parameters),
            "cursor": 5 * (read_only and not parameters),
            "prepared": 4,
            "plpgsql": read_only and not statement.ordered,
            "sql": read_only and not statement.ordered,
            # No statement of PL/pgSQL starts with a parenthesis.
            "select into": partial * (not statement.sql.startswith("(")),
            "scalar function": partial,
            "partial fetch": partial * (not parameters),
        }
    )
    if statement.delivery in WRAPPERS:
        statement.parameter_types = [type.name for type in parameters]
        statement.arguments = [
            [expressions.literal(scope, type) for type in parameters] for _ in range(2)
        ]
        mode = choose.pick(["custom", "generic"])
        statement.settings["plan_cache_mode"] = f"force_{mode}_plan"
    if read_only and not statement.between and choose.chance(0.05):
        statement.before.append("SET LOCAL ROLE shared_cte_visitor;")
