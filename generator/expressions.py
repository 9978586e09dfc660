"""Values and conditions."""

from dataclasses import replace
from typing import Optional

from generator import queries
from generator.model import (
    BIGINT,
    FLOAT,
    INT,
    NOCASE,
    NUMBERS,
    NUMERIC,
    TEXT,
    Scope,
    Type,
    Value,
    listed,
    part,
)

COMPARISONS = {"=": 5, "<": 2, ">=": 2, "<>": 2, ">": 1, "IS NOT DISTINCT FROM": 0.5}


def literal(scope: Scope, type: Type) -> str:
    text = scope.choose.pick(type.literals)
    return text if type == INT else f"'{text}'::{type.name}"


@part
def constant(scope: Scope, type: Type) -> Value:
    parameters = scope.draft.parameters
    if parameters is not None and scope.choose.chance(0.5):
        parameters.append(type)
        return Value(f"${len(parameters)}", type)
    if scope.choose.chance(0.02):
        return Value(f"NULL::{type.name}", type)
    if type == INT and scope.choose.chance(0.05 * scope.wild):
        function = scope.choose.pick(["opaque", "opaque", "private"])
        return Value(f"{function}({literal(scope, type)})", type)
    return Value(literal(scope, type), type)


@part
def column(scope: Scope, type: Type) -> Value:
    """A column of that type, or the nearest thing to one."""
    near = scope.outer if scope.outer and scope.choose.chance(0.08) else scope.local
    if matches := [value for value in near if value.type == type]:
        return scope.choose.pick(matches)
    if integers := [value for value in near if value.type == INT]:
        return Value(f"{scope.choose.pick(integers).sql}::{type.name}", type)
    return constant(scope, type)


@part
def any_column(scope: Scope) -> Value:
    return scope.choose.pick(scope.local) if scope.local else constant(scope, INT)


def combined(template: str, type: Type, *operands: Value) -> Value:
    sql = template.format(*(operand.sql for operand in operands))
    result = Value(sql, type)
    return result.loosened() if any(o.loose for o in operands) else result


def revealed(scope: Scope, type: Type) -> Value:
    """An int or a text that tells equal values apart."""
    others = [FLOAT] if type == TEXT else [FLOAT, NOCASE]
    source = column(scope, scope.choose.pick([NUMERIC, NUMERIC, *others])).exact()
    return combined(
        "{}::text" if type == TEXT else f"({source.type.form})", type, source
    )


def quotient(scope: Scope) -> Value:
    """A division that raises only if it is evaluated where it should not be."""
    if divisors := [v for v in (*scope.local, *scope.outer) if v.nonzero]:
        return combined("(6 / {})", INT, scope.choose.pick(divisors))
    divisor = column(scope, INT)
    if scope.unreached:
        return combined("(6 / {})", INT, divisor)
    return combined("CASE WHEN {0} <> 0 THEN 6 / {0} ELSE 0 END", INT, divisor)


def unguarded(scope: Scope, operand: Value, probability: float) -> Optional[str]:
    """Now and then, an expression that raises for some values of the operand."""
    if (
        not scope.draft.unguarded
        or operand.type != INT
        or not scope.choose.chance(probability)
    ):
        return None
    scope.draft.unguarded -= 1
    scope.draft.plan_may_raise = True
    if scope.choose.chance(0.2):
        return f"(({operand.sql} + {2**31 - scope.choose.between(3, 5)}) % 6)"
    return f"(6 / ({operand.sql} - {literal(scope, INT)}))"


def computed(scope: Scope, type: Type) -> Value:
    if type == TEXT:
        templates = ["upper({})", "left({}, 1)", "left({} || {}, 9)"]
    else:
        templates = ["nullif({}, {})"]
    if type == INT:
        templates += ["({} % 3)", "({} / 2)", "least({}, {})"]
        templates += ["({} * ({} % 4) % 7)", "opaque({})"] * scope.wild
    if type in NUMBERS:
        templates += ["({} + 1)", "abs({} - {})"] * scope.wild
    template = scope.choose.pick(templates)
    operands = [column(scope, type) for _ in range(template.count("{}"))]
    return combined(template, type, *operands)


@part
def value(scope: Scope, type: Type) -> Value:
    risky = scope.unreached or any(v.nonzero for v in scope.local)
    subquery = 12 * scope.draft.subquery_chance * scope.may_nest
    kind = scope.choose.weighted(
        {
            "column": 12,
            "constant": 0.7,
            "computed": 2,
            "coalesce": 0.7,
            "case": 0.4,
            "revealed": 0.9 * (type in (INT, TEXT) and scope.wild),
            "quotient": (4 if risky else 0.6 * scope.wild) * (type == INT),
            "narrowed": 0.3 * (type == INT and scope.wild),
            "subquery": subquery,
            "unreached": subquery / 6 * scope.wild,
        }
    )
    if kind == "column":
        result = column(scope, type)
        division = unguarded(scope, result, 0.1)
        return Value(division, type) if division else result
    if kind == "constant":
        return constant(scope, type)
    if kind == "computed":
        return computed(scope, type)
    if kind == "coalesce":
        return combined(
            "coalesce({}, {})", type, value(scope, type), constant(scope, type)
        )
    if kind == "case":
        test = Value(condition(scope), INT)
        branches = column(scope, type), value(scope, type)
        return combined("CASE WHEN {} THEN {} ELSE {} END", type, test, *branches)
    if kind == "revealed":
        return revealed(scope, type)
    if kind == "quotient":
        return quotient(scope)
    if kind == "narrowed":
        return combined("({} % 9)::int", INT, column(scope, BIGINT))
    if kind == "subquery":
        return queries.scalar_subquery(scope, type)
    # A parallel plan runs its uncorrelated subqueries before it starts workers.
    scope.draft.plan_may_raise = True
    dead = queries.scalar_subquery(replace(scope, unreached=True), type)
    return combined(
        "CASE WHEN never() THEN {} ELSE {} END", type, dead, column(scope, type)
    )


