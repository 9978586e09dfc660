"""Runs test_NAME.py for each NAME, or all of them.

SHARED_CTE_BINDIR names the programs of a PostgreSQL that has the extension installed:

    scripts/with-server python3 -m test.integration standby
"""

import signal
import sys
import unittest
from pathlib import Path


def main():
    # Dying at once would leave servers running.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    names = [f"test_{name}" for name in sys.argv[1:]] or sorted(
        path.stem for path in Path(__file__).parent.glob("test_*.py")
    )
    suite = unittest.defaultTestLoader.loadTestsFromNames(
        f"{__package__}.{name}" for name in names
    )
    result = unittest.TextTestRunner(sys.stdout, verbosity=2).run(suite)
    return 0 if result.wasSuccessful() else 1


sys.exit(main())
