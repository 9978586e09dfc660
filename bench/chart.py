"""Draws the workloads' speed-ups over stock as an SVG."""

import math
from collections.abc import Iterator
from html import escape

from bench.comparison import Result
from bench.report import figure

WIDTH, LEFT, RIGHT = 1020, 510, 950
TOP, ROW, BOTTOM = 78, 22, 34

# The chart paints its own background, so it is legible even on a page whose theme
# is not the system's.  The marks differ in shape as well as in color.
STYLE = """
text { font: 12px system-ui, sans-serif; fill: #1f2328 }
.title { font-size: 14px; font-weight: 600 }
.name { font: 11px ui-monospace, monospace }
.paper { fill: #ffffff }
.band { fill: #f3f5f7 }
.grid { stroke: #d8dde3 }
.stock { stroke: #1f2328; stroke-width: 1.5 }
.ours { fill: #7db4f0 }
.slower { fill: #d1242f }
.expert { fill: #1f2328 }
.duckdb { fill: none; stroke: #b35900; stroke-width: 2 }
@media (prefers-color-scheme: dark) {
  text, .expert { fill: #e6edf3 }
  .paper { fill: #0d1117 }
  .band { fill: #161c24 }
  .grid { stroke: #30363d }
  .stock { stroke: #e6edf3 }
  .ours { fill: #2a68b5 }
  .slower { fill: #ff7b72 }
  .duckdb { stroke: #f2b035 }
}
"""


class Axis:
    """A logarithmic scale that has room for all the ratios, and for 1."""

    def __init__(self, ratios: list[float]) -> None:
        self.low = math.log10(min(1.0, *ratios)) - 0.15
        self.high = math.log10(max(1.0, *ratios)) + 0.15

    def x(self, ratio: float) -> float:
        share = (math.log10(ratio) - self.low) / (self.high - self.low)
        return round(LEFT + share * (RIGHT - LEFT), 1)

    def ticks(self) -> list[float]:
        powers = range(math.ceil(self.low), math.floor(self.high) + 1)
        return [10.0**power for power in powers]


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x}" y="{y + 4}"{attributes}>{escape(words)}</text>'


def box(kind: str, x1: float, x2: float, y: float, height: float) -> str:
    return (
        f'<rect class="{kind}" x="{min(x1, x2)}" y="{y - height / 2}"'
        f' width="{abs(x2 - x1):.1f}" height="{height}"/>'
    )


def upright(kind: str, x: float, y1: float, y2: float) -> str:
    return f'<path class="{kind}" d="M{x} {y1}V{y2}"/>'


def diamond(x: float, y: float) -> str:
    return f'<path class="expert" d="M{x} {y - 5}l5 5-5 5-5-5z"/>'


def ring(x: float, y: float) -> str:
    return f'<circle class="duckdb" cx="{x}" cy="{y}" r="4.5"/>'


def legend(with_duckdb: bool) -> Iterator[str]:
    y = 52
    yield upright("stock", LEFT, y - 7, y + 7) + text(LEFT + 8, y, "Stock")
    yield box("ours", LEFT + 66, LEFT + 88, y, 12) + text(LEFT + 94, y, "shared_cte")
    yield diamond(LEFT + 190, y) + text(LEFT + 201, y, "Expert's rewrite, on stock")
    if with_duckdb:
        yield ring(LEFT + 385, y) + text(LEFT + 396, y, "DuckDB")


def row(result: Result, axis: Axis, y: float) -> Iterator[str]:
    kind = "ours" if result.speedup >= 1 else "slower"
    yield text(14, y, result.name, ' class="name"')
    yield text(130, y, result.title)
    yield box(kind, axis.x(1), axis.x(result.speedup), y, 12)
    if result.duckdb:
        yield ring(axis.x(result.stock / result.duckdb), y)
    if result.expert:
        yield diamond(axis.x(result.stock / result.expert), y)
    yield text(WIDTH - 14, y, f"{figure(result.speedup)}×", ' text-anchor="end"')


def elements(results: list[Result]) -> Iterator[str]:
    axis = Axis(
        [r.stock / t for r in results for t in (r.ours, r.expert, r.duckdb) if t]
    )
    end = TOP + ROW * len(results)
    middles = [TOP + ROW * i + ROW // 2 for i in range(len(results))]

    yield '<rect class="paper" width="100%" height="100%" rx="6"/>'
    yield text(
        14, 22, "Times as fast as stock PostgreSQL (log scale)", ' class="title"'
    )
    yield from legend(any(result.duckdb for result in results))
    for y in middles[::2]:
        yield box("band", 6, WIDTH - 6, y, ROW)
    for tick in axis.ticks():
        yield upright("grid", axis.x(tick), TOP, end)
        yield text(axis.x(tick), end + 14, f"{tick:,g}×", ' text-anchor="middle"')
    yield upright("stock", axis.x(1), TOP, end)
    for result, y in zip(results, middles):
        yield from row(result, axis, y)


def draw(results: list[Result]) -> str:
    height = TOP + ROW * len(results) + BOTTOM
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}"'
        f' viewBox="0 0 {WIDTH} {height}">',
        f"<style>{STYLE}</style>",
        *elements(results),
        "</svg>\n",
    ]
    return "\n".join(lines)
