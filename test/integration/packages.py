"""Programs from Debian's packages, whether or not they are installed."""

import functools
import subprocess
import unittest
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
UNAVAILABLE = 69


@functools.cache
def environment_with(*packages):
    """Variables under which the packages work.  Skips the test if apt has none."""
    done = subprocess.run(
        [CHECKOUT / "scripts/with-packages", *packages, "--", "env", "-0"],
        capture_output=True,
        text=True,
    )
    if done.returncode == UNAVAILABLE:
        raise unittest.SkipTest(f"cannot get {' and '.join(packages)} from apt")
    if done.returncode != 0:
        raise RuntimeError(done.stderr)
    return dict(entry.split("=", 1) for entry in done.stdout.split("\0") if entry)
