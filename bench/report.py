"""Results as Markdown, and their places in the documentation."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.common import BenchmarkFailed

CHECKOUT = Path(__file__).parent.parent
PAGE = CHECKOUT / "docs" / "benchmarks.md"
README = CHECKOUT / "README.md"


@dataclass
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def markdown(self) -> str:
        """The first column is to the left, and the figures are to the right."""
        widths = [max(map(len, column)) for column in zip(self.header, *self.rows)]
        rule = ["-" * widths[0]] + ["-" * (width - 1) + ":" for width in widths[1:]]
        lines = []
        for first, *figures in (self.header, rule, *self.rows):
            cells = [first.ljust(widths[0]), *map(str.rjust, figures, widths[1:])]
            lines.append(f"| {' | '.join(cells)} |")
        return "\n".join(lines)

    def show(self) -> None:
        print(f"\n{self.title}\n\n{self.markdown()}\n", flush=True)


def figure(value: float) -> str:
    """Three significant digits, which is more than a timing deserves."""
    decimals = sum(value < limit for limit in (99.95, 9.995, 0.9995))
    return f"{value:,.{decimals}f}"


def place(page: Path, name: str) -> re.Match[str]:
    """The text between the lines <!-- bench NAME --> and <!-- end -->."""
    marks = rf"<!-- bench {name} -->\n(.*?)<!-- end -->"
    if match := re.search(marks, page.read_text("utf-8"), re.DOTALL):
        return match
    raise BenchmarkFailed(f'{page} has no place for "{name}"')


def publish(page: Path, name: str, text: str) -> None:
    old = place(page, name)
    before, after = old.string[: old.start(1)], old.string[old.end(1) :]
    page.write_text(f"{before}\n{text}\n\n{after}", "utf-8")
