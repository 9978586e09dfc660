"""WITH clauses."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from generator import expressions, queries, recursion, sources
from generator.model import Relation, Scope, listed, part


@dataclass
class Cte:
    relation: Relation  # as its readers see it
    body: str
    keyword: str = ""
    recursive: bool = False
    search_and_cycle: str = ""
    column_names: str = ""  # if readers see other columns than the body has

    def sql(self, readers: int) -> str:
        keyword = self.keyword
        if self.relation.needs_fence and readers < 2:
            keyword = "MATERIALIZED "  # or stock would inline it
        columns = self.column_names or listed(self.relation.columns)
        return (
            f"{self.relation.sql} ({columns}) AS {keyword}({self.body})"
            + self.search_and_cycle
        )


@part
def settings_row(scope: Scope) -> Relation:
    outputs = [expressions.constant(scope, type) for type in scope.types(1, 3)]
    row = queries.select(outputs, "", 1)
    if scope.choose.chance(0.4):
        return replace(row, sql=f"VALUES ({listed(outputs)})")
    return row


@part
def plain_cte(scope: Scope, name: str) -> Cte:
    choose = scope.choose
    keyword = choose.weighted({"": 16, "MATERIALIZED ": 1.5, "NOT MATERIALIZED ": 1})
    fence = keyword != "NOT MATERIALIZED " and scope.wild and choose.chance(0.6)
    kind = choose.weighted({"query": 20, "settings": 2, "values": 0.5})
    if kind == "query":
        body = queries.query(scope, scope.types(2, 5), fence)
    else:
        body = settings_row(scope) if kind == "settings" else sources.values_list(scope)
    if not choose.chance(0.04):
        return Cte(replace(body, sql=name), body.sql, keyword)

    # Only the plan that computes an anonymous record knows its fields.
    first, names = body.columns[0], listed(body.columns)
    columns = [*body.columns, replace(first, sql="({}.pair).f2")]
    sql = f"SELECT *, ROW(0, c1) FROM ({body.sql}) q ({names})"
    relation = replace(body, sql=name, columns=columns)
    return Cte(relation, sql, keyword, column_names=f"{names}, pair")


def with_ctes(
    scope: Scope, ctes: list[Cte], main: Callable[[Scope], Relation]
) -> Relation:
    """WITH ctes, and the statement that main writes to read them."""
    for cte in ctes:
        scope = scope.with_cte(cte.relation)
    result = main(scope)
    definitions = ",\n".join(
        cte.sql(scope.draft.readers.pop(id(cte.relation), 0)) for cte in ctes
    )
    recursive = "RECURSIVE " if any(cte.recursive for cte in ctes) else ""
    sql = result.sql
    # A statement has one WITH clause at most.
    if sql.startswith("WITH"):
        sql = f"SELECT * FROM ({sql}) {scope.draft.name('t')}"
    return replace(result, sql=f"WITH {recursive}{definitions}\n{sql}")


@part
def cte(scope: Scope) -> Cte:
    name = scope.draft.name("w")
    if scope.choose.chance(scope.draft.recursion_chance):
        return recursion.recursive_cte(scope, name)
    return plain_cte(scope, name)


@part
def cte_list(scope: Scope) -> list[Cte]:
    """CTEs that may read the ones before them."""
    choose = scope.choose
    # Bodies are kept simpler than their readers, or few statements return rows.
    scope = replace(scope, depth=min(scope.depth, 1 + choose.chance(0.2)))
    if scope.ctes and choose.chance(0.2):
        return [plain_cte(scope, choose.pick(list(scope.ctes)))]  # hides its namesake
    ctes = []
    for _ in range(choose.weighted({1: 6, 2: 3, 3: 1})):
        ctes.append(cte(scope))
        scope = scope.with_cte(ctes[-1].relation)
    return ctes


def with_clause(scope: Scope, main: Callable[[Scope], Relation]) -> Relation:
    return with_ctes(scope, cte_list(scope), main)
