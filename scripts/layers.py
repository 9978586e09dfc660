"""Checks that each folder of src/ includes only the folders that it may."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1] / "src"

# Lowest first.  Folders on one line may not include each other.
LAYERS = [
    ["include"],
    ["base"],
    ["stats"],
    ["executor"],
    ["verify", "context"],
    ["analysis"],
    ["cost"],
    ["paths", "rewrite", "postplan", "export"],
    ["search"],
    ["api"],
    ["shared_cte.c"],
]
HEIGHT = {name: height for height, names in enumerate(LAYERS) for name in names}


def faults() -> Iterator[str]:
    for path in sorted(SOURCE.rglob("*.[ch]")):
        name = path.relative_to(SOURCE)
        layer = name.parts[0]
        if layer not in HEIGHT:
            yield f"src/{name} is in no layer"
            continue
        for header in re.findall(r'^#include "(.+)"', path.read_text(), re.M):
            other = Path(header).parts[0]
            is_ours = (SOURCE / header).exists() and other in HEIGHT
            if is_ours and other != layer and HEIGHT[other] >= HEIGHT[layer]:
                yield f"src/{name} includes {header}, which is not below it"


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