@part
def restriction(scope: Scope, subject: Optional[Value] = None) -> str:
    """A test of one column against constants: the kind that can be pushed down."""
    choose = scope.choose
    subject = subject or any_column(scope)
    if division := unguarded(scope, subject, 0.5):
        return f"{division} {choose.pick(['<>', '=', '<'])} 2"
    kind = choose.weighted(
        {
            "compare": 10,
            "list": 2,
            "null": 1,
            "either": 1,
            "like": 3 * (subject.type == TEXT),
            "form": 5 * (subject.type.canonical is not None and not subject.loose),
            "divide": 10 * (subject.nonzero or scope.unreached and subject.type == INT),
        }
    )
    if kind == "compare":
        operator = choose.weighted(COMPARISONS)
        return f"{subject.sql} {operator} {constant(scope, subject.type).sql}"
    if kind == "list":
        items = listed([constant(scope, subject.type) for _ in range(3)])
        form = choose.pick(["IN ({})", "= ANY (ARRAY[{}])", "NOT IN ({})"])
        return f"{subject.sql} {form.format(items)}"
    if kind == "null":
        return f"{subject.sql} {choose.pick(['IS NOT NULL', 'IS NULL'])}"
    if kind == "either":
        return f"({restriction(scope, subject)} OR {restriction(scope)})"
    if kind == "like":
        return f"{subject.sql} LIKE '{choose.pick(['a%', '%b', '_'])}'"
    if kind == "form":
        operator = choose.pick(["<", ">="])
        return (
            f"{subject.type.form.format(subject.sql)} {operator} {choose.between(2, 4)}"
        )
    return (
        f"6 / {subject.sql} {choose.weighted(COMPARISONS)} {constant(scope, INT).sql}"
    )


def comparable(scope: Scope, type: Type) -> Type:
    """Mostly the same type, but keys of different types must match too."""
    if type in NUMBERS and scope.choose.chance(0.1):
        return scope.choose.pick([INT, BIGINT, NUMERIC])
    return type


@part
def equality(scope: Scope, other: Scope) -> str:
    """Equates the local columns of two scopes, as a join or a correlation does."""
    shared = {v.type for v in other.local}
    keys = [v for v in scope.local if v.type in shared or v.type == INT]
    type = scope.choose.pick(keys).type if keys else INT
    sides = []
    for side, side_type in (scope, type), (other, comparable(scope, type)):
        side = replace(side, depth=0, outer=())
        rule = value if scope.choose.chance(0.25) else column
        sides.append(rule(side, side_type).sql)
    return " = ".join(sides[::-1] if scope.choose.chance(0.3) else sides)


@part
def condition(scope: Scope) -> str:
    choose = scope.choose
    kind = choose.weighted(
        {
            "restriction": 6,
            "compare": 3,
            "or": 1,
            "not": 0.5,
            "guarded": 0.7 * scope.wild,
            "subquery": 20 * scope.draft.subquery_chance * scope.may_nest,
        }
    )
    if kind == "restriction":
        return restriction(scope)
    if kind == "compare":
        type = any_column(scope).type
        left, right = value(scope, type), value(scope, comparable(scope, type))
        return f"{left.sql} {choose.weighted(COMPARISONS)} {right.sql}"
    if kind == "or":
        return f"({condition(scope)} OR {condition(scope)})"
    if kind == "not":
        return f"({condition(scope)}) {choose.pick(['IS NOT TRUE', 'IS NOT FALSE'])}"
    if kind == "guarded":
        # A hash join computes its key before it tests the rest of its condition.
        scope.draft.plan_may_raise = True
        divisor, other = column(scope, INT).sql, column(scope, INT).sql
        return f"({divisor} <> 0 AND 6 / {divisor} {choose.pick(['=', '>'])} {other})"
    return queries.subquery_test(scope)


@part
def aggregate(scope: Scope, type: Type, over: str = "") -> Value:
    """An aggregate that does not depend on the order of its input."""
    choose = scope.choose
    # With none but outer columns it would belong to the outer query.
    scope = replace(scope, outer=(), depth=min(scope.depth, 1))
    suffix = f" FILTER (WHERE {restriction(scope)})" if choose.chance(0.1) else ""
    suffix += over

    if choose.chance(0.6) and (
        type == BIGINT or scope.wild and type not in (FLOAT, NOCASE)
    ):
        if type == TEXT and not over:
            item = column(scope, TEXT).sql
            return Value(f"md5(string_agg({item}, ',' ORDER BY {item}){suffix})", TEXT)
        if type == NUMERIC and choose.chance(0.3):
            return Value(f"round(avg({value(scope, INT).sql}){suffix}, 1)", NUMERIC)
        if type == NUMERIC:
            return combined("sum({})" + suffix, type, value(scope, type))
        calls = ["count(*)", "sum({})", "count({})"] + ["count(DISTINCT {})"] * (
            not over
        )
        call = choose.pick(calls)
        if "{}" in call:
            call = call.format(value(scope, INT).sql)
        if type == BIGINT:
            return Value(call + suffix, type)
        return Value(f"({call}{suffix} % 11)::{type.name}", type)
    function = choose.pick(["max", "min"])
    return Value(f"{function}({value(scope, type).sql}){suffix}", type).loosened()
